"""Statistics: arrays in, an `Estimate` out. Nothing here knows a game."""

"""Finding the costliest mistakes: of an agent over many games, or of each seat in one game."""

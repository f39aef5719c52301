"""People playing: one live game, Today's Challenge, the terminal and the browser."""

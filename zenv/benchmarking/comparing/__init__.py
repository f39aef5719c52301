"""Learning methods side by side, over seeds and games."""

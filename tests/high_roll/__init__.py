"""High Roll, a tiny game with every kind of ending, and its true odds."""

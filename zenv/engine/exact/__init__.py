"""Exact models from a game's own rules: a move's outcomes, all positions, and their solution."""

"""Utilities that any part of zenv may need, and that know nothing of games."""

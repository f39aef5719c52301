"""Luck adjustment: the same win rates from far fewer games. `methods.py` is the way in."""

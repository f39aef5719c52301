"""Bots in processes of their own: Python files under limits, and programs in any language."""

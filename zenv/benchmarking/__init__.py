"""Measuring environments and learning methods."""

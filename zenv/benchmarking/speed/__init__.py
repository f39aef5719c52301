"""Measuring speed: `zenv.benchmark`."""

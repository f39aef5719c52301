"""Agents whose calls are slow or paid for: asked side by side, and never asked twice."""

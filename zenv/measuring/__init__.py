"""The public ways to measure agents, with their results and reports."""

"""Policy networks: one description, which compiled code and torch both follow."""

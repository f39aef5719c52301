"""What any part of zenv may need, and that knows nothing of games."""

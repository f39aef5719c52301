"""What can be concluded about an agent: exact values, reviews, and comparisons of runs."""

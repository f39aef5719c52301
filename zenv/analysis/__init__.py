"""What can be concluded about an agent: exact values, reviews, and advice."""

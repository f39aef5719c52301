"""What kind of problem an environment is: how long, how wide and how noisy."""

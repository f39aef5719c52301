"""Games that people play: what the terminal and the browser share, and the terminal itself."""

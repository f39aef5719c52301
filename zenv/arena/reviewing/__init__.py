"""An agent's costliest mistakes: exact where a solver applies, and estimated elsewhere."""

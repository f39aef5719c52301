"""Everything that can play: bots, policies and plain Python, behind one interface."""

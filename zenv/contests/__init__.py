"""Running other people's code: their folders, their processes, and withdrawal."""

"""Training with MaskablePPO: configs, opponents, checkpoints and run folders."""

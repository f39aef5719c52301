"""How zenv drives Numba: templates, the code cache and intrinsics. Private to the package."""

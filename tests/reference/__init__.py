"""Plain NumPy formulas that the compiled updates are compared with."""

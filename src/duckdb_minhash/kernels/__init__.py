"""NumPy arrays in, NumPy arrays out. Nothing here knows Arrow or an engine."""

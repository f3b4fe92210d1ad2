"""The exact search behind the set_* macros: index one side by element, and add up overlaps."""

"""The exact search behind the set_* macros: index one side by element, and add up overlaps.

vocabulary, weights   which elements there are, and what each weighs
groups, index         a side without its copies; for each element, the groups that hold it
query, lists, sweep   one row's search: by its rarest lists and a bound, or else by bitmaps
search                many rows' searches, on all threads
nearest, link         what the macros ask for
runs                  runs of tokens of several lengths, for passages
"""

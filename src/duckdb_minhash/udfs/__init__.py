"""The Arrow functions that the macros in sql/ call. Their names are not public.

Each takes its columns, then `options`: a JSON object with the name of the user's function and the
arguments that are the same for every row. One string costs less to hand over than many constants.
"""

"""The Arrow functions that the macros in sql/ call. Their names are not public.

Those of stages.py drive a job. The others take their columns, then `options`:
 a JSON object with the name of the user's function and the
arguments that are the same for every row. One string costs less to hand over than many constants.
"""

"""Arrow in, Arrow out: types, NULLs and argument checks. Nothing here knows an engine."""

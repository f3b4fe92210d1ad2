"""Calling the macros from Python: connections, staged inputs and SQL text."""

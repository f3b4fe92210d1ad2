"""Frames, relations and files, presented to the macros under column names of our own."""

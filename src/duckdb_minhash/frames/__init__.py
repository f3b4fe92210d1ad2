"""The macros as functions of frames, and ways to look at their results."""

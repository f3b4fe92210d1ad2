"""The frozen character classes of the 'words' tokenizer."""

import functools
from pathlib import Path

import numpy as np


@functools.cache
def classes() -> np.ndarray:
    """For each code point: 0 separates tokens, 1 joins a word, 2 and 3 are a window's width."""
    lines = Path(__file__).with_name("unicode_classes.txt").read_text("ascii").splitlines()
    runs = [run.split(":") for line in lines if line[0] != "#" for run in line.split()]
    starts = [int(start, 16) for start, _ in runs]
    kinds = np.array([int(kind) for _, kind in runs], np.uint8)
    return np.repeat(kinds, np.diff([*starts, 0x110000]))

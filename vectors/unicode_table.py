"""Derive the frozen table of the 'words' tokenizer from the Unicode Character Database.

Run by hand, and only to audit the table: it can never change. It needs `unicodedata2==16.0.0` for
the categories and `fonttools==4.55.3` for the scripts, both of Unicode 16.0.
"""

import itertools
import textwrap
from pathlib import Path

import unicodedata2
from fontTools.unicodedata import script

TABLE = Path(__file__).parents[1] / "src/duckdb_minhash/kernels/text/unicode_classes.txt"
HEADER = """\
# Classes of the 'words' tokenizer, derived from the Unicode Character Database 16.0.0
# (copyright Unicode, Inc., Unicode License v3). Frozen: stored signatures depend on it.
# Each item is a run's first code point and its class; docs/format.md defines the classes.
"""
WINDOWS = {"Hani": 2, "Hira": 2, "Kana": 2, "Thai": 3, "Laoo": 3, "Khmr": 3, "Mymr": 3}
# Of the Common or Inherited script, yet written only inside Japanese words: the closing mark, the
# kana repeat marks, the voicing marks and the long vowel mark, with their half-width forms.
JAPANESE = {0x3006, *range(0x3031, 0x3036), 0x3099, 0x309A, 0x30FC, 0xFF70, 0xFF9E, 0xFF9F}


def classify(point):
    character = chr(point)
    if character != "_" and unicodedata2.category(character)[0] not in "LMN":
        return 0
    return 2 if point in JAPANESE else WINDOWS.get(script(character), 1)


if __name__ == "__main__":
    assert unicodedata2.unidata_version == "16.0.0"
    groups = itertools.groupby(range(0x110000), classify)
    runs = " ".join(f"{next(points):X}:{kind}" for kind, points in groups)
    TABLE.write_text(HEADER + textwrap.fill(runs, 100) + "\n")

"""Derive the frozen tables of NFC and of minhash_normalize from the Unicode Character Database.

Run by hand, and only to audit the tables: they can never change. It needs Python 3.14, whose
`unicodedata` and `str.casefold` are of Unicode 16.0.
"""

import itertools
import textwrap
import unicodedata
from pathlib import Path

from unicode_rules import ACCENTS, INVISIBLE, fold_character, takes_accents

TABLE = Path(__file__).parents[1] / "src/duckdb_minhash/kernels/text/unicode_forms.txt"
HEADER = """\
# Normal forms, derived from the Unicode Character Database 16.0.0 (copyright Unicode, Inc.,
# Unicode License v3). Frozen: stored signatures and indexes depend on it. Numbers are hexadecimal.
# unicode.py describes the sections.
"""
CHARACTERS = [chr(point) for point in range(0x110000)]
SYLLABLES = range(0xAC00, 0xD7A4)  # Hangul is composed by arithmetic
JAMO = {chr(point) for point in (*range(0x1161, 0x1176), *range(0x11A8, 0x11C3))}


def spelled(text):
    return ",".join(f"{ord(character):X}" for character in text)


def runs(value):
    groups = itertools.groupby(CHARACTERS, value)
    return [f"{spelled(next(run))}:{found:X}" for found, run in groups]


def nfd(character):
    if character in INVISIBLE:
        return ""
    return character if ord(character) in SYLLABLES else unicodedata.normalize("NFD", character)


def folded(character):
    return character if ord(character) in SYLLABLES else fold_character(character)


def compositions():
    for character in CHARACTERS:
        parts = unicodedata.decomposition(character).split()
        if len(parts) == 2 and parts[0][0] != "<" and unicodedata.is_normalized("NFC", character):
            yield "".join(chr(int(part, 16)) for part in parts), character


def main():
    pairs = dict(sorted(compositions()))
    seconds = {pair[1] for pair in pairs} | JAMO

    def traits(character):
        first = nfd(character)[:1]
        return (
            (first in seconds or not first or not unicodedata.is_normalized("NFC", character))
            | (character in seconds) << 1
            | (unicodedata.category(character)[0] == "M") << 2
            | (character in ACCENTS) << 3
            | takes_accents(character) << 4
        )

    sections = {
        "orders": runs(unicodedata.combining),
        "traits": runs(traits),
        "pairs": [f"{spelled(pair)}:{spelled(whole)}" for pair, whole in pairs.items()],
        "canonical": [f"{spelled(c)}:{spelled(nfd(c))}" for c in CHARACTERS if nfd(c) != c],
        "folded": [f"{spelled(c)}:{spelled(folded(c))}" for c in CHARACTERS if folded(c) != nfd(c)],
    }
    filled = (f"[{name}]\n{textwrap.fill(' '.join(x), 100)}\n" for name, x in sections.items())
    TABLE.write_text(HEADER + "".join(filled))


if __name__ == "__main__":
    assert unicodedata.unidata_version == "16.0.0"
    main()

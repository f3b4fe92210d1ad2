"""The lists of characters in docs/format.md, for the reference and for the frozen tables."""

import re
import unicodedata


def _characters(ranges):
    bounds = ([int(x, 16) for x in item.split("-")] for item in ranges.split())
    return {chr(point) for ends in bounds for point in range(ends[0], ends[-1] + 1)}


WHITE_SPACE = "[\t-\r \x85\xa0\u1680\u2000-\u200a\u2028\u2029\u202f\u205f\u3000]"
INVISIBLE = _characters("AD 200B-200F 202A-202E 2060 2066-2069 FE00-FE0F FEFF")
ACCENTS = _characters("300-36F 1AB0-1AFF 1DC0-1DFF FE20-FE2F")
_VOWEL_MARKS = _characters("591-5BD 5BF 5C1-5C2 5C4-5C5 5C7 FB1E 64B-652 656-65E 670")
_PLAIN = {
    **dict.fromkeys(INVISIBLE | _VOWEL_MARKS, ""),
    **dict.fromkeys(_characters("2BC 2018-201B 2039-203A"), "'"),
    **dict.fromkeys(_characters("AB BB 201C-201F"), '"'),
    **dict.fromkeys(_characters("2010-2015 2212"), "-"),
}


def takes_accents(character):
    name = unicodedata.name(character, "")
    return unicodedata.category(character)[0] == "L" and name.startswith(("LATIN ", "GREEK "))


def fold_character(character):
    """What a character becomes before accents are dropped and the text is composed."""
    text = character
    for _ in range(2):
        text = unicodedata.normalize("NFKD", text.casefold())
    return re.sub(WHITE_SPACE, " ", "".join(_PLAIN.get(x, x) for x in text))

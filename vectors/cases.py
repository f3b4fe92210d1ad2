"""The inputs of the pinned vectors."""

import struct

from reference import SEEDS, from_json, mix

NAN, INF = float("nan"), float("inf")
UUID = "0e984725-c51c-4bf4-9960-e1c80e27aba0"

TEXTS = {
    "english": "The quick brown fox_2 jumps, jumps; over 13 lazy dogs.",
    "one token": "  x ",
    "no tokens": "?! …",
    "russian": "ошибка диска 42, Ошибка",
    "marks": "cafe\u0301 café tiếng Việt ελληνικά हिन्दी ٣ ²",
    "chinese": "文件系统已满。重试 a 次ok中",
    "japanese": "人々はコーヒーを飲む・ｺｰﾋｰ",
    "thai and khmer": "ภาษาไทย กข ភាសាខ្មែរ ไทย中文",
    "korean": "디스크 오류",
    "astral": "𠀀𠀁𠀂 😀 𝐀𝐁 a\x00b",
}
TYPED = {
    "symbols": "-18 °C, C++ $500 ✅ a+b (x)->y ... «z»",
    "repeats": "la la la la la la la di la la la la la la",
    "invisible": "\ufeffco\u00adop\u200b ❤\ufe0f e\u200d\u0301",
    "only invisible": "\u200b \u00ad",
    "order of marks": "a\u0301\u0323 \u1112\u1161\u11ab \u212b か\u3099 \u0958",
    "white space": " a\u00a0b\u3000\u2028c\t\r\nd\u0085 ",
    "folding": "Straße İ ﬁ ＵＳＢ ｾﾞ ΌΣΟΣ Ёй “a” l’été 1–2 ذَهَبَ أ שָׁלוֹם",
}


def _typed(kind, *values):
    """SQL for a list of one type, and its elements, from (literal, value) pairs or plain values."""
    pairs = [value if isinstance(value, tuple) else (value, value) for value in values]
    literals = ", ".join(f"'{literal}'::{kind}" for literal, _ in pairs)
    return f"[{literals}]", [(kind, value) for _, value in pairs]


def _json(text):
    return f"'{text}'::JSON", from_json(text)


_ONE = ("INTEGER", 1)
_MOMENT, _SECONDS = "2001-02-03 04:05:06", 981173106

# Flat lists: each is also tested inside VARIANT, unless it needs a newer DuckDB.
SCALARS = {
    "VARCHAR": ("['a b', '', 'é']", ["a b", "", "é"]),
    "NULL": ("['a', NULL]", ["a", None]),
    "ENUM": ("['b'::ENUM('a', 'b')]", ["b"]),
    "BOOLEAN": _typed("BOOLEAN", True, False),
    "TINYINT": _typed("TINYINT", -128, 1),
    "SMALLINT": _typed("SMALLINT", -32768, 1),
    "INTEGER": _typed("INTEGER", -(2**31), 1),
    "BIGINT": _typed("BIGINT", -(2**63), 1),
    "HUGEINT": _typed("HUGEINT", 1 - 2**127, 1),
    "UTINYINT": _typed("UTINYINT", 255, 1),
    "USMALLINT": _typed("USMALLINT", 65535, 1),
    "UINTEGER": _typed("UINTEGER", 2**32 - 1, 1),
    "UBIGINT": _typed("UBIGINT", 2**64 - 1, 1),
    "UHUGEINT": _typed("UHUGEINT", 2**128 - 1, 1),
    "BIGNUM": _typed("BIGNUM", -(10**50), 1),
    "FLOAT": _typed("FLOAT", 1.5, -0.0, NAN, ("-nan", NAN)),
    "DOUBLE": _typed("DOUBLE", 0.1, -0.0, -INF, NAN, ("-nan", NAN)),
    "DECIMAL": ("[-1.50, 100, 0, 0.05]", [("DECIMAL", x) for x in ("-1.5", "100", "0", "0.05")]),
    "wide DECIMAL": (
        "[0.0000000000000000001, 1234567890123456789]::DECIMAL(38, 19)[]",
        [("DECIMAL", "1e-19"), ("DECIMAL", "1234567890123456789")],
    ),
    "BLOB": _typed("BLOB", ("a\\xFF", b"a\xff"), ("", b"")),
    "UUID": _typed("UUID", UUID),
    "BIT": _typed("BIT", "0101", "101"),
    "DATE": _typed("DATE", ("1969-12-31", -1), ("infinity", 2**31 - 1)),
    "TIME": _typed("TIME", ("00:00:01.5", 1_500_000)),
    "TIME_NS": _typed("TIME_NS", "01:02:03.000000004"),
    "TIMETZ": _typed("TIMETZ", "12:00:00+02", "12:00:00.25-05:30"),
    "TIMESTAMP_S": _typed("TIMESTAMP_S", (_MOMENT, _SECONDS)),
    "TIMESTAMP_MS": _typed("TIMESTAMP_MS", (_MOMENT, _SECONDS * 10**3)),
    "TIMESTAMP": _typed("TIMESTAMP", (_MOMENT, _SECONDS * 10**6), ("-infinity", 1 - 2**63)),
    "TIMESTAMP_NS": _typed("TIMESTAMP_NS", (_MOMENT, _SECONDS * 10**9)),
    "TIMESTAMPTZ": _typed("TIMESTAMPTZ", (f"{_MOMENT}+01", (_SECONDS - 3600) * 10**6)),
    "INTERVAL": _typed("INTERVAL", ("1 month", (0, 30, 0)), ("-25 hours", (0, 0, -9 * 10**10))),
}
OTHERS = {
    "only NULL": ("[NULL]", [None]),
    "ARRAY": ("array_value(1, 2)", [_ONE, ("INTEGER", 2)]),
    "LIST": ("[[1, NULL], [], NULL]", [("LIST", [_ONE, None]), ("LIST", []), None]),
    "ARRAY in a list": ("[array_value(1, 1), NULL]", [("LIST", [_ONE, _ONE]), None]),
    "STRUCT": (
        f"[{{'b \"c': '{UUID}'::UUID, 'json': [1]}}, NULL]",
        [("STRUCT", [("json", ("LIST", [_ONE])), ('b "c', ("UUID", UUID))]), None],
    ),
    "unnamed STRUCT": (
        "[(1, '01:00:00+01'::TIMETZ)]",
        [("STRUCT", [("element1", _ONE), ("element2", ("TIMETZ", "01:00:00+01"))])],
    ),
    "MAP": (
        "[MAP {'b': NULL, 'a': 1}, MAP {}]",
        [("MAP", [("a", _ONE), ("b", None)]), ("MAP", [])],
    ),
    "UNION": (
        "[1::UNION(n INTEGER, s VARCHAR), 'x'::VARCHAR::UNION(n INTEGER, s VARCHAR), NULL]",
        [_ONE, "x", None],
    ),
    "JSON scalars": _json('[1, "1", 1.0, 1e2, -0, true, false, null, "a\\"\\u00e9\\n", ""]'),
    "JSON long integers": _json(
        "[9223372036854775807, 9223372036854775808, -9223372036854775808, 123456789012345678901]"
    ),
    "JSON nested": _json(' [ [1, [ ]], {"b": {"c": "],:"}, "a": [null]}, {} ] '),
    "JSON in a list": ("['1'::JSON, '\"a\"'::JSON, NULL]", from_json('[1, "a", null]')),
    "VARIANT mixed": ("[1::VARIANT, 'a'::VARIANT, NULL]::VARIANT", [_ONE, "a", None]),
    "VARIANT nested": ("[{'a': 1}::VARIANT, [2]::VARIANT]", from_json('[{"a": 1}, [2]]')),
    "VARIANT in a struct": ("[{'a': 1::VARIANT}]", from_json('[{"a": 1}]')),
    "GEOMETRY": ("['POINT(1 2)'::GEOMETRY]", [("GEOMETRY", struct.pack("<BIdd", 1, 1, 1, 2))]),
    "TIMESTAMPTZ_NS": _typed("TIMESTAMPTZ_NS", (f"{_MOMENT}+00", _SECONDS * 10**9)),
}

LAYOUTS = [(1, 1), (1, 16), (16, 1), (4, 4), (3, 5), (2, 6)]

SIMHASH = [
    "the quick brown fox jumps over the lazy dog",
    "the quick brown cat jumps over the lazy dog",
    "the fox",
    "a\u00a0b\u3000c\x1fd\u200be  a\n",
    ["a b", None, "", "a b", "c"],
    " \t",
]


def sweep():
    """(text, tokenizer, ngram, k) with every k, over texts of growing length in many scripts."""
    alphabet = "abcXYZ019_   ,.\néжё中文かー々ไทย😀\u0301"
    for i in range(256):
        text = "".join(alphabet[mix(SEEDS[i] ^ j) % len(alphabet)] for j in range(i))
        yield text, ("ascii", "words", "chars")[i % 3], 1 + i % 5, i + 1

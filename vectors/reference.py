"""docs/format.md in plain, slow Python. It shares only the table of classes with the package.

Normal forms come from Python, so they are the format's for characters as old as Python's Unicode.
An element is a str, None, or a pair of a type's name and a value.
"""

import bisect
import collections
import hashlib
import itertools
import json
import math
import re
import struct
import unicodedata
from decimal import Decimal
from pathlib import Path

import xxhash
from unicode_rules import ACCENTS, INVISIBLE, WHITE_SPACE, fold_character, takes_accents

MASK = 2**64 - 1
GOLDEN = 0x9E3779B97F4A7C15

# name: (tag, bytes)
INTEGERS = {
    "BOOLEAN": (0x01, 1),
    "BIGINT": (0x02, 8),
    "TINYINT": (0x10, 1),
    "SMALLINT": (0x11, 2),
    "INTEGER": (0x12, 4),
    "HUGEINT": (0x13, 16),
    "UTINYINT": (0x14, 1),
    "USMALLINT": (0x15, 2),
    "UINTEGER": (0x16, 4),
    "UBIGINT": (0x17, 8),
    "UHUGEINT": (0x18, 16),
    "DATE": (0x20, 4),
    "TIME": (0x21, 8),
    "TIMESTAMP_S": (0x24, 8),
    "TIMESTAMP_MS": (0x25, 8),
    "TIMESTAMP": (0x26, 8),
    "TIMESTAMP_NS": (0x27, 8),
    "TIMESTAMPTZ": (0x28, 8),
    "TIMESTAMPTZ_NS": (0x29, 8),
}
TEXTS = {"BIGNUM": 0x08, "UUID": 0x09, "BIT": 0x0A, "TIME_NS": 0x22, "TIMETZ": 0x23}

_TABLE = Path(__file__).parents[1] / "src/duckdb_minhash/kernels/text/unicode_classes.txt"
_RUNS = [(int(a, 16), int(b)) for a, b in re.findall(r"\b([0-9A-F]+):(\d)", _TABLE.read_text())]


def mix(z):
    z = (z ^ z >> 30) * 0xBF58476D1CE4E5B9 & MASK
    z = (z ^ z >> 27) * 0x94D049BB133111EB & MASK
    return z ^ z >> 31


SEEDS = [mix(0x6D696E6861736801 + (i + 1) * GOLDEN & MASK) for i in range(256)]


def signed(word):
    return word - 2**64 if word >= 2**63 else word


def little(number, width=8):
    return (number % 256**width).to_bytes(width, "little")


def tagged(tag, payload):
    return xxhash.xxh64_intdigest(bytes([tag]) + little(len(payload)) + payload)


def decimal_text(value):
    sign, digits, exponent = Decimal(value).as_tuple()
    text = "".join(map(str, digits))
    kept = text.rstrip("0")
    return f"{'-' * sign}{kept}e{exponent + len(text) - len(kept)}" if kept else "0e0"


def element_hash(element):
    if element is None:
        return tagged(0x00, b"")
    if isinstance(element, str):
        return tagged(0x04, element.encode())
    kind, value = element
    if kind == "WINDOW":
        return window_hash(*value)
    if kind in INTEGERS:
        tag, width = INTEGERS[kind]
        return tagged(tag, little(value, width))
    if kind in TEXTS:
        return tagged(TEXTS[kind], str(value).encode())
    if kind in ("BLOB", "GEOMETRY"):
        return tagged(0x05 if kind == "BLOB" else 0x0B, value)
    if kind == "DOUBLE":
        nan = little(0x7FF8000000000000)
        return tagged(0x03, nan if math.isnan(value) else struct.pack("<d", value or 0.0))
    if kind == "FLOAT":
        nan = little(0x7FC00000, 4)
        return tagged(0x06, nan if math.isnan(value) else struct.pack("<f", value or 0.0))
    if kind == "DECIMAL":
        return tagged(0x07, decimal_text(value).encode())
    if kind == "INTERVAL":
        months, days, microseconds = value
        more, rest = divmod(microseconds, 86_400_000_000)
        return tagged(0x2A, little(30 * months + days + more) + little(rest))
    if kind == "LIST":
        return tagged(0x30, b"".join(little(element_hash(member)) for member in value))
    entries = [tagged(0x33, little(element_hash(k)) + little(element_hash(v))) for k, v in value]
    return tagged({"STRUCT": 0x31, "MAP": 0x32}[kind], b"".join(map(little, sorted(entries))))


def window_hash(window, earlier):
    """Of a 'text' window that has occurred `earlier` times. None stands beyond the text's ends."""
    total = sum(element_hash(t) * GOLDEN**j for j, t in enumerate(reversed(window)) if t)
    return mix(total + earlier * 0x6D696E6861736803 & MASK)


def from_json(text):
    """The elements of a JSON array."""

    def convert(value):
        if isinstance(value, bool):
            return "BOOLEAN", value
        if isinstance(value, int):
            return "BIGINT" if -(2**63) <= value < 2**63 else "BIGNUM", value
        if isinstance(value, float):
            return "DOUBLE", value
        if isinstance(value, list):
            return "LIST", [convert(member) for member in value]
        if isinstance(value, dict):
            return "STRUCT", [(key, convert(member)) for key, member in value.items()]
        return value

    return [convert(member) for member in json.loads(text)]


def character_class(character):
    return _RUNS[bisect.bisect(_RUNS, (ord(character), 9)) - 1][1]


def windows(items, n):
    return [items[i : i + n] for i in range(max(len(items) - n + 1, 1))] if items else []


def normalize(text):
    kept, base = [], " "
    for character in "".join(map(fold_character, text)):
        if not (character in ACCENTS and takes_accents(base)):
            kept.append(character)
            base = base if unicodedata.combining(character) else character
    return re.sub(" +", " ", unicodedata.normalize("NFC", "".join(kept))).strip(" ")


def text_tokens(text):
    text = unicodedata.normalize("NFC", "".join(x for x in text if x not in INVISIBLE))
    kinds = "".join(" " if re.match(WHITE_SPACE, x) else str(character_class(x)) for x in text)
    return [text[slice(*x.span())] for x in re.finditer("0*(1+|[23])0*|0+", kinds)]


def text_windows(text, ngram):
    found, beyond = text_tokens(text), [None] * (ngram - 1)
    return list(map(tuple, windows(beyond + found + beyond, ngram))) if found else []


def elements(text, tokenizer="ascii", ngram=1):
    """The set of a text, in order."""
    if tokenizer != "text":
        return tokens(text, tokenizer, ngram)
    counters = collections.defaultdict(itertools.count)
    return [("WINDOW", (x, next(counters[x]))) for x in text_windows(text, ngram)]


def tokens(text, tokenizer="ascii", ngram=1):
    """What minhash_tokens shows. Except for 'text', that is the set."""
    if tokenizer == "text":
        return [" ".join(filter(None, window)) for window in text_windows(text, ngram)]
    if tokenizer == "chars":
        return list(dict.fromkeys(windows(text, ngram)))
    if tokenizer == "ascii":
        found = re.findall("[A-Za-z0-9_]+", text)
    elif not any(character_class(x) and unicodedata.category(x)[0] != "M" for x in text):
        found = []
    else:
        found = []
        for kind, characters in itertools.groupby(text, character_class):
            run = "".join(characters)
            found += [] if kind == 0 else [run] if kind == 1 else windows(run, kind)
    return list(dict.fromkeys(" ".join(window) for window in windows(found, ngram)))


def minhash(elements, k):
    hashes = {element_hash(element) for element in elements}
    return [signed(min(mix(h ^ seed) for h in hashes)) for seed in SEEDS[:k]] if hashes else None


def band_keys(signature, bands, rows):
    keys = []
    for band in range(bands):
        key = 0x6D696E6861736802 + (band + 1) * GOLDEN & MASK
        for value in signature[band * rows : (band + 1) * rows]:
            key = mix(key ^ value & MASK)
        keys.append(signed(key))
    return keys


def index_keys(members, bands, rows):
    """The keys that lsh_index stores for a set."""
    tops = [element_hash(element) >> 32 for element in members]
    least = [min((seed | 1) * top % 2**32 for top in tops) for seed in SEEDS[: bands * rows]]
    keys = []
    for band in range(bands):
        key = (band + 1) * GOLDEN & MASK
        for value in least[band * rows : (band + 1) * rows]:
            key = (key ^ value) * GOLDEN & MASK
        keys.append(mix(key) >> 32)
    return keys


def index_keys_of_signature(signature, bands, rows):
    labelled = [mix(value + i * GOLDEN & MASK) for i, value in enumerate(signature)]
    return [(key & MASK) >> 32 for key in band_keys(labelled, bands, rows)]


def index_checksum(text):
    return int.from_bytes(hashlib.md5(text.encode()).digest()[:4], "little")


def fnv1a(data):
    h = 0xCBF29CE484222325
    for byte in data:
        h = (h ^ byte) * 0x100000001B3 & MASK
    return h


def simhash128(source):
    """Of a text or a list of texts. The low 64 bits are its simhash."""
    features = source
    if isinstance(source, str):
        features = [piece for piece in re.split(WHITE_SPACE, source) if piece]
    encoded = [feature.encode() for feature in features if feature is not None]
    hashes = [fnv1a(data + b"\xff") << 64 | fnv1a(data) for data in encoded]
    votes = [sum(h >> bit & 1 for h in hashes) for bit in range(128)]
    return sum(1 << bit for bit in range(128) if 2 * votes[bit] > len(hashes)) if hashes else None

"""Small tables for dedup, by kind of fault: texts, options, and the positions that stay."""

import unicodedata

PROMPT = " ".join(f"Rule {i} of the desk says to check form {i * 7}." for i in range(24))
LINE = "worker 12 of pool east has {} the upload of batch 77 to the archive in the second hall {}"


def _distinct(*texts):
    return list(texts), {}, list(range(len(texts)))


def _same(*texts, **options):
    return list(texts), options, [0]


CASES = {
    "signs": _distinct("Cold room at -4 C", "Cold room at 4 C", "Cold room at +4 C"),
    "currencies": _distinct("Refund of €20 sent", "Refund of £20 sent", "Refund of 20% sent"),
    "names with symbols": _distinct("Intro to F#", "Intro to F*", "Intro to F"),
    "operators": _distinct(*(f"if (x {op} y) return 0;" for op in ("<", "<=", "&&", "||", "&"))),
    "emoji": _distinct("Deploy 👍", "Deploy 👎", "☀️", "☂️", "★★", "★★★"),
    "only symbols": (["🎉", "🎉", "...", "...", "", "\u200b", " "], {}, [0, 2, 4, 5, 6]),
    "one word in the middle": _distinct(LINE.format("begun", ""), LINE.format("cancelled", "")),
    "the last word": _distinct(LINE.format("tried", "once"), LINE.format("tried", "twice")),
    "order": _distinct("Porto beat Braga", "Braga beat Porto"),
    "repeats": _distinct("ha " * 7, "ha " * 14),
    "case": _distinct("Polish the door", "polish the door"),
    "chats behind one prompt": _distinct(
        f"{PROMPT} Where do I leave a parcel that is too heavy?",
        f"{PROMPT} Can somebody else sign for my registered letter?",
    ),
    "a licence, then a file under it": _distinct(PROMPT, f"{PROMPT} int twice(int x) {{ x * 2 }}"),
    "a passage in the middle": _distinct(
        PROMPT, PROMPT.replace("Rule 9 ", "Except on the days of stocktaking, Rule 9 ")
    ),
    "five words are no passage": _same(PROMPT, f"{PROMPT} Thank you all for reading"),
    "a shorter passage": ([PROMPT, f"{PROMPT} Thank you all"], {"passage": 3}, [0, 1]),
    "plain Jaccard": _same(PROMPT, f"{PROMPT} Where do I leave a heavy parcel?", passage=0),
    "a copy that lacks a passage": _same(f"{PROMPT} Where do I leave a heavy parcel?", PROMPT),
    "a typing error": _same(PROMPT, PROMPT.replace("desk", "dsek", 1)),
    "white space": _same(PROMPT, PROMPT.replace(". ", ".\r\n\t"), PROMPT.replace(" ", "\xa0")),
    "normal forms": _same(*(unicodedata.normalize(x, "Hà Nội 서울 が") for x in ("NFC", "NFD"))),
    "invisible characters": _same("Fahrplan neu", "\ufeffFahr\xadplan\u200e neu"),
    "normalized": _same('"Zoë" - ok', "“ZOE” – ｏｋ", normalize=True),
    "vowel marks": _same("كتب", "كَتَبَ", normalize=True),
    "vowels that are letters": (["पल", "पुल", "мой", "мои"], {"normalize": True}, [0, 1, 2, 3]),
}

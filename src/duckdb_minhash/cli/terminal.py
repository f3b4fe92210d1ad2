"""Showing data on a terminal without letting it move the cursor or turn the text around."""

import re

_CONTROLS = re.compile("[\x00-\x09\x0b-\x1f\x7f-\x9f\u061c\u200e\u200f\u2028-\u202e\u2066-\u2069]")


def harmless(text: str) -> str:
    """The text with control characters other than the line feed spelled out."""
    return _CONTROLS.sub(lambda found: ascii(found[0])[1:-1], text)

"""The commands that take texts: compare and simhash."""

import os
import sys
from pathlib import Path

from .. import defaults
from ..columns.passages import verdict
from ..errors import MinhashError
from ..index.documents import simhash
from ..joins.spec import resolve
from ..queries.quoting import named
from .parser import Arguments
from .session import Session


def text_of(argument: str) -> str:
    return sys.stdin.buffer.read().decode("utf-8-sig") if argument == "-" else argument


def print_simhash(given: Arguments) -> None:
    fingerprint = simhash(text := text_of(given.text), bits=given.bits)
    if fingerprint is None:
        raise MinhashError(f"the text must hold more than white space, got {text!r}")
    print(f"{fingerprint:0{given.bits // 4}x}")


def _read(path: str) -> str:
    try:
        return Path(path).read_text("utf-8-sig")
    except UnicodeError as error:
        raise MinhashError(f"{path!r} must be UTF-8: {error}") from None


def _what_dedup_does(given: Arguments, a: str, b: str) -> str:
    asked = {name: getattr(given, name) for name in ("threshold", "passage", "normalize")}
    asked["ngram"] = given.ngram if given.tokenizer == "text" else None
    spec = resolve({name: x for name, x in asked.items() if x is not None}, removing=True)
    threshold, reading = spec.threshold, spec.reading
    found = verdict(a, b, threshold, spec.passage, reading.ngram, reading.normalize)
    if found.similarity is None:
        return "keeps B: a text without tokens matches nothing"
    score = f"similarity {int(found.similarity * 1000) / 1000:g} as text"  # never rounded up to T
    if found.drops:
        return f"drops B: {score}"
    if found.similarity < threshold:
        return f"keeps B: {score} is under {threshold:g}"
    return f"keeps B: A lacks the passage: {found.passage}"


def compare(session: Session) -> None:
    given, output = session.given, session.output(session.given.output, session.given.to)
    texts = [given.a, given.b]
    files = [] if given.text else list(filter(os.path.isfile, texts))
    if len(files) == 1:
        raise MinhashError(
            f"A and B must both be files or both be texts, got only the file {files[0]!r}; "
            "with --text, both are texts"
        )
    if files:
        output.check_is_not(files)
        texts = list(map(_read, files))
    text = "minhash_normalize(?)" if given.normalize else "?"
    session.connection.execute(
        f"CREATE TEMP TABLE texts AS SELECT {text} AS a, {text} AS b, ? AS dedup",
        [*texts, _what_dedup_does(given, *texts)],
    )
    how = named(tokenizer=given.tokenizer or defaults.FINDING.tokenizer, ngram=given.ngram)
    output.write(
        f"SELECT set_jaccard(a, b{how}) AS similarity, set_containment(a, b{how}) AS a_in_b, "
        f"set_containment(b, a{how}) AS b_in_a, "
        "simhash_distance(simhash(a), simhash(b)) AS simhash_distance, dedup FROM texts"
    )

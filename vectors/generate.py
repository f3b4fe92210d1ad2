"""Write vectors.json from the reference. Cases may be added; no pinned value may ever change."""

import hashlib
import json
from pathlib import Path

import cases
import reference

PATH = Path(__file__).with_name("vectors.json")


def checksum(signatures):
    return hashlib.sha256(json.dumps(list(signatures)).encode()).hexdigest()


def generate():
    long = reference.minhash(["a", "b", "c"], 16)
    sections = {
        "texts": [
            {
                "name": name,
                "text": text,
                "tokenizer": tokenizer,
                "ngram": ngram,
                "tokens": (tokens := reference.tokens(text, tokenizer, ngram)),
                "signature": reference.minhash(tokens, 8),
            }
            for name, text in cases.TEXTS.items()
            for tokenizer in ("ascii", "words", "chars")
            for ngram in (1, 2, 3)
        ],
        "typed texts": [
            {
                "name": name,
                "text": text,
                "tokenizer": "text",
                "ngram": ngram,
                "tokens": reference.tokens(text, "text", ngram),
                "signature": reference.minhash(reference.elements(text, "text", ngram), 8),
            }
            for name, text in (cases.TEXTS | cases.TYPED).items()
            for ngram in (1, 5)
        ],
        "normalized": [
            {"text": text, "normalized": reference.normalize(text)}
            for text in (cases.TEXTS | cases.TYPED).values()
        ],
        "elements": [
            {"name": name, "sql": sql, "signature": reference.minhash(elements, 8)}
            for name, (sql, elements) in (cases.SCALARS | cases.OTHERS).items()
        ],
        "bands": [
            {"signature": long, "bands": b, "rows": r, "keys": reference.band_keys(long, b, r)}
            for b, r in cases.LAYOUTS
        ],
        "index": [
            {
                "source": source,
                "options": f"bands := 3, rows := 4, signatures := {source is long}",
                "keys": reference.index_keys_of_signature(source, 3, 4)
                if source is long
                else reference.index_keys(reference.elements(source, "text", 5), 3, 4),
                "checksum": reference.index_checksum(str(source)),
            }
            for source in (cases.TEXTS["english"], cases.TYPED["repeats"], long)
        ],
        "simhash": [
            {"source": source, "hex": (value := reference.simhash128(source)) and f"{value:032x}"}
            for source in cases.SIMHASH
        ],
    }
    sweep = checksum(reference.minhash(reference.tokens(*how), k) for *how, k in cases.sweep())
    lines = ['"format": 1', f'"sweep": "{sweep}"']
    for name, rows in sections.items():
        body = ",\n".join(json.dumps(row, ensure_ascii=False) for row in rows)
        lines.append(f'"{name}": [\n{body}\n]')
    return "{\n" + ",\n".join(lines) + "\n}\n"


if __name__ == "__main__":
    PATH.write_text(generate(), "utf-8")

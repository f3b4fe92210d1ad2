"""Made-up tables, as SQL over i from range(rows)."""


def words(count, of="i", vocabulary=1_000_000, salt=0):
    """Tokens drawn evenly from a vocabulary; rows with equal `of` have the same ones."""
    word = f"'w' || hash(hash({of}) // 1000 + x * 7919 + {salt}) % {vocabulary}"
    return f"array_to_string([{word} FOR x IN range({count})], ' ')"


def zipf_words(count, of="i"):
    """Tokens as frequent as in natural text."""
    word = f"'w' || (50000 ** (hash(hash({of}) // 1000 + x * 7919) / 2 ** 64))::INTEGER"
    return f"array_to_string([{word} FOR x IN range({count})], ' ')"


def template(shared, unique):
    own = " || ".join(f"' u{j}x' || i" for j in range(unique)) or "''"
    return "'" + " ".join(f"word{j:03}" for j in range(shared)) + f"' || {own}"


def natural(count):
    """One row in five is a near copy of its neighbour."""
    return zipf_words(count, "(i - (i % 5 = 1)::INTEGER)") + " || ' n' || i"


def create(con, name, rows, body):
    con.execute(
        f"CREATE OR REPLACE TABLE {name} AS SELECT i AS id, {body} AS body FROM range({rows}) t(i)"
    )

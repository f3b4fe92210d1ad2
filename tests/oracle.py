"""What the joins should return, by brute force; and tables that are hard to get right."""

import itertools
import random


def messy_rows(seed, count=300):
    """(id, body, tenant, score) with copies, chains, templates, empty rows and long texts."""
    rng = random.Random(seed)
    vocabulary = [f"w{i}" for i in range(rng.choice([40, 400]))]
    bodies = []
    while len(bodies) < count:
        words = rng.sample(vocabulary, rng.choice([1, 4, 9, 14, 35]))
        for _ in range(rng.choice([1, 1, 3, 12, 60])):
            edited = list(words)
            for _ in range(rng.choice([0, 1, 1, 2])):
                new = rng.choice([rng.choice(vocabulary), f"u{rng.getrandbits(30)}"])
                at = rng.randrange(len(edited))
                edited[at : at + rng.randrange(2)] = [new]
            bodies.append(" ".join(edited))
            words = edited if rng.random() < 0.3 else words
    bodies += ["", "?!", None, None]
    ids = rng.sample(range(-5000, 5000), len(bodies))
    choices = ((["a", "b", None], [1, 2, 3, None]) for _ in bodies)
    return [(i, b, *map(rng.choice, c)) for i, b, c in zip(ids, bodies, choices, strict=True)]


def jaccard(a, b):
    return len(a & b) / len(a | b)


def true_pairs(sets, threshold, similarity=jaccard):
    """{(lower id, higher id): similarity}, from {id: set}."""
    filled = sorted(key for key, members in sets.items() if members)
    scored = (((a, b), similarity(sets[a], sets[b])) for a, b in itertools.combinations(filled, 2))
    return {pair: score for pair, score in scored if score >= threshold}


def duplicates(order, pairs):
    """(id, duplicate_of, similarity), taking the ids in `order`."""
    return dropped(order, pairs | {(b, a): score for (a, b), score in pairs.items()})


def lacks_a_run(own, other, run):
    """Whether the set `other` lacks that many consecutive members of the list `own`."""
    return any(not other.intersection(own[i : i + run]) for i in range(len(own) - run + 1))


def replaceable(elements, threshold, run):
    """{(row, keeper): similarity} where the rule lets the keeper replace the row.

    `elements` is {id: list}.
    """
    sets = {key: set(own) for key, own in elements.items()}
    both = ((*p[::x], s) for p, s in true_pairs(sets, threshold).items() for x in (1, -1))
    return {(a, b): s for a, b, s in both if not (run and lacks_a_run(elements[a], sets[b], run))}


def dropped(order, allowed, kept=()):
    """(id, duplicate_of, similarity), taking the ids in `order`, after some that are `kept`."""
    kept, found = list(kept), []
    for row in order:
        keeper = next((other for other in kept if (row, other) in allowed), None)
        if keeper is None:
            kept.append(row)
        else:
            found.append((row, keeper, allowed[row, keeper]))
    return sorted(found)


def documents(seed, count=260):
    """Texts under a few long templates, with words changed and passages added, cut or repeated."""
    rng = random.Random(seed)

    def words(count):
        return [f"{rng.choice(['', '', '-', '$'])}w{rng.randrange(60)}" for _ in range(count)]

    texts = [words(rng.choice([3, 30, 90, 150])) for _ in range(8)]
    while len(texts) < count:
        text = list(rng.choice(texts[:8] if rng.random() < 0.6 else texts))
        at, length = rng.randrange(len(text) + 1), rng.choice([0, 1, 1, 2, 5, 6, 7, 12])
        new = rng.choice([words(length), words(length), [], text[:length]])
        text[at : at + rng.choice([0, length])] = new
        texts.append(text or words(2))
    rng.shuffle(texts)
    return [*map(" ".join, texts), "", None]


def clusters(ids, pairs):
    """(id, cluster, size)."""
    groups = {key: {key} for key in ids}
    for a, b in pairs:
        if groups[a] is not groups[b]:
            merged = groups[a] | groups[b]
            groups.update(dict.fromkeys(merged, merged))
    return sorted((key, min(group), len(group)) for key, group in groups.items())


def best(matches, top):
    """The `top` of (left, right, similarity) for each left."""
    ranked = sorted(matches, key=lambda match: (match[0], -match[2], match[1]))
    groups = itertools.groupby(ranked, lambda match: match[0])
    return sorted(match for _, group in groups for match in itertools.islice(group, top))

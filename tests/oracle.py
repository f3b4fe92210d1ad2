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
    kept, dropped = [], []
    for row in order:
        for other in kept:
            if score := pairs.get((min(row, other), max(row, other))):
                dropped.append((row, other, score))
                break
        else:
            kept.append(row)
    return sorted(dropped)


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

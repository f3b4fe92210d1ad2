"""What the set_* macros should return, by brute force; and sets that are hard to search."""

import math
import random
from collections import Counter


def awkward_sets(seed, count, longest=40):
    """Copies, templates, near copies and empty sets, over a vocabulary with common elements."""
    shared, rng = random.Random(seed // 2), random.Random(seed)  # seeds 2n and 2n + 1 are alike
    spread = shared.choice([6, 60, 3000])

    def draw(source):
        size = source.choice([1, 2, 5, 12, longest])
        return {int(spread ** source.random()) for _ in range(size)}

    templates, sets = [draw(shared) for _ in range(6)], []
    while len(sets) < count:
        base = rng.choice(templates) if rng.random() < 0.3 else draw(rng)
        own = rng.choice([0, 0, 1, 2])
        for _ in range(rng.choice([1, 1, 1, 1, 2, 25])):
            extra = [
                rng.choice([rng.getrandbits(40), 5000 + rng.randrange(40)]) for _ in range(own)
            ]
            sets.append(base | set(extra) if rng.random() < 0.98 else set())
    rng.shuffle(sets)
    return sets[:count]


def measure_of(name, sets):
    """A function of two sets. `sets` are all the rows of both tables."""
    if name == "jaccard":
        return lambda a, b: len(a & b) / len(a | b)
    if name == "containment":
        return lambda a, b: len(a & b) / len(a)
    rows, counts = sum(map(bool, sets)), Counter(x for members in sets for x in members)
    weights = {x: math.log(1 + rows / count) ** 2 for x, count in counts.items()}
    totals = {}

    def total(members):
        if id(members) not in totals:
            totals[id(members)] = math.fsum(map(weights.get, members))
        return totals[id(members)]

    def cosine(a, b):
        return round(math.fsum(map(weights.get, a & b)) / math.sqrt(total(a) * total(b)), 12)

    return cosine


def pairs(left, right, measure, threshold=0):
    """(left id, right id, score), best first. A table is {id: (set, scope)}."""
    tables = [left] if left is right else [left, right]
    similarity = measure_of(measure, [row[0] for table in tables for row in table.values()])
    scored = (
        (i, j, similarity(a, b))
        for i, (a, scope) in left.items()
        for j, (b, other) in right.items()
        if scope == other and not a.isdisjoint(b) and (left is not right or i != j)
    )
    return sorted((p for p in scored if p[2] >= threshold), key=lambda p: (-p[2], p[0], p[1]))


def nearest(ranked, top):
    """(left id, right id, score, rank), from `pairs`."""
    seen, found = Counter(), []
    for i, j, score in ranked:
        seen[i] += 1
        if seen[i] <= top:
            found.append((i, j, score, seen[i]))
    return found


def links(ranked):
    """(left id, right id, score), from `pairs`."""
    lefts, rights, found = set(), set(), []
    for i, j, score in ranked:
        if i not in lefts and j not in rights:
            lefts.add(i)
            rights.add(j)
            found.append((i, j, score))
    return found


def assert_same(found, expected):
    """Rows of (id, id, score, ...), in any order. Only a score may differ, in its last digits."""
    found, expected = (sorted(rows, key=lambda row: repr(row[:2])) for rows in (found, expected))
    assert [(*row[:2], *row[3:]) for row in found] == [(*row[:2], *row[3:]) for row in expected]
    for ours, theirs in zip(found, expected, strict=True):
        assert ours[2] == theirs[2] or abs(ours[2] - theirs[2]) < 1e-10, (ours, theirs)

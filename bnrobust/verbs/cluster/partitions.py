"""Partitions of records under Rand loss, worked out on distinct records with their counts.

The chance that two records share a state is the dot product of their features. Putting a pair
together gains that chance less ½. Gains have both signs, so no min-cut applies; this searches
locally.
"""

from collections.abc import Iterable
from dataclasses import dataclass

import numpy as np

from bnrobust.support.arrays import Floats, Ints

_RESTART_BUDGET = 600
_MOST_RESTARTS = 40
_TINY = 1e-7


@dataclass(frozen=True, eq=False)
class Partition:
    members: Ints
    """Distinct records × clusters: how many copies are in each. The rest are each alone."""
    gain: float


def _best_split(pull: Floats, own: float, copies: int) -> Ints:
    """Copies in each cluster, where one gains `pull` there and `own` for each copy beside it."""
    members = np.zeros(len(pull), np.int64)
    if own >= -_TINY:
        members[pull.argmax()] = copies
        return members
    # Copies repel each other, so they fill the clusters up to a common level of further gain.
    low = _TINY
    high = max(float(pull.max()), _TINY)

    def above(level: float) -> Ints:
        return np.maximum(np.ceil((pull - level) / -own), 0).astype(np.int64)

    if above(low).sum() <= copies:
        return above(low)
    for _ in range(60):
        middle = (low + high) / 2
        low, high = (middle, high) if above(middle).sum() > copies else (low, middle)
    members = above(high)
    members[np.flatnonzero(above(low) > members)[: copies - members.sum()]] += 1
    return members


def _improve(features: Floats, counts: Ints, members: Ints) -> Partition:
    """The partition after moving records and merging clusters for as long as that gains."""
    own = np.einsum("ij,ij->i", features, features) - 0.5
    while True:
        # One empty cluster is always on offer.
        members = np.pad(members[:, members.any(axis=0)], ((0, 0), (0, 1)))
        sums = members.T @ features
        sizes = members.sum(axis=0).astype(float)
        pulls = features @ sums.T - sizes / 2 - members * own[:, None]
        now = (members * (pulls + (members - 1) / 2 * own[:, None])).sum(axis=1)
        at_most = counts * (pulls.max(axis=1) + (counts - 1) / 2 * np.maximum(own, 0))
        moved = False
        for record in np.flatnonzero(at_most > now + _TINY * counts * sizes.sum() ** 0.5):
            pull = sums @ features[record] - sizes / 2 - members[record] * own[record]
            new = _best_split(pull, own[record], counts[record])
            old = members[record].copy()
            among_copies = own[record] * (new @ (new - 1.0) - old @ (old - 1.0)) / 2
            if (new - old) @ pull + among_copies > _TINY:
                sums += np.outer(new - old, features[record])
                sizes += new - old
                members[record] = new
                moved = True
        between = sums @ sums.T - np.outer(sizes, sizes) / 2
        merges = np.triu(between, 1)
        if not moved and merges.max() <= _TINY:
            return Partition(
                members[:, :-1], float(np.trace(between) - members.sum(axis=1) @ own) / 2
            )
        if not moved:
            kept, gone = np.unravel_index(merges.argmax(), merges.shape)
            members[:, kept] += members[:, gone]
            members[:, gone] = 0


def rand_partition(
    features: Floats, counts: Ints, guess: Ints, rng: np.random.Generator
) -> Partition:
    """The best local optimum from a guess of each record's cluster, and from random guesses."""
    starts = [guess]
    for _ in range(min(_RESTART_BUDGET // len(counts), _MOST_RESTARTS)):
        clusters = rng.integers(1, 2 * guess.max() + 4)
        starts.append(rng.integers(0, clusters, len(counts)))
    members = (counts[:, None] * (s[:, None] == np.arange(s.max() + 1)) for s in starts)
    return best_near(features, counts, members)


def best_near(features: Floats, counts: Ints, starts: Iterable[Ints]) -> Partition:
    """The best local optimum from these `members` of partitions, and of equal ones the first."""
    found = (_improve(features, counts, start) for start in starts)
    return max(found, key=lambda partition: round(partition.gain, 6))


def gains(partition: Partition, chances: Floats) -> Floats:
    """A partition's gain at each draw, given chances as distinct records × states × draws."""
    members = partition.members
    sizes = members.sum(axis=0)
    in_clusters = sum((np.tensordot(own, chances, 1) ** 2).sum(axis=0) for own in members.T)
    with_itself = members.sum(axis=1) @ (chances**2).sum(axis=1)
    return (in_clusters - with_itself) / 2 - sizes @ (sizes - 1.0) / 4


def disagreeing_pairs(first: Ints, second: Ints, counts: Ints) -> float:
    """The pairs that one partition puts together and the other apart. Equal columns match.

    Copies of one record cannot be told apart, so they are taken to stay put where they can.
    """
    first, second = (np.column_stack([m, counts - m.sum(axis=1)]) for m in (first, second))
    stay = np.minimum(first, second)
    table = np.diag(stay.sum(axis=0)).astype(float)
    leaving = first - stay
    arriving = second - stay
    for source, target in np.ndindex(table.shape):
        flow = np.minimum(leaving[:, source], arriving[:, target])
        table[source, target] += flow.sum()
        leaving[:, source] -= flow
        arriving[:, target] -= flow

    def pairs(sizes: Floats) -> float:
        return float((sizes * (sizes - 1)).sum() / 2)

    return (
        pairs(table.sum(axis=1)[:-1]) + pairs(table.sum(axis=0)[:-1]) - 2 * pairs(table[:-1, :-1])
    )

"""Extremes over a class by trying every corner of every row, on the whole joint table.

Nothing here uses the package's inference.
"""

import itertools

import numpy as np


def row_corners(alpha, counts, form):
    """The fitted rows of the members at the corners of a class such as odds:2."""
    family, size = form.split(":")
    size = float(size)
    possible = alpha + counts > 0
    found = []
    for high in itertools.product([False, True], repeat=len(alpha)):
        if not 0 < np.sum(high & possible) < max(possible.sum(), 2):
            continue
        if family == "odds":
            weights = alpha * np.where(high, size, 1)
            prior = alpha.sum() * weights / weights.sum()
        elif family == "within":
            prior = np.where(high, alpha + size, np.maximum(alpha - size, 1e-15 * alpha)) * possible
        elif np.sum(high & possible) == 1:
            prior = size * np.where(high, 1, 1e-15) * possible
        else:
            continue
        found.append((prior + counts) / (prior + counts).sum())
    return np.unique(found, axis=0)


def corners(network, alpha, counts, form, rows, most=60_000):
    """All cells at every corner of these rows, as corners × cells; None if there are too many."""
    layout = network.layout
    options = [row_corners(alpha[layout.span(r)], counts[layout.span(r)], form) for r in rows]
    sizes = [len(own) for own in options]
    if np.prod(sizes, dtype=float) > most:
        return None
    chosen = np.indices(sizes).reshape(len(rows), -1)
    theta = np.tile(layout.normalise(alpha + counts), (chosen.shape[1], 1))
    for row, own, places in zip(rows, options, chosen):
        theta[:, layout.span(row)] = own[places]
    return theta


def conditional(network, theta, target, evidence, done=()):
    """P(target | evidence) as lines × states. The tables of the nodes that are set are left out."""
    count = len(network.nodes)
    operands = [np.ones(len(theta)), [count]]
    for node, family in enumerate(network.families):
        if node not in done:
            operands += [network.table_of(theta, node), [count, *family]]
        if evidence[node] >= 0:
            operands += [np.eye(network.sizes[node])[evidence[node]], [node]]
    joint = np.einsum(*operands, [count, target], optimize="greedy")
    return joint / joint.sum(axis=1, keepdims=True)


def values(sides, theta):
    """A query's or a contrast's value for each state, as lines × states."""
    first, *second = (conditional(s.network, theta, s.target, s.evidence, s.done) for s in sides)
    return first - sum(second)

"""Draws and normalising constants of product Dirichlets. A parameter of 0 forbids its cell."""

from collections.abc import Callable

import numpy as np
from scipy import special

from bnrobust.ldr.layout import Layout
from bnrobust.support.arrays import Floats


def log_draws(layout: Layout, parameters: Floats, rng: np.random.Generator) -> Floats:
    """log θ, one draw for each line of parameters.

    A Gamma of small shape a would underflow, so it is drawn as log G(a + 1) + log(U)/a.
    """
    small = parameters < 1
    logs = np.log(rng.standard_gamma(parameters + small))
    with np.errstate(divide="ignore"):
        logs[small] -= rng.standard_exponential(int(small.sum())) / parameters[small]
    return log_normalise(layout, logs)


def multinomials(layout: Layout, totals: Floats, theta: Floats, rng: np.random.Generator) -> Floats:
    """Draws × cells: multinomial counts, given draws × rows of totals and draws × cells of θ."""
    counts = np.zeros((len(totals), layout.cells))
    for width in np.unique(layout.widths):
        alike = np.flatnonzero(layout.widths == width)
        cells = layout.offsets[alike, None] + np.arange(width)
        counts[:, cells] = rng.multinomial(
            totals[:, alike].astype(np.int64), theta[:, cells] * (1 - 1e-15)
        )
    return counts


def log_normalise(layout: Layout, logs: Floats) -> Floats:
    """Logarithms shifted so that the numbers they stand for sum to 1 in each row."""
    logs = logs - layout.max(logs)[..., layout.row_of]
    return logs - np.log(layout.sum(np.exp(logs)))[..., layout.row_of]


def log_beta(layout: Layout, prior: Floats, counts: Floats) -> Floats:
    """log B(prior + counts) for each row; −∞ if a count falls on a cell that the prior forbids."""
    cells = _log_gamma(prior, counts)
    if not prior.all():
        cells = np.where(prior > 0, cells, np.where(counts > 0, -np.inf, 0.0))
    return layout.sum(cells) - _log_gamma(layout.sum(prior), layout.sum(counts))


def log_overlap(layout: Layout, alpha: Floats, beta: Floats, counts: Floats) -> Floats:
    """log H(½) = log ∫ √(fg) for each row's two posteriors. Both priors allow the same cells."""
    cells = _tabulated(_overlap_term, counts, alpha, beta)
    rows = _tabulated(_overlap_term, *map(layout.sum, (counts, alpha, beta)))
    return layout.sum(cells) - rows


def _overlap_term(counts: Floats, alpha: Floats, beta: Floats) -> Floats:
    # Equal parameters cancel, so any positive value can stand for a forbidden cell's.
    a, b = (prior + (alpha == beta) + counts for prior in (alpha, beta))
    return special.gammaln((a + b) / 2) - (special.gammaln(a) + special.gammaln(b)) / 2


def _log_gamma(prior: Floats, counts: Floats) -> Floats:
    return _tabulated(lambda seen, pseudo: special.gammaln(pseudo + seen), counts, prior)


def _tabulated(function: Callable[..., Floats], counts: Floats, *priors: Floats) -> Floats:
    """function(counts, *priors), cell by cell. Many draws of whole counts take few values.

    Draws differ by whole records, so the least of them shows whether a cell's counts are whole.
    """
    lines = counts.reshape(-1, counts.shape[-1])
    least = lines.min(axis=0)
    spans = lines.max(axis=0) - least + 1
    if priors[0].ndim > 1 or 4 * spans.sum() > counts.size or np.any(least % 1):
        return function(counts, *priors)
    table = Layout.of_widths(spans.astype(np.int64))
    origin = table.offsets[:-1] - least.astype(np.int64)
    tabulated_counts = np.arange(table.cells) - origin[table.row_of]
    values = function(tabulated_counts, *(prior[table.row_of] for prior in priors))
    return values[counts.astype(np.int64) + origin]


def mean_roots(layout: Layout, parameters: Floats) -> Floats:
    """E√θ = Γ(a + ½)Γ(A) / (Γ(a)Γ(A + ½)) for each cell."""
    return special.poch(parameters, 0.5) / special.poch(layout.total(parameters), 0.5)

"""Product-Dirichlet priors: the built-in ones, and those given as a sheet of pseudo-counts."""

from dataclasses import dataclass, replace

import numpy as np

from bnrobust.ldr.dirichlet import log_beta, log_draws
from bnrobust.ldr.layout import Layout
from bnrobust.model.network import Network
from bnrobust.support import limits
from bnrobust.support.arrays import Bools, Floats, Ints
from bnrobust.support.errors import InputError
from bnrobust.support.phrases import counted, listing

DEFAULT_EXPERIENCE = 10.0
FROZEN_EXPERIENCE = limits.PSEUDO_COUNTS[1]
"""What a row that the file freezes is worth."""
OMISSION = "the sheet omits"
"""How the note on the rows that a sheet omits begins."""
BLANKS = "rows without probabilities"
"""How the note on the rows that the network leaves blank begins."""


@dataclass(frozen=True, eq=False)
class DirichletPrior:
    layout: Layout
    counts: Floats
    """The pseudo-count of each cell; 0 makes it impossible."""
    omitted: Bools
    """Rows about which the prior's source says nothing."""
    notes: tuple[str, ...] = ()

    @property
    def support(self) -> Bools:
        return self.counts > 0

    def mean(self) -> Floats:
        return self.layout.normalise(self.counts)

    def log_draws(self, count: int, rng: np.random.Generator, rows: Ints | None = None) -> Floats:
        rows = np.arange(self.layout.rows) if rows is None else rows
        counts = self.counts[self.layout.cells_of(rows)]
        return log_draws(self.layout.of_rows(rows), np.tile(counts, (count, 1)), rng)

    def scaled(self, network: Network, factor: float) -> "DirichletPrior":
        frozen = frozen_rows(network, self)[self.layout.row_of]
        scaled = np.minimum(self.counts * factor, limits.PSEUDO_COUNTS[1])
        return of_counts(network, np.where(frozen, self.counts, scaled))

    def tilted(self, factors: Floats) -> "DirichletPrior":
        return replace(self, counts=tilted_counts(self.layout, self.counts, factors))

    def stand_in(self, counts: Floats) -> Floats:
        return self.counts

    @property
    def blocks(self) -> Ints:
        return np.arange(self.layout.rows)

    def log_density(self, logs: Floats) -> Floats:
        return self.layout.sum(np.maximum(logs, -1e100) * self.counts)

    def log_normaliser(self, rows: Bools) -> float:
        return float(log_beta(self.layout, self.counts, np.zeros(self.layout.cells))[rows].sum())

    def slopes(self, log_low: Floats, log_high: Floats) -> tuple[Floats, Floats]:
        return self.counts, self.counts

    def update(self, logs: Floats, counts: Floats, rng: np.random.Generator) -> Floats:
        return log_draws(self.layout, np.broadcast_to(self.counts + counts, logs.shape), rng)


def tilted_counts(layout: Layout, counts: Floats, factors: Floats) -> Floats:
    """Pseudo-counts multiplied by factors, and scaled back to the strength that each row had."""
    return layout.normalise(counts * factors) * layout.total(counts)


def of_counts(network: Network, counts: Floats, *notes: str) -> DirichletPrior:
    # A given condition has no prior: equal counts on both sides keep it out of every measure.
    counts = np.where(network.given_cells, 1.0, counts)
    least, most = limits.PSEUDO_COUNTS
    if np.any(counts > most):
        cell = int(counts.argmax())
        raise InputError(
            f"the pseudo-count of {network.cell_name(cell)} is {counts[cell]:g}, past the limit "
            f"of {most:g}. Use a smaller one; at that strength no study could move it."
        )
    counts = np.where(counts > 0, np.maximum(counts, least), 0.0)
    return DirichletPrior(network.layout, counts, np.zeros(network.layout.rows, bool), notes)


def uniform(network: Network, possible: Bools, count: float = 1.0) -> DirichletPrior:
    return of_counts(network, count * possible)


def jeffreys(network: Network, possible: Bools) -> DirichletPrior:
    return uniform(network, possible, 0.5)


def bdeu(network: Network, possible: Bools, size: float) -> DirichletPrior:
    """The prior whose pseudo-counts are N over the number of cells in their node's table."""
    cells = network.node_cells
    return of_counts(network, size / cells.widths[cells.row_of] * possible)


def elicited(network: Network, possible: Bools, size: float | None = None) -> DirichletPrior:
    """N × the table's probability, with N from the file's experience counts unless it is given.

    A zero that the records contradict stays at the limit α → 0, whatever `possible` says.
    """
    if not network.has_any_table:
        raise InputError(
            "the network has no tables, so it has no elicited prior. "
            "Use bdeu:N, uniform, jeffreys or a sheet of pseudo-counts."
        )
    blank = bdeu(network, possible, DEFAULT_EXPERIENCE).counts
    if size is None:
        prior = _by_experience(network, ~network.rows_of_kind("given"), blank)
    else:
        prior = of_counts(
            network, np.where(network.blank_cells, blank, size * network.probabilities)
        )
    if network.has_tables:
        return prior
    omitted = network.layout.any(network.blank_cells)
    note = f"{BLANKS} take bdeu:{DEFAULT_EXPERIENCE:g}, in {_node_names(network, omitted)}."
    return replace(prior, omitted=omitted, notes=(note, *prior.notes))


def row_experience(network: Network) -> Floats:
    """The number of records that `elicited` takes each row to be worth."""
    return np.nan_to_num(network.experience, nan=DEFAULT_EXPERIENCE, posinf=FROZEN_EXPERIENCE)


def frozen_rows(network: Network, prior: DirichletPrior) -> Bools:
    """The rows that the file freezes, if this prior leaves them so."""
    strength = network.layout.sum(prior.counts)
    return np.isinf(network.experience) & np.isclose(strength, FROZEN_EXPERIENCE)


def _node_names(network: Network, rows: Bools) -> str:
    return listing(network.nodes[n].name for n in np.flatnonzero(network.node_rows.any(rows)))


def _by_experience(network: Network, used: Bools, blank: Floats) -> DirichletPrior:
    """The cells without a probability take the pseudo-counts in `blank`."""
    used = used & (network.layout.sum(network.probabilities > 0) > 1)
    notes = []
    if (frozen := used & np.isinf(network.experience)).any():
        notes.append(
            f"the file freezes {counted(int(frozen.sum()), 'row')} of "
            f"{_node_names(network, frozen)}, which records therefore do not move; elicited:N or "
            "another prior overrides that."
        )
    if lacking := int((used & np.isnan(network.experience)).sum()):
        which = "each row" if lacking == used.sum() else f"each of {counted(lacking, 'row')}"
        notes.append(
            f"elicited takes {which} to be worth {DEFAULT_EXPERIENCE:g} records, as the network "
            "gives no experience count; set another with elicited:N."
        )
    counts = row_experience(network)[network.layout.row_of] * network.probabilities
    return of_counts(network, np.where(network.blank_cells, blank, counts), *notes)


def from_sheet(network: Network, possible: Bools, listed: Floats) -> DirichletPrior:
    """The listed pseudo-counts. Rows that are NaN stay elicited, or uniform without tables."""
    omitted = network.layout.any(np.isnan(listed)) & ~network.rows_of_kind("given")
    rest, left = defaults(network, possible, omitted)
    prior = of_counts(network, np.where(np.isnan(listed), rest, listed))
    if not omitted.any():
        return prior
    return replace(prior, omitted=omitted, notes=(f"{OMISSION} {left}",))


def defaults(network: Network, possible: Bools, omitted: Bools) -> tuple[Floats, str]:
    """The pseudo-counts for rows that nobody answers, and the end of a sentence that says so."""
    name = "uniform"
    rest = uniform(network, possible)
    if network.has_any_table:
        name = "elicited" if network.has_tables else "elicited, or uniform where there is no table"
        rest = _by_experience(network, omitted, rest.counts)
    left = f"{counted(int(omitted.sum()), 'row')}, left {name}."
    return rest.counts, " ".join((left, *(note[0].upper() + note[1:] for note in rest.notes)))

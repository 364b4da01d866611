"""Records as ordered chunks of state codes, and the counts that they add up to."""

from collections import Counter
from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass, field
from functools import cached_property, partial

import numpy as np

from bnrobust.model.network import Network
from bnrobust.support import limits
from bnrobust.support.arrays import Bools, Floats, Ints
from bnrobust.support.errors import InputError

MISSING = -1
"""The code of a node that a record does not show."""


@dataclass(frozen=True, eq=False)
class Chunk:
    """Some records, in their order."""

    codes: Ints
    """Nodes × records: each node's state, or MISSING."""
    weights: Floats
    """How many times each record occurs."""
    lines: Ints
    """Where each record stands in its source."""
    remarks: Counter[str] = field(default_factory=Counter)
    """What reading noticed, and how often."""

    def __getitem__(self, records: Bools | Ints) -> "Chunk":
        return Chunk(self.codes[:, records], self.weights[records], self.lines[records])


@dataclass(frozen=True, eq=False)
class Records:
    """A source of records, which may be too long to hold in memory."""

    source: str
    unit: str
    """What `Chunk.lines` counts: lines of a file, or rows of a frame."""
    chunks: Callable[[], Iterator[Chunk]]
    """Reads the records afresh, in their order."""
    notes: tuple[str, ...] = ()
    recorded: frozenset[int] = frozenset()
    """The nodes that have a column."""

    @classmethod
    def of(cls, chunk: Chunk) -> "Records":
        """Records that the package made or chose itself."""
        return cls("a data set", "record", partial(iter, [chunk]))


@dataclass(frozen=True, eq=False)
class Tally:
    """All that a posterior needs from the records: counts, and the records with gaps."""

    counts: Floats
    """For each cell, the records that show its whole family."""
    total: float
    """The weight of all the records."""
    incomplete: Chunk
    """The distinct records that have a gap, in a fixed order, each with its first line."""
    remarks: Counter[str]
    any_complete: bool
    fractional: bool
    """Whether some weight is not a whole number, so that records cannot be dealt out singly."""

    @cached_property
    def lacking(self) -> Floats:
        """For each node, the records that do not show it."""
        gaps = self.incomplete
        return np.array([gaps.weights[codes == MISSING].sum() for codes in gaps.codes])

    @cached_property
    def patterns(self) -> Bools:
        """Nodes × kinds of record: which nodes each kind shows."""
        gaps = self.incomplete
        shown = distinct([Chunk(gaps.codes != MISSING, gaps.weights, gaps.lines)]).codes
        complete = np.ones((len(shown), int(self.any_complete)), bool)
        return np.hstack([shown, complete])


def agreeing(codes: Iterable[int]) -> tuple[int | slice, ...]:
    """An index into a table with an axis for each code: that state, or all if it is MISSING."""
    return tuple(slice(None) if code == MISSING else code for code in codes)


def agreeing_cells(network: Network, node: int, record: Ints) -> Ints:
    """The node's cells that agree with one record, with an axis for each missing family member."""
    span = network.node_cells.span(node)
    table = np.arange(span.start, span.stop).reshape(network.shapes[node])
    return table[agreeing(record[member] for member in network.families[node])]


def family_cells(network: Network, codes: Ints, node: int) -> Ints:
    """Each record's cell within the node's table. It means nothing where a member is missing."""
    family = network.families[node]
    cells = codes[family[0]].astype(np.int32)
    for member, size in zip(family[1:], network.shapes[node][1:]):
        cells *= size
        cells += codes[member]
    return cells


def _shown_cells(network: Network, chunk: Chunk, node: int, gaps: Bools) -> Ints:
    """Each record's cell in the node's table, or one past the last if a member is missing.

    `gaps` marks the nodes that may be missing.
    """
    cells = family_cells(network, chunk.codes, node)
    for member in network.families[node]:
        if gaps[member]:
            cells[chunk.codes[member] == MISSING] = network.node_cells.widths[node]
    return cells


def tally(network: Network, records: Records | None) -> Tally:
    """Read the records once, counting every family that is shown whole."""
    counts = np.zeros(network.layout.cells)
    total = 0.0
    any_complete = False
    fractional = False
    remarks: Counter[str] = Counter()
    no_codes = np.empty((len(network.nodes), 0), np.int16)
    incomplete = [Chunk(no_codes, np.empty(0), np.empty(0, int))]
    for chunk in records.chunks() if records else ():
        remarks += chunk.remarks
        total += float(chunk.weights.sum())
        gaps = chunk.codes.min(axis=1, initial=0) == MISSING
        weights = None if np.all(chunk.weights == 1) else chunk.weights
        if records and weights is not None and np.any(weights % 1):
            fractional = True
            _refuse_completion(network, records, chunk[weights % 1 > 0])
        for node, size in enumerate(network.node_cells.widths):
            cells = _shown_cells(network, chunk, node, gaps)
            counts[network.node_cells.span(node)] += np.bincount(cells, weights, size + 1)[:size]
        lacking = (chunk.codes[gaps] == MISSING).any(axis=0)
        any_complete |= not lacking.all()
        if gaps.any():
            incomplete.append(distinct([chunk[lacking]]))
    if total > limits.RECORDS:
        raise InputError(f"the counts add up to {total:.3g}, past the limit of {limits.RECORDS:g}.")
    return Tally(counts, total, distinct(incomplete), remarks, any_complete, fractional)


def _refuse_completion(network: Network, records: Records, fractional: Chunk) -> None:
    """Refuse a record of fractional weight if the sampler would have to complete it.

    The sampler deals whole records out among a missing node's states. A missing node with no
    observed descendant sums to 1, and needs no such completion.
    """
    absent = fractional.codes == MISSING
    needed = np.zeros_like(absent)
    for *parents, node in network.families:
        needed[parents] |= absent[parents] & ~absent[node]
    if needed.any():
        record = needed.any(axis=0).argmax()
        name = network.nodes[needed[:, record].argmax()].name
        raise InputError(
            f"{records.source}: {records.unit} {fractional.lines[record]} has the fractional "
            f"weight {fractional.weights[record]:.15g} and lacks {name!r}, on which another of its "
            "values depends. Only whole records can be shared out among a missing node's states. "
            "Give it a whole weight, fill the gap, or remove it."
        )


def distinct_records(chunk: Chunk) -> tuple[Chunk, Ints]:
    """Each different record once, with its total weight and first line.

    The second result says which of them each of the chunk's records is.
    """
    codes = np.ascontiguousarray(chunk.codes.T)
    keys = codes.view(f"V{codes.shape[1] * codes.itemsize}").ravel()
    _, first, which = np.unique(keys, return_index=True, return_inverse=True)
    weights = np.bincount(which, chunk.weights, len(first)).astype(float)
    return Chunk(codes[first].T, weights, chunk.lines[first]), which


def joined(chunks: list[Chunk]) -> Chunk:
    """The records of several chunks as one."""
    return Chunk(
        codes=np.concatenate([chunk.codes for chunk in chunks], axis=-1),
        weights=np.concatenate([chunk.weights for chunk in chunks]),
        lines=np.concatenate([chunk.lines for chunk in chunks]),
    )


def distinct(chunks: list[Chunk]) -> Chunk:
    """Each different record of these chunks once, with its total weight and first line."""
    return distinct_records(joined(chunks))[0]


def first_lines(network: Network, records: Records, cells: Ints, most: int) -> dict[int, list[int]]:
    """The lines of the first records that show each of these cells."""
    found: dict[int, list[int]] = {cell: [] for cell in cells.tolist()}
    everywhere = np.ones(len(network.nodes), bool)
    for chunk in records.chunks():
        for node in np.unique(network.node_cells.row_of[cells]).tolist():
            span = network.node_cells.span(node)
            shown = _shown_cells(network, chunk, node, everywhere) + span.start
            hits = np.flatnonzero(np.isin(shown, cells) & (shown < span.stop))
            for cell, line in zip(shown[hits].tolist(), chunk.lines[hits].tolist()):
                if len(found[cell]) < most:
                    found[cell].append(line)
    return found

"""A table of draws from another tool, with a line for each draw and a column for each cell."""

import re
from collections.abc import Mapping
from dataclasses import dataclass
from functools import cached_property

import numpy as np
import polars as pl

from bnrobust.formats.chains import lines_by_chain, numbering, numbers_draws
from bnrobust.formats.sheet import row_of
from bnrobust.formats.stan_csv import warm_up
from bnrobust.formats.tables.numbers import parse_numbers
from bnrobust.formats.tables.table import Table
from bnrobust.model.names import Names
from bnrobust.model.network import Network
from bnrobust.support.arrays import Bools, Floats, Ints
from bnrobust.support.errors import InputError, located, suggestion
from bnrobust.support.phrases import counted, listing

ROUNDING = 0.02
"""How far from 1 a row of rounded probabilities may add up."""

# A spreadsheet's #N/A is no comment.
_COMMENT = r"^#(\s|$)"
# ArviZ heads a column with a tuple, such as ('posterior', 'theta[0]', 0).
_TUPLE = re.compile(r"\((?:'posterior', )?'([^']*)',.*\)")


def completed(network: Network, values: Floats, possible: Bools) -> Floats:
    """Fill in what the rest implies: impossible cells, given conditions, and one cell of a row."""
    values = np.where(np.isnan(values) & ~possible, 0.0, values)
    values = np.where(network.given_cells, network.probabilities, values)
    alone = np.isnan(values) & (network.layout.total(np.isnan(values)) == 1)
    return np.where(alone, np.maximum(1 - network.layout.total(np.nan_to_num(values)), 0), values)


@dataclass(frozen=True, eq=False)
class Headings:
    """Which cell each heading stands for: by the study's map, or as it is spelt."""

    network: Network
    mapped: Mapping[str, str]

    @cached_property
    def _names(self) -> Names:
        return Names(self.network.nodes)

    def _variable(self, heading: str) -> str:
        heading = heading.strip()
        wrapped = heading not in self.mapped and _TUPLE.fullmatch(heading)
        return wrapped[1] if wrapped else heading

    def names_a_cell(self, heading: str) -> bool:
        variable = self._variable(heading)
        node, equals, _ = variable.removeprefix("P(").partition("=")
        return variable in self.mapped or bool(equals and self._names.knows(node))

    def positions(self, table: Table) -> dict[int, int]:
        """For each cell that has a column, the position of that column."""
        variables = list(map(self._variable, table.columns))
        if absent := [name for name in self.mapped if name not in variables]:
            raise InputError(
                f"there is no column {absent[0]!r}, which posterior_columns names. "
                f"{suggestion(absent[0], variables)}"
            )
        positions = {}
        for position, variable in enumerate(variables):
            if variable in self.mapped or "=" in variable:
                with located(f"column {variable!r}"):
                    cell = self._cell(self.mapped.get(variable, variable))
                    if cell in positions:
                        raise InputError("another column stands for the same cell. Remove one.")
                positions[cell] = position
        return positions

    def _cell(self, name: str) -> int:
        node, state, given = self._names.query(name)
        if state is None:
            raise InputError("name a state, as in 'B=b | A=a'.")
        row = row_of(self.network, self._names, node, given)
        return int(self.network.layout.offsets[row] + state)


@dataclass(frozen=True, eq=False)
class _Body:
    """Some columns of some lines of a table."""

    table: Table
    cells: pl.DataFrame
    """Its columns are named by their positions in the table."""
    lines: Ints

    @classmethod
    def of(cls, table: Table, positions: set[int]) -> "_Body":
        # Stan's files may have thousands of other columns, so those go block by block.
        wanted = [pl.nth(at).alias(str(at)) for at in positions]
        cells = [pl.DataFrame(schema=dict.fromkeys(map(str, positions), pl.String))]
        lines = [np.empty(0, int)]
        for part in table.parts(positions):
            cells.append(part.cells.select(wanted))
            lines.append(part.lines)
        return cls(table, pl.concat(cells), np.concatenate(lines))

    def texts(self, position: int) -> pl.Series:
        return self.cells[str(position)].fill_null("").str.strip_chars()

    def numbers(self, position: int) -> Floats:
        texts = self.texts(position).to_list()
        return parse_numbers(self.table, self.table.columns[position], texts, self.lines)

    def only(self, kept: Bools) -> "_Body":
        return _Body(self.table, self.cells.filter(kept), self.lines[kept])


def read_chains(
    table: Table, headings: Headings, possible: Bools, settings: dict[str, str]
) -> tuple[list[Floats], list[str], int]:
    """Each chain as draws × cells, notes, and how many draws diverged. `settings` are Stan's."""
    if ".log_weight" in table.columns:
        raise InputError("its draws have weights (.log_weight). Give the chains without them.")
    positions = headings.positions(table)
    chain, step = numbering(table.columns)
    divergent = table.columns.index("divergent__") if "divergent__" in table.columns else None
    used = {*positions.values(), *(at for at in (chain, step, divergent) if at is not None)}
    body = _Body.of(table, {0, *used})

    filled = np.any([body.texts(at) != "" for at in used], axis=0)
    is_draw = filled & ~body.texts(0).str.contains(_COMMENT).to_numpy()
    early = warm_up(body.texts(0), is_draw, settings)
    body = body.only(is_draw & ~early)
    if not len(body.lines):
        raise InputError("it holds no draws after any warm-up. Run the other tool for longer.")
    draws = _checked_draws(body, positions, headings.network, possible)

    labels = ["1"] * len(draws) if chain is None else body.texts(chain).to_list()
    steps = np.arange(len(draws), dtype=float) if step is None else body.numbers(step)
    chains = [draws[own] for own in lines_by_chain(table, labels, steps, body.lines)]
    notes = _unused(table, used)
    if early.any():
        notes.append(f"Left out each chain's {counted(int(early.sum()), 'saved warm-up draw')}.")
    count = 0 if divergent is None else int((body.numbers(divergent) > 0).sum())
    if count:
        notes.append(
            f"{table.source}: Stan reports {counted(count, 'divergent transition')}, so its draws "
            "may miss part of the posterior."
        )
    return chains, notes, count


def _unused(table: Table, used: set[int]) -> list[str]:
    """A note of the columns that were passed over, other than a sampler's own."""
    others = [text for at, text in enumerate(table.columns) if at not in used]
    unused = [text for text in others if text and not (text.endswith("__") or numbers_draws(text))]
    return [f"Columns of the posterior not used: {listing(unused)}."] if unused else []


def _checked_draws(
    body: _Body, positions: Mapping[int, int], network: Network, possible: Bools
) -> Floats:
    layout = network.layout
    draws = np.full((len(body.lines), layout.cells), np.nan)
    for cell, position in positions.items():
        draws[:, cell] = body.numbers(position)

    def refuse(wrong: Bools, problem: str) -> None:
        if wrong.any():
            draw, cell = np.argwhere(wrong)[0]
            place = f"{body.table.unit} {body.lines[draw]}"
            raise InputError(f"{place}: {network.cell_name(cell)} {problem}")

    listed = np.isin(np.arange(layout.cells), list(positions))
    refuse(listed & ~((draws >= 0) & (draws <= 1)), "is not a probability.")
    draws = completed(network, draws, possible)
    if (absent := np.isnan(draws).any(axis=0)).any():
        name = network.cell_name(int(absent.argmax()))
        raise InputError(
            f"there is no column {name!r}. Any row can sway any other, so give them all."
        )
    refuse(np.abs(layout.total(draws) - 1) > ROUNDING, "is in a row that does not sum to 1.")
    return layout.normalise(draws)

"""A posterior from another tool: means and standard deviations, or draws."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass

import numpy as np

from bnrobust.formats.chains import numbers_draws, with_index_as_columns
from bnrobust.formats.draws import ROUNDING, Headings, completed, read_chains
from bnrobust.formats.sheet import PLACE, read_sheet
from bnrobust.formats.stan_csv import stan_settings
from bnrobust.formats.tables import open_table
from bnrobust.formats.tables.table import Table
from bnrobust.model.names import fold
from bnrobust.model.network import Network
from bnrobust.support.arrays import Bools, Floats
from bnrobust.support.errors import InputError, located

_SUMMARIES = ("mean", "sd")
_HEADER = (*PLACE, *_SUMMARIES)


@dataclass(frozen=True, eq=False)
class Summaries:
    mean: Floats
    sd: Floats


@dataclass(frozen=True, eq=False)
class Chains:
    draws: list[Floats]
    """Each chain, as draws × cells."""
    notes: tuple[str, ...]
    divergent: int


def read_posterior(
    sources: Sequence[object], network: Network, possible: Bools, mapped: Mapping[str, str]
) -> Summaries | Chains:
    """The posterior in some files or frames, no two of which share a chain.

    `possible` marks the cells that the prior allows, and `mapped` gives columns their cells.
    """
    headings = Headings(network, mapped)

    def knows(text: str) -> bool:
        of_sampler = text == "lp__" or numbers_draws(text)
        return of_sampler or fold(text) in _HEADER or headings.names_a_cell(text)

    chains = []
    notes = []
    divergent = 0
    for source in sources:
        table = open_table(with_index_as_columns(source), knows)
        with located(table.source):
            settings = stan_settings(source)
            if not _holds_draws(table, headings):
                if len(sources) > 1:
                    raise InputError("only draws can come in several files. Give this one alone.")
                return _summaries(table, network, possible)
            own, remarks, diverged = read_chains(table, headings, possible, settings)
        chains += own
        notes += remarks
        divergent += diverged
    return Chains(chains, tuple(dict.fromkeys(notes)), divergent)


def _holds_draws(table: Table, headings: Headings) -> bool:
    """Whether it holds draws rather than summaries. A table of neither is refused."""
    if any(map(headings.names_a_cell, table.columns)):
        return True
    if "node" in map(fold, table.columns):
        return False
    if headings.mapped:
        return True
    example = headings.network.cell_name(headings.network.layout.cells - 1)
    raise InputError(
        f"a posterior needs the header {','.join(_HEADER)}, or for draws a column for each cell, "
        f"named like {example!r}. Give other columns their cells under [posterior_columns] in a "
        f'study file, as in "theta.2" = "{example}".'
    )


def _summaries(table: Table, network: Network, possible: Bools) -> Summaries:
    layout = network.layout
    sheet = read_sheet(table, network, _SUMMARIES, required=_SUMMARIES)
    mean = completed(network, sheet.column("mean"), possible)
    sheet.refuse(np.isnan(mean), "has no mean. Any row can sway any other, so list them all.")
    sheet.refuse((mean < 0) | (mean > 1), "has a mean outside 0 to 1.")
    far = np.abs(layout.total(mean) - 1) > ROUNDING
    sheet.refuse(far, "is in a row whose means do not sum to 1.")
    sd = sheet.column("sd")
    varies = possible & (layout.total(possible) > 1) & ~network.given_cells
    twin = np.where(layout.total(possible) == 2, layout.total(np.nan_to_num(sd)), np.nan)
    sd = np.where(np.isnan(sd), np.where(varies, twin, 0.0), sd)
    sheet.refuse(
        varies & ~((sd > 0) & (mean > 0)),
        "needs a mean and an sd above 0. If rounding made one 0, give more digits.",
    )
    too_wide = sd**2 > 1.1 * mean * (1 - mean) + 1e-4
    sheet.refuse(too_wide, "has an sd too large for a probability with that mean.")
    return Summaries(layout.normalise(mean), sd)

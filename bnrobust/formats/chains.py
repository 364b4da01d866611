"""The chains in a table of draws: which lines belong to each, and in what order."""

import re
from collections.abc import Sequence
from typing import Any

import numpy as np

from bnrobust.formats.tables.table import Table
from bnrobust.model.names import fold
from bnrobust.support.arrays import Floats, Ints
from bnrobust.support.errors import InputError
from bnrobust.support.phrases import letters

_CHAIN = re.compile(r"chain(s|id|idx|index|no|nr|num|number)?")
_STEP = re.compile(r"(iter|iteration|draw)(s|id|idx|index|no|nr|num|number)?")


def _letters(heading: str) -> str:
    """What 'chain', '.chain', 'chain__' and 'Chain' have in common."""
    return letters(fold(heading)) if "=" not in heading else heading


def numbers_draws(heading: str) -> bool:
    """Whether it heads a column that says which chain a draw is from, or which step."""
    return any(pattern.fullmatch(_letters(heading)) for pattern in (_CHAIN, _STEP))


def numbering(headings: Sequence[str]) -> tuple[int | None, int | None]:
    """The positions of the first column of chains and of the first of steps, if there are any."""
    chain, step = (
        next((at for at, text in enumerate(headings) if pattern.fullmatch(_letters(text))), None)
        for pattern in (_CHAIN, _STEP)
    )
    return chain, step


def with_index_as_columns(source: Any) -> Any:
    """A pandas frame with any chains and steps in its index, where xarray puts them, as columns."""
    levels = getattr(getattr(source, "index", None), "names", ())
    moved = [name for name in levels if numbers_draws(str(name)) and name not in source.columns]
    return source.reset_index(moved) if moved else source


def lines_by_chain(table: Table, labels: list[str], steps: Floats, lines: Ints) -> list[Ints]:
    """For each chain, the places of its draws in the order of their steps."""
    names, chain_of = np.unique(labels, return_inverse=True)
    blank = (names[chain_of] == "") | np.isnan(steps)
    if blank.any():
        raise InputError(f"{table.unit} {lines[blank.argmax()]} lacks its chain or its iteration.")
    order = np.lexsort((steps, chain_of))
    same_chain = np.diff(chain_of[order]) == 0
    repeated = order[1:][same_chain & (np.diff(steps[order]) == 0)]
    if len(repeated):
        raise InputError(
            f"{table.unit} {lines[repeated.min()]} repeats an iteration of its chain. Give each "
            "draw one line, and say in a column 'chain' which chain it is from."
        )
    return np.split(order, np.flatnonzero(~same_chain) + 1)

"""Which column of a table of records belongs to which node."""

import re
from collections.abc import Sequence
from dataclasses import dataclass

from bnrobust.formats.tables.table import Table
from bnrobust.model.names import Names, fold, tidy
from bnrobust.support.errors import InputError, is_misspelling, most_alike, suggestion
from bnrobust.support.phrases import letters, listing

_LOOKS_LIKE_COUNTS = re.compile(
    r"#|n|weights?|wt|cases|records|total|number|(n|num|number)(cases|obs|records|[ _.].+)"
    r"|(.+[ _.])?(counts?|freqs?|frequency|frequencies)([ _.].+)?|(case|row|sample)[ _.]?weights?"
)


@dataclass(frozen=True)
class Columns:
    of_node: dict[int, int]
    count: int | None
    notes: tuple[str, ...]

    @property
    def used(self) -> list[int]:
        """The positions of the nodes' columns, and of the column of counts."""
        return [at for at in (*self.of_node.values(), self.count) if at is not None]


def _named(table: Table, name: str) -> int:
    for same in (tidy, fold):
        for position, column in enumerate(table.columns):
            if same(column) == same(name):
                return position
    raise InputError(f"there is no column {name!r}. {suggestion(name, table.columns)}")


def _count_position(table: Table, named: str | None, skipped: set[int]) -> int | None:
    """Of the column that the user names, or else of the one that the format reserves."""
    own = fold(table.count_column or "")
    reserved = [
        position
        for position, column in enumerate(table.columns)
        if own and fold(column) == own and position not in skipped
    ]
    count = _named(table, named) if named is not None else next(iter(reserved), None)
    if reserved and count != reserved[0]:
        other = table.columns[reserved[0]]
        raise InputError(
            f"both {named!r} and the file's own {other!r} count the records. Leave out "
            f"--count-column, or pass --ignore-column {other!r}."
        )
    return count


def match_columns(
    table: Table, names: Names, count_column: str | None, ignored: Sequence[str]
) -> Columns:
    skipped = {_named(table, name) for name in ignored}
    count = _count_position(table, count_column, skipped)
    of_node: dict[int, int] = {}
    unused = []
    for position, column in enumerate(map(tidy, table.columns)):
        if position == count or position in skipped or not column:
            continue
        node = names.find(column)
        if node is None:
            unused.append(column)
        elif node in of_node:
            raise InputError(f"two columns stand for {names.nodes[node].name!r}. Remove one.")
        else:
            of_node[node] = position

    absent = [node.name for index, node in enumerate(names.nodes) if index not in of_node]
    for column in unused:
        remedy = f"If it is not, pass --ignore-column {column!r}."
        if node_name := _nearly(column, absent):
            # A column such as non_smoker is worth a stop, but renaming it would turn its meaning.
            advice = (
                f"If that is what it holds, rename it. {remedy}"
                if is_misspelling(column, node_name)
                else f"Give the node a column of its own, or pass --ignore-column {column!r} to "
                "leave it hidden."
            )
            raise InputError(
                f"the column {column!r} is not a node, and the node {node_name!r} has no column. "
                + advice
            )
        if count is None and of_node and _LOOKS_LIKE_COUNTS.fullmatch(column.casefold()):
            raise InputError(
                f"the column {column!r} looks like counts. If it is how often each record "
                f"occurs, pass --count-column {column!r}. {remedy}"
            )
    if not of_node:
        raise InputError(
            f"no column is named after a node. The header should hold {listing(absent)}; "
            f"the likeliest line holds {listing(text[:30] for text in table.columns)}."
        )
    notes = _rival_titles(table, names, of_node)
    if left := (*unused, *(table.columns[at] for at in sorted(skipped))):
        notes.append(f"Columns not used: {listing(left, 20)}.")
    return Columns(of_node, count, tuple(notes))


def _rival_titles(table: Table, names: Names, of_node: dict[int, int]) -> list[str]:
    """Notes on headings that are one node's identifier, and the title of one with no column."""
    taken = {fold(table.columns[position]) for position in of_node.values()}
    return [
        f"The column {node.title!r} was read as the node of that name, and not as {node.name!r}, "
        "which has that title."
        for index, node in enumerate(names.nodes)
        if node.title and index not in of_node and fold(node.title) in taken
    ]


def _nearly(column: str, nodes: list[str]) -> str | None:
    by_letters = {letters(node): node for node in nodes}
    closest = most_alike(letters(column), by_letters, 1, 0.75)
    return by_letters[closest[0]] if closest else None

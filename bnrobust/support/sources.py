"""The types of what a Python user hands over. Libraries are matched by shape, and not imported."""

import os
from collections.abc import Callable, Mapping
from typing import Any, Protocol, TypeGuard, runtime_checkable

Location = str | os.PathLike[str]


def is_path(source: object) -> TypeGuard[Location]:
    return isinstance(source, str | os.PathLike)


@runtime_checkable
class Frame(Protocol):
    """A pandas or polars frame."""

    def head(self) -> Any: ...


@runtime_checkable
class PgmpyModel(Protocol):
    """A pgmpy network, with or without its tables."""

    @property
    def nodes(self) -> Any: ...

    def get_parents(self, node: Any) -> Any: ...


NetworkSource = Location | PgmpyModel
"""A network file, a study file, a model string such as "[A][B|A]", or a pgmpy model."""

TableSource = Location | Frame
"""Records or a sheet, as a file or a frame."""

PriorSource = TableSource | Callable[[Mapping[str, Any]], Any]
"""A form such as "bdeu:10", a name from the study, a sheet, or a function that gives the log
density of each node's tables."""

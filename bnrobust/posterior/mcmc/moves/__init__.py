"""The moves of a chain on incomplete records. Each leaves the posterior as it is.

A move is a module here with one or both of these functions.

`on_circuit(state: State, rng) -> None` changes a chain under a Dirichlet prior in place.
Between `completion` and `dirichlet` it may change the counts, and elsewhere θ. It is compiled into
the step, and leaves the making of any array to a `compiled` function.

`on_tables(target: Target, logs, rng) -> logs` moves each line of log θ under any prior, with the
missing cells summed out. The records are then completed, and the prior's own `update` follows.
"""

import importlib
from collections.abc import Callable
from typing import Any

MOVES = (
    "hamiltonian",
    "mode_jump",
    "completion",
    "label_swap",
    "dirichlet",
)
"""In the order in which a step makes them."""


def each_move(form: str) -> list[Callable[..., Any]]:
    """The function of this name from each move that has one."""
    modules = (importlib.import_module(f"{__name__}.{name}") for name in MOVES)
    return [getattr(module, form) for module in modules if hasattr(module, form)]

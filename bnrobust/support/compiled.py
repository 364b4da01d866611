"""How the inner loops are compiled."""

import hashlib
import inspect
import sys
from collections.abc import Callable, Sequence
from contextlib import AbstractContextManager
from functools import partial, reduce
from pathlib import Path
from typing import Any, TypeVar, cast

import numba
from numba.core import event
from numba.extending import register_jitable

_Function = TypeVar("_Function", bound=Callable[..., object])
_Step = Callable[[Any, Any], None]


def compiled(function: _Function) -> _Function:
    """The function in machine code, free to run in threads, and cached on disk if possible."""
    # numba checks only a function's own file for changes, but it names its cache by the function.
    function.__qualname__ += _digest_of_callees(function)
    njit = partial(numba.njit, nogil=True, error_model="numpy", _nrt=True)
    try:
        return cast(_Function, njit(cache=True)(function))
    except RuntimeError:  # Neither the package's folder nor the user's cache can be written.
        return cast(_Function, njit()(function))


def inlined(function: _Function, **options: bool) -> _Function:
    """A function that is compiled into its callers, where a call would cost much of the work."""
    function.__qualname__ += _digest_of_callees(function)
    # This makes no entry point for Python, which would only lengthen the compiling.
    inline = register_jitable(error_model="numpy", forceinline=True, **options)
    return cast(_Function, inline(function))


def in_turn(steps: Sequence[_Step]) -> _Step:
    """Functions of a state and a generator as one, since compiled code cannot loop over them.

    They must make no array themselves, though the compiled functions that they call may.
    """

    def pasted(step: _Step) -> _Step:
        step.__qualname__ += _digest_of_callees(step)
        return numba.njit(inline="always")(step)

    def joined(first: _Step, second: _Step) -> _Step:
        def both(state: Any, rng: Any) -> None:
            first(state, rng)
            second(state, rng)

        return pasted(both)

    every = reduce(joined, map(pasted, steps))
    # To count references to the state's arrays would double the time of a small chain's step.
    return inlined(lambda state, rng: every(state, rng), _nrt=False)


def _digest_of_callees(function: Any) -> str:
    """A text that changes with the source of any compiled function that this one calls."""
    named = map(function.__globals__.get, function.__code__.co_names)
    enclosed = (cell.cell_contents for cell in function.__closure__ or ())
    callees = (getattr(value, "py_func", value) for value in (*named, *enclosed))
    digest = hashlib.sha256()
    for callee in filter(inspect.isfunction, callees):
        digest.update(callee.__qualname__.encode())
        digest.update(Path(inspect.getfile(callee)).read_bytes())
    return "_" + digest.hexdigest()[:8]


class _Announcer(event.Listener):  # type: ignore[misc]
    announced = False

    def on_start(self, _: event.Event) -> None:
        if not self.announced:
            print(
                "Compiling the sampler. This is done once, and takes about 15 s.", file=sys.stderr
            )
        self.announced = True

    def on_end(self, _: event.Event) -> None:
        pass


def announcing() -> AbstractContextManager[object]:
    """Within this, a wait for the compiler is explained."""
    return event.install_listener("numba:compile", _Announcer())

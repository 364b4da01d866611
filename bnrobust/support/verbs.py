"""The verbs that `bnrobust/__init__.pyi` names, and what follows from each one's function.

Names and lines of help are read from the source, since importing every verb would make
`bnrobust --help` several times slower. Scientific Python's SPEC 1 uses a stub in the same way.
"""

import ast
import importlib
import inspect
from collections.abc import Callable
from pathlib import Path
from typing import Any, NamedTuple, TypeVar, get_args

from bnrobust.support.options import OPTIONS, Option, options_in

_Function = TypeVar("_Function", bound=Callable[..., object])
_PACKAGE = Path(__file__).parents[1]


def _statements(path: Path) -> list[ast.stmt]:
    return ast.parse(path.read_bytes()).body


PUBLIC_NAMES = {
    alias.name: str(line.module)
    for line in _statements(_PACKAGE / "__init__.pyi")
    if isinstance(line, ast.ImportFrom)
    for alias in line.names
}
"""The module that holds each public name."""

VERBS = tuple(name for name, module in PUBLIC_NAMES.items() if module == f"bnrobust.verbs.{name}")


class Verb(NamedTuple):
    name: str
    options: dict[str, Option]
    reads_records: bool
    result: Any
    """The type that its function returns."""
    checks: bool
    """Whether its command takes --check, which reads the result's `matters`."""
    fits: bool
    """Whether its command writes a network to --out."""

    @property
    def has_result(self) -> bool:
        """Whether it gives a result to print and save, and does not just write files."""
        return hasattr(self.result, "summary")


def verb(checks: bool = False, fits: bool = False) -> Callable[[_Function], _Function]:
    """Declare a function `(network, [data], **options: Unpack[...])` to be a verb."""

    def declare(function: _Function) -> _Function:
        signature = inspect.signature(function)
        options = _options_of(signature)
        reads_records = "data" in signature.parameters
        result = signature.return_annotation
        vars(function)["verb"] = Verb(
            function.__name__, options, reads_records, result, checks, fits
        )
        vars(function)["__signature__"] = _spelt_out(signature, options)
        return function

    return declare


def _options_of(signature: inspect.Signature) -> dict[str, Option]:
    """The verb's own options, and then the shared ones. One may also be a named parameter."""
    named = {key: OPTIONS[key] for key in signature.parameters if key in OPTIONS}
    keywords = options_in(*get_args(signature.parameters["options"].annotation))
    own = {key: option for key, option in keywords.items() if key not in OPTIONS}
    return named | own | keywords


def _spelt_out(signature: inspect.Signature, options: dict[str, Option]) -> inspect.Signature:
    """The signature with a keyword for each option, for `help` and for completion in notebooks."""
    parameters = dict(signature.parameters)
    del parameters["options"]
    for key, option in options.items():
        default = inspect.Parameter.empty if option.required else None
        keyword = inspect.Parameter(
            key, inspect.Parameter.KEYWORD_ONLY, default=default, annotation=option.kind
        )
        parameters.setdefault(key, keyword)
    return signature.replace(parameters=list(parameters.values()))


def verb_named(name: str) -> Verb:
    """Import one verb."""
    return getattr(importlib.import_module(f"bnrobust.verbs.{name}"), name).verb


def all_verbs() -> list[Verb]:
    """Import every verb, which an ordinary run has no need to wait for."""
    return list(map(verb_named, VERBS))


def all_options() -> dict[str, Option]:
    """The options of every verb."""
    return {key: option for each in all_verbs() for key, option in each.options.items()}


def line_of_help(name: str) -> str:
    """The first line of the docstring of the verb's function."""
    folder = _PACKAGE / "verbs" / name
    path = folder / "__init__.py" if folder.is_dir() else folder.with_suffix(".py")
    functions = {each.name: each for each in _statements(path) if isinstance(each, ast.FunctionDef)}
    return (ast.get_docstring(functions[name]) or "").partition("\n")[0]

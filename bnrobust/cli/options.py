"""From declared options to the parameters of a command, and from typed words to their values."""

import inspect
import re
from collections.abc import Callable, Mapping, Sequence
from typing import Annotated, Any, get_args, get_origin

import typer

from bnrobust.support.errors import InputError
from bnrobust.support.options import Option
from bnrobust.support.verbs import Verb, all_options

REQUIRED = inspect.Parameter.empty


def parameter(name: str, annotation: Any, default: object = None) -> inspect.Parameter:
    return inspect.Parameter(
        name, inspect.Parameter.KEYWORD_ONLY, annotation=annotation, default=default
    )


def own_parameters(verb: Verb) -> list[inspect.Parameter]:
    """A parameter for each option of the verb that has a flag. One that is not typed is None."""
    return [
        parameter(key, _annotation(option), REQUIRED if option.required else None)
        for key, option in verb.options.items()
        if option.spellings
    ]


def foreign_parameters(verb: Verb) -> list[inspect.Parameter]:
    """Hidden parameters for other verbs' options, so that each is refused with its cause."""
    taken = {option.spellings for option in verb.options.values()}
    foreign = []
    for key, option in all_options().items():
        if option.spellings and option.spellings not in taken:
            taken.add(option.spellings)
            foreign.append(parameter(key, _annotation(option, hidden=True)))
    return foreign


def _annotation(option: Option, hidden: bool = False) -> Any:
    kind = _typed_as(option)
    help = option.help
    if kind == list[str]:
        help += " Repeatable."
    if option.default is not None and kind is not bool:
        default = f"{option.default:g}" if kind is float else option.default
        help += f" Default: {default}."
    flag = typer.Option(
        *option.spellings, help=help, metavar=option.metavar, show_default=False, hidden=hidden
    )
    return Annotated[kind | None, flag]


def _typed_as(option: Option) -> Any:
    """The type that the command line reads: a number, a switch, text, or repeated text."""
    kind = (get_args(option.kind) or [option.kind])[0]
    if kind in (bool, int, float):
        return kind
    # All the sizes go in one word.
    if get_origin(kind) in (Sequence, Mapping) and option.key != "sizes":
        return list[str]
    return str


def keywords(typed: Mapping[str, Any]) -> dict[str, Any]:
    """The Python keywords for the options that were typed."""
    readers: dict[str, Callable[[Any], object]] = {
        "sizes": _sizes,
        "states": _states,
        "missing": _rates,
    }
    return {
        key: readers[key](words) if key in readers else words
        for key, words in typed.items()
        if words is not None and words != []
    }


def _sizes(text: str) -> list[float]:
    sizes = re.split(r"[,\s]+", text.strip(", "))
    if not all(re.fullmatch(r"0|[1-9][\d_]*(e\d)?", size) for size in sizes):
        raise InputError(
            f"--sizes {text!r}: give whole numbers without thousands marks, as in 100,1000."
        )
    return [float(size.replace("_", "")) for size in sizes]


def _states(texts: Sequence[str]) -> dict[str, list[str]]:
    declared = {}
    for text in texts:
        node, equals, states = text.partition("=")
        if not equals:
            raise InputError(f'--states {text!r}: write it as "{text}=yes,no".')
        declared[node] = [state.strip() for state in states.split(",")]
    return declared


def _rates(texts: Sequence[str]) -> dict[str, str]:
    parts = (text.rpartition("=") for text in texts)
    return {node or "*": rate for node, _, rate in parts}

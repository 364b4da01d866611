"""The command line, with a command for each declared verb."""

import atexit
import gc
import inspect
import os
import sys
from collections.abc import Callable
from functools import partial
from pathlib import Path
from typing import Annotated, Any

import typer
from typer.core import TyperCommand, TyperGroup

import bnrobust
from bnrobust.cli import commands, streams
from bnrobust.cli.options import REQUIRED, foreign_parameters, own_parameters, parameter
from bnrobust.support.errors import InputError
from bnrobust.support.verbs import VERBS, Verb, line_of_help, verb_named

_BAD_INPUT = 2
_INTERRUPTED = 130

_Network = Annotated[
    str, typer.Argument(help="A network file, a study file, or a model string such as [A][B|A].")
]
_Data = Annotated[
    Path | None, typer.Argument(help="Records, with a column for each node.", show_default=False)
]
_Json = Annotated[bool, typer.Option("--json", help="Print the result as JSON, and nothing else.")]
_Check = Annotated[
    bool,
    typer.Option("--check", help="Exit with status 1 unless the prior is shown not to matter."),
]
_FittedFile = Annotated[
    Path,
    typer.Option(
        metavar="FILE",
        help="The network, in its own format or as .dne, .xdsl, .net, .xmlbif or .bif.",
    ),
]
_Folder = Annotated[
    Path, typer.Option(metavar="FOLDER", help="Where to write. Default: here.", show_default=False)
]


# Help is printed while the words are parsed, and that output too may be full or closed.
class _Group(TyperGroup):
    def parse_args(self, ctx: Any, args: list[str]) -> list[str]:
        with streams.printing():
            return super().parse_args(ctx, args)


class _Command(TyperCommand):
    def parse_args(self, ctx: Any, args: list[str]) -> list[str]:
        with streams.printing():
            return super().parse_args(ctx, args)


def _show_version(wanted: bool) -> None:
    if wanted:
        streams.say(f"bnrobust {bnrobust.__version__}")
        raise typer.Exit


def _root(
    version: Annotated[
        bool, typer.Option("--version", callback=_show_version, help="Show the version.")
    ] = False,
) -> None:
    pass


def _parameters(verb: Verb) -> list[inspect.Parameter]:
    """The verb's inputs, its options, and then what says where its result goes."""
    parameters = [parameter("network", _Network, REQUIRED)]
    if verb.reads_records:
        parameters.append(parameter("data", _Data))
    parameters += own_parameters(verb)
    if verb.name == "init":
        return [*parameters, parameter("out", _Folder, Path())]
    if verb.fits:
        parameters.append(parameter("out", _FittedFile, REQUIRED))
    if verb.checks:
        parameters.append(parameter("check", _Check, False))
    return [*parameters, parameter("report", commands.Reports), parameter("json", _Json, False)]


def _has_other_flags(words: list[str], verb: Verb) -> bool:
    """Whether any word may be a flag that the verb does not take."""
    own = {flag for option in verb.options.values() for flag in option.spellings}
    flags = {word.partition("=")[0] for word in words if word.startswith("-")}
    return not flags <= {*own, "--out", "--check", "--report", "--json", "--help", "-h"}


def _command(verb: Verb, words: list[str]) -> Callable[..., None]:
    """A function that runs the verb, and whose signature gives Typer its parameters."""
    run = commands.init if verb.name == "init" else partial(commands.analyse, verb)
    parameters = _parameters(verb)
    if _has_other_flags(words, verb):
        parameters += foreign_parameters(verb)

    def command(**typed: Any) -> None:
        run(**typed)

    vars(command)["__signature__"] = inspect.Signature(parameters)
    command.__annotations__ = {each.name: each.annotation for each in parameters}
    return command


def _app(words: list[str]) -> typer.Typer:
    app = typer.Typer(
        cls=_Group,
        callback=_root,
        help=bnrobust.__doc__,
        no_args_is_help=True,
        add_completion=False,
        rich_markup_mode=None,
        pretty_exceptions_enable=False,
        context_settings={"help_option_names": ["-h", "--help"]},
    )
    # Importing a verb takes time. One that is not named needs at most its line of help.
    for name in [name for name in words[:1] if name in VERBS] or VERBS:
        command = _command(verb_named(name), words) if name in words else lambda: None
        app.command(name, cls=_Command, help=line_of_help(name))(command)
    app.command(cls=_Command)(commands.example)
    app.command(cls=_Command)(commands.show)
    return app


def main() -> None:
    # Imports and results make many lasting objects, which the collector would keep going over.
    gc.set_threshold(100_000)
    atexit.register(gc.freeze)
    try:
        streams.prepare()
        _app(sys.argv[1:])(prog_name="bnrobust")
    except SystemExit as stop:
        if stop.code == _INTERRUPTED:
            # Threads deep in compiled loops would hold up an orderly exit.
            os._exit(_INTERRUPTED)
        raise
    except InputError as error:
        streams.complain(error)
        sys.exit(_BAD_INPUT)

"""What each command does. The library is imported only when one runs, so that help is quick."""

import shlex
import sys
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

import typer

import bnrobust
from bnrobust.cli.options import keywords
from bnrobust.cli.streams import complain, printing, say
from bnrobust.support.errors import InputError, located
from bnrobust.support.phrases import printable
from bnrobust.support.verbs import Verb

if TYPE_CHECKING:
    from bnrobust.presenting.base import Presented

Reports = Annotated[
    list[Path] | None,
    typer.Option(
        "--report",
        metavar="FILE",
        help="Write a report, as .html, .md, .csv, .xlsx or .json. Repeatable.",
        show_default=False,
    ),
]


def analyse(
    verb: Verb,
    network: str,
    report: list[Path] | None,
    json: bool,
    check: bool = False,
    out: Path | None = None,
    **typed: Any,
) -> None:
    """Call the API's verb, write the files that were asked for, and print the result."""
    files = [out] if out else []
    files += report or []
    arguments = keywords(typed)
    if files:
        _check_outputs(verb, files, network, arguments)
    result = getattr(bnrobust, verb.name)(network, **arguments)
    _deliver(result, files, as_json=json)
    if check and result.matters is not False:
        if "genuine" in result.provenance.defaults:
            cause = f"the prior may matter against {result.genuine.name}, the default of --genuine."
            complain(InputError(f"--check fails: {cause}"))
        raise typer.Exit(1)


def init(network: str, out: Path, **typed: Any) -> None:
    study, sheet = bnrobust.init(network, out, **keywords(typed))
    say(
        f"Wrote {study} and {sheet}. Edit them, then run:\n"
        f"  bnrobust plan {shlex.quote(str(study))}"
    )


def example(
    name: Annotated[str, typer.Argument(help="frogs, pumps, strongyloides or weeds.")],
) -> None:
    """Copy a worked example into a new folder here."""
    from bnrobust.verbs.example import copy_example

    study = copy_example(name)
    say(f"Wrote {study}. Run:\n  bnrobust audit {study}")


def show(
    result: Annotated[Path, typer.Argument(help="A result that was saved as JSON.")],
    report: Reports = None,
) -> None:
    """Print a saved result, or write it as a report, without computing it again."""
    _deliver(bnrobust.load(result), report or [], as_json=False)


def _check_outputs(
    verb: Verb, files: Sequence[Path], network: str, arguments: Mapping[str, Any]
) -> None:
    """Refuse, before any work, a file that the result would refuse to write."""
    from bnrobust.formats.files import extension
    from bnrobust.formats.networks import check_format
    from bnrobust.formats.outputs import Protected
    from bnrobust.study.inputs import named_files

    names = []
    for key, value in arguments.items():
        if key == "data" or (key in verb.options and verb.options[key].as_given):
            names += value if isinstance(value, list) else [value]
    inputs = named_files(network, names)
    for path in files:
        verb.result.check_path(path, Protected(tuple(inputs)))
        with located(path):
            check_format(extension(path), list(map(extension, inputs)))


def _deliver(result: "Presented", files: Sequence[Path], as_json: bool) -> None:
    files = list({path.absolute(): path for path in files}.values())
    result = result.saved(files)
    if as_json:
        with printing():
            sys.stdout.buffer.write(result.to_json().encode() + b"\n")
        return
    from bnrobust.report.terminal import for_terminal

    summary = result.summary()
    # Rendering flushes standard output too.
    with printing():
        print(for_terminal(summary))
        if files:
            print(f"\nWrote {printable(', '.join(map(str, files)))}.")

"""What every result can do: print itself, give a frame or figures, and save itself."""

import html
import importlib
from collections.abc import Callable, Mapping, Sequence
from pathlib import Path
from types import ModuleType
from typing import TYPE_CHECKING, Any, ClassVar, Self

from pydantic import PrivateAttr

from bnrobust.formats.outputs import Protected, check_writable, write_all
from bnrobust.report import spreadsheets
from bnrobust.report.document import Report, Summary
from bnrobust.report.markdown import to_markdown
from bnrobust.report.own_files import check_replaceable
from bnrobust.report.terms import with_titles
from bnrobust.results.common import PriorUsed, Result
from bnrobust.study.options import check_type
from bnrobust.study.replay import command_line
from bnrobust.support.errors import InputError, located
from bnrobust.support.parallel import on_cluster
from bnrobust.support.sources import Location, NetworkSource, TableSource
from bnrobust.support.verbs import all_verbs, verb_named

if TYPE_CHECKING:
    import pandas as pd
    from matplotlib.figure import Figure

    from bnrobust.study.inputs import Inputs


class Presented(Result):
    """A result together with its views, which are imported when they are first needed."""

    VIEWS: ClassVar[str | None] = None
    """The module with its `summarise`, `frame_rows`, `COLUMNS` and any fuller `report`.

    By default it is the module that defines the class.
    """
    FILE_TYPES: ClassVar[tuple[str, ...]] = (".html", ".htm", ".md", ".csv", ".xlsx", ".json")

    _inputs: Protected = PrivateAttr()

    @classmethod
    def found_by(
        cls,
        run: Callable[["Inputs"], Result],
        network: NetworkSource,
        data: TableSource | None,
        options: Mapping[str, Any],
    ) -> Self:
        """Load the verb's inputs, `run` it on them, and record the command that repeats that."""
        # A verb's help needs this class, but no numerics.
        from bnrobust.study.inputs import load_inputs

        verb = verb_named(cls.model_fields["verb"].default)
        inputs = load_inputs(network, data, options, verb.name)
        with on_cluster(options.get("scheduler")):
            result = run(inputs)
        command = command_line(verb, network, data, options, inputs.study)
        provenance = result.provenance.model_copy(update={"command": command})
        return cls(**dict(result) | {"provenance": provenance})

    def model_post_init(self, context: Any) -> None:
        self._inputs = Protected(tuple(path.absolute() for path in self._input_names()))

    def _input_names(self) -> tuple[Path, ...]:
        about = self.provenance
        return tuple(map(Path, (*(file.path for file in about.inputs), *about.unread)))

    @classmethod
    def _views(cls) -> ModuleType:
        return importlib.import_module(cls.VIEWS or cls.__module__)

    def _report(self) -> Report:
        """The verb's own report, or else its summary followed by what a reviewer needs."""
        from bnrobust.report.reviewer import for_the_reviewer

        if hasattr(self._views(), "report"):
            return self._views().report(self)
        summary = self._views().summarise(self)
        priors = {role: value for role, value in self if isinstance(value, PriorUsed)}
        appendix = for_the_reviewer(self.provenance, priors, methods="")
        return Report(summary.title, summary.subject, summary.sections, [], appendix)

    def summary(self) -> Summary:
        """The findings that fit on one screen."""
        return with_titles(self._views().summarise(self), self.provenance)

    def to_json(self) -> str:
        """The whole result, which `bnrobust.load` opens again."""
        return self.model_dump_json()

    def to_frame(self) -> "pd.DataFrame":
        """The main table, as a pandas frame."""
        import pandas as pd

        return pd.DataFrame(self._views().frame_rows(self))

    @classmethod
    def check_path(cls, path: Path, inputs: Protected) -> None:
        """Refuse a path that must not, or cannot, be written."""
        check_writable(path)
        inputs.check(path)
        if not cls._is_known_type(path):
            raise InputError(f"{path}: the name must end in one of {', '.join(cls.FILE_TYPES)}.")
        check_replaceable(path, lambda: (kind._views().COLUMNS for kind in result_types()))

    @classmethod
    def _is_known_type(cls, path: Path) -> bool:
        return path.suffix.lower() in cls.FILE_TYPES

    def write(self, path: Location) -> None:
        """Save in the format of the file's extension."""
        check_type("the path", path, Location)
        self.saved([Path(path)])

    def saved(self, paths: Sequence[Path]) -> Self:
        """Write all these files or none, and give the result as they describe it."""
        for path in paths:
            self.check_path(path, self._inputs)
        result, contents = self._files(paths)
        write_all(contents)
        return result

    def _files(self, paths: Sequence[Path]) -> tuple[Self, dict[Path, bytes]]:
        """The result as these files describe it, and the contents of each."""
        contents = {}
        for path in paths:
            with located(path):
                content = self._content(path.suffix.lower())
            contents[path] = content.encode() if isinstance(content, str) else content
        return self, contents

    def _content(self, suffix: str) -> str | bytes:
        if suffix == ".json":
            return self.to_json()
        if suffix == ".csv":
            return spreadsheets.to_csv(self._views().frame_rows(self))
        if suffix == ".xlsx":
            return spreadsheets.to_workbook(self._report(), self._views().frame_rows(self))
        if suffix == ".md":
            return to_markdown(self._report())
        return self.to_html()

    def to_html(self) -> str:
        """The full report, as one page that needs no other file."""
        from bnrobust.report.html import to_html  # imports matplotlib

        return to_html(self._report())

    def figures(self) -> dict[str, "Figure"]:
        """The report's matplotlib figures by name. `savefig` writes one as SVG, PNG or PDF."""
        from bnrobust.report.figures.canvas import figure

        return {picture.name: figure(picture) for picture in self._report().pictures}

    def _repr_html_(self) -> str:
        # A frame keeps the report's style and script apart from the notebook's.
        return (
            '<iframe sandbox="allow-scripts" style="width:100%;height:40rem;border:0" '
            f'srcdoc="{html.escape(self.to_html())}"></iframe>'
        )

    def __str__(self) -> str:
        from bnrobust.report.terminal import plain

        return plain(self.summary())

    __repr__ = __str__


def result_types() -> list[type[Presented]]:
    """The type of the result of each verb that has one."""
    return [verb.result for verb in all_verbs() if verb.has_result]

"""Telling a report of ours, which may be replaced, from a user's own table or JSON file."""

import re
from collections.abc import Callable, Iterable, Sequence
from pathlib import Path

from bnrobust.support.errors import InputError, unwritable

_RESULT = re.compile(rb'\{"schema_version":\d+,"verb":"\w+","provenance":')
# The first five columns of a fit would also make a prior sheet.
_TELLING = 6
_HEAD_BYTES = 10_000


def check_replaceable(path: Path, our_columns: Callable[[], Iterable[Sequence[str]]]) -> None:
    """Refuse to replace a table or JSON file that is not our report: users keep data in those.

    `our_columns` gives the columns of each verb's main table.
    """
    suffix = path.suffix.lower()
    headers = {".csv": _csv_header, ".xlsx": _workbook_header}
    try:
        if suffix not in (*headers, ".json") or not path.is_file() or not path.stat().st_size:
            return
        if suffix == ".json":
            is_ours = _is_our_json(path)
        else:
            is_ours = _is_one_of(headers[suffix](path), our_columns())
    except OSError as error:
        raise unwritable(path, error) from None
    if not is_ours:
        raise InputError(
            f"{path} exists and is not a report as bnrobust wrote it, so it is kept. Write to "
            "another file, or delete it first."
        )


def _head(path: Path) -> bytes:
    with path.open("rb") as stream:
        return stream.read(_HEAD_BYTES)


def _is_one_of(header: Sequence[str], tables: Iterable[Sequence[str]]) -> bool:
    """Accept a verb's header, even an earlier version's shorter one, but no added column."""
    return any(
        tuple(header[:_TELLING]) == tuple(columns[:_TELLING]) and set(header) <= set(columns)
        for columns in tables
    )


def _csv_header(path: Path) -> list[str]:
    line = _head(path).decode("utf-8-sig", "replace").partition("\r\n")[0]
    return line.split(",")


def _is_our_json(path: Path) -> bool:
    return bool(_RESULT.match(re.sub(rb"\s", b"", _head(path))))


def _workbook_header(path: Path) -> list[str]:
    """The main table's header, which is empty unless the workbook has a report's sheets."""
    import fastexcel

    try:
        book = fastexcel.read_excel(path)
        if book.sheet_names != ["Report", "Table"]:
            return []
        table = book.load_sheet("Table", n_rows=0)
    except fastexcel.FastExcelError:
        return []
    return [column.name for column in table.selected_columns]

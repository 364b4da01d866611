"""Tables from files and frames. Records and sheets are both read through here."""

import importlib
from pathlib import Path

from bnrobust.formats.files import extension
from bnrobust.formats.tables.frames import open_frame
from bnrobust.formats.tables.table import Knows, Table
from bnrobust.support.errors import located
from bnrobust.support.sources import is_path

FORMATS = {
    ".arff": "arff",
    **dict.fromkeys((".parquet", ".pq"), "parquet"),
    **dict.fromkeys((".xlsx", ".xlsm", ".xlsb", ".xls", ".ods"), "workbook"),
}
"""For each extension, the module here whose `open_<module>` gives a `Table`."""


def open_table(source: object, knows: Knows) -> Table:
    """A file with any other extension is taken to be delimited text."""
    if not is_path(source):
        return open_frame(source)
    path = Path(source)
    name = FORMATS.get(extension(path), "delimited")
    with located(path):
        return getattr(importlib.import_module(f"{__name__}.{name}"), f"open_{name}")(path, knows)

"""Tables with a JSON object on each line."""

from dataclasses import replace
from pathlib import Path

import polars as pl

from bnrobust.formats.files import read_bytes
from bnrobust.formats.tables.frames import open_frame
from bnrobust.formats.tables.table import Knows, Table


def open_json_lines(path: Path, knows: Knows) -> Table:
    return replace(open_frame(pl.read_ndjson(read_bytes(path))), source=str(path))

"""A starter study and prior sheet."""

import os
from pathlib import Path
from typing import Unpack

from bnrobust.formats.outputs import Protected, check_new, write_all
from bnrobust.formats.starter import sheet_text, study_text
from bnrobust.study.inputs import load_inputs
from bnrobust.study.options import check_type
from bnrobust.support.options import NetworkOptions
from bnrobust.support.sources import Location, NetworkSource
from bnrobust.support.verbs import verb


@verb()
def init(
    network: NetworkSource, out: Location = ".", **options: Unpack[NetworkOptions]
) -> tuple[Path, Path]:
    """Write a commented study file and a prior sheet, ready to edit.

    They go in the folder `out`, and their paths are returned.
    """
    check_type("out", out, Location)
    folder = Path(out)
    inputs = load_inputs(network, None, options, "init")
    file = dict(inputs.files).get("network")
    stem = file.name.partition(".")[0] if file else "network"
    study = folder / f"{stem}-study.toml"
    sheet = folder / f"{stem}-prior.csv"
    for path in (study, sheet):
        Protected(inputs.named).check(path)
        check_new(path, "pass --out with another folder")
    text = study_text(
        inputs.network,
        title=stem,
        network_file=Path(os.path.relpath(file, folder)).as_posix() if file else None,
        own_name=study.name,
        sheet_name=sheet.name,
        deterministic=inputs.study.deterministic,
    )
    write_all({sheet: sheet_text(inputs.network).encode(), study: text.encode()})
    return study, sheet

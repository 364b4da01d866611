"""The worked examples that ship with the package."""

from pathlib import Path

from bnrobust.formats.outputs import check_new, write_all
from bnrobust.support.errors import InputError, suggestion

# A wheel holds them inside the package, and a clone beside it.
_HERE = Path(__file__).parents[1]
FOLDER = _HERE / "models" if (_HERE / "models").is_dir() else _HERE.parent / "models"


def copy_example(name: str) -> Path:
    """Copy the example into a new folder of that name here, and give its study file."""
    names = sorted(study.parent.name for study in FOLDER.glob("*/study.toml"))
    if name not in names:
        raise InputError(f"{name!r} is not an example. {suggestion(name, names)}")
    contents = {Path(name, file.name): file.read_bytes() for file in (FOLDER / name).iterdir()}
    for path in contents:
        check_new(path, "run this in another folder")
    write_all(contents)
    return Path(name, "study.toml")

"""What the comments in CmdStan's output say of its draws (CmdStan User's Guide, "Stan CSV File
Format"). The settings stand above the header, and the end of the warm-up is marked among the draws.
"""

import math
import re
from pathlib import Path

import numpy as np
import polars as pl

from bnrobust.formats.files import decoded, opened
from bnrobust.support.arrays import Bools
from bnrobust.support.errors import InputError
from bnrobust.support.sources import is_path

_HEAD_BYTES = 2**16
_SETTING = re.compile(r'^"?#\s*(\w+)\s*=\s*(\w+)', re.MULTILINE)
_APPROXIMATIONS = ("optimize", "variational", "pathfinder", "laplace")


def stan_settings(source: object) -> dict[str, str]:
    """The settings in a file's opening comments, if it has any. Only MCMC is accepted."""
    if not is_path(source):
        return {}
    with opened(Path(source)) as stream:
        head = decoded(stream.read(_HEAD_BYTES))[0]
    settings = dict(_SETTING.findall(head.replace("\r", "\n")))
    if settings.get("method") in _APPROXIMATIONS:
        raise InputError(
            f"it comes from Stan's method {settings['method']!r}, which only approximates the "
            "posterior. Use the method 'sample'."
        )
    return settings


def warm_up(first_cells: pl.Series, is_draw: Bools, settings: dict[str, str]) -> Bools:
    """The lines that hold saved warm-up draws, given the first cell of every line."""
    ends = first_cells.str.contains(r"^#\s*Adaptation terminated").arg_true()
    if len(ends) > 1:
        raise InputError("it holds the output of several chains. Give each its own file.")
    if len(ends):
        return is_draw & (np.arange(len(is_draw)) < ends[0])
    saved = settings.get("save_warmup") in ("1", "true")
    if not saved or settings.get("algorithm") == "fixed_param":
        return np.zeros(len(is_draw), bool)
    try:
        count = math.ceil(int(settings["num_warmup"]) / int(settings.get("thin", 1)))
    except (KeyError, ValueError, ZeroDivisionError):
        raise InputError(
            "its comments announce saved warm-up draws, but not how many. Save it without them."
        ) from None
    return is_draw & (is_draw.cumsum() <= count)

"""The command line that repeats a call of the API."""

import os
import shlex
from collections.abc import Mapping
from pathlib import Path
from typing import Any

from bnrobust.formats.study import Study, StudyQuery
from bnrobust.study.options import asks_nothing
from bnrobust.support.options import Option
from bnrobust.support.verbs import Verb


def command_line(
    verb: Verb, network: object, data: object, given: Mapping[str, Any], study: Study
) -> str:
    """`given` are the caller's options, and `study` holds them in their checked form.

    What only Python can pass is shown as a placeholder in angle brackets.
    """
    words = ["bnrobust", verb.name, _word(network)]
    if data is not None:
        words.append(_word(data))
    for key, option in sorted(verb.options.items()):
        # Where the work ran has no bearing on the result.
        if given.get(key) is not None and key != "scheduler":
            value = getattr(study, key) if option.is_study_key else given[key]
            words += _option_words(option, value)
    if verb.fits:
        words += ["--out", "fitted.bif"]
    return shlex.join(words)


def _option_words(option: Option, value: Any) -> list[str]:
    if asks_nothing(value):
        return []
    if not option.spellings:
        return [f"<{option.key} given in Python>"]
    flag = option.spellings[0]
    if value is True:
        return [flag]
    return [word for text in _texts(option.key, value) for word in (flag, text)]


def _texts(key: str, value: Any) -> list[str]:
    """What follows the flag, for each time that it is repeated."""
    if key == "sizes":
        return [",".join(map(str, value))]
    if key == "states":
        return [f"{node}={','.join(states)}" for node, states in value.items()]
    if key == "missing":
        return [str(rate) if node == "*" else f"{node}={rate}" for node, rate in value.items()]
    if isinstance(value, list | tuple):
        return list(map(_word, value))
    return [_word(value)]


def _word(value: object) -> str:
    if isinstance(value, os.PathLike):
        return Path(value).as_posix()
    if isinstance(value, StudyQuery):
        return "<a query with its own threshold>" if value.threshold else value.query
    if isinstance(value, str | int | float):
        return str(value)
    return f"<a Python {type(value).__name__}>"

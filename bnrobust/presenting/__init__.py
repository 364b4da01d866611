"""Results as users hold them: what they can all do, and opening one that was saved."""

import json
import operator
from functools import reduce
from pathlib import Path
from typing import Any

from pydantic import TypeAdapter, ValidationError

from bnrobust.formats.files import read_text
from bnrobust.formats.outputs import Protected
from bnrobust.presenting.base import Presented, result_types
from bnrobust.study.options import check_type
from bnrobust.support.errors import InputError, located
from bnrobust.support.sources import Location
from bnrobust.support.verbs import VERBS, verb_named


def load(path: Location) -> Any:
    """A result that was saved as JSON, ready to print or write again."""
    check_type("the path", path, Location)
    with located(path):
        try:
            content = json.loads(read_text(Path(path)))
            version = content["schema_version"]
            if version != 1:
                raise InputError(f"schema_version {version} needs a newer bnrobust. Upgrade it.")
            result = _type_of(content["verb"]).model_validate(content)
        except (json.JSONDecodeError, RecursionError, KeyError, TypeError):
            raise InputError("this is not a whole result saved by bnrobust.") from None
        except ValidationError as error:
            place = ".".join(map(str, error.errors()[0]["loc"]))
            raise InputError(
                f"this result is damaged at {place}. Run the analysis again."
            ) from None
    hashes = frozenset(file.sha256 for file in result.provenance.inputs)
    result._inputs = Protected.of_saved(Path(path), result._input_names(), hashes)
    return result


def _type_of(verb: str) -> type[Presented]:
    if verb not in VERBS or not verb_named(verb).has_result:
        raise KeyError(verb)
    return verb_named(verb).result


def json_schema() -> dict[str, Any]:
    """The JSON Schema that every saved result follows."""
    any_result = reduce(operator.or_, map(_without_views, result_types()))
    return {
        "$schema": "https://json-schema.org/draft/2020-12/schema",
        **TypeAdapter(any_result).json_schema(mode="serialization"),
    }


def _without_views(kind: type[Presented]) -> Any:
    """The class that declares the fields, which a large verb keeps apart in `results`."""
    return next((base for base in kind.__bases__ if not issubclass(base, Presented)), kind)

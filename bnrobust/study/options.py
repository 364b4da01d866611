"""Refusing options that are unknown, of the wrong type, or that would do nothing in this run.

Only what the caller gives is refused. One study file serves every verb, so each verb passes over
the keys that it has no use for.
"""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from types import NoneType
from typing import Annotated, Any, get_args, get_origin

from pydantic import Field, TypeAdapter, ValidationError

from bnrobust.formats.study import Study
from bnrobust.support.errors import InputError, suggestion
from bnrobust.support.options import Need, Option
from bnrobust.support.phrases import listing
from bnrobust.support.sources import is_path
from bnrobust.support.verbs import Verb, all_options, all_verbs

_TYPE_NAMES = {
    "str": "text",
    "Sequence": "a list",
    "PathLike": "a path",
    "Callable": "a function",
    "Frame": "a pandas or polars frame",
    "PgmpyModel": "a pgmpy model",
}


def given_options(verb: Verb, keywords: Mapping[str, Any]) -> dict[str, Any]:
    """The keywords that give one of the verb's options a value. Any other is refused."""
    own = verb.options
    for key, value in keywords.items():
        if key not in own:
            _refuse_foreign(verb, key, value)
    given = {key: keywords[key] for key in own if keywords.get(key) is not None}
    if absent := [option for key, option in own.items() if option.required and key not in given]:
        raise InputError(f"{verb.name} needs {listing(map(_name, absent))}.")
    for key, value in given.items():
        # The study's model checks the study's keys.
        if own[key].as_given:
            check_type(key, value, own[key].kind)
        elif not own[key].is_study_key:
            _check_value(own[key], value)
    return given


def _refuse_foreign(verb: Verb, key: str, value: object) -> None:
    """Refuse a keyword that is no verb's, or another verb's unless it asks for nothing."""
    option = all_options().get(key)
    if option is None:
        hint = suggestion(key, verb.options)
        raise InputError(f"{key!r} is not an option of {verb.name}. {hint}")
    if not asks_nothing(value):
        users = listing(other.name for other in all_verbs() if key in other.options)
        raise InputError(
            f"{verb.name} does not use {_name(option)}, which is for {users}. Leave it out."
        )


def _check_value(option: Option, value: object) -> None:
    """Refuse a value that is not of the option's type, or not within its limits."""
    limits: dict[str, Any] = dict(option.limits)
    kind: Any = Annotated[option.kind, Field(**limits)]
    try:
        TypeAdapter(kind).validate_python(value, strict=True)
    except ValidationError as error:
        raise InputError(f"{option.key}: {error.errors()[0]['msg']}.") from None


def asks_nothing(value: object) -> bool:
    """Whether it is None, a switch that is off, or an empty list or table."""
    return value is None or value is False or (isinstance(value, list | tuple | dict) and not value)


def check_type(name: str, value: object, kind: Any) -> None:
    """Refuse a value that is not of the type `kind`, which may be a union or a sequence of one."""
    choices = [choice for choice in get_args(kind) or [kind] if choice is not NoneType]
    classes = tuple(get_origin(choice) or choice for choice in choices)
    if classes == (Sequence,) or (Sequence in classes and isinstance(value, list | tuple)):
        for item in _items(name, value):
            check_type(f"each of {name}", item, get_args(choices[0])[0])
    elif not isinstance(value, classes):
        wanted = " or ".join(_TYPE_NAMES[choice.__name__] for choice in classes)
        raise InputError(f"{name} must be {wanted}, not {type(value).__name__}.")
    elif is_path(value) and "\0" in str(value):
        raise InputError(f"{name} must not hold a null character.")


def _items(name: str, value: object) -> Sequence[object]:
    """The items of a list. A name or a path stands for a list of one."""
    if is_path(value):
        return [value]
    if not isinstance(value, list | tuple):
        raise InputError(f"{name} must be a list, not {type(value).__name__}.")
    return value


@dataclass(frozen=True)
class Run:
    """What is known of a run before any network or records are read."""

    verb: Verb
    study: Study
    has_records: bool
    has_posterior: bool

    def refuse_unused(self, given: Mapping[str, Any]) -> None:
        """Refuse each of the caller's options that this run would pass over."""
        if self.has_records and self.has_posterior:
            raise InputError(
                "give records or a --posterior, not both: the posterior already holds the data."
            )
        for key, value in given.items():
            option = self.verb.options[key]
            causes = list(filter(None, map(self._unmet, option.needs)))
            if causes and not asks_nothing(value):
                raise InputError(f"{_name(option)} {causes[0]}")
        if self.study.order and (cause := self._unmet("no posterior")):
            raise InputError(f"an order constraint {cause}")
        thresholds = [entry.threshold or self.study.threshold for entry in self.study.queries]
        finds_breakdowns = "threshold" in self.verb.options and any(thresholds)
        if finds_breakdowns and (cause := self._unmet("no posterior")):
            raise InputError(f"a query's threshold {cause}")

    def _unmet(self, need: Need) -> str | None:
        """The cause and the remedy, if this run does not meet the need."""
        match need:
            case "records" if self.verb.reads_records and not self.has_records:
                return "needs records, and there are none. Name them, or leave it out."
            case "no records" if self.has_records:
                return (
                    f"is for simulated records, and {self.verb.name} was given real ones, "
                    "directly or by the study. Leave out one or the other."
                )
            case "posterior" if not self.has_posterior:
                return "describes a posterior from another tool. Add --posterior, or leave it out."
            case "no posterior" if self.has_posterior:
                return (
                    "cannot go with --posterior, which holds no records to fit again. Leave it out."
                )
            case "query" if not self.study.queries:
                return "needs a query. Add one with --query, or leave it out."
            case "rare zeros" if self.study.zeros != "rare" and not self._tries_rare_zeros:
                return "does nothing while zeros are kept. Add --zeros rare, or leave it out."
        return None

    @property
    def _tries_rare_zeros(self) -> bool:
        """An audit that keeps its zeros also reports what would change if they were rare."""
        return self.verb.name == "audit" and not self.has_posterior


def _name(option: Option) -> str:
    """Its flag, with its keyword too where the one does not give the other away."""
    if not option.spellings:
        return option.key
    flag = option.spellings[0]
    return flag if flag[2:] == option.key else f"{flag} ({option.key})"

"""The study file: everything that the options can say, and named priors, in TOML."""

import tomllib
from collections.abc import Mapping, Sequence
from pathlib import Path
from types import GenericAlias
from typing import TYPE_CHECKING, Annotated, Any, Literal, Self, TypeGuard, get_args, get_origin

from pydantic import (
    BaseModel,
    BeforeValidator,
    ConfigDict,
    Field,
    FiniteFloat,
    ValidationError,
    create_model,
    model_validator,
)

from bnrobust.formats.files import extension, read_text
from bnrobust.support.errors import InputError, located, suggestion
from bnrobust.support.options import OPTIONS, Option
from bnrobust.support.settings import Frozen, Settings, declared
from bnrobust.support.sources import Location, is_path

FORMAT_VERSION = 1


def _as_text(value: object) -> object:
    """TOML and Python users write a label such as 1 or true without quotes."""
    return str(value) if isinstance(value, bool | int | float) else value


def _equal_weights(experts: object) -> object:
    return dict.fromkeys(experts, 1) if isinstance(experts, list) else experts


def _list_of_one(value: object) -> object:
    return [value] if isinstance(value, str) else value


def _for_all_nodes(rates: object) -> object:
    return rates if isinstance(rates, Mapping) else {"*": rates}


def _with_dots(table: object) -> object:
    """TOML reads a key such as theta.1.2 without quotes as tables within tables."""
    while isinstance(table, dict) and any(isinstance(value, dict) for value in table.values()):
        flatter: dict[str, object] = {}
        for key, value in table.items():
            if isinstance(value, dict):
                flatter |= {f"{key}.{inner}": item for inner, item in value.items()}
            else:
                flatter[key] = value
        table = flatter
    return table


def _short_for(key: str) -> BeforeValidator:
    """Let text stand for a table that has only this key."""
    return BeforeValidator(lambda value: {key: value} if isinstance(value, str) else value)


Label = Annotated[str, BeforeValidator(_as_text)]
_Positive = Annotated[FiniteFloat, Field(gt=0)]
_Chance = Annotated[float, Field(ge=0, le=1)]
_Size = Annotated[int, Field(ge=0, le=10**10)]


class Tie(Frozen):
    """Cells whose logits move together under a logistic prior, by a common term with this sd."""

    states: tuple[str, ...] = Field(min_length=1)
    sd: _Positive


class NamedPrior(Frozen):
    """A table under [priors]: one prior, or a pool of experts."""

    prior: str | None = None
    """A built-in form such as bdeu:10, the path of a sheet, or another name."""
    source: str | None = None
    """Who or what it comes from, for the report."""
    strength: dict[str, _Positive] = {}
    """The records that each row of a node, or each row that matches, is worth."""
    experts: Annotated[dict[str, _Positive], BeforeValidator(_equal_weights)] = {}
    """For a pool: priors and their weights."""
    pool: Literal["linear", "logarithmic"] = "linear"
    by: Literal["row", "network"] = "row"
    ties: tuple[Tie, ...] = ()

    @model_validator(mode="after")
    def _one_kind(self) -> Self:
        is_single = self.prior is not None and not self.experts
        is_pool = self.prior is None and len(self.experts) >= 2
        if not (is_single or is_pool):
            raise ValueError("give either a prior, or two or more experts to pool")
        return self


class MissingIndicator(Frozen):
    """A node that says whether another is missing."""

    of: str
    """The node whose gaps it records."""
    missing: Label
    """Its state in a record with such a gap."""


class StudyQuery(Frozen):
    """A query, and the probability at which to find its breakdown."""

    query: str
    threshold: float | None = declared("threshold")


class StudyDecision(Frozen):
    """A choice between actions, whose losses depend on the state of one node."""

    name: str | None = None
    target: str
    given: str = ""
    losses: dict[str, dict[Label, FiniteFloat]] = Field(min_length=2)
    """For each action, the loss in each state of the target."""


_Query = Annotated[StudyQuery, _short_for("query")]


class _Structured(Settings):
    """The keys that only a study file has, and the options whose values have a form to parse."""

    model_config = ConfigDict(allow_inf_nan=False)

    format_version: Literal[1] = 1
    title: str | None = None
    network: str | None = None
    data: str | None = None
    posterior: Annotated[tuple[str, ...], BeforeValidator(_list_of_one)] = ()
    posterior_columns: Annotated[dict[str, str], BeforeValidator(_with_dots)] = {}
    """For each column of the posterior's draws, such as theta.1.2, the cell that it holds."""
    against: str | None = None
    functioning: str | None = None
    genuine: str | None = None
    compare: tuple[str, ...] = ()
    """The priors of a plan or a validation."""
    priors: dict[str, Annotated[NamedPrior, _short_for("prior")]] = {}
    missing_marks: tuple[Label, ...] = ()
    states: dict[str, tuple[Label, ...]] = {}
    indicators: dict[str, MissingIndicator] = {}
    queries: Annotated[tuple[_Query, ...], BeforeValidator(_list_of_one)] = ()
    decisions: tuple[StudyDecision, ...] = ()
    sizes: tuple[_Size, ...] = Field((), max_length=200)
    missing: Annotated[dict[str, _Chance], BeforeValidator(_for_all_nodes)] = {}
    """A rate for each node; "*" stands for the rest."""


def _field(option: Option) -> Any:
    """The type and the default of a plain option's key. A list is held as a tuple."""
    kind = get_args(option.kind)[0]
    if get_origin(kind) is Sequence:
        return GenericAlias(tuple, (*get_args(kind), ...)), ()
    return option.kind if option.default is None else kind, declared(option.key)


if TYPE_CHECKING:

    class _AllKeys(_Structured):
        def __getattr__(self, key: str) -> Any: ...

else:
    # Every other option becomes a key just as it is declared.
    _AllKeys = create_model(
        "_AllKeys",
        __base__=_Structured,
        **{
            key: _field(option)
            for key, option in OPTIONS.items()
            if not option.as_given and key not in _Structured.model_fields
        },
    )


class Study(_AllKeys):
    """A study file, with an attribute for each key."""

    def files(self, folder: Path) -> list[Path]:
        """Every file that it names, whether or not a run reads it or it exists."""
        priors = [self.functioning, self.genuine, *self.compare]
        for named in self.priors.values():
            priors += [named.prior, *named.experts]
        sheets = [name for name in priors if name and has_extension(name)]
        others = filter(None, [self.network, self.data, *self.posterior, self.against])
        names = dict.fromkeys([*others, *sheets])
        return [folder / name for name in names if not is_model_string(name)]


def has_extension(name: str) -> bool:
    """Whether it ends as a file's name does, and as bdeu:0.5 does not."""
    return Path(name).suffix[1:].isalpha()


def is_model_string(source: object) -> TypeGuard[str]:
    """Whether it is a structure such as [A][B|A], and not the name of a file."""
    if not isinstance(source, str) or not source.lstrip().startswith("["):
        return False
    return not has_extension(source.strip())


def is_study_file(source: object) -> TypeGuard[Location]:
    return is_path(source) and extension(Path(source)) == ".toml"


def read_study(path: Path) -> Study:
    with located(path):
        content = _parsed(read_text(path))
        version = content.get("format_version", FORMAT_VERSION)
        if isinstance(version, int) and version > FORMAT_VERSION:
            raise InputError(f"format_version {version} needs a newer bnrobust. Upgrade it.")
        study = validated(content)
        if study.network is None:
            raise InputError('it names no network. Add a line such as network = "model.bif".')
        return study


def _parsed(text: str) -> dict[str, Any]:
    try:
        return tomllib.loads(text)
    except (tomllib.TOMLDecodeError, RecursionError) as error:
        message = f"this is not valid TOML: {error}."
        if "\\" in message or "hex" in message:
            message += " Write paths with / or in 'single quotes'."
        raise InputError(message) from None


def validated(content: Mapping[str, Any]) -> Study:
    """The study with these keys and values. The first that is wrong is refused by name."""
    try:
        return Study.model_validate(content)
    except ValidationError as error:
        # A misspelt key also makes the right one go missing, and is the better thing to report.
        problem = min(error.errors(), key=lambda found: found["type"] != "extra_forbidden")
    place = ".".join(map(str, problem["loc"]))
    if problem["type"] == "extra_forbidden":
        raise InputError(f"{place!r} is not a setting. {_hint(problem['loc'])}")
    message = problem["msg"].removeprefix("Value error, ").replace("tuple", "list")
    if problem["type"] not in ("missing", "value_error"):
        found = " ".join(repr(problem["input"]).split())
        message += f", not {found:.60}"
    raise InputError(f"{place}: {message}.")


def _hint(place: Sequence[int | str]) -> str:
    """What to do about an unknown key, given with the tables that lead to it."""
    *tables, key = place
    if tables and key in Study.model_fields:
        return "Move it above the first [table]."
    model: type[BaseModel] = Study
    for table in tables:
        if table in model.model_fields:
            model = _model_within(model.model_fields[str(table)].annotation) or model
    return suggestion(str(key), model.model_fields)


def _model_within(kind: Any) -> type[BaseModel] | None:
    """The model of each item, for a type such as dict[str, NamedPrior]."""
    if isinstance(kind, type) and issubclass(kind, BaseModel):
        return kind
    return next(filter(None, map(_model_within, get_args(kind))), None)

"""The options that verbs share, or that a study file holds, each declared once.

An option's name is its Python keyword and its key in a study file. The commands and their help,
the study file, the refusals and the replay line are all derived from the declarations. A verb may
declare more of its own, in the same way.
"""

from collections.abc import Mapping, Sequence
from typing import Annotated, Any, Literal, NamedTuple, TypedDict, get_args

from bnrobust.support.sources import NetworkSource, PriorSource, TableSource

Need = Literal["records", "no records", "posterior", "no posterior", "query", "rare zeros"]


class Option(NamedTuple):
    help: str
    metavar: str | None = None
    flags: tuple[str, ...] | None = None
    """On the command line, if not the key with hyphens. Without any, it is not on offer there."""
    default: Any = None
    limits: Mapping[str, float] = {}
    """Of a number, by the names gt, ge, lt and le."""
    needs: tuple[Need, ...] = ()
    """What must hold of a run for the option to do anything."""
    as_given: bool = False
    """Whether it goes to the verb as it is, instead of replacing the study's key."""
    key: str = ""
    kind: Any = None
    required: bool = False
    """These three are filled in from the line that declares the option."""

    @property
    def is_study_key(self) -> bool:
        """Whether the verb finds its checked value in the study, and not among its arguments."""
        return self.key in OPTIONS and not self.as_given

    @property
    def spellings(self) -> tuple[str, ...]:
        """Its flags, with the long one first."""
        return ("--" + self.key.replace("_", "-"),) if self.flags is None else self.flags


_FRACTION = {"gt": 0, "lt": 1}
_FORMS = (
    "elicited[:N], uniform[:A], jeffreys, bdeu:N, logistic:S, a sheet, or a name from the study"
)


class _TwoPriors(TypedDict, total=False):
    functioning: Annotated[
        PriorSource | None,
        Option(
            f"The prior in use: {_FORMS}.",
            "PRIOR",
            flags=("--functioning", "-f"),
            default="elicited",
            as_given=True,
        ),
    ]
    genuine: Annotated[
        PriorSource | None,
        Option(
            "The prior to compare it with, or a class: odds:K, idm:S, within:K, ratio:K, "
            "smooth:K,M.",
            "PRIOR",
            flags=("--genuine", "-g"),
            default="uniform",
            as_given=True,
        ),
    ]


class _SeveralPriors(TypedDict, total=False):
    priors: Annotated[
        Sequence[PriorSource] | None,
        Option(f"One of {_FORMS}.", "PRIOR", flags=("--prior",), as_given=True),
    ]


class _OnePrior(TypedDict, total=False):
    prior: Annotated[
        PriorSource | None,
        Option(f"One of {_FORMS}.", "PRIOR", default="elicited", as_given=True),
    ]


class _Questions(TypedDict, total=False):
    queries: Annotated[
        Sequence[str | Mapping[str, Any]] | None,
        Option(
            '"Y=y | do(A=a), B=b", "Y=y | A=a vs A=b", or "Y" for each state.',
            "QUERY",
            flags=("--query", "-q"),
        ),
    ]
    decisions: Annotated[
        Sequence[Mapping[str, Any]] | None,
        Option("Choices between actions, each with its losses.", flags=()),
    ]


class _Auditing(TypedDict, total=False):
    threshold: Annotated[
        float | None,
        Option(
            "Find the smallest change of the prior that takes each query to this probability.",
            limits=_FRACTION,
            needs=("query", "no posterior"),
        ),
    ]
    sweep: Annotated[
        bool | None,
        Option(
            "Also try the functioning prior weaker and stronger.",
            default=False,
            needs=("no posterior",),
        ),
    ]
    near_zero: Annotated[
        float | None,
        Option("A mean below this may be flagged as near zero.", default=0.05, limits=_FRACTION),
    ]
    posterior: Annotated[
        Sequence[TableSource] | TableSource | None,
        Option(
            "In place of records: means and sds, or a file of draws, from another tool.",
            "FILE",
            as_given=True,
        ),
    ]
    tail_ratio: Annotated[
        float | None,
        Option(
            "With --posterior: the genuine tails are at most K times as heavy.",
            "K",
            limits={"ge": 1},
            needs=("posterior",),
        ),
    ]


class _Distances(TypedDict, total=False):
    tolerance: Annotated[
        float | None,
        Option("Posteriors within this distance are robust.", default=0.1, limits=_FRACTION),
    ]
    radius: Annotated[
        float | None, Option("Take separations on a ball of this radius.", limits=_FRACTION)
    ]


class _Truth(TypedDict, total=False):
    truth: Annotated[
        str | None,
        Option(
            "Simulate records only from: network, a prior's name (its mean), or predictive:NAME.",
            "SOURCE",
            needs=("no records", "no posterior"),
        ),
    ]


class _Design(TypedDict, total=False):
    sizes: Annotated[
        Sequence[int] | None,
        Option("The numbers of records to report on.", "100,1000", needs=("no records",)),
    ]
    unmeasured: Annotated[
        Sequence[str] | None,
        Option("A node that will not be measured.", "NODE", needs=("no records",)),
    ]
    missing: Annotated[
        Mapping[str, float] | float | None,
        Option("The share of cells that will be missing.", "[NODE=]RATE", needs=("no records",)),
    ]


class _SecondStructure(TypedDict, total=False):
    against: Annotated[
        NetworkSource | None,
        Option(
            "A second structure on the same nodes.", "NETWORK", needs=("records",), as_given=True
        ),
    ]


class _Drift(TypedDict, total=False):
    group: Annotated[
        str | None,
        Option("Test for drift between this column's groups.", "COLUMN", needs=("records",)),
    ]


class _Order(TypedDict, total=False):
    order: Annotated[
        Sequence[str] | None,
        Option(
            "A constraint between two cells, on every prior.",
            '"T=pos | D=yes > T=pos | D=no"',
            needs=("no posterior",),
        ),
    ]


class _Network(TypedDict, total=False):
    zeros: Annotated[
        Literal["keep", "rare"] | None,
        Option("Whether a table's zeros are impossible or rare.", "keep|rare", default="keep"),
    ]
    rare_probability: Annotated[
        float | None,
        Option(
            "What --zeros rare puts for a zero.",
            default=1e-4,
            limits={"ge": 1e-12, "le": 0.1},
            needs=("rare zeros",),
        ),
    ]
    deterministic: Annotated[Sequence[str] | None, Option("A node whose zeros are logic.", "NODE")]
    states: Annotated[
        Mapping[str, Sequence[str]] | None,
        Option("A node's states, for a model string.", "NODE=a,b"),
    ]


class _Records(TypedDict, total=False):
    count_column: Annotated[
        str | None,
        Option("The column that says how often each record occurs.", "NAME", needs=("records",)),
    ]
    ignore_columns: Annotated[
        Sequence[str] | None,
        Option("A column to leave out.", "NAME", flags=("--ignore-column",), needs=("records",)),
    ]
    missing_marks: Annotated[
        Sequence[str | float] | None,
        Option(
            "A label for a missing cell.", "CODE", flags=("--missing-mark",), needs=("records",)
        ),
    ]
    indicators: Annotated[
        Mapping[str, Mapping[str, str]] | None,
        Option("Nodes that say whether another is missing.", flags=(), needs=("records",)),
    ]


class _Sampling(TypedDict, total=False):
    max_shift: Annotated[
        float | None,
        Option(
            "A probability that moves by more matters. It also sets how precise sampling is.",
            default=0.01,
            limits=_FRACTION,
        ),
    ]
    time_budget: Annotated[
        float | None,
        Option("How long sampling may take.", "SECONDS", default=120.0, limits={"gt": 0}),
    ]
    scheduler: Annotated[
        str | None,
        Option("Run chains, simulations and folds on this Dask cluster.", "ADDRESS", as_given=True),
    ]
    seed: Annotated[int | None, Option("Fixes every sampled figure.", default=0, limits={"ge": 0})]


class AuditOptions(
    _TwoPriors, _Questions, _Auditing, _Distances, _Truth, _Order, _Network, _Records, _Sampling
):
    """The keywords of `audit`."""


class PlanOptions(
    _Questions, _Design, _Truth, _SecondStructure, _Distances, _Order, _Network, _Sampling
):
    """The keywords of `plan`."""


class ValidateOptions(_Drift, _SecondStructure, _Design, _Order, _Network, _Records, _Sampling):
    """The keywords of `validate`."""


class NetworkOptions(_Network):
    """The keywords of any verb that reads a network."""


class OnePriorOptions(_OnePrior, _Order, _Network, _Records, _Sampling):
    """The keywords of any verb that updates one prior by records."""


class TwoPriorOptions(_TwoPriors, _Order, _Network, _Records, _Sampling):
    """The keywords of any verb that updates two priors by records."""


def options_in(*groups: Any) -> dict[str, Option]:
    """The options that these TypedDicts declare, by key."""
    options = {}
    for group in groups:
        for key, annotation in group.__annotations__.items():
            kind, option = get_args(annotation)
            required = key in group.__required_keys__
            options[key] = option._replace(key=key, kind=kind, required=required)
    return options


OPTIONS = options_in(AuditOptions, _SeveralPriors, PlanOptions, ValidateOptions, OnePriorOptions)

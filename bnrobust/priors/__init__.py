"""Families of priors, and the short forms such as `bdeu:10` that name them."""

import importlib
import inspect
import math
from typing import TypeGuard

from bnrobust.model.network import Network
from bnrobust.priors.base import Prior, PriorClass
from bnrobust.priors.dirichlet import DirichletPrior
from bnrobust.priors.ordered import OrderedPrior
from bnrobust.priors.own import OwnDensity
from bnrobust.support import limits
from bnrobust.support.arrays import Bools
from bnrobust.support.errors import InputError

AnyPrior = Prior | PriorClass | OwnDensity

FAMILIES = {
    "uniform": "dirichlet",
    "jeffreys": "dirichlet",
    "bdeu": "dirichlet",
    "elicited": "dirichlet",
    "logistic": "logistic",
    "hierarchy": "logistic",
    "correlated": "logistic",
    "odds": "odds",
    "idm": "idm",
    "within": "within",
    "ratio": "ratio",
    "smooth": "ratio",
}
"""For each family or class, the module here that has a function of its name.

The function takes the network, the mask of possible cells, and the numbers after the colon.
"""


def family_of(form: str) -> str:
    return form.partition(":")[0].strip().casefold()


def built_in(form: str, network: Network, possible: Bools) -> AnyPrior:
    """The prior or class that a form such as `bdeu:10` names."""
    name = family_of(form)
    _, colon, arguments = form.partition(":")
    try:
        numbers = [float(text) for text in arguments.split(",")] if colon else []
    except ValueError:
        numbers = [math.nan]
    if not all(0 < number < math.inf for number in numbers):
        raise InputError(f"{arguments!r} is not a positive number, such as 10 or 0.5.")
    if max(numbers, default=0) > limits.PRIOR_NUMBER:
        raise InputError(
            f"{arguments!r} is past the limit of {limits.PRIOR_NUMBER:g}. Use a smaller number."
        )
    build = getattr(importlib.import_module(f"{__name__}.{FAMILIES[name]}"), name)
    signature = inspect.signature(build)
    try:
        signature.bind(network, possible, *numbers)
    except TypeError:
        example = ",".join(
            "10" if name in ("bdeu", "elicited") else "2" for _ in list(signature.parameters)[2:]
        )
        raise InputError(f"write it as {name}{':' if example else ''}{example}.") from None
    return build(network, possible, *numbers)


def is_single(prior: AnyPrior) -> TypeGuard[Prior]:
    """Whether it is one prior that can be sampled, and so may be the functioning one."""
    return not isinstance(prior, PriorClass | OwnDensity)


def why_not_comparable(first: AnyPrior, second: AnyPrior) -> str | None:
    """Why `second` cannot be the genuine prior when `first` is the functioning one, if so."""
    if not is_single(first):
        return "a class of priors, or a log density, can only be the genuine prior"
    needs_dirichlet = isinstance(second, PriorClass) and second.needs_pseudo_counts
    if needs_dirichlet and not isinstance(first, DirichletPrior):
        cause = "this class lies around pseudo-counts, so the functioning prior must be Dirichlet"
        return f"{cause}, without --order" if isinstance(first, OrderedPrior) else cause
    return None

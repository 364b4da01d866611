"""Checks without records: tables are drawn from a prior, and data sets from them."""

from typing import Any, NamedTuple

import numpy as np
from scipy import special

from bnrobust.inference.cliques import junction_tree
from bnrobust.ldr.estimates import standard_error
from bnrobust.ldr.layout import Layout
from bnrobust.model.network import Network
from bnrobust.posterior.mcmc.ensemble import start_near
from bnrobust.posterior.updating import refuse_too_large
from bnrobust.priors.base import Prior
from bnrobust.priors.dirichlet import DirichletPrior
from bnrobust.results.validate import (
    CheckedPrior,
    Concentration,
    Coverage,
    CoveragePoint,
    RowConcentration,
)
from bnrobust.simulation.prior_predictive import PriorPredictive, prior_predictive
from bnrobust.simulation.scope import DEFAULT_SIZES
from bnrobust.study.chosen_priors import ChosenPrior
from bnrobust.study.inputs import Inputs, missing_rates
from bnrobust.study.prior_pair import are_dirichlet
from bnrobust.support.arrays import Bools, Floats
from bnrobust.support.errors import InputError
from bnrobust.support.parallel import spread_out

# With endless records, an error this small counts as having reached the truth.
_REACHED = 0.005
# With the truth, 79 draws make 80 ranks, of which two at each end lie outside a 95% interval.
_DRAWS = 79
_BURN_IN = 20
_MOST_CORRELATION = 0.2
_LONGEST_STRIDE = 64
_SAMPLED_CELLS = 6000

_PLANNED_GAPS = (
    "With planned gaps, each row gets the complete records that its expected information is worth: "
    "an approximation. It fails for the errors beside a hidden node, so those are withheld."
)
_SHORT_CHAINS = (
    f"Under a prior that is not Dirichlet, each simulated posterior is {_DRAWS} nearly "
    "independent draws, on fewer data sets."
)


class _Scores(NamedTuple):
    """How the posteriors of many data sets stand to their truths, as data sets × rows or cells."""

    errors: Floats
    """The total variation between each row's posterior mean and its truth."""
    covered: Bools
    """Whether each cell's 95% interval holds its truth."""


def without_records(
    inputs: Inputs, chosen: list[ChosenPrior], priors: list[Prior]
) -> tuple[dict[str, Any], list[str]]:
    """The fields of a validation on simulated records, and its notes."""
    study = inputs.study
    network = inputs.network
    if inputs.given & {"against", "group"}:
        raise InputError("--against and --group need records, and the file holds none.")
    missing = missing_rates(inputs)
    notes = [_PLANNED_GAPS] if missing.any() else []
    if not are_dirichlet(priors):
        refuse_too_large(network)
        notes.append(_SHORT_CHAINS)
    sizes = sorted(set(study.sizes or DEFAULT_SIZES))
    tree = junction_tree(network)
    studies = [prior_predictive(network, tree, p, sizes, missing, study.seed) for p in priors]
    free = [inputs.data.free_rows(prior.support) for prior in priors]
    checked = []
    for place, (own, prior) in enumerate(zip(chosen, priors)):
        scores = [_scores(network.layout, prior, found, study.seed) for found in studies]
        coverage = [
            _coverage(truth.used.name, sizes, by_size, support & rows[network.layout.row_of])
            for truth, by_size, support, rows in zip(
                chosen, scores, (p.support for p in priors), free
            )
        ]
        checked.append(
            CheckedPrior(
                **dict(own.used),
                log_marginal_likelihood=0,
                error=0,
                basis="exact",
                reason=None,
                concentration=_concentration(
                    network, scores[place], free[place], studies[place], missing == 1
                ),
                coverage=coverage,
            )
        )
    return {"sizes": sizes, "priors": checked}, notes


def _scores(layout: Layout, prior: Prior, found: PriorPredictive, seed: int) -> list[_Scores]:
    """The scores of a prior at each size of the simulated studies, and with endless records."""
    if isinstance(prior, DirichletPrior):
        return [_exact_scores(layout, prior.counts + counts, found.logs) for counts in found.counts]
    used = slice(max(_SAMPLED_CELLS // layout.cells, 20))
    jobs = [
        (layout, prior, counts[used], found.logs[used], [seed, 15, step])
        for step, counts in enumerate(found.counts)
    ]
    return spread_out(_sampled_scores, jobs)


def _errors(layout: Layout, means: Floats, logs: Floats) -> Floats:
    return layout.sum(np.abs(means - np.exp(logs))) / 2


def _exact_scores(layout: Layout, parameters: Floats, logs: Floats) -> _Scores:
    covered = _tails(layout, parameters, logs) >= 0.025
    return _Scores(_errors(layout, layout.normalise(parameters), logs), covered)


def _sampled_scores(
    layout: Layout, prior: Prior, counts: Floats, truths: Floats, seed: list[int]
) -> _Scores:
    """The scores from one short chain for each data set."""
    rng = np.random.default_rng(seed)
    draws = _nearly_independent(layout, prior, counts * prior.support, rng)
    # Near 1, rounding makes ties, which fall either way.
    rank = np.where(draws == truths, rng.random(draws.shape) < 0.5, draws < truths).sum(axis=0)
    covered = (rank >= 2) & (rank <= _DRAWS - 2) & prior.support
    return _Scores(_errors(layout, np.exp(draws).mean(axis=0), truths), covered)


def _nearly_independent(
    layout: Layout, prior: Prior, counts: Floats, rng: np.random.Generator
) -> Floats:
    """log θ as draws × data sets × cells, thinned until one draw says little of the next."""
    logs = start_near(layout, counts, 1.0 * prior.support, rng)
    stride = 1
    while stride <= _LONGEST_STRIDE:
        draws = np.empty((_BURN_IN + _DRAWS, *logs.shape))
        for draw in draws:
            for _ in range(stride):
                logs = prior.update(logs, counts, rng)
            draw[:] = logs
        draws = draws[_BURN_IN:]
        above = np.sign(draws[..., prior.support] - np.median(draws[..., prior.support], axis=0))
        correlation = (above[1:] * above[:-1]).mean(axis=(0, 1)).max()
        if correlation < _MOST_CORRELATION:
            return draws
        stride *= int(np.clip(np.ceil(np.log(0.1) / np.log(min(correlation, 0.99))), 2, 8))
    raise InputError(
        "the simulated posteriors of a prior that is not Dirichlet do not mix, so there is no "
        "result to trust. Validate it with records, or leave it out."
    )


def _tails(layout: Layout, parameters: Floats, logs: Floats) -> Floats:
    """Each cell's posterior mass on the nearer side of its truth, which may have underflowed."""
    logs = np.maximum(logs, -1e200)
    top = logs > np.log(0.5)
    others = np.where(top, -1e200, logs)
    peak = layout.max(others)[:, layout.row_of]
    small = np.where(top, peak + np.log(layout.total(np.exp(others - peak))), logs)
    rest = layout.rest(parameters)
    own, rest = np.maximum(np.where(top, [rest, parameters], [parameters, rest]), 1e-300)
    tiny = np.exp(np.minimum(own * small - np.log(own) - special.betaln(own, rest), 0))
    below = np.where(small < -600, tiny, special.betainc(own, rest, np.exp(small)))
    return np.minimum(below, 1 - below)


def _concentration(
    network: Network, by_size: list[_Scores], rows: Bools, found: PriorPredictive, hidden: Bools
) -> Concentration:
    """A posterior closes in on tables drawn from its own prior, unless unidentified (Doob)."""
    errors = np.array([scores.errors.mean(axis=0) for scores in by_size])
    reached = errors[-1] < _REACHED
    beside_hidden = np.array([hidden[list(family)].any() for family in network.families])
    withheld = beside_hidden[network.node_rows.row_of]
    errors[:-1, withheld] = errors[-1, withheld & found.unidentified] = np.nan
    return Concentration(
        data_sets=len(by_size[0].errors),
        rows=[
            RowConcentration(
                row=network.row_name(row),
                errors=errors[:-1, row].tolist(),
                limit=errors[-1, row],
                concentrates=bool(reached[row] and not found.unidentified[row]),
                unidentified=bool(found.unidentified[row]),
            )
            for row in np.flatnonzero(rows).tolist()
        ],
    )


def _coverage(truth: str, sizes: list[int], by_size: list[_Scores], cells: Bools) -> Coverage:
    if not cells.any():
        return Coverage(truth=truth, curve=())
    shares = [scores.covered[:, cells].mean(axis=1) for scores in by_size]
    curve = [
        CoveragePoint(records=size, coverage=share.mean(), error=standard_error(share))
        for size, share in zip(sizes, shares)
    ]
    return Coverage(truth=truth, curve=curve)

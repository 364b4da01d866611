"""Clustering: the Bayes partition of the records by a hidden node, under each of two priors."""

from dataclasses import replace

import numpy as np

from bnrobust.compare.base import Comparison
from bnrobust.compare.comparing import compare
from bnrobust.compare.queries.pushing import map_draws
from bnrobust.compare.reweighted import NotReweighted
from bnrobust.compare.verdicts import STANDARD_ERRORS
from bnrobust.inference.relevance import Query
from bnrobust.ldr.estimates import BATCHES, Weights, standard_error
from bnrobust.model.names import Names
from bnrobust.model.records import MISSING, Chunk, distinct_records, joined
from bnrobust.priors.base import PriorClass
from bnrobust.results.cluster import ClusterResult, RecordKind
from bnrobust.study.inputs import Inputs
from bnrobust.study.prior_pair import PriorPair, prior_pair
from bnrobust.study.provenance import pair_provenance
from bnrobust.support.arrays import Floats, Ints
from bnrobust.support.errors import InputError, located
from bnrobust.support.sources import PriorSource
from bnrobust.verbs.cluster.chances import Chances, relevant
from bnrobust.verbs.cluster.partitions import (
    Partition,
    best_near,
    disagreeing_pairs,
    gains,
    rand_partition,
)

_FEATURES = 3e7
_DRAWS_IN_A_BATCH = (8, 1024)


def run_cluster(
    inputs: Inputs, node: str, functioning: PriorSource | None, genuine: PriorSource | None
) -> ClusterResult:
    """Partition the records by the hidden `node` under each prior, and see which of them move."""
    network = inputs.network
    with located("--node"):
        target = Names(network.nodes)[node]
    every = _records(inputs, target)
    kinds, kind_of = distinct_records(every)
    counts = kinds.weights.astype(np.int64)
    pair = prior_pair(inputs, functioning, genuine)
    comparison = _compared(inputs, pair)

    chances, weights = _drawn_chances(Chances(network, target, kinds.codes), comparison)
    partitions, losses = _partitions(chances, weights, counts, inputs.study.seed)
    first, second = _matched(*partitions)
    pairs = counts.sum() * (counts.sum() - 1.0) / 2
    alone = np.minimum(counts - first.sum(axis=1), counts - second.sum(axis=1))
    moved = counts - np.minimum(first, second).sum(axis=1) - alone
    matters: bool | None = bool(moved.sum() > inputs.study.max_shift * counts.sum())
    if matters and not _each_prefers_its_own(partitions, chances, weights):
        matters = None
    by_kind = every.lines[np.argsort(kind_of, kind="stable")]
    lines = np.split(by_kind, np.bincount(kind_of).cumsum()[:-1])
    return ClusterResult(
        provenance=pair_provenance(inputs, pair, comparison.diagnostics),
        functioning=pair.chosen[0].used,
        genuine=pair.chosen[1].used,
        node=network.nodes[target].name,
        draws=chances.shape[-1],
        functioning_sizes=first.sum(axis=0).tolist(),
        genuine_sizes=second.sum(axis=0).tolist(),
        functioning_loss=losses[0] / pairs,
        genuine_loss=losses[1] / pairs,
        rand_distance=disagreeing_pairs(first, second, counts) / pairs,
        moved=moved.sum(),
        matters=matters,
        kinds=[
            RecordKind(
                shows=Query(target, 0, kinds.codes[:, kind]).given(network),
                count=counts[kind],
                lines=lines[kind].tolist(),
                functioning=first[kind].tolist(),
                genuine=second[kind].tolist(),
                moved=moved[kind],
            )
            for kind in np.lexsort((kinds.lines, -moved))
        ],
    )


def _records(inputs: Inputs, target: int) -> Chunk:
    """All the records, each with only what bears on the target."""
    if inputs.records is not None and inputs.tally.fractional:
        raise InputError(
            f"{inputs.records.source}: some weights are fractional, and a partition puts whole "
            "records into clusters. Give whole counts, or pass --ignore-column for the weights."
        )
    if inputs.records is None or inputs.tally.total < 2:
        raise InputError("clustering needs at least two records.")
    if not (inputs.tally.incomplete.codes[target] == MISSING).any():
        raise InputError(
            f"every record shows {inputs.network.nodes[target].name!r}. Pass --ignore-column to "
            "treat it as hidden."
        )
    every = joined(list(inputs.records.chunks()))
    return replace(every, codes=relevant(inputs.network, target, every.codes))


def _compared(inputs: Inputs, pair: PriorPair) -> Comparison:
    name = pair.chosen[1].used.name
    if isinstance(pair.second, PriorClass):
        raise InputError(
            f"{name} is a class of many priors, so it has no one partition of the records. Name a "
            "single genuine prior."
        )
    comparison = compare(pair.first, pair.second, inputs.data, inputs.study)
    comparison.diagnostics.refuse_unconverged()
    if isinstance(comparison, NotReweighted):
        raise InputError(
            f"there is no partition to trust under {name}. {comparison.attempt.outcome.reason}"
        )
    return comparison


def _drawn_chances(chances: Chances, comparison: Comparison) -> tuple[Floats, Weights]:
    """The chances as kinds of record × states × draws, and the weights of the draws."""
    shape = len(chances.known), chances.size
    count = int(np.clip(_FEATURES / BATCHES / np.prod(shape), *_DRAWS_IN_A_BATCH)) // 2 * 2
    draws = comparison.draws(chances.rows, count, comparison.settings.seed)
    values, weights = map_draws(draws, lambda logs: chances.at(logs, draws.cells))
    return values.reshape(*shape, -1), weights


def _features(chances: Floats, weights: Floats) -> Floats:
    return (chances * np.sqrt(weights.ravel() / weights.sum())).reshape(len(chances), -1)


def _partitions(
    chances: Floats, weights: Weights, counts: Ints, seed: int
) -> tuple[list[Partition], list[float]]:
    """The Bayes partition under each prior, and the pairs that it is expected to get wrong."""
    sides = weights.f, weights.g
    starts = []
    for own in sides:
        guess = chances[:, :, own.argmax()].argmax(axis=1)
        rng = np.random.default_rng(seed)
        starts.append(rand_partition(_features(chances, own), counts, guess, rng).members)
    partitions = []
    losses = []
    # Each also starts from the other's, or two local optima would pass for an effect of the prior.
    for own in sides:
        features = _features(chances, own)
        partitions.append(best_near(features, counts, starts))
        together = (((counts @ features) ** 2).sum() - counts @ (features**2).sum(axis=1)) / 2
        losses.append(max(together - 2 * partitions[-1].gain, 0))
    return partitions, losses


def _each_prefers_its_own(partitions: list[Partition], chances: Floats, weights: Weights) -> bool:
    """Whether under each prior its partition beats the other's by more than sampling error."""
    first, second = (gains(partition, chances).reshape(BATCHES, -1) for partition in partitions)
    for own, lead in ((weights.f, first - second), (weights.g, second - first)):
        mean = np.average(lead, weights=own)
        by_batch = (own * (lead - mean)).sum(axis=1) * BATCHES / own.sum()
        if mean <= STANDARD_ERRORS * standard_error(by_batch):
            return False
    return True


def _matched(first: Partition, second: Partition) -> tuple[Ints, Ints]:
    """Both with the same columns: the first's by size, and the second's by overlap with them."""
    from scipy.optimize import linear_sum_assignment  # slow to import

    kept = [p.members[:, p.members.sum(axis=0) > 1] for p in (first, second)]
    width = max(members.shape[1] for members in kept)
    left, right = (np.pad(members, ((0, 0), (0, width - members.shape[1]))) for members in kept)
    left = left[:, np.argsort(-left.sum(axis=0), kind="stable")]
    overlap = np.minimum(left[:, :, None], right[:, None, :]).sum(axis=0)
    return left, right[:, linear_sum_assignment(overlap, maximize=True)[1]]

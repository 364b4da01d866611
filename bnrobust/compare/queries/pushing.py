"""Draws of the tables, pushed through a question."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import cached_property, partial, reduce

import numpy as np
from scipy import special

from bnrobust.compare.base import Comparison
from bnrobust.compare.queries.labels import FittedLabels
from bnrobust.compare.queries.rare_cells import held_at_means, rest_on_rare_cells
from bnrobust.inference.contraction import Contraction
from bnrobust.inference.questions import Question
from bnrobust.ldr.estimates import BATCHES, Weights
from bnrobust.posterior.base import Posterior
from bnrobust.posterior.draws import Draws
from bnrobust.support.arrays import Floats, Ints
from bnrobust.support.parallel import in_threads

# Roughly the cells drawn for one question; a table entry costs about a twentieth of a cell.
_EFFORT = 1.2e7
_DRAWS_IN_A_BATCH = (32, 8192)
_FEWEST_DRAWS = 16
_VALUES_AT_ONCE = 2_000_000
# Below this effort, threads cost more than they save.
_SMALL_EFFORT = 400_000


def map_draws(draws: Draws, function: Callable[[Floats], Floats]) -> tuple[Floats, Weights]:
    """The values of a function at all the draws, as … × batches × draws, and their weights.

    The function takes log θ as cells × draws, and gives … × draws.
    """
    size = max(_VALUES_AT_ONCE // len(draws.cells), 2)

    def part(batch: int, start: int) -> tuple[Floats, Floats]:
        logs, ratio = draws.make(batch, slice(start, min(start + size, draws.count)))
        return function(logs.T), ratio

    jobs = [(b, start) for b in range(BATCHES) for start in range(0, draws.count, size)]
    values, ratios = (np.concatenate(side, axis=-1) for side in zip(*in_threads(part, jobs)))
    return values.reshape(*values.shape[:-1], BATCHES, -1), draws.weigh(ratios.reshape(BATCHES, -1))


def _map_few(draws: Draws, function: Callable[[Floats], Floats]) -> tuple[Floats, Weights]:
    """The same in one call, for draws that are too few to be worth sharing out."""
    logs, ratios = zip(*(draws.make(batch, slice(0, draws.count)) for batch in range(BATCHES)))
    values = function(np.concatenate(logs).T)
    return values.reshape(*values.shape[:-1], BATCHES, -1), draws.weigh(np.array(ratios))


def places(cells: Ints, among: Ints) -> Ints:
    """Where each of the cells stands among the others."""
    order = np.argsort(among)
    return order[np.searchsorted(among, cells, sorter=order)]


@dataclass(frozen=True, eq=False)
class Pushed:
    log_joint: Floats
    """log P(state, evidence), as states × batches × draws."""
    weights: Weights
    independent: bool
    """Whether the rows involved are independent Dirichlets, so that predictive values are exact."""

    @cached_property
    def log_evidence(self) -> Floats:
        return special.logsumexp(self.log_joint, axis=0)

    @property
    def evidence(self) -> Floats:
        """Each draw's chance of the evidence, up to a factor."""
        return np.exp(self.log_evidence - self.log_evidence.max())

    def log_odds(self, state: int) -> Floats:
        others = np.delete(self.log_joint, state, axis=0)
        rest = special.logsumexp(others, axis=0) if len(others) else -np.inf
        # Rounding noise must not make a constant look like a distribution.
        return np.clip(self.log_joint[state] - rest, -1e200, 1e200).round(10)

    def predictive(self, weights: Floats) -> tuple[Floats, Floats]:
        """E[P(state, evidence)] / E[P(evidence)], and its replicates as states × batches."""
        counting = weights > 1e-100
        scaled = self.log_joint - self.log_evidence[counting].max()
        joint = (np.exp(scaled, where=counting, out=np.zeros_like(scaled)) * weights).sum(axis=2)
        evidence = joint.sum(axis=0)
        value = joint.sum(axis=1) / evidence.sum()
        return value, value[:, None] + (joint - value[:, None] * evidence) / evidence.mean()


def is_conjugate(question: Question, source: Posterior | Comparison) -> bool:
    """Whether all the rows that bear on the question are independent Dirichlets."""
    return not source.diagnostics.nonconjugate[question.whole_rows].any()


def can_answer(question: Question, posterior: Posterior) -> bool:
    """Whether the posterior has draws to trust for the rows that bear on the question."""
    unconverged = posterior.diagnostics.unconverged[question.whole_rows].any()
    return posterior.most_draws > 0 and not unconverged


def predictive(
    question: Question, posterior: Posterior, seed: int, labels: FittedLabels | None = None
) -> Floats:
    """The probability of each of the target's states for a new case with this evidence."""
    if is_conjugate(question, posterior):
        return question.local.conditional(posterior.moments.fitted)
    pushed = push(question, posterior, seed, labels=labels)
    return predictives(question, posterior, pushed, pushed.weights.f, labels)[0]


def predictives(
    question: Question,
    side: Posterior,
    pushed: Pushed,
    weights: Floats,
    labels: FittedLabels | None,
) -> tuple[Floats, Floats]:
    """One side's predictive values, and their replicates as states × batches.

    They come from the draws that were pushed, if those can tell them.
    """
    if not pushed.independent and not rest_on_rare_cells([question], side.like_dirichlet):
        return pushed.predictive(weights)
    if is_conjugate(question, side):
        exact = question.local.conditional(side.moments.fitted)
        return exact, np.tile(exact[:, None], BATCHES)
    (own,) = push_together([question], side, 0, labels=labels, held=side.like_dirichlet)
    return own.predictive(own.weights.f)


def push(
    question: Question,
    source: Posterior | Comparison,
    seed: int,
    effort: float = 1.0,
    whole: bool = False,
    labels: FittedLabels | None = None,
) -> Pushed:
    """The answer at many draws. With `whole`, the chance of the evidence is always complete.

    Without `labels`, the answers are spread over the labellings of hidden states, as the draws are.
    """
    return push_together([question], source, seed, effort, whole, labels)[0]


def push_together(
    questions: Sequence[Question],
    source: Posterior | Comparison,
    seed: int,
    effort: float = 1.0,
    whole: bool = False,
    labels: FittedLabels | None = None,
    held: Floats | None = None,
) -> list[Pushed]:
    """The same for several questions about one target, which all see the same draws.

    With the parameters `held`, their rare cells stay at their means.
    """
    independent = not whole and all(is_conjugate(question, source) for question in questions)
    contractions = [one.local if independent else one.whole for one in questions]
    needed = [one.rows if independent else one.whole_rows for one in questions]
    rows = reduce(np.union1d, [*needed, labels.rows] if labels else needed)
    entries = sum(contraction.entries for contraction in contractions)
    cost = questions[0].network.layout.widths[rows].sum() + entries / 20
    count = int(effort * np.clip(_EFFORT / BATCHES / cost, *_DRAWS_IN_A_BATCH)) // 2 * 2
    draws = source.draws(rows, max(count, _FEWEST_DRAWS), seed)
    if labels:
        draws = labels.applied_to(draws)
    if held is not None:
        draws = held_at_means(draws, questions[0].network.layout, held)
    mapped = _map_few if BATCHES * draws.count * cost <= _SMALL_EFFORT else map_draws
    joints, weights = mapped(draws, partial(log_joints, contractions, draws.cells))
    return [Pushed(joint, weights, independent) for joint in joints]


def log_joints(contractions: Sequence[Contraction], cells: Ints, logs: Floats) -> Floats:
    """log P(state, evidence) as contractions × states × draws, from log θ as cells × draws."""
    found = []
    for contraction in contractions:
        network = contraction.network
        fixed = network.given_cells[contraction.cells]
        own = np.ascontiguousarray(logs[places(contraction.cells, cells)])
        own[fixed] = np.log(network.probabilities[contraction.cells[fixed], None])
        found.append(contraction.log_joint(np.exp(own), own))
    return np.array(found)

"""The Bayes action under each prior, and the regret of trusting the functioning one."""

import numpy as np

from bnrobust.compare.base import Comparison
from bnrobust.compare.queries.labels import FittedLabels, fitted_labels
from bnrobust.compare.queries.pushing import can_answer, is_conjugate, predictives, push
from bnrobust.compare.verdicts import STANDARD_ERRORS
from bnrobust.inference.questions import Choice, Question
from bnrobust.ldr.estimates import standard_error
from bnrobust.results.queries import Decision, Outlook
from bnrobust.support.arrays import Floats

_EFFORT = 6.0


def _predictives(
    question: Question, comparison: Comparison, labels: FittedLabels | None, effort: float
) -> list[tuple[Floats, Floats]]:
    """Each side's chances of the target's states, and their replicates as states × batches."""
    sides = comparison.sides
    if not all(can_answer(question, side) for side in sides):
        return []
    if is_conjugate(question, comparison):
        values = [question.local.conditional(side.moments.fitted) for side in sides]
        return [(value, np.tile(value[:, None], 2)) for value in values]
    pushed = push(question, comparison, comparison.settings.seed, effort, labels=labels)
    weights = pushed.weights.f, pushed.weights.g
    return [predictives(question, side, pushed, own, labels) for side, own in zip(sides, weights)]


def decide(choice: Choice, comparison: Comparison) -> Decision:
    """The best action under each posterior. Whether it changes is open if noise could tip it."""
    question = choice.question
    labels = fitted_labels(question, comparison.sides)
    quoted = _predictives(question, comparison, labels, _EFFORT)
    averaged = _predictives(question, comparison, None, 1.0) if labels else quoted
    outlooks = []
    clear = True
    for (value, replicates), (own, _) in zip(quoted, averaged):
        expected = choice.losses @ value
        by_batch = choice.losses @ replicates
        best = int(expected.argmin())
        error = standard_error((by_batch - by_batch[best]).T)
        clear &= bool(np.all(expected - expected[best] >= STANDARD_ERRORS * error))
        outlooks.append(
            Outlook(
                action=choice.actions[best],
                predictive=own.tolist(),
                expected_losses=(choice.losses @ own).tolist(),
                aligned_predictive=value.tolist() if labels else None,
                aligned_losses=expected.tolist() if labels else None,
            )
        )
    changes = regret = bound = None
    if len(outlooks) == 2:
        losses = outlooks[1].aligned_losses or outlooks[1].expected_losses
        regret = losses[choice.actions.index(outlooks[0].action)] - min(losses)
        bound = float(np.ptp(choice.losses) * np.abs(quoted[0][0] - quoted[1][0]).sum())
        changes = regret > 1e-12 * np.ptp(choice.losses) if clear else None
    network = question.network
    return Decision(
        name=choice.name,
        target=network.nodes[question.target].name,
        given=question.query(0).given(network),
        actions=choice.actions,
        functioning=outlooks[0] if outlooks else None,
        genuine=outlooks[1] if len(outlooks) == 2 else None,
        changes=changes,
        regret=regret,
        regret_bound=bound,
        basis="exact" if is_conjugate(question, comparison) else "estimate",
    )

"""What another prior answers: by reweighting the functioning posterior, or by sampling again."""

import time
from dataclasses import dataclass, field
from functools import cached_property, reduce
from typing import NamedTuple

import numpy as np

from bnrobust.compare.queries.distributions import Figure
from bnrobust.compare.queries.labels import FittedLabels, labels_for_all
from bnrobust.compare.queries.pushing import Pushed, can_answer, log_joints, push_together
from bnrobust.compare.worst_case.search import Unconfirmed
from bnrobust.inference.extremes.quantity import Quantity, signed_sum
from bnrobust.ldr.estimates import BATCHES, unless_noise
from bnrobust.posterior.base import Posterior
from bnrobust.posterior.linkage import components, linked_to
from bnrobust.posterior.updating import posterior
from bnrobust.posterior.weighted import Weighted, in_batches
from bnrobust.priors.base import Prior
from bnrobust.priors.dirichlet import DirichletPrior
from bnrobust.support.arrays import Floats, Ints
from bnrobust.support.settings import Settings

_DRAWN_VALUES = 3e6
_DRAWS_IN_A_BATCH = (64, 2048)
_FEWEST_EFFECTIVE = 400
_LEAST_EFFECTIVE_SHARE = 0.1
_LEAST_LOG = -1e100


class Member(NamedTuple):
    prior: Prior
    added: Floats | None = None
    """Imaginary records that go with it."""


@dataclass(eq=False)
class Allowance:
    """The time that all of one audit's members may take to be sampled again."""

    settings: Settings
    spent: float = 0.0
    found: dict[bytes, Posterior] = field(default_factory=dict)
    """The last few posteriors, since a node's two states have the same members."""

    def posterior(self, member: Member, first: Posterior) -> Posterior:
        data = first.data if member.added is None else first.data.with_added(member.added)
        if first.diagnostics.imported:
            raise Unconfirmed("Imported draws cannot be reweighted that far.")
        if not data.counts.any() and not data.has_gaps:
            count = BATCHES * _count(data.network.layout.cells)
            logs = member.prior.log_draws(count, np.random.default_rng(self.settings.seed))
            return Weighted.of(first, in_batches(np.exp(logs)))
        key = (member.prior.stand_in(data.counts) + data.counts).round(9).tobytes()
        if key not in self.found:
            left = self.settings.time_budget - self.spent
            if left <= 0:
                raise Unconfirmed("Sampling other priors used up --time-budget.")
            start = time.monotonic()
            settings = self.settings.model_copy(update={"time_budget": left / 4})
            self.found = dict(list(self.found.items())[-1:])
            self.found[key] = posterior(member.prior, data, settings)
            self.spent += time.monotonic() - start
        return self.found[key]


def _count(cost: float) -> int:
    """The draws in a batch, if each has so many values."""
    return int(np.clip(_DRAWN_VALUES / BATCHES / cost, *_DRAWS_IN_A_BATCH)) // 2 * 2


@dataclass(frozen=True, eq=False)
class Members:
    """The predictive value of one quantity under priors near the functioning one."""

    quantity: Quantity
    first: Posterior
    labels: FittedLabels | None
    allowance: Allowance

    @cached_property
    def rows(self) -> Ints:
        """Those that the answer needs, and all whose priors leak into them."""
        first = self.first
        needed = [side.whole_rows for side in self.quantity.sides]
        chosen = np.isin(first.all_rows, reduce(np.union1d, needed))
        if first.diagnostics.imported:
            return first.all_rows
        return np.flatnonzero(linked_to(components([first.prior], first.gaps), chosen))

    @cached_property
    def _drawn(self) -> tuple[Ints, Floats, list[Pushed]]:
        """The cells drawn, their log θ as batches × draws × cells, and the answers there."""
        first = self.first
        rows = self.rows if isinstance(first.prior, DirichletPrior) else first.all_rows
        rows = np.union1d(rows, self.labels.rows) if self.labels else rows
        contractions = [side.whole for side in self.quantity.sides]
        cost = first.data.network.layout.widths[rows].sum() + self.quantity.entries / 20
        draws = first.draws(rows, _count(cost), self.allowance.settings.seed)
        draws = self.labels.applied_to(draws) if self.labels else draws
        logs = draws.logs()
        joints = log_joints(contractions, draws.cells, logs.reshape(-1, len(draws.cells)).T)
        weights = draws.weigh(np.zeros(logs.shape[:2]))
        pushed = [Pushed(own.reshape(-1, *logs.shape[:2]), weights, False) for own in joints]
        return draws.cells, np.maximum(logs, _LEAST_LOG), pushed

    def sides_now(self) -> Floats:
        return np.array([side.predictive(side.weights.f)[0] for side in self._drawn[2]])

    def derivatives(self, aim: Floats) -> Floats:
        """By each pseudo-count of `rows`: the covariance with log θ, or 0 where that is noise."""
        cells, logs, pushed = self._drawn
        pulls = []
        for side, now in zip(pushed, self.sides_now()):
            # The predictive value is a mean, with each draw weighted by its chance of the evidence.
            weights = side.weights.f * side.evidence
            values = np.tensordot(aim[:, 0], np.exp(side.log_joint - side.log_evidence), 1)
            pulls.append(weights / weights.sum() * (values - aim[:, 0] @ now))
        own = logs[..., cells.searchsorted(self.first.data.network.layout.cells_of(self.rows))]
        own = np.where(own[0, 0] > _LEAST_LOG, own - own.mean(axis=(0, 1)), 0.0)
        return unless_noise(BATCHES * np.einsum("bd,bdc->bc", signed_sum(np.array(pulls)), own))

    def reweighted(self, member: Member, aim: Floats) -> Figure | None:
        """The value from the functioning draws, unless too few of them would count."""
        cells, logs, pushed = self._drawn
        prior = self.first.prior
        change = np.zeros(len(cells)) if member.added is None else member.added[cells]
        if isinstance(prior, DirichletPrior) and isinstance(member.prior, DirichletPrior):
            log_ratio = logs @ (change + (member.prior.counts - prior.counts)[cells])
        else:
            lines = logs.reshape(-1, len(cells))
            by_row = member.prior.log_density(lines) - prior.log_density(lines)
            log_ratio = by_row.sum(axis=-1).reshape(logs.shape[:2]) + logs @ change
        before = pushed[0].weights.f
        weights = before * np.exp(log_ratio - log_ratio.max())
        least = max(_FEWEST_EFFECTIVE, _LEAST_EFFECTIVE_SHARE * _effective(before))
        if not _effective(weights) >= least:
            return None
        return _value(pushed, weights, aim)

    def value(self, member: Member, aim: Floats) -> Figure:
        """The member's value. `Unconfirmed` is raised if sampling cannot tell it."""
        if found := self.reweighted(member, aim):
            return found
        moved = self.allowance.posterior(member, self.first)
        moved = moved.labelled_like(self.first.moments.fitted)
        sides = self.quantity.sides
        if not all(can_answer(side, moved) for side in sides):
            raise Unconfirmed("Sampling under another prior did not converge. Raise --time-budget.")
        labels = labels_for_all(sides, [moved])
        pushed = push_together(
            sides, moved, self.allowance.settings.seed, whole=True, labels=labels
        )
        return _value(pushed, pushed[0].weights.f, aim)


def _effective(weights: Floats) -> float:
    return float(weights.sum() ** 2 / max((weights**2).sum(), 1e-300))


def _value(pushed: list[Pushed], weights: Floats, aim: Floats) -> Figure:
    values, replicates = zip(*(side.predictive(weights) for side in pushed))
    return Figure(
        float(aim[:, 0] @ signed_sum(np.array(values))),
        aim[:, 0] @ signed_sum(np.array(replicates)),
    )

"""What another prior answers: by reweighting the functioning posterior, or by sampling again."""

import time
from dataclasses import dataclass, field
from functools import cached_property, reduce
from typing import NamedTuple

import numpy as np

from bnrobust.compare.queries.distributions import Figure
from bnrobust.compare.queries.labels import FittedLabels, labels_for_all
from bnrobust.compare.queries.pushing import Pushed, can_answer, log_joints
from bnrobust.compare.queries.rare_cells import held_at_means, rest_on_rare_cells
from bnrobust.compare.worst_case.search import Unconfirmed
from bnrobust.inference.extremes.quantity import Quantity, signed_sum
from bnrobust.ldr.estimates import BATCHES, unless_noise
from bnrobust.posterior.base import Posterior
from bnrobust.posterior.draws import Draws
from bnrobust.posterior.linkage import components, linked_to
from bnrobust.posterior.updating import posterior
from bnrobust.posterior.weighted import in_batches
from bnrobust.priors.base import Prior
from bnrobust.priors.dirichlet import DirichletPrior
from bnrobust.priors.ordered import OrderedPrior
from bnrobust.support.arrays import Floats, Ints
from bnrobust.support.settings import Settings

_DRAWN_VALUES = 3e6
_PRIOR_VALUES = 5e5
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
        key = (member.prior.stand_in(data.counts) + data.counts).round(9).tobytes()
        if key not in self.found:
            left = self.settings.time_budget - self.spent
            if left <= 0:
                raise Unconfirmed("Sampling other priors used up --time-budget.")
            start = time.monotonic()
            # Its chains must mix, but no row is judged, so none needs a precise mean.
            settings = self.settings.model_copy(update={"time_budget": left / 8, "max_shift": 1.0})
            self.found = dict(list(self.found.items())[-1:])
            self.found[key] = posterior(member.prior, data, settings)
            self.spent += time.monotonic() - start
        return self.found[key]


class Drawn(NamedTuple):
    """Weighted draws of one posterior, with each side's answer at them."""

    cells: Ints
    logs: Floats
    """log θ, as batches × draws × cells."""
    pushed: list[Pushed]
    weights: Floats

    def sides(self) -> Floats:
        """The predictive values, as sides × states."""
        return np.array([side.predictive(self.weights)[0] for side in self.pushed])

    def value(self, aim: Floats) -> Figure:
        values, replicates = zip(*(side.predictive(self.weights) for side in self.pushed))
        value = float(aim[:, 0] @ signed_sum(np.array(values)))
        return Figure(value, aim[:, 0] @ signed_sum(np.array(replicates)))

    def derivatives(self, aim: Floats, cells: Ints) -> Floats:
        """By these cells' pseudo-counts: the covariance with log θ, or 0 where that is noise."""
        pulls = []
        for side, now in zip(self.pushed, self.sides()):
            # The predictive value is a mean, with each draw weighted by its chance of the evidence.
            weights = self.weights * side.evidence
            values = np.tensordot(aim[:, 0], np.exp(side.log_joint - side.log_evidence), 1)
            pulls.append(weights / weights.sum() * (values - aim[:, 0] @ now))
        logs = self.logs[..., self.cells.searchsorted(cells)]
        logs = np.where(logs[0, 0] > _LEAST_LOG, logs - logs.mean(axis=(0, 1)), 0.0)
        return unless_noise(BATCHES * np.einsum("bd,bdc->bc", signed_sum(np.array(pulls)), logs))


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
        if self._before_data and not isinstance(first.prior, OrderedPrior):
            return np.flatnonzero(chosen)
        return np.flatnonzero(linked_to(components([first.prior], first.gaps), chosen))

    @cached_property
    def functioning(self) -> Drawn:
        if self._before_data:
            return self._of_prior(self.first.prior)
        return self._of_posterior(self.first, self.labels)

    @property
    def _before_data(self) -> bool:
        return not (self.first.data.tally.total or self.first.diagnostics.imported)

    def _count(self, rows: Ints, values: float) -> int:
        """The draws of these rows in a batch."""
        cost = self.quantity.network.layout.widths[rows].sum() + self.quantity.cost / 20
        return int(np.clip(values / BATCHES / cost, *_DRAWS_IN_A_BATCH)) // 2 * 2

    def _of_prior(self, prior: Prior) -> Drawn:
        count = self._count(self.rows, _PRIOR_VALUES)
        rng = np.random.default_rng(self.allowance.settings.seed)
        logs = in_batches(prior.log_draws(BATCHES * count, rng, self.rows))
        cells = self.quantity.network.layout.cells_of(self.rows)
        return self._drawn(
            Draws.stored(cells, logs, None, count), None, prior.stand_in(self.first.data.counts)
        )

    def _of_posterior(self, source: Posterior, labels: FittedLabels | None) -> Drawn:
        # Only a Dirichlet's density can be taken on some of the rows.
        rows = self.rows if isinstance(self.first.prior, DirichletPrior) else source.all_rows
        rows = np.union1d(rows, labels.rows) if labels else rows
        count = self._count(rows, _DRAWN_VALUES)
        return self._drawn(
            source.draws(rows, count, self.allowance.settings.seed), labels, source.like_dirichlet
        )

    @cached_property
    def rare(self) -> bool:
        """Whether rare cells are held at their means."""
        return rest_on_rare_cells(self.quantity.sides, self.first.like_dirichlet)

    def _drawn(self, draws: Draws, labels: FittedLabels | None, parameters: Floats) -> Drawn:
        draws = labels.applied_to(draws) if labels else draws
        if self.rare:
            draws = held_at_means(draws, self.quantity.network.layout, parameters)
        logs = draws.logs()
        weights = draws.weigh(np.zeros(logs.shape[:2]))
        contractions = [side.whole for side in self.quantity.sides]
        joints = log_joints(contractions, draws.cells, logs.reshape(-1, len(draws.cells)).T)
        pushed = [Pushed(own.reshape(-1, *logs.shape[:2]), weights, False) for own in joints]
        return Drawn(draws.cells, np.maximum(logs, _LEAST_LOG), pushed, weights.f)

    def cheaply(self, member: Member) -> Drawn | None:
        """Draws for a member, if they can be had without chains."""
        if self._before_data and member.added is None:
            return self._of_prior(member.prior)
        # No weights could move a cell that is held at its mean.
        return None if self.rare else self._reweighted(member)

    def _reweighted(self, member: Member) -> Drawn | None:
        """The functioning draws, weighted for a member, unless too few of them would count."""
        cells, logs, _, before = self.functioning
        prior = self.first.prior
        change = np.zeros(len(cells)) if member.added is None else member.added[cells]
        if member.prior is prior:
            log_ratio = logs @ change
        elif isinstance(prior, DirichletPrior) and isinstance(member.prior, DirichletPrior):
            log_ratio = logs @ (change + (member.prior.counts - prior.counts)[cells])
        else:
            lines = logs.reshape(-1, len(cells))
            by_row = member.prior.log_density(lines) - prior.log_density(lines)
            log_ratio = by_row.sum(axis=-1).reshape(logs.shape[:2]) + logs @ change
        weights = before * np.exp(log_ratio - log_ratio.max())
        least = max(_FEWEST_EFFECTIVE, _LEAST_EFFECTIVE_SHARE * _effective(before))
        return self.functioning._replace(weights=weights) if _effective(weights) >= least else None

    def under(self, member: Member, same_labels: bool = False) -> Drawn:
        """Draws for a member. `Unconfirmed` is raised if there are none to trust.

        Sampled again, a member may come to favour other labels, unless it must keep the same.
        """
        if found := self.cheaply(member):
            return found
        if self.labels and same_labels:
            raise Unconfirmed("Draws under aligned labels cannot be reweighted that far.")
        moved = self.allowance.posterior(member, self.first)
        moved = moved.labelled_like(self.first.moments.fitted)
        sides = self.quantity.sides
        if not all(can_answer(side, moved) for side in sides):
            raise Unconfirmed("Sampling under another prior did not converge. Raise --time-budget.")
        return self._of_posterior(moved, self.labels or labels_for_all(sides, [moved]))


def _effective(weights: Floats) -> float:
    return float(weights.sum() ** 2 / max((weights**2).sum(), 1e-300))

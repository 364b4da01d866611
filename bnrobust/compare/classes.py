"""The functioning posterior against every member of a class at once."""

from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np

from bnrobust.compare.attained import Attained, at_least, attained, exact_distances
from bnrobust.compare.base import Bounded
from bnrobust.compare.distances import Distances
from bnrobust.compare.prior_ratio import box_around
from bnrobust.ldr.bounds import divergence_bound
from bnrobust.ldr.estimates import BATCHES, BOUND_ERRORS
from bnrobust.ldr.layout import Groups, grouped
from bnrobust.model.completions import OpenCounts
from bnrobust.posterior.sampled import Augmented
from bnrobust.priors.base import LogSpread, PriorClass
from bnrobust.priors.dirichlet_class import DirichletClass, divergence_over_completions
from bnrobust.priors.members import Members
from bnrobust.results.common import USELESS_BOUND
from bnrobust.support.arrays import Bools, Floats, Ints

_DRAWN_VALUES = 2e6
_LARGEST_K = 1e6
_ONLY_BOUNDED = "The genuine prior is a class, so its distance is only bounded."
_NO_BOUND = "The genuine prior is a class, and no useful bound on its distance was found."


@dataclass(frozen=True, eq=False)
class ClassComparison(Bounded):
    members: PriorClass

    @cached_property
    def _alpha(self) -> Floats:
        """The functioning prior's pseudo-counts. A class that needs them has a Dirichlet."""
        return self.first.prior.stand_in(self._counts)

    @property
    def _counts(self) -> Floats:
        return self.first.data.informative_counts

    @cached_property
    def _sd(self) -> Floats:
        return self.first.moments.sd * ~self.first.data.network.given_cells

    @cached_property
    def _movable(self) -> Bools:
        return self.layout.any(self._sd > 0)

    @cached_property
    def _each_row(self) -> Groups:
        return grouped(self.first.all_rows, self.layout.rows)

    def separation(self) -> Floats:
        box = box_around(replace(self.first.moments, sd=self._sd))
        return self.members.separation(self.layout, self._alpha, self._counts, box)

    def limits(self, groups: Groups, members: PriorClass | None = None) -> tuple[Floats, Floats]:
        """The class's `bound` and `chi` for each group.

        Rows that are not conjugate may depend on each other, so a group with one takes in them all.
        """
        members = members or self.members
        linked = self.diagnostics.nonconjugate
        leaky = groups @ linked > 0
        terms = self._terms(members, (groups.sum(axis=0) > 0) | (linked & leaky.any()))
        independent = (groups @ (terms * ~linked).T).T
        bound = members.bound(independent)
        chi = members.chi(independent)
        if not leaky.any():
            return bound, chi
        if self.diagnostics.unconverged.any():
            bound[leaky] = 1.0
            chi[leaky] = np.inf
        else:
            bound[leaky], chi[leaky] = members.linked_limits(
                independent[:, leaky], terms @ linked, lambda: self._log_spread(members)
            )
        if self._open_counts:
            by_row = divergence_over_completions(self._around(members), self._open_counts)
            divergence = independent[0] + groups @ (by_row * linked * self._movable)
            bound = np.minimum(bound, divergence_bound(divergence))
        return bound, chi

    def _terms(self, members: PriorClass, wanted: Bools) -> Floats:
        """The class's terms for the wanted rows, and 0 for the rest."""
        terms = np.zeros((2, self.layout.rows))
        if wanted.any():
            cells = wanted[self.layout.row_of]
            own = (values[cells] for values in (self._alpha, self._counts, self._sd))
            terms[:, wanted] = members.terms(self.layout.of_rows(np.flatnonzero(wanted)), *own)
        return terms

    def _around(self, members: PriorClass) -> Members:
        assert isinstance(members, DirichletClass)
        return members.around(self.layout, self._alpha, self._counts)

    @cached_property
    def _open_counts(self) -> OpenCounts | None:
        """What the gaps could add, if both posteriors are mixtures of Dirichlets over that."""
        data = self.first.data
        if self._dirichlets and isinstance(self.first, Augmented):
            return OpenCounts.of(data.network, data.tally.incomplete)
        return None

    @cached_property
    def _linked_cells(self) -> Bools:
        return self.diagnostics.nonconjugate[self.layout.row_of] & (self._sd > 0)

    @cached_property
    def _linked_logs(self) -> tuple[Floats, Floats | None]:
        """|log θ − E log θ| at draws of the linked cells, and their |covariances| if few."""
        rows = np.flatnonzero(self.diagnostics.nonconjugate)
        affordable = _DRAWN_VALUES / BATCHES / self.layout.widths[rows].sum()
        draws = self.first.draws(rows, int(np.clip(affordable, 32, 1024)), 0)
        logs = draws.logs().reshape(-1, len(draws.cells))[:, self._linked_cells[draws.cells]]
        logs -= logs.mean(axis=0)
        return np.abs(logs), np.abs(logs.T @ logs) / len(logs) if logs.shape[1] < 3000 else None

    def _log_spread(self, members: PriorClass) -> LogSpread | None:
        """None if some member's posterior may have a tail that no draw could show."""
        deviations, covariances = self._linked_logs
        changes = self._around(members).changes[self._linked_cells]
        if (2 * changes >= (self._alpha + self._counts)[self._linked_cells]).any():
            return None
        if covariances is None:
            sd = np.sqrt((deviations**2).mean(axis=0)) @ changes
        else:
            sd = np.sqrt(changes @ covariances @ changes)
        return LogSpread(float(sd), deviations @ changes)

    @cached_property
    def _dirichlets(self) -> Members | None:
        return self._around(self.members) if isinstance(self.members, DirichletClass) else None

    def furthest(self, direction: Floats) -> Floats | None:
        """The pseudo-counts of the member that goes furthest in each cell's direction, if known."""
        if self._dirichlets is None:
            return None
        return np.where(self._sd > 0, self._dirichlets.furthest(direction), self._alpha)

    @cached_property
    def attained(self) -> Attained | None:
        if self._dirichlets is None:
            return None
        return attained(self._dirichlets, self.first, self._sd > 0, self.settings.seed)

    @cached_property
    def worst_member(self) -> Floats | None:
        return self.attained.member if self.attained else None

    def shift_limits(self, network_bound: float) -> tuple[Floats, Floats]:
        least = at_least(self.attained.shift) if self.attained else np.zeros(self.layout.rows)
        return np.minimum(least, self.shift_bound), self.shift_bound

    @cached_property
    def shift_bound(self) -> Floats:
        """For each row, a shift that no member passes."""
        bound, chi = self.limits(self._each_row)
        most = np.minimum(bound, np.minimum(chi, 1e100) * self.layout.sum(self._sd) / 2)
        return np.minimum(most, self._greatest_shifts()) if self._dirichlets else most

    def _greatest_shifts(self) -> Floats:
        """A limit of each row's shift, over all members and over all completions of its gaps."""
        assert self._dirichlets is not None
        moments = self.first.moments
        found = self.diagnostics
        limit = np.where(found.nonconjugate, 1.0, self._dirichlets.shifts(moments.mean).bound)
        if self._open_counts and not found.unconverged.any():
            margin = BOUND_ERRORS * self.layout.sum(moments.error) / 2
            with_gaps = self._dirichlets.shifts(moments.mean, self._open_counts).bound + margin
            limit = np.where(found.relabelled > 0, limit, np.minimum(limit, with_gaps))
        return limit

    def distances(self, groups: Groups) -> Distances:
        bound = self.limits(groups)[0]
        conjugate = groups @ self.diagnostics.nonconjugate == 0
        used = self._sd > 0
        layout = self.layout.keeping(used)
        ldr_bound = self.members.ldr_bound(layout, self._alpha[used], self._counts[used], groups)
        ldr_bound = bound if ldr_bound is None else np.where(conjugate, ldr_bound, 1.0)
        found = Distances.bounded(ldr_bound, np.minimum(bound, ldr_bound), _ONLY_BOUNDED)
        low = np.minimum(self._least_distances(groups), found.bound)
        if self.attained:
            shown = conjugate | (low > 0)
            found.low[shown] = low[shown]
            found.high[shown] = found.bound[shown]
        found.reason[(found.bound > USELESS_BOUND) & (low <= USELESS_BOUND)] = _NO_BOUND
        return replace(found, largest_k=self._largest_robust_size(groups))

    def _least_distances(self, groups: Groups) -> Floats:
        """What some member is known to attain: over a group's conjugate rows, or in another."""
        if self._dirichlets is None or self.attained is None:
            return np.zeros(groups.shape[0])
        linked = self.diagnostics.nonconjugate
        beta = np.where(linked[self.layout.row_of], self._alpha, self.attained.member)
        exact = exact_distances(self._dirichlets, beta, self._counts, groups)
        sampled = groups.multiply(at_least(self.attained.distance) * linked).max(axis=1)
        return np.maximum(exact, sampled.toarray().ravel())

    def _largest_robust_size(self, groups: Groups) -> Floats:
        """For each group, one of the class's `sizes` that is robust while the next is not."""
        sizes = self.members.sizes
        largest = np.full(groups.shape[0], _LARGEST_K)

        def bisect(tried: Ints, start: int, stop: int) -> None:
            if not tried.size or start == len(sizes):
                return
            if start == stop:
                largest[tried] = sizes[start - 1] if start else 0.0
                return
            middle = (start + stop) // 2
            bound = self.limits(groups[tried], self.members.resized(sizes[middle]))[0]
            robust = bound <= self.settings.tolerance
            bisect(tried[robust], middle + 1, stop)
            bisect(tried[~robust], start, middle)

        bisect(np.flatnonzero(groups @ self._movable), 0, len(sizes))
        return largest

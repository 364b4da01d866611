"""The functioning posterior against every member of a class at once."""

from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np

from bnrobust.compare.base import Bounded
from bnrobust.compare.distances import Distances
from bnrobust.compare.prior_ratio import box_around
from bnrobust.ldr.estimates import BATCHES
from bnrobust.ldr.exact import exact_measures
from bnrobust.ldr.layout import Groups, grouped
from bnrobust.ldr.pair import DirichletPair
from bnrobust.priors.base import LogSpread, PriorClass
from bnrobust.priors.dirichlet_class import DirichletClass, Members
from bnrobust.support.arrays import Bools, Floats

_DRAWN_VALUES = 2e6
_LARGEST_K = 1e6
_ONLY_BOUNDED = "The genuine prior is a class, so its distance is only bounded."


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
        terms = members.terms(self.layout, self._alpha, self._counts, self._sd)
        independent = (groups @ (terms * ~linked).T).T
        bound = members.bound(independent)
        chi = members.chi(independent)
        leaky = groups @ linked > 0
        if self.diagnostics.unconverged.any():
            bound[leaky] = 1.0
            chi[leaky] = np.inf
        elif leaky.any():
            bound[leaky], chi[leaky] = members.linked_limits(
                independent[:, leaky], terms @ linked, lambda: self._log_spread(members)
            )
        return bound, chi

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
        assert isinstance(members, DirichletClass)
        deviations, covariances = self._linked_logs
        changes = members.around(self.layout, self._alpha, self._counts).changes[self._linked_cells]
        if (2 * changes >= (self._alpha + self._counts)[self._linked_cells]).any():
            return None
        if covariances is None:
            sd = np.sqrt((deviations**2).mean(axis=0)) @ changes
        else:
            sd = np.sqrt(changes @ covariances @ changes)
        return LogSpread(float(sd), deviations @ changes)

    @cached_property
    def _dirichlets(self) -> Members | None:
        if not isinstance(self.members, DirichletClass):
            return None
        return self.members.around(self.layout, self._alpha, self._counts)

    def furthest(self, direction: Floats) -> Floats | None:
        """The pseudo-counts of the member that goes furthest in each cell's direction, if known."""
        if self._dirichlets is None:
            return None
        return np.where(self._sd > 0, self._dirichlets.furthest(direction), self._alpha)

    def _distances_to(self, beta: Floats, counts: Floats, groups: Groups) -> Floats:
        pair = DirichletPair.of(self.layout, self._alpha, beta, counts)
        return exact_measures(pair, groups).distance

    def _extreme_cells(self, counts: Floats) -> tuple[Bools, Bools]:
        """The first of the rarest cells of each row, and all but the commonest."""
        layout = self.layout
        sizes = np.where(self._sd > 0, self._alpha + counts, np.inf)
        places = np.where(
            sizes == layout.min(sizes)[layout.row_of], np.arange(layout.cells), np.inf
        )
        rarest = places == layout.min(places)[layout.row_of]
        return rarest, sizes < layout.max(np.where(self._sd > 0, sizes, 0))[layout.row_of]

    @cached_property
    def worst_member(self) -> Floats | None:
        counts = self.first.moments.counts
        directions = [
            sign * np.where(lowered, -1.0, 1.0)
            for lowered in self._extreme_cells(counts)
            for sign in (1, -1)
        ]
        members = [beta for beta in map(self.furthest, directions) if beta is not None]
        if not members:
            return None
        distances = np.array([self._distances_to(beta, counts, self._each_row) for beta in members])
        return np.choose(distances.argmax(axis=0)[self.layout.row_of], members)

    def shift_limits(self, network_bound: float) -> tuple[Floats, Floats]:
        layout = self.layout
        bound, chi = self.limits(self._each_row)
        most = np.minimum(bound, np.minimum(chi, 1e100) * layout.sum(self._sd) / 2)
        if self._dirichlets is None:
            return np.zeros(layout.rows), most
        moves = self._dirichlets.largest_moves() * (self._sd > 0)
        conjugate = ~self.diagnostics.nonconjugate
        most[conjugate] = np.minimum(most, layout.sum(moves) / 2)[conjugate]
        return layout.max(moves) * conjugate, most

    def distances(self, groups: Groups) -> Distances:
        bound = self.limits(groups)[0]
        conjugate = groups @ self.diagnostics.nonconjugate == 0
        used = self._sd > 0
        layout = self.layout.keeping(used)
        ldr_bound = self.members.ldr_bound(layout, self._alpha[used], self._counts[used], groups)
        ldr_bound = bound if ldr_bound is None else np.where(conjugate, ldr_bound, 1.0)
        found = Distances.bounded(ldr_bound, np.minimum(bound, ldr_bound), _ONLY_BOUNDED)
        if self.worst_member is not None:
            attained = self._distances_to(self.worst_member, self._counts, groups)
            found.low[conjugate] = np.minimum(attained, found.bound)[conjugate]
            found.high[conjugate] = found.bound[conjugate]
        largest = self._largest_robust_size(groups)
        return replace(found, largest_k=largest)

    def _largest_robust_size(self, groups: Groups) -> Floats:
        movable = groups @ self.layout.any(self._sd > 0) > 0
        largest = np.zeros(groups.shape[0])
        for size in self.members.sizes:
            robust = self.limits(groups, self.members.resized(size))[0] <= self.settings.tolerance
            largest[robust] = size
            if self.members.nested and not (robust & movable).any():
                break
        largest[(largest == self.members.sizes[-1]) | ~movable] = _LARGEST_K
        return largest

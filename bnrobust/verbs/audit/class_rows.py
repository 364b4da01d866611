"""What the members of a class can do to each row."""

from typing import Any

from bnrobust.compare.base import Comparison
from bnrobust.compare.classes import ClassComparison
from bnrobust.compare.verdicts import optional
from bnrobust.results.audit import Attained


def class_rows(comparison: Comparison) -> dict[str, list[Any]]:
    """The columns of the rows' fields that only a class has."""
    if not isinstance(comparison, ClassComparison):
        return {}
    columns: dict[str, list[Any]] = {"shift_bound": comparison.shift_bound.tolist()}
    if found := comparison.attained:
        figures = zip(*map(optional, (*found.distance, *found.shift)))
        kinds = zip(comparison.diagnostics.nonconjugate, comparison.diagnostics.relabelled)
        columns["attained"] = [
            None
            if distance is None
            else Attained(
                basis="estimate" if sampled else "exact",
                distance=distance,
                distance_error=distance_error,
                shift=shift,
                shift_error=shift_error,
                aligned=bool(relabelled),
            )
            for (distance, distance_error, shift, shift_error), (sampled, relabelled) in zip(
                figures, kinds
            )
        ]
    return columns

"""The Bayes partitions of the records under two priors."""

from typing import Literal

from bnrobust.results.common import PriorUsed, Result
from bnrobust.support.settings import Frozen


class RecordKind(Frozen):
    """Records that show the same about the node."""

    shows: dict[str, str]
    count: int
    lines: tuple[int, ...]
    functioning: tuple[int, ...]
    genuine: tuple[int, ...]
    """How many are in each cluster. Any others are each best left alone."""
    moved: int


class ClusterResult(Result):
    """The partitions are local optima of a sampled expected loss, so every figure is an
    estimate."""

    verb: Literal["cluster"] = "cluster"
    functioning: PriorUsed
    genuine: PriorUsed
    node: str
    draws: int
    functioning_sizes: tuple[int, ...]
    genuine_sizes: tuple[int, ...]
    """Clusters with the same number overlap most."""
    functioning_loss: float
    genuine_loss: float
    """Each partition's expected share of pairs that it gets wrong, under its own prior."""
    rand_distance: float
    """The share of pairs that one partition puts together and the other apart."""
    moved: int
    matters: bool | None
    """Whether the share of records that move exceeds `max_shift`. It is None if they move, but
    under one of the priors the two partitions are equally good within sampling error."""
    kinds: tuple[RecordKind, ...]

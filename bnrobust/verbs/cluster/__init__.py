"""The Bayes partition of the records by a hidden node."""

from functools import partial
from typing import Annotated, Unpack

from bnrobust.presenting.base import Presented
from bnrobust.results.cluster import ClusterResult
from bnrobust.support.options import Option, TwoPriorOptions
from bnrobust.support.sources import NetworkSource, TableSource
from bnrobust.support.verbs import verb


class ClusterOptions(TwoPriorOptions):
    """The keywords of `cluster`."""

    node: Annotated[str, Option("The node whose states are the clusters.", "HIDDEN", as_given=True)]


class Clustering(ClusterResult, Presented):
    """What `cluster` finds. Its frame has a line for each line of the records."""

    VIEWS = "bnrobust.report.cluster"


@verb(checks=True)
def cluster(
    network: NetworkSource, data: TableSource | None = None, **options: Unpack[ClusterOptions]
) -> Clustering:
    """Partition the records by a hidden node under each prior, and see which move.

    Each is the Bayes partition by `node` under Rand loss. The other arguments are as for `audit`.
    """
    from bnrobust.verbs.cluster.run import run_cluster

    run = partial(
        run_cluster,
        node=options.get("node"),
        functioning=options.get("functioning"),
        genuine=options.get("genuine"),
    )
    return Clustering.found_by(run, network, data, options)

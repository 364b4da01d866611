"""Networks from the bnlearn repository, with records simulated from them."""

import os
import sys
import tempfile
from pathlib import Path

import numpy as np
import polars as pl

from bnrobust.formats.networks import read_network
from bnrobust.inference.simulate import simulate

NETWORKS = Path(
    os.environ.get("BNROBUST_NETWORKS", Path(__file__).parents[2] / "shared/corpus/networks")
).resolve()
PUBLISHED = Path(os.environ.get("BNROBUST_PUBLISHED", NETWORKS.parent / "published")).resolve()
SCRATCH = Path(tempfile.gettempdir()) / "bnrobust-benchmarks"


def network_path(name: str) -> Path:
    path = NETWORKS / f"{name}.bif.gz"
    if not path.exists():
        sys.exit(
            f"{path} is missing. Set BNROBUST_NETWORKS to a folder of bnlearn's .bif.gz files."
        )
    return path


def records_path(name: str, count: int, missing: float = 0.0) -> Path:
    """A CSV of simulated records, in which each cell is blank with probability `missing`."""
    path = SCRATCH / f"{name}-{count}-{missing}.csv"
    if not path.exists():
        network, rng = read_network(network_path(name)), np.random.default_rng(0)
        SCRATCH.mkdir(exist_ok=True)
        with path.with_suffix(".partial").open("wb") as stream:
            for start in range(0, count, 500_000):
                codes = simulate(network, network.probabilities, min(count - start, 500_000), rng)
                codes[rng.random(codes.shape) < missing] = -1
                columns = {
                    node.name: pl.Series([*node.states, None]).gather(row)
                    for node, row in zip(network.nodes, codes)
                }
                pl.DataFrame(columns).write_csv(stream, include_header=start == 0)
        path.with_suffix(".partial").rename(path)
    return path

"""Certificates and default audits of published networks: python benchmarks/worst_cases.py [FOLDER].

The networks are the `.bif.gz` files in BNROBUST_PUBLISHED. With the folder of another checkout,
each default audit is timed there too, in turns.
"""

import sys
from pathlib import Path

import numpy as np
from timing import CHECKOUT, heading, line, process
from workloads import PUBLISHED

import bnrobust
from bnrobust.formats.networks import read_network

KINDS = ("A leaf", "A root given a leaf", "A leaf's contrast over a root")


def queries(path: Path) -> list[str]:
    """One of each kind, about a random leaf and a random root above it."""
    network = read_network(path)
    rng = np.random.default_rng(0)
    count = len(network.nodes)
    leaves = [n for n in range(count) if network.nodes[n].parents and not network.children[n]]
    if not leaves:
        return []
    chosen = rng.choice(leaves)
    above = np.flatnonzero(network.with_ancestors(np.arange(count) == chosen))
    root = network.nodes[rng.choice([n for n in above if not network.nodes[n].parents])]
    leaf = network.nodes[chosen]
    event = f"{leaf.name}={rng.choice(leaf.states)}"
    first, second = (f"{root.name}={state}" for state in rng.permutation(root.states)[:2])
    return [event, f"{first} | {event}", f"{event} | do({first}) vs do({second})"]


def certificates(paths: list[Path]) -> None:
    ratios: dict[str, list[float]] = {kind: [] for kind in KINDS}
    for path in paths:
        for kind, query in zip(KINDS, queries(path)):
            try:
                found = (
                    bnrobust.audit(path, genuine="elicited", queries=[query]).asked[0].worst_case
                )
            except bnrobust.InputError:  # The leaf's state is impossible.
                continue
            if (width := np.ptp(found.attained)) > 1e-14:
                ratios[kind].append(np.ptp(found.certified) / width if found.certified else np.inf)
    heading("Certified over attained width", "Networks", "Median", "90th percentile", "Uncertified")
    for kind, found in ratios.items():
        middle, high = np.quantile(found, [0.5, 0.9], method="higher")
        line(kind, len(found), f"{middle:.3f}", f"{high:.3f}", np.isinf(found).sum())


def default_audits(paths: list[Path], checkouts: list[Path]) -> None:
    def turn(path: Path) -> list[float]:
        return [
            process("-m", "bnrobust", "audit", path, repeats=1, checkout=c)[0] for c in checkouts
        ]

    seconds = np.array([np.minimum(turn(path), turn(path)) for path in paths])
    heading("Default audit", "Median", "90th percentile", "Greatest")
    figures = {"Seconds": seconds[:, 0]}
    if checkouts[1:]:
        figures["Over the other checkout's time"] = seconds[:, 0] / seconds[:, 1]
    for label, values in figures.items():
        line(label, *(f"{value:.2f}" for value in np.quantile(values, [0.5, 0.9, 1])))


def main(*others: str) -> None:
    paths = sorted(PUBLISHED.glob("*.bif.gz"))
    certificates(paths)
    default_audits(paths, [CHECKOUT, *map(Path, others)])


if __name__ == "__main__":
    main(*sys.argv[1:])

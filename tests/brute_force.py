"""A tiny study under every kind of prior, and its posteriors by weighting draws from the prior.

The network is B ← A → C with two states each. A draw is the five numbers P(A=y), P(B=y | A=y),
P(B=y | A=n), P(C=y | A=y) and P(C=y | A=n). Nothing here uses the package.
"""

from functools import cache

import numpy as np
import pandas as pd
from scipy import special, stats

TABLE = np.array([0.3, 0.8, 0.25, 0.6, 0.1])
OTHER_EXPERT = np.array([0.5, 0.55, 0.4, 0.8, 0.3])
ROWS = [("A", ""), ("B", "A=y"), ("B", "A=n"), ("C", "A=y"), ("C", "A=n")]
QUERY = "A=y | B=y"
DRAWS = 600_000

NETWORK = """network tiny {}
variable A { type discrete [2] { y, n }; }
variable B { type discrete [2] { y, n }; }
variable C { type discrete [2] { y, n }; }
probability (A) { table 0.3, 0.7; }
probability (B | A) { (y) 0.8, 0.2; (n) 0.25, 0.75; }
probability (C | A) { (y) 0.6, 0.4; (n) 0.1, 0.9; }
"""
SHEET = "node,given,state,count\n" + "".join(
    f"{node},{given},y,{6 * p:g}\n{node},{given},n,{6 * (1 - p):g}\n"
    for (node, given), p in zip(ROWS, OTHER_EXPERT)
)
STUDY = """format_version = 1
network = "tiny.bif"
[priors.by_row]
experts = { "elicited:10" = 2, "other.csv" = 1 }
pool = "linear"
by = "row"
[priors.by_network]
experts = { "elicited:10" = 2, "other.csv" = 1 }
pool = "linear"
by = "network"
[priors.log_pool]
experts = { "elicited:10" = 2, "other.csv" = 1 }
pool = "logarithmic"
[priors.tied]
prior = "logistic:0.5"
ties = [{ states = ["A=y", "B=y | A=n"], sd = 1 }]
"""
DECISION = {"target": "C", "losses": {"act": {"y": 0, "n": 1}, "wait": {"y": 5, "n": 0}}}
SINGLE = ["elicited:10", "log_pool", "by_row", "by_network", "logistic:0.7", "hierarchy:0.5,1"]
SINGLE += ["correlated:0.5,1", "tied"]


def density(tables):
    """A prior near elicited:10, tilted so that the two rows of B are unlikely to be close."""
    chances = np.column_stack([tables["A"][:, 0], *tables["B"][:, :, 0].T, *tables["C"][:, :, 0].T])
    flat = stats.beta.logpdf(chances, 10 * TABLE, 10 * (1 - TABLE)).sum(axis=1)
    return flat + _tilt(chances)


def _tilt(chances):
    return 3 * (chances[:, 1] - chances[:, 2]) ** 2


def prior_draws(name, strength=1.0, odds=1.0):
    """`odds` multiplies the odds at the centre of each row."""
    rng = np.random.default_rng(1)

    def betas(counts, rest):
        scale = strength * (counts + rest) / (odds * counts + rest)
        return rng.beta(scale * odds * counts, scale * rest, (DRAWS, 5))

    def logistic(sd, shared):
        # Each of a row's two logits has its own normal.
        noise = np.sqrt(2) * sd * rng.normal(size=(DRAWS, 5)) + shared
        return special.expit(special.logit(TABLE) + np.log(odds) + noise / np.sqrt(strength))

    own = 10 * np.array([TABLE, 1 - TABLE])
    other = 6 * np.array([OTHER_EXPERT, 1 - OTHER_EXPERT])
    match name:
        case "uniform":
            return betas(1, 1)
        case "elicited:10" | "density":
            return betas(*own)
        case "log_pool":
            return betas(*(2 * own + other) / 3)
        case "by_row" | "by_network":
            first = rng.random((DRAWS, 5 if name == "by_row" else 1)) < 2 / 3
            return np.where(first, betas(*own), betas(*other))
        case "logistic:0.7":
            return logistic(0.7, 0)
        case "hierarchy:0.5,1":
            return logistic(0.5, np.sqrt(2) * rng.normal(size=(DRAWS, 3))[:, [0, 1, 1, 2, 2]])
        case "correlated:0.5,1":
            return logistic(0.5, rng.normal(size=(DRAWS, 1)))
        case "tied":
            return logistic(0.5, rng.normal(size=(DRAWS, 1)) * [1, 0, 1, 0, 0])


def records(kind):
    """None, or 24 records that are "complete" or have "gaps"."""
    if kind == "none":
        return None
    rng = np.random.default_rng(4)
    a = rng.random(24) < 0.45
    b = rng.random(24) < np.where(a, 0.7, 0.3)
    c = rng.random(24) < np.where(a, 0.7, 0.2)
    frame = pd.DataFrame(np.where([a, b, c], "y", "n").T, columns=list("ABC"))
    return frame.mask(rng.random(frame.shape) < [0.5, 0.1, 0.1]) if kind == "gaps" else frame


def _chance(theta, a, b, c):
    def of(state, chance):
        return {"y": chance, "n": 1 - chance}.get(state, 1.0)

    return sum(
        of(value, theta[:, 0]) * of(b, theta[:, 1 + side]) * of(c, theta[:, 3 + side])
        for side, value in enumerate("yn")
        if a in (value, "?")
    )


class Posterior:
    def __init__(self, name, kind, strength=1.0, added=0.0, odds=1.0):
        """`added` is imaginary records, as rows × (y, n)."""
        theta = self.theta = prior_draws(name, strength, odds)
        weights = np.exp(_tilt(theta)) if name == "density" else np.ones(DRAWS)
        if kind != "none":
            for shown, count in records(kind).fillna("?").value_counts().items():
                weights *= _chance(theta, *shown) ** count
        added = np.broadcast_to(added, (5, 2))
        weights *= (theta ** added[:, 0] * (1 - theta) ** added[:, 1]).prod(axis=1)
        self.log_evidence = np.log(weights.mean())
        self.weights = weights / weights.sum()
        self.means = self.weights @ theta
        joint = [self.weights @ _chance(theta, a, "y", "?") for a in "yn"]
        self.predictive = joint[0] / sum(joint)

    @property
    def effect(self):
        """P(B=y | do(A=y)) less P(B=y | do(A=n)), in each draw."""
        return self.theta[:, 1] - self.theta[:, 2]

    def sample(self, count):
        return self.theta[np.random.default_rng(2).choice(DRAWS, count, p=self.weights)]


@cache
def summaries(name, kind, strength=1.0):
    """The posterior without its draws, which would fill the memory."""
    found = Posterior(name, kind, strength)
    roots = found.weights @ np.sqrt(found.theta), found.weights @ np.sqrt(1 - found.theta)
    found.hellinger = roots[0] ** 2 / (roots[0] ** 2 + roots[1] ** 2)
    del found.theta, found.weights
    return found

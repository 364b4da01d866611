"""A plain Gibbs sampler for tiny networks of two-state nodes, which shares no code with bnrobust.

It steps many data sets at once, each held as the counts of its patterns. A network is a dict from
each node to its parents and to the chance of its first state in each row, with parents first.
"""

import itertools

import numpy as np
from scipy import special


def bif(network):
    lines = ["network n {}"]
    lines += [f"variable {node} {{ type discrete [2] {{ y, n }}; }}" for node in network]
    for node, (parents, chances) in network.items():
        heads = [f"({', '.join(row)})" for row in itertools.product("yn", repeat=len(parents))]
        body = " ".join(
            f"{head if parents else 'table'} {p}, {1 - p:.10g};" for head, p in zip(heads, chances)
        )
        given = f" | {', '.join(parents)}" if parents else ""
        lines.append(f"probability ({node}{given}) {{ {body} }}")
    return "\n".join(lines)


class Gibbs:
    """Tables are arrays of … × rows × 2, and `missing` gives some nodes a chance of a gap."""

    def __init__(self, network, missing):
        self.names = list(network)
        self.missing = np.array([missing.get(node, 0.0) for node in network])
        self.states = np.array(list(itertools.product((0, 1), repeat=len(network))))
        first = np.concatenate([chances for _, chances in network.values()])
        self.tables = np.column_stack([first, 1 - first])
        cells = []
        start = 0
        for node, (parents, _) in network.items():
            family = [self.names.index(name) for name in (*parents, node)]
            cells.append(start + self.states[:, family] @ 2 ** np.arange(len(family))[::-1])
            start += 2 ** len(family)
        self.uses = np.eye(start)[cells].sum(axis=0)
        """For each joint state, a 1 in each cell that it uses."""

    def joint(self, tables):
        logs = np.log(np.maximum(tables, 1e-200)).reshape(*tables.shape[:-2], -1)
        return np.exp(logs @ self.uses.T)

    def agrees(self, conditions):
        """Which joint states meet conditions such as "A=y, B=n"."""
        found = np.ones(len(self.states), bool)
        for condition in filter(str.strip, conditions.split(",")):
            node, state = condition.strip().split("=")
            found &= self.states[:, self.names.index(node)] == "yn".index(state)
        return found

    def data_sets(self, truths, size, rng):
        """For each set of gaps: patterns × their completions, and data sets × pattern counts."""
        masks = np.array(list(itertools.product((False, True), repeat=len(self.names))))
        chances = np.where(masks, self.missing, 1 - self.missing).prod(axis=1)
        masks = masks[chances > 0]
        totals = rng.multinomial(size, chances[chances > 0], len(truths))
        joint = self.joint(truths)
        found = []
        for mask, total in zip(masks, totals.T):
            shown = self.states * ~mask @ 2 ** np.arange(len(mask))
            completions = np.argsort(shown, kind="stable").reshape(-1, 2 ** mask.sum())
            chance = joint[:, completions].sum(axis=2)
            found.append((completions, rng.multinomial(total, chance / chance.sum(1)[:, None])))
        return found

    def sample(self, data, prior, start, steps, thin, rng):
        """Tables and completed counts, as draws × data sets × rows × 2, after a short warm-up."""
        tables = start
        kept = []
        for step in range(-steps // 20, steps):
            joint = self.joint(tables)
            completed = np.zeros_like(joint)
            for completions, counts in data:
                chance = joint[:, completions]
                chance /= chance.sum(axis=2, keepdims=True)
                completed[:, completions] += rng.multinomial(counts, chance)
            cells = (completed @ self.uses).reshape(tables.shape)
            gammas = rng.standard_gamma(prior + cells)
            tables = gammas / (gammas[..., :1] + gammas[..., 1:])
            if step >= 0 and step % thin == 0:
                kept.append((tables, cells))
        return np.swapaxes(kept, 0, 1)

    def answers(self, query, priors, truths, size, steps, rng, keep=None):
        """For each prior and data set: the query's mean, predictive value and interval's ends.

        One chain runs under the mean of the two priors' pseudo-counts, and is weighted to each.
        `keep` marks the draws that a constraint allows.
        """
        middle = np.mean(priors, axis=0)
        data = self.data_sets(truths, size, rng)
        draws, _ = self.sample(data, middle, truths, steps, max(steps // 3000, 1), rng)
        event, _, evidence = query.partition("|")
        joint = self.joint(draws)
        given = joint @ self.agrees(evidence)
        values = joint @ (self.agrees(evidence) & self.agrees(event)) / given
        order = values.argsort(axis=0)
        ranked = np.take_along_axis(values, order, 0)
        found = []
        for prior in priors:
            logs = ((prior - middle) * np.log(np.maximum(draws, 1e-300))).sum(axis=(2, 3))
            weights = np.exp(logs - logs.max(axis=0))
            weights *= keep(draws) if keep else 1
            weights /= weights.sum(axis=0)
            below = np.take_along_axis(weights, order, 0).cumsum(axis=0)
            ends = [ranked[(below < at).sum(axis=0), range(len(truths))] for at in (0.025, 0.975)]
            means = [np.average(values, 0, own) for own in (weights, weights * given)]
            found.append([*means, *ends])
        return np.array(found)

    def row_distances(self, row, priors, truths, size, steps, rng):
        """One row's distance in each data set, from mixtures of Betas on a grid of logits."""
        middle = np.mean(priors, axis=0)
        data = self.data_sets(truths, size, rng)
        draws, counts = self.sample(data, middle, truths, steps, max(steps // 1000, 1), rng)
        logits = np.log(np.maximum(draws[:, :, row], 1e-300)) @ [1, -1]
        grid = np.linspace(logits.min(axis=0) - 1, logits.max(axis=0) + 1, 100)
        densities = []
        for prior in priors:
            own, usual = (special.betaln(*np.moveaxis(p + counts, -1, 0)) for p in (prior, middle))
            logs = special.log_softmax((own - usual).sum(axis=2), axis=0) - own[..., row]
            a, b = np.moveaxis(prior[row] + counts[:, :, row], -1, 0)
            heights = [np.exp(logs + a * x - (a + b) * np.logaddexp(0, x)).sum(0) for x in grid]
            densities.append(heights / np.sum(heights, axis=0))
        return np.abs(densities[0] - densities[1]).sum(axis=0) / 2


def matters(answers):
    """The audit's rule, with its default limits, for each data set."""
    moves = np.abs(answers[0] - answers[1])
    odds = answers[:, :2] / (1 - answers[:, :2])
    wider = (answers[:, 3] - answers[:, 2]).max(axis=0)
    return (
        (moves[:2].max(axis=0) > 0.01)
        | (np.abs(np.log(odds[0] / odds[1])).max(axis=0) > np.log(2))
        | (moves[2:].max(axis=0) > np.maximum(0.01, wider / 10))
    )

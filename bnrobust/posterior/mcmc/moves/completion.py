"""Drawing the missing cells given the tables: the first half of data augmentation."""

import numpy as np

from bnrobust.inference.circuit.kernels import Scratch, evaluate, evaluate_in_logs, scratch_at
from bnrobust.inference.circuit.making import Circuit, Wiring
from bnrobust.posterior.mcmc.state import State
from bnrobust.support.arrays import Floats
from bnrobust.support.compiled import compiled

# Up to this many records in a sum are placed one by one; more are split by binomials.
_FEW = 10


@compiled
def complete(wiring: Wiring, work: Scratch, rng: np.random.Generator) -> None:
    """Draw all missing cells given θ, by sending each piece's records down through the sums."""
    factors = wiring.factors
    cumulative = work.cumulative
    records = work.records
    one = np.uint64(1)
    if not evaluate(wiring, work.values, cumulative):
        evaluate_in_logs(wiring, work.values, cumulative)
    records[:] = 0
    for root in range(len(wiring.roots)):
        records[wiring.roots[root]] = wiring.weights[root]
    slot = np.uint64(len(records))
    term = np.uint64(len(cumulative))
    at = np.uint64(len(factors))
    for run in range(len(wiring.runs) - 1, -1, -1):
        terms = np.uint64(wiring.runs[run, 1])
        arity = np.uint64(wiring.runs[run, 2])
        for _ in range(wiring.runs[run, 0]):
            slot -= one
            term -= terms
            at -= terms * arity
            left = records[slot]
            if left == 0:
                continue
            last = terms - one
            while left > _FEW:
                share = 1 - cumulative[term + last - one] / cumulative[term + last] if last else 1.0
                taken = rng.binomial(left, share) if 0 < share < 1 else left * (share >= 1)
                for factor in range(at + last * arity, at + last * arity + arity):
                    records[factors[factor]] += taken
                left -= taken
                last -= one
            for _ in range(left):
                point = rng.random() * cumulative[term + last]
                chosen = at
                for edge in range(term, term + last):
                    chosen += arity * np.uint64(cumulative[edge] <= point)
                for factor in range(chosen, chosen + arity):
                    records[factors[factor]] += 1


@compiled
def _complete_each(wiring: Wiring, work: Scratch, rng: np.random.Generator, lines: Floats) -> None:
    """Replace each line of θ by counts completed under it."""
    for line in lines:
        for cell in range(len(line)):
            work.values[cell + 1] = line[cell]
        complete(wiring, work, rng)
        for cell in range(len(line)):
            line[cell] = work.records[cell + 1]


def drawn_counts(circuit: Circuit, logs: Floats, rng: np.random.Generator) -> Floats:
    """For each line of log θ, one draw of the counts that the families with a gap add."""
    lines = np.ascontiguousarray(np.exp(logs[:, circuit.cells]))
    _complete_each(circuit.wiring, scratch_at(circuit.wiring, lines[0]), rng, lines)
    counts = np.zeros(logs.shape)
    counts[:, circuit.cells] = lines
    return counts


def on_circuit(state: State, rng: np.random.Generator) -> None:
    complete(state.wiring, state.work, rng)

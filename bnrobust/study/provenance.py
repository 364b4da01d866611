"""The record of what an analysis read and assumed."""

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import asdict

from bnrobust.formats.files import sha256
from bnrobust.posterior.base import Diagnostics
from bnrobust.results.common import Gaps, InputFile, Provenance
from bnrobust.study.chosen_priors import ChosenPrior
from bnrobust.study.inputs import Inputs
from bnrobust.study.prior_pair import ROLES, PriorPair, are_dirichlet
from bnrobust.support.phrases import letters
from bnrobust.support.settings import Settings
from bnrobust.version import __version__

_ASSUMPTIONS = (
    "The network's structure is taken to be right.",
    "Records are exchangeable: their order carries no information.",
)
_INDEPENDENCE = "Under both priors the rows are independent Dirichlets."
_AT_RANDOM = (
    "Cells are missing at random: whether one is missing depends only on what the record shows, "
    "unless an indicator node models it."
)


def provenance(
    inputs: Inputs,
    priors: Mapping[str, ChosenPrior],
    default_priors: Sequence[str] = (),
    assumptions: Iterable[str] = (),
    notes: Iterable[str] = (),
    found: Diagnostics | None = None,
) -> Provenance:
    """The record of a run, given its priors by their roles."""
    study = inputs.study
    gaps = _gaps(inputs)
    if study.order:
        assumptions = (*assumptions, f"Every prior is restricted to: {'; '.join(study.order)}.")
    if gaps:
        assumptions = (*assumptions, _AT_RANDOM)
    files = [
        *inputs.files,
        *((role, file) for role, prior in priors.items() for file in prior.files),
    ]
    remarks = (f"{remark}: {count:,}." for remark, count in sorted(inputs.tally.remarks.items()))
    unset = (name for name in Settings.model_fields if name not in study.model_fields_set)
    return Provenance(
        title=inputs.title,
        version=__version__,
        inputs=tuple(
            InputFile(role=r, path=path.as_posix(), sha256=sha256(path)) for r, path in files
        ),
        unread=[path.as_posix() for path in inputs.named if path not in {p for _, p in files}],
        titles={
            n.name: n.title
            for n in inputs.network.nodes
            if n.title and letters(n.title) != letters(n.name)
        },
        records=inputs.tally.total,
        gaps=gaps,
        sampling=found and found.sampling and asdict(found.sampling),
        imported=found and found.imported and asdict(found.imported),
        settings=Settings(**study.model_dump(include=set(Settings.model_fields))),
        defaults=(*default_priors, *unset),
        assumptions=(*_ASSUMPTIONS, *assumptions),
        notes=tuple(dict.fromkeys((*notes, *inputs.notes, *remarks))),
    )


def pair_provenance(
    inputs: Inputs, pair: PriorPair, found: Diagnostics, notes: Iterable[str] = ()
) -> Provenance:
    """The record of a run with a functioning and a genuine prior."""
    of_priors = [
        f"{role.capitalize()} prior: {note}"
        for role, prior in zip(ROLES, pair.priors)
        for note in prior.notes
    ]
    return provenance(
        inputs,
        dict(zip(ROLES, pair.chosen)),
        pair.defaults,
        [_INDEPENDENCE] if are_dirichlet(pair.priors) else [],
        [*found.notes, *notes, *of_priors],
        found,
    )


def _gaps(inputs: Inputs) -> Gaps | None:
    incomplete = inputs.tally.incomplete
    nodes = inputs.network.nodes
    if not incomplete.lines.size:
        return None
    return Gaps(
        incomplete_records=incomplete.weights.sum(),
        missing={node.name: count for node, count in zip(nodes, inputs.tally.lacking) if count},
        hidden=[node.name for node, shown in zip(nodes, inputs.tally.patterns) if not shown.any()],
        modelled=[nodes[indicator.of].name for indicator in inputs.indicators],
    )

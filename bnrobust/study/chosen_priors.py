"""From the name of a prior to the prior."""

from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import Any

import numpy as np

from bnrobust.formats.study import NamedPrior, has_extension
from bnrobust.inference.relevance import consistent_rows
from bnrobust.model.names import Names
from bnrobust.model.network import Network
from bnrobust.model.records import MISSING
from bnrobust.priors import FAMILIES, AnyPrior, built_in, family_of, is_single, logistic, pools
from bnrobust.priors.base import Prior
from bnrobust.priors.dirichlet import (
    BLANKS,
    OMISSION,
    DirichletPrior,
    defaults,
    from_sheet,
    of_counts,
)
from bnrobust.priors.own import OwnDensity
from bnrobust.results.common import Judgement, PriorUsed
from bnrobust.study.inputs import Inputs
from bnrobust.support.arrays import Bools, Floats
from bnrobust.support.errors import InputError, located, suggestion
from bnrobust.support.phrases import counted, listing
from bnrobust.support.sources import PriorSource, is_path

A_FRAME = "a data frame"
_OVERRIDDEN = "Strengths from the study override this."

Build = Callable[[Network, Bools], AnyPrior]


@dataclass(frozen=True, eq=False)
class ChosenPrior:
    used: PriorUsed
    build: Build
    files: tuple[Path, ...] = ()
    experts: Mapping[str, "ChosenPrior"] = field(default_factory=dict)
    """The members of a pool, by name."""

    @property
    def stated(self) -> bool:
        """Whether somebody wrote it down: as a sheet, or in the study."""
        return family_of(self.used.form) not in FAMILIES or self.used.name != self.used.form

    def on(self, network: Network, counts: Floats) -> AnyPrior:
        """The prior, in which a zero of the tables is impossible unless the records show it."""
        with located(f"the prior {self.used.name}"):
            return self.build(network, (network.probabilities != 0) | (counts > 0))

    def single_on(self, network: Network, counts: Floats, refusal: str) -> Prior:
        """The same, where a class or a log density has no meaning for the reason given."""
        prior = self.on(network, counts)
        if not is_single(prior):
            raise InputError(f"the prior {self.used.name}: {refusal}")
        return prior

    def renamed(self, name: str) -> "ChosenPrior":
        return replace(self, used=self.used.model_copy(update={"name": name}))


def _dirichlet(prior: AnyPrior, which: str) -> DirichletPrior:
    if not isinstance(prior, DirichletPrior):
        raise InputError(f"{which} is not one.")
    return prior


def choose_prior(
    inputs: Inputs, given: PriorSource, folder: Path = Path(), within: tuple[str, ...] = ()
) -> ChosenPrior:
    """The prior for a name from the study, a built-in form, a sheet, or a log density.

    A sheet's path is relative to `folder`. `within` are the names whose definitions led here.
    """
    if callable(given):
        name = getattr(given, "__name__", "a function")
        return ChosenPrior(
            PriorUsed(name=name, form="a log density", source=None),
            lambda network, possible: OwnDensity(network, possible, given),
        )
    name = str(given) if is_path(given) else A_FRAME
    if name in inputs.study.priors and name not in within:
        return _named(inputs, name, (*within, name))
    used = PriorUsed(name=name, form=name, source=None)
    if family_of(name) in FAMILIES:
        return ChosenPrior(used, lambda network, possible: built_in(name, network, possible))
    file = folder / name if is_path(given) else None
    if file and not has_extension(name):
        raise InputError(
            f"{name!r} is not a built-in prior, another prior named in the study, or a sheet's "
            "file. "
            + suggestion(family_of(name), [*FAMILIES, *inputs.study.priors.keys() - set(within)])
        )
    return _from_sheet(inputs.network, used, file, given)


def _from_sheet(network: Network, used: PriorUsed, file: Path | None, frame: Any) -> ChosenPrior:
    from bnrobust.formats.prior_sheet import read_prior_sheet  # imports polars

    sheet = read_prior_sheet(file or frame, network)
    judgements = [
        Judgement(
            row=network.row_name(row),
            counts=sheet.counts[network.layout.span(row)].tolist(),
            best_as=fit.reading,
            misfit=fit.misfit,
            met=fit.met,
            inside=fit.inside,
            best_met=fit.best_met,
        )
        for row, fit in sheet.judgements.items()
    ]
    notes = (*_notes_on_ranges(judgements), *sheet.notes)

    def build(network: Network, possible: Bools) -> DirichletPrior:
        prior = from_sheet(network, possible, sheet.counts)
        return replace(prior, notes=(*notes, *prior.notes))

    return ChosenPrior(
        used.model_copy(update={"judgements": tuple(judgements)}), build, (file,) if file else ()
    )


def _notes_on_ranges(judgements: Sequence[Judgement]) -> Iterator[str]:
    if unmet := [f"({one.row})" for one in judgements if not one.met]:
        yield (
            f"No Dirichlet meets the ranges of {counted(len(unmet), 'row')}, so the nearest was "
            f"used: {listing(unmet, 3)}."
        )
    if astray := [f"({one.row})" for one in judgements if one.met and not one.best_met]:
        yield (
            f"In {counted(len(astray), 'row')} the Dirichlet that meets the ranges is not centred "
            f"on the best value: {listing(astray, 3)}."
        )


def _named(inputs: Inputs, name: str, within: tuple[str, ...]) -> ChosenPrior:
    named = inputs.study.priors[name]
    with located(f"priors.{name}"):
        if named.experts:
            base = _pool(
                named, {e: choose_prior(inputs, e, inputs.folder, within) for e in named.experts}
            )
        else:
            assert named.prior is not None
            base = choose_prior(inputs, named.prior, inputs.folder, within)

    def build(network: Network, possible: Bools) -> AnyPrior:
        prior = base.build(network, possible)
        if named.strength:
            prior = _with_strengths(
                network,
                _dirichlet(prior, "a strength needs a Dirichlet prior, and this"),
                named.strength,
            )
        if named.ties:
            if not isinstance(prior, logistic.LogisticPrior) or prior.loadings.shape[0]:
                raise InputError('ties need prior = "logistic:S".')
            prior = logistic.with_ties(
                network,
                possible,
                prior.sd,
                [(_cells(network, tie.states), tie.sd) for tie in named.ties],
            )
        return prior

    return replace(
        base, used=base.used.model_copy(update={"name": name, "source": named.source}), build=build
    )


def _pool(named: NamedPrior, experts: dict[str, ChosenPrior]) -> ChosenPrior:
    weights = np.array(list(named.experts.values())) / sum(named.experts.values())

    def build(network: Network, possible: Bools) -> AnyPrior:
        members = [
            _dirichlet(
                expert.build(network, possible), f"a pool needs Dirichlet priors, and {name}"
            )
            for name, expert in experts.items()
        ]
        notes = tuple(_notes_on_pool(network, possible, dict(zip(experts, members))))
        if named.pool == "logarithmic":
            return replace(pools.logarithmic_pool(network, members, weights), notes=notes)
        return replace(pools.linear_pool(network, members, weights, named.by == "row"), notes=notes)

    kind = f"linear pool by {named.by}" if named.pool == "linear" else "logarithmic pool"
    shares = ", ".join(f"{name} ({weight:.0%})" for name, weight in zip(experts, weights))
    form = f"a {kind} of {shares}"
    judgements = [judgement for expert in experts.values() for judgement in expert.used.judgements]
    files = tuple(file for expert in experts.values() for file in expert.files)
    return ChosenPrior(
        PriorUsed(name=form, form=form, source=None, judgements=judgements), build, files, experts
    )


def _opened_zeros(network: Network, members: Mapping[str, DirichletPrior]) -> Iterator[str]:
    opened = pools.openers(network, list(members.values()))
    for place, name in enumerate(members):
        if cells := [f"P({network.cell_name(cell)})" for cell, by in opened.items() if place in by]:
            yield (
                f"{name} opens {counted(len(cells), 'cell')} that the tables or another expert "
                f"call impossible: {listing(cells, 3)}."
            )


def _silences(
    network: Network, possible: Bools, members: Mapping[str, DirichletPrior]
) -> Iterator[str]:
    skipped = (~pools.votes_of(list(members.values()))).sum(axis=1).tolist()
    if silent := [f"{name} on {counted(n, 'row')}" for name, n in zip(members, skipped) if n]:
        yield f"an expert has no vote where silent: {listing(silent, len(silent))}."
    unanswered = np.all([member.omitted for member in members.values()], axis=0)
    if unanswered.any():
        counts, left = defaults(network, possible, unanswered)
        cells = unanswered[network.layout.row_of]
        kept = np.allclose([member.counts[cells] for member in members.values()], counts[cells])
        if not kept:
            left = f"{counted(int(unanswered.sum()), 'row')}, where their defaults are pooled."
        yield f"no expert answers {left}"


def _notes_on_pool(
    network: Network, possible: Bools, members: Mapping[str, DirichletPrior]
) -> Iterator[str]:
    """Who opens a zero, who is silent, and what was assumed of each expert's answers."""
    yield from _opened_zeros(network, members)
    yield from _silences(network, possible, members)
    for name, member in members.items():
        on_answers = (note for note in member.notes if not note.startswith((OMISSION, BLANKS)))
        yield from (f"{name}: {note}" for note in on_answers)


def _cells(network: Network, patterns: Sequence[str]) -> Bools:
    """The cells that match any of these patterns, such as 'B', 'B=b', 'B | A=a' and 'B=b | A=a'."""
    names = Names(network.nodes)
    matched = np.zeros(network.layout.cells, bool)
    for pattern in patterns:
        with located(repr(pattern)):
            node, state, given = names.query(pattern)
            assigned = names.assignments(given)
            if others := sorted(assigned.keys() - set(network.families[node][:-1])):
                raise InputError(
                    f"{network.nodes[others[0]].name!r} is not a parent of "
                    f"{network.nodes[node].name!r}."
                )
        evidence = np.full(len(network.nodes), MISSING)
        evidence[list(assigned)] = list(assigned.values())
        rows = consistent_rows(network, np.arange(len(evidence)) == node, evidence)
        matched[
            network.layout.cells_of(rows) if state is None else network.layout.offsets[rows] + state
        ] = True
    return matched


def _with_strengths(
    network: Network, prior: DirichletPrior, strengths: Mapping[str, float]
) -> DirichletPrior:
    """The prior with the rows of each pattern rescaled. The narrower of two patterns wins."""
    counts = prior.counts
    layout = network.layout
    masks = [
        (layout.total(_cells(network, [pattern])) > 0, size) for pattern, size in strengths.items()
    ]
    for cells, size in sorted(masks, key=lambda mask: -mask[0].sum()):
        counts = np.where(cells, size * layout.normalise(counts), counts)
    notes = (f"{note} {_OVERRIDDEN}" for note in prior.notes)
    return replace(prior, counts=of_counts(network, counts).counts, notes=tuple(notes))


def choose_functioning(inputs: Inputs, given: PriorSource | None) -> ChosenPrior:
    """The caller's choice, or else the study's, or else the default."""
    default = "elicited" if inputs.network.has_any_table else "bdeu:10"
    return _choose(inputs, given, inputs.study.functioning or default)


def choose_genuine(inputs: Inputs, given: PriorSource | None) -> ChosenPrior:
    """The caller's choice, or else the study's, or else the default."""
    return _choose(inputs, given, inputs.study.genuine or "uniform")


def _choose(inputs: Inputs, given: PriorSource | None, otherwise: str) -> ChosenPrior:
    if given is None:
        return choose_prior(inputs, otherwise, inputs.folder)
    return choose_prior(inputs, given)


def choose_several(
    inputs: Inputs, given: Sequence[PriorSource] | None, fewest: int
) -> list[ChosenPrior]:
    """The caller's priors, or else those that the study compares or names, or else the defaults."""
    study = inputs.study
    named = dict.fromkeys(filter(None, (study.functioning, study.genuine, *study.priors)))
    if given:
        chosen = [choose_prior(inputs, form) for form in ([given] if is_path(given) else given)]
    elif study.compare or named:
        chosen = [choose_prior(inputs, name, inputs.folder) for name in study.compare or named]
    else:
        chosen = [choose_functioning(inputs, None), choose_genuine(inputs, None)]
    for place, prior in enumerate(chosen):
        if any(other.used.name == prior.used.name for other in chosen[:place]):
            chosen[place] = prior.renamed(f"{prior.used.name} ({place + 1})")
    if len(chosen) < fewest:
        raise InputError(f"name at least {fewest} priors, as in --prior elicited --prior uniform.")
    return chosen

"""From what the user hands over to a network, records and settings."""

from collections.abc import Iterable, Mapping
from dataclasses import dataclass, replace
from functools import cached_property
from pathlib import Path
from typing import Any

import numpy as np

from bnrobust.formats.networks import model_string, pgmpy_model, read_network
from bnrobust.formats.study import Study, is_model_string, is_study_file, read_study, validated
from bnrobust.model.build import (
    build_network,
    with_deterministic,
    with_given_roots,
    with_rare_zeros,
)
from bnrobust.model.indicators import Indicator, with_indicators
from bnrobust.model.names import Names
from bnrobust.model.network import Network, Node
from bnrobust.model.records import Records, Tally, tally
from bnrobust.posterior.data import Data
from bnrobust.study.options import Run, check_type, given_options
from bnrobust.support.arrays import Floats
from bnrobust.support.errors import InputError, located
from bnrobust.support.phrases import counted, listing
from bnrobust.support.sources import Location, NetworkSource, TableSource, is_path
from bnrobust.support.verbs import Verb, verb_named


@dataclass(frozen=True, eq=False, kw_only=True)
class Inputs:
    """Everything that a verb works from, apart from its priors."""

    study: Study
    """The study file, if any, with the user's options laid over it."""
    folder: Path
    """What paths in the study file are relative to."""
    title: str
    network: Network
    records: Records | None
    files: tuple[tuple[str, Path], ...]
    """Each file read so far, after its role."""
    named: tuple[Path, ...]
    """Each file that the study names."""
    notes: tuple[str, ...]
    indicators: tuple[Indicator, ...]
    posterior: tuple[TableSource, ...] | None
    """Files or frames from another tool, in place of records."""
    second_network: NetworkSource | None
    records_source: TableSource | None
    given: frozenset[str]
    """The options that the caller gave, as opposed to the study file."""

    @cached_property
    def tally(self) -> Tally:
        return tally(self.network, self.records)

    @cached_property
    def data(self) -> Data:
        if self.records is None:
            return Data(self.network, self.tally)
        return Data(self.network, self.tally, f"{self.records.source}: {self.records.unit}")


@dataclass(frozen=True, kw_only=True)
class _Sources:
    """Where each input comes from: the caller's choice, or else the study's."""

    study_file: Path | None
    network: NetworkSource
    records: TableSource | None
    posterior: tuple[TableSource, ...] | None
    second_network: NetworkSource | None

    @property
    def folder(self) -> Path:
        return self.study_file.parent if self.study_file else Path()

    @property
    def files(self) -> tuple[tuple[str, Path], ...]:
        by_role = [
            ("study", self.study_file),
            ("network", self.network),
            ("records", self.records),
            *(("posterior", source) for source in self.posterior or ()),
            ("second network", self.second_network),
        ]
        return tuple(
            (role, Path(source))
            for role, source in by_role
            if is_path(source) and not is_model_string(source)
        )


def load_inputs(
    source: NetworkSource, data: TableSource | None, options: Mapping[str, Any], name: str = "audit"
) -> Inputs:
    """Check the options of the verb so named, and then read its network and open its records.

    An option that is None is left to the study file, or else to its default.
    """
    check_type("the network", source, NetworkSource)
    if data is not None:
        check_type("the records", data, TableSource)
    verb = verb_named(name)
    given = given_options(verb, options)
    written = read_study(Path(source)) if is_study_file(source) else Study()
    study = _overridden(written, verb, given)
    sources = _sources(verb, written, source, data, given)
    run = Run(
        verb,
        study,
        has_records=sources.records is not None,
        has_posterior=sources.posterior is not None,
    )
    run.refuse_unused(given)

    title, network, records = _read(sources, study)
    indicators = _indicators(network, study)
    notes = network.notes
    if records:
        notes += records.notes
        if indicators:
            records = with_indicators(network, records, indicators)
    return Inputs(
        study=study,
        folder=sources.folder,
        title=study.title or title,
        network=network,
        records=records,
        files=sources.files,
        named=tuple(written.files(sources.folder)),
        notes=notes,
        indicators=indicators,
        posterior=sources.posterior,
        second_network=sources.second_network,
        records_source=sources.records,
        given=frozenset(given),
    )


def _overridden(study: Study, verb: Verb, given: Mapping[str, Any]) -> Study:
    """The study with the caller's options in place of its own. Declared states add to its own."""
    keys = {key: value for key, value in given.items() if verb.options[key].is_study_key}
    if isinstance(keys.get("states"), Mapping):
        keys["states"] = {**study.states, **keys["states"]}
    return validated(study.model_dump(exclude_unset=True) | keys)


def _sources(
    verb: Verb,
    study: Study,
    source: NetworkSource,
    records: TableSource | None,
    given: Mapping[str, Any],
) -> _Sources:
    study_file = Path(source) if is_study_file(source) else None

    def named(name: str | None) -> Location | None:
        if not name or not study_file:
            return None
        return name if is_model_string(name) else study_file.parent / name

    own = verb.options
    posterior = given.get("posterior", ())
    if not isinstance(posterior, list | tuple):
        posterior = [posterior]
    if verb.reads_records:
        if records is None:
            records = named(study.data)
        # Without its posterior, a study that has no records would be taken for the prior alone.
        if not posterior and ("posterior" in own or records is None):
            posterior = list(filter(None, map(named, study.posterior)))
    return _Sources(
        study_file=study_file,
        network=named(study.network) or source,
        records=records,
        posterior=tuple(posterior) or None,
        second_network=given.get("against", named(study.against)) if "against" in own else None,
    )


def _read(sources: _Sources, study: Study) -> tuple[str, Network, Records | None]:
    """The network's title, the network, and the records, which may supply its states."""
    nodes, notes, title = read_nodes(sources.network)
    nodes = _with_declared_states(nodes, study.states)
    records = None
    if sources.records is not None:
        from bnrobust.formats.record_source import open_records  # imports polars

        nodes, records = open_records(nodes, sources.records, study)
    for node in nodes:
        if not node.states:
            raise InputError(
                f"{node.name!r} has no states, and no record shows one. Declare them "
                f'under [states] in a study file, or pass --states "{node.name}=yes,no".'
            )
    with located(title):
        network = with_given_roots(build_network(nodes, notes), records.recorded if records else ())
        return title, _adjusted(network, study), records


def named_files(source: str, others: Iterable[object]) -> list[Path]:
    """Whatever a command line or its study may mean as a file. Only the study is read."""
    paths = [Path(name) for name in (source, *others) if is_path(name)]
    if is_study_file(source):
        paths += read_study(Path(source)).files(Path(source).parent)
    return paths


def read_nodes(source: NetworkSource) -> tuple[list[Node], tuple[str, ...], str]:
    """The nodes, the notes from reading them, and a title."""
    if is_model_string(source):
        with located("the model string"):
            return model_string.read(source), (), "the model string"
    if is_path(source):
        network = read_network(Path(source))
        return list(network.nodes), network.notes, Path(source).name
    with located("the pgmpy model"):
        return pgmpy_model.read(source), (), "the pgmpy model"


def _with_declared_states(nodes: list[Node], declared: Mapping[str, tuple[str, ...]]) -> list[Node]:
    names = Names(nodes)
    nodes = list(nodes)
    with located("states"):
        for name, states in declared.items():
            node = nodes[names[name]]
            if node.states and node.states != states:
                raise InputError(
                    f"the network already gives {node.name!r} the states {listing(node.states)}."
                )
            nodes[names[name]] = replace(node, states=states)
    return nodes


def _adjusted(network: Network, study: Study) -> Network:
    """The network with the study's deterministic nodes, and with its zeros rare if it says so."""
    with located("deterministic"):
        names = Names(network.nodes)
        network = with_deterministic(network, (names[name] for name in study.deterministic))
    zeros = int(network.assumed_zeros.sum())
    if study.zeros == "keep" or not zeros:
        return network
    note = f"Replaced {counted(zeros, 'zero')} in the tables by {study.rare_probability:g}."
    return replace(with_rare_zeros(network, study.rare_probability), notes=(*network.notes, note))


def _indicators(network: Network, study: Study) -> tuple[Indicator, ...]:
    names = Names(network.nodes)
    found = []
    for name, declared in study.indicators.items():
        with located(f"indicators.{name}"):
            node = names[name]
            of = names[declared.of]
            if network.sizes[node] != 2 or node == of:
                raise InputError("an indicator is another node, with exactly two states.")
            found.append(Indicator(node, of, names.states[node][declared.missing]))
    return tuple(found)


def missing_rates(inputs: Inputs) -> Floats:
    """For a planned study, each node's chance of being missing: 1 if it will not be measured."""
    study = inputs.study
    names = Names(inputs.network.nodes)
    rates = np.full(len(names.nodes), study.missing.get("*", 0.0))
    with located("the planned design"):
        for name, rate in (study.missing | dict.fromkeys(study.unmeasured, 1.0)).items():
            if name != "*":
                rates[names[name]] = rate
        if rates.min() == 1:
            raise InputError("it measures nothing.")
    return rates

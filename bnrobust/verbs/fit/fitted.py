"""A fit, which also saves as a network."""

import logging
import math
from collections.abc import Sequence
from pathlib import Path
from typing import TYPE_CHECKING, Self

import numpy as np

from bnrobust.formats import networks
from bnrobust.formats.files import extension
from bnrobust.formats.networks import pgmpy_model
from bnrobust.model.network import Network, Node
from bnrobust.presenting.base import Presented
from bnrobust.results.fit import FitResult, FittedNode, WrittenNetwork
from bnrobust.study.options import check_type
from bnrobust.support.errors import located
from bnrobust.support.phrases import printable
from bnrobust.support.sources import Location

if TYPE_CHECKING:
    from pgmpy.models import DiscreteBayesianNetwork


class Fit(FitResult, Presented):
    """What `fit` finds. It also saves as a network. Its frame has a line for each cell."""

    VIEWS = "bnrobust.report.fit"
    FILE_TYPES = (*networks.FORMATS, *Presented.FILE_TYPES)

    def write(self, path: Location) -> None:
        """Save as a report or as a network. What a network's format loses is logged."""
        check_type("the path", path, Location)
        result = self.saved([Path(path)])
        if _is_network(Path(path)):
            for remark in result.written[0].remarks:
                logging.getLogger("bnrobust").warning("%s: %s", path, printable(remark))

    def to_pgmpy(self) -> "DiscreteBayesianNetwork":
        """The fitted network in pgmpy. A given condition gets a uniform table."""
        return pgmpy_model.write(self._network())

    def _network(self) -> Network:
        return Network(tuple(map(_node, self.nodes)))

    @classmethod
    def _is_known_type(cls, path: Path) -> bool:
        return _is_network(path) or super()._is_known_type(path)

    def _files(self, paths: Sequence[Path]) -> tuple[Self, dict[Path, bytes]]:
        # The networks come first, because the reports say what each of them loses.
        result, fitted = self._network_files([path for path in paths if _is_network(path)])
        _, reports = Presented._files(result, [path for path in paths if path not in fitted])
        return result, fitted | reports

    def _network_files(self, paths: Sequence[Path]) -> tuple[Self, dict[Path, bytes]]:
        """Each is a copy of the original file with new numbers, where its format allows."""
        if not paths:
            return self, {}
        source = next((file for file in self.provenance.inputs if file.role == "network"), None)
        place = source and self._inputs.find(Path(source.path), source.sha256)
        original = networks.read_file(place) if place else None
        lost = []
        if source and not original:
            lost.append(
                f"{source.path} has been moved or changed since the fit, so its layout, comments "
                "and any utilities are left out, and any decisions are given conditions."
            )
        nodes = self._network().nodes
        contents = {}
        written = []
        for path in paths:
            with located(path):
                contents[path], copied, remarks = networks.fitted_file(path, nodes, original)
            copy_of = source.path if source and copied else None
            written.append(
                WrittenNetwork(path=path.as_posix(), copy_of=copy_of, remarks=[*lost, *remarks])
            )
        return self.model_copy(update={"written": tuple(written)}), contents


def _is_network(path: Path) -> bool:
    return extension(path) in networks.FORMATS


def _node(fitted: FittedNode) -> Node:
    intervals = None
    if fitted.intervals:
        # JSON has no infinity, so a result holds an open end as None.
        intervals = tuple(
            (-math.inf if low is None else low, math.inf if high is None else high)
            for low, high in fitted.intervals
        )
    rows = fitted.rows
    return Node(
        fitted.name,
        fitted.states,
        fitted.parents,
        table=np.array([row.probabilities for row in rows]) if rows else None,
        experience=np.array([row.experience for row in rows]) if rows else None,
        kind=fitted.kind,
        title=fitted.title,
        intervals=intervals,
    )

"""Networks with a line of JSON for each node: its name, states, parents and table."""

import json

import numpy as np

from bnrobust.formats.networks.conversion import Feature, table_to_write
from bnrobust.formats.networks.diagram import Diagram
from bnrobust.formats.networks.remarks import Remarks
from bnrobust.model.network import Node

HOLDS: set[Feature] = set()


def read(text: str) -> Diagram:
    nodes = [
        Node(name, tuple(states), tuple(parents), np.array(table))
        for name, states, parents, table in map(json.loads, text.splitlines())
    ]
    return Diagram(nodes)


def write(diagram: Diagram, remarks: Remarks) -> str:
    lines = ([n.name, n.states, n.parents, table_to_write(n).tolist()] for n in diagram.nodes)
    return "\n".join(map(json.dumps, lines))

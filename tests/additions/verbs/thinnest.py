"""The rows that the fewest records inform."""

from typing import Annotated, Literal, Unpack

import numpy as np

from bnrobust.presenting.base import Presented
from bnrobust.report.document import Entry, Section, Summary, Table
from bnrobust.results.common import PriorUsed
from bnrobust.study.chosen_priors import choose_functioning
from bnrobust.study.inputs import Inputs
from bnrobust.study.provenance import provenance
from bnrobust.support.options import OnePriorOptions, Option
from bnrobust.support.sources import NetworkSource, TableSource
from bnrobust.support.verbs import verb

COLUMNS = ("row", "records")
_ROWS = Option("How many rows to name.", default=5, limits={"ge": 1})


class ThinnestOptions(OnePriorOptions, total=False):
    """The keywords of `thinnest`."""

    rows: Annotated[int | None, _ROWS]


class Thinnest(Presented):
    """What `thinnest` finds. Its frame has a line for each row that it names."""

    verb: Literal["thinnest"] = "thinnest"
    prior: PriorUsed
    records: dict[str, float]


@verb()
def thinnest(
    network: NetworkSource, data: TableSource | None = None, **options: Unpack[ThinnestOptions]
) -> Thinnest:
    """Name the rows that the fewest records inform."""

    def run(inputs: Inputs) -> Thinnest:
        prior = choose_functioning(inputs, options.get("prior"))
        records = inputs.network.layout.sum(inputs.data.counts)
        rows = np.argsort(records, kind="stable")[: options.get("rows") or _ROWS.default]
        return Thinnest(
            provenance=provenance(inputs, {"prior": prior}),
            prior=prior.used,
            records={inputs.network.row_name(row): records[row] for row in rows},
        )

    return Thinnest.found_by(run, network, data, options)


def summarise(result: Thinnest) -> Summary:
    table = Table(COLUMNS, [(row, f"{count:g}") for row, count in result.records.items()])
    subject = f"Prior {result.prior.name}."
    return Summary(result.provenance.title, subject, [Section("The thinnest rows", [table])])


def frame_rows(result: Thinnest) -> list[Entry]:
    return [dict(zip(COLUMNS, line)) for line in result.records.items()]

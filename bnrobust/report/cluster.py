"""Two partitions of the records, for readers."""

from collections.abc import Sequence
from functools import partial

from bnrobust.report import numbers, wording
from bnrobust.report.document import Entry, Picture, Report, Section, Summary, Table
from bnrobust.report.figures import charts
from bnrobust.report.reviewer import for_the_reviewer
from bnrobust.report.terms import terms
from bnrobust.results.cluster import ClusterResult, RecordKind
from bnrobust.support.phrases import counted, listing

COLUMNS = ("line", "functioning", "genuine", "moves")
_TIED = (
    "Under one of the priors the two are equally good within sampling error, so chance may be what "
    "moves these records."
)
_SHOWN = 5
_CLUSTERS_DRAWN = 4
_MOST_KINDS = 20_000


def summarise(result: ClusterResult) -> Summary:
    about = result.provenance
    movers = [kind for kind in result.kinds if kind.moved]
    sections = [
        *_answer(result),
        Section("Which records move, and between which clusters?", [_table(movers[:_SHOWN])]),
        terms(about, "max_shift"),
    ]
    return Summary(about.title, _subject(result), sections)


def report(result: ClusterResult) -> Report:
    about = result.provenance
    cut = ""
    if len(result.kinds) > _MOST_KINDS:
        cut = f"These are the first {_MOST_KINDS:,}; the JSON has all."
    kinds = _table(result.kinds[:_MOST_KINDS])
    body = [
        Section("The clusters", [_pictures(result)]),
        Section("Every kind of record, those that move first", [cut, kinds]),
    ]
    methods = wording.sentences(
        f"With bnrobust {about.version} we partitioned {counted(about.records, 'record')} by the "
        f"hidden variable {result.node}, minimising the posterior expected Rand loss over "
        f"{result.draws:,} draws by local search, under two priors "
        f"({result.functioning.form}; {result.genuine.form}).",
        wording.reweighting(about.imported, "the genuine prior"),
    )
    priors = {"functioning": result.functioning, "genuine": result.genuine}
    appendix = for_the_reviewer(about, priors, methods)
    return Report(about.title, _subject(result), _answer(result), body, appendix)


def frame_rows(result: ClusterResult) -> list[Entry]:
    """Give one entry for each line of the records, in their order."""
    lines = []
    for kind in result.kinds:
        clusters = _clusters_of(kind)
        lines += [(line, *clusters, kind.moved > 0) for line in kind.lines]
    lines.sort(key=lambda values: values[0])
    return [dict(zip(COLUMNS, values)) for values in lines]


def _subject(result: ClusterResult) -> str:
    priors = wording.both_priors(result.functioning, result.genuine)
    return f"{wording.records_used(result.provenance)}. {priors}"


def _answer(result: ClusterResult) -> list[Section]:
    about = result.provenance
    word = wording.YES_OR_NO[result.matters]
    if result.moved and result.matters is False:
        word = "Hardly"
    move = "moves" if result.moved == 1 else "move"
    answer = wording.sentences(
        f"{counted(result.moved, 'record')} of {about.records:,} {move}. The two partitions "
        f"disagree about {numbers.percent(result.rand_distance)} of all pairs of records (the "
        f"Rand distance, estimated from {result.draws:,} draws).",
        _TIED if result.matters is None else "",
        wording.reweighting(about.imported, "the genuine prior"),
    )
    sizes = [
        _sizes("Functioning", result.functioning_sizes, result.functioning_loss, about.records),
        _sizes("Genuine", result.genuine_sizes, result.genuine_loss, about.records),
    ]
    return [
        Section(f"Does the prior change the clusters by {result.node}? {word}.", [answer]),
        Section("Cluster sizes", sizes),
    ]


def _sizes(role: str, sizes: Sequence[int], loss: float, records: float) -> str:
    clusters = listing((f"{size:,}" for size in sizes if size), 12) or "no cluster"
    if sum(sizes) < records:
        clusters += f", and {records - sum(sizes):,} alone"
    return f"{role}: {clusters}. About {numbers.percent(loss)} of pairs are expected to be wrong."


def _clusters_of(kind: RecordKind) -> tuple[str, str]:
    """Say where the records of one kind go under the functioning prior and the genuine one."""

    def places(members: Sequence[int]) -> str:
        copies = {str(number): count for number, count in enumerate(members, 1)}
        copies["alone"] = kind.count - sum(members)
        return ", ".join(
            name if count == kind.count else f"{name} ({count:,})"
            for name, count in copies.items()
            if count
        )

    return places(kind.functioning), places(kind.genuine)


def _table(kinds: Sequence[RecordKind]) -> Table:
    lines = []
    for kind in kinds:
        shows = wording.record(kind.shows, 7) or "nothing"
        lines.append((shows, str(kind.lines[0]), f"{kind.count:,}", *_clusters_of(kind)))
    return Table(("records that show", "first line", "records", "functioning", "genuine"), lines)


def _pictures(result: ClusterResult) -> list[Picture]:
    bars = []
    largest = zip(result.functioning_sizes[:_CLUSTERS_DRAWN], result.genuine_sizes)
    for number, (functioning, genuine) in enumerate(largest, 1):
        bars.append((f"cluster {number}, functioning", functioning))
        bars.append((f"cluster {number}, genuine", genuine))
    if not bars:
        return []
    draw = partial(charts.bars, bars, "records")
    return [Picture("clusters", "The largest clusters under each prior.", draw)]

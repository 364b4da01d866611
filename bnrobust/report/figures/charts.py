"""Charts of distributions, bars and curves."""

import itertools
from collections.abc import Callable, Mapping, Sequence
from typing import TYPE_CHECKING

import numpy as np
from scipy import special

from bnrobust.results.queries import LEVELS
from bnrobust.support.arrays import Floats
from bnrobust.support.phrases import printable

if TYPE_CHECKING:
    from matplotlib.axes import Axes
    from matplotlib.lines import Line2D

_BY_ROLE = {"functioning": "#0067a5", "genuine": "#c75b00"}
_COLOURS = (*_BY_ROLE.values(), "#00805e", "#a64d87", "#6b6b6b", "#8a7400")
_DASHES = ("-", "--", "-.", ":")
_SMALLEST = 1e-7


def densities(quantiles: Mapping[str, Sequence[float]], axes: "Axes") -> None:
    """Draw densities from their quantiles, on a logarithmic scale if they span powers of ten."""
    values = np.array(list(quantiles.values()))
    intervals_95 = np.clip(values[:, [2, -3]], _SMALLEST, 1)
    logarithmic = 300 * intervals_95.min() < intervals_95.max() < 0.6
    if logarithmic:
        values = np.log(np.maximum(values, 1e-300))
    low = max(values[:, 0].min(), np.log(_SMALLEST))
    edges = np.linspace(low - 1e-9, values[:, -1].max() + 1e-9, 241)
    middles = (edges[1:] + edges[:-1]) / 2
    places = np.exp(middles) if logarithmic else middles
    lines = []
    for own, colour, dashes in zip(values, _COLOURS, _DASHES):
        heights = _smoothed(own, edges, middles)
        lines += axes.plot(places, heights, color=colour, linestyle=dashes)
        axes.fill_between(places, heights, color=colour, alpha=0.15, linewidth=0)
    _label_x(axes, _percent, logarithmic)
    label = "the probability, on a logarithmic scale" if logarithmic else "the probability"
    axes.set(yticks=[], ylim=(0, None), xlabel=label)
    axes.spines["left"].set_visible(False)
    _legend(axes, list(quantiles), lines)


def _smoothed(quantiles: Floats, edges: Floats, middles: Floats) -> Floats:
    """Give each bin's mass, smoothed over a tenth of the interquartile range."""
    # Quantiles are interpolated on the normal scale, where tails are nearly straight.
    mass = np.diff(special.ndtr(np.interp(edges, quantiles, special.ndtri(LEVELS))))
    spread = quantiles[LEVELS.index(0.75)] - quantiles[LEVELS.index(0.25)]
    bandwidth = max(spread / 10, edges[1] - edges[0])
    kernel = np.exp(-0.5 * ((middles[:, None] - middles) / bandwidth) ** 2)
    return kernel @ mass / kernel.sum(axis=1)


def intervals(betas: Mapping[str, Mapping[str, tuple[float, float]]], axes: "Axes") -> None:
    """Draw the mean and central 50% and 95% of Betas, by kind and role. Each kind has a scale."""
    kinds = [kind for kind in betas if betas[kind]]
    for level, kind in enumerate(kinds):
        if level:
            axes = axes.figure.add_axes((0, 0, 1, 1))
        # The labels take an inch and a half of the picture's 4.2.
        left = 1.5 / 4.2
        axes.set_position((left, 1 - (level + 0.68) / len(kinds), 0.94 - left, 0.6 / len(kinds)))
        for place, (role, (a, b)) in enumerate(betas[kind].items()):
            colour = _BY_ROLE[role]
            mean = a / (a + b)
            ends = special.betaincinv(a, b, [0.025, 0.975, 0.25, 0.75]) if a and b else [mean] * 4
            axes.hlines([place] * 2, ends[::2], ends[1::2], color=colour, linewidths=[1.2, 5])
            axes.plot(mean, place, "o", color="white", markeredgecolor=colour, markersize=6)
        _label_x(axes, _percent, ticks=3)
        labels = [f"{role} {kind}" for role in betas[kind]]
        axes.set_yticks(range(len(labels)), labels)
        axes.set_ylim(len(labels) - 0.4, -0.6)
        axes.tick_params(axis="y", length=0)


def bars(values: Sequence[tuple[str, float]], unit: str, axes: "Axes") -> None:
    """Draw level bars, each with its name above it so that long ones fit."""
    bottom = axes.get_position().y0
    axes.set_position((0.04, bottom, 0.92, 0.98 - bottom))
    axes.barh(np.arange(len(values)) + 0.2, [value for _, value in values], 0.35, color="#7d8ea3")
    for place, (name, _) in enumerate(values):
        label = _short(name, 44 if name.upper() == name else 52)
        axes.text(0, place - 0.08, label, transform=axes.get_yaxis_transform(), fontsize=8)
    axes.set(yticks=[], ylim=(len(values) - 0.4, -0.6), xlabel=unit)
    axes.locator_params(axis="x", nbins=5)
    axes.spines["left"].set_visible(False)


def scatter(points: Sequence[tuple[float, float]], labels: tuple[str, str], axes: "Axes") -> None:
    """Draw points against the diagonal."""
    top = max(np.max(points), 1e-9) * 1.05
    axes.plot([0, top], [0, top], color="#8a94a0", linewidth=0.8)
    # Points that would hide each other are drawn once.
    distinct = np.unique(np.round(np.array(points) / top * 120), axis=0) * top / 120
    axes.plot(*distinct.T, "o", color=_COLOURS[0], markersize=3, alpha=0.6)
    axes.locator_params(nbins=5)
    axes.set(xlabel=labels[0], ylabel=labels[1], xlim=(0, top), ylim=(0, top))


def curves(
    sizes: Sequence[int],
    lines: Mapping[str, Sequence[float | None]],
    label: str,
    marks: Mapping[float, str],
    axes: "Axes",
    logarithmic: bool = True,
) -> None:
    """Draw lines against the number of records, with named level marks."""
    places = np.maximum(sizes, 1)
    marker = "." if len(sizes) < 15 else ""
    styles = zip(itertools.cycle(_COLOURS), itertools.cycle(_DASHES))
    drawn = []
    for values, (colour, dashes) in zip(lines.values(), styles):
        heights = np.array(values, float)
        drawn += axes.plot(places, heights, marker=marker, color=colour, linestyle=dashes)
    across = axes.get_yaxis_transform()
    for level, name in marks.items():
        axes.axhline(level, color="#2b3440", linewidth=0.8, linestyle=":")
        axes.text(1, level, name, transform=across, ha="right", va="bottom", fontsize=8)
    if logarithmic:
        _label_x(axes, _plain, logarithmic)
        axes.set_ylim(bottom=0)
        if len(sizes) <= 6:
            axes.set_xticks(places)
    if len(lines) > 3:
        # The legend takes a second line.
        box = axes.get_position()
        axes.set_position((box.x0, box.y0, box.width, box.height - 0.08))
    axes.locator_params(axis="y", nbins=5)
    axes.set(xlabel="records", ylabel=label)
    _legend(axes, list(lines), drawn)


def range_by_factor(
    points: Sequence[tuple[float, float, float]], breaks_at: float | None, axes: "Axes"
) -> None:
    """Draw a band of low and high values against a factor, a little past where it reaches 0."""
    factors, low, high = np.array(points).T
    shown = slice(int(np.searchsorted(factors, (breaks_at or np.inf) ** 2)) + 1)
    axes.fill_between(factors[shown], low[shown], high[shown], color=_COLOURS[0], alpha=0.15)
    for edge in (low, high):
        axes.plot(factors[shown], edge[shown], color=_COLOURS[0], marker=".")
    axes.axhline(0, color="#2b3440", linewidth=0.8)
    if breaks_at:
        axes.axvline(breaks_at, color=_COLOURS[1], linestyle="--")
    _label_x(axes, _plain, logarithmic=True)
    far = factors[shown][-1]
    # Labels that would crowd the 1 are left out.
    axes.set_xticks([1, *factors[shown][factors[shown] >= far ** (1 / 6)]])
    axes.locator_params(axis="y", nbins=5)
    axes.set(xlabel="the factor by which odds may be off", ylabel="points", xlim=(1, far))


def _label_x(
    axes: "Axes", label: Callable[[float], str], logarithmic: bool = False, ticks: int = 5
) -> None:
    from matplotlib.ticker import LogLocator, NullLocator

    if logarithmic:
        axes.set_xscale("log")
        axes.xaxis.set(major_locator=LogLocator(numticks=ticks), minor_locator=NullLocator())
    else:
        axes.locator_params(axis="x", nbins=ticks)
    axes.xaxis.set_major_formatter(lambda value, _: label(value))


def _legend(axes: "Axes", names: Sequence[str], lines: Sequence["Line2D"]) -> None:
    axes.legend(
        lines,
        [_short(name, 22) for name in names],
        loc="lower left",
        bbox_to_anchor=(-0.03, 0.98),
        ncols=min(len(names), 3),
    )


def _percent(value: float) -> str:
    return f"{np.format_float_positional(100 * value, 6, trim='-')}%"


def _plain(value: float) -> str:
    return f"{value / 1e6:g}M" if value >= 1e6 else f"{value:,g}"


def _short(text: str, most: int) -> str:
    return printable(text if len(text) <= most else text[: most - 1] + "…")

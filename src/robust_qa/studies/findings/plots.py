"""Figures that compare variants."""

from collections.abc import Mapping, Sequence

import numpy as np
import pandas as pd
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.ticker import MaxNLocator
from matplotlib.transforms import offset_copy

from robust_qa.analysis.canvas import COLOURS, canvas, label, styles
from robust_qa.analysis.scores import METRICS, rows_of, seed_scores
from robust_qa.analysis.significance import LEVEL

_MOST_BRACKETS = 15
_LOSS_POINTS = 100


def boxplot(scores: pd.DataFrame, variants: Sequence[str], pairs: pd.DataFrame) -> Figure:
    """`scores` are of one split. Brackets join the pairs that differ by Welch's test."""
    names = [label(name) for name in variants]
    row_height = 0.25 + 0.17 * max(name.count("\n") + 1 for name in names)
    figure, axes = canvas(1.0 + row_height * len(variants), panels=2, share_y=True)
    for axis, (metric, title) in zip(axes, METRICS.items(), strict=True):
        for row, name in enumerate(variants):
            values = seed_scores(scores, name, metric)
            if len(values) > 2:
                axis.boxplot(
                    [values],
                    positions=[row],
                    widths=0.6,
                    orientation="horizontal",
                    showfliers=False,
                    patch_artist=True,
                    manage_ticks=False,
                    boxprops={"facecolor": "#E3EEF6", "edgecolor": "#555555"},
                    medianprops={"color": COLOURS[1], "linewidth": 2},
                )
            spread = np.linspace(-0.2, 0.2, len(values)) if len(values) > 1 else 0
            axis.scatter(values, row + spread + 0 * values, s=16, color=COLOURS[0], zorder=3)
        axis.set(xlabel=title, ylim=(len(variants) - 0.5, -0.5))
        axis.set_yticks(range(len(variants)), names)
        axis.xaxis.set_major_locator(MaxNLocator(5))
        axis.grid(axis="x", color="#E5E5E5")
        _brackets(axis, variants, rows_of(pairs, metric=title))
    return figure


def _brackets(axis: Axes, variants: Sequence[str], pairs: pd.DataFrame) -> None:
    clear = pairs[pairs["Welch Holm p"] < LEVEL].sort_values("Welch Holm p", kind="stable")
    marks = []
    for a, b, p in clear[["variant", "against", "Welch Holm p"]].to_numpy()[:_MOST_BRACKETS]:
        top, bottom = sorted((variants.index(a), variants.index(b)))
        marks.append((top, bottom, "*" * sum(p < level for level in (LEVEL, 0.01, 0.001))))
    lanes: list[list[tuple[int, int]]] = []
    for top, bottom, stars in sorted(marks, key=lambda mark: mark[1] - mark[0]):
        free = [lane for lane in lanes if all(b <= top or bottom <= t for t, b in lane)]
        if not free:
            lanes.append([])
        lane = free[0] if free else lanes[-1]
        lane.append((top, bottom))
        # Offsets are in points, so that brackets keep their spacing however narrow the panel is.
        offset = 5 + 9 * lanes.index(lane)
        place = axis.get_yaxis_transform()
        shifted = offset_copy(place, axis.get_figure(root=True), x=offset, units="points")
        rows = [top + 0.08, bottom - 0.08]
        axis.plot([1, 1], rows, "k-", marker=0, ms=3, lw=0.7, transform=shifted, clip_on=False)
        axis.annotate(
            stars,
            (1, (top + bottom) / 2),
            (offset + 0.5, 0),
            xycoords=place,
            textcoords="offset points",
            rotation=90,
            va="center",
            fontsize=8,
        )


def sweep_plot(scores: pd.DataFrame, settings: Mapping[str, float], field: str) -> Figure:
    """The first variant is the baseline, drawn as a level. The others lie along `field`."""
    figure, axes = canvas(3.2, panels=2)
    baseline, *others = settings
    others.sort(key=settings.__getitem__)
    for axis, (metric, title) in zip(axes, METRICS.items(), strict=True):
        level = seed_scores(scores, baseline, metric)
        axis.axhspan(level.min(), level.max(), color="#EEEEEE")
        line = axis.axhline(level.mean(), color="#555555", linestyle="--")
        # Equal scores would otherwise get an axis of rounding errors.
        axis.update_datalim([(0, level.mean() - 0.5), (0, level.mean() + 0.5)])
        values = [seed_scores(scores, name, metric) for name in others]
        (means,) = axis.plot([series.mean() for series in values], color=COLOURS[1], marker="s")
        for place, series in enumerate(values):
            axis.scatter([place] * len(series), series, s=14, color=COLOURS[0], zorder=3)
        axis.set_xticks(range(len(others)), [f"{settings[name]:g}" for name in others])
        axis.set(xlabel=label(field), ylabel=title)
    names = ["mean over seeds", label(f"{baseline}: mean and range", 60)]
    figure.legend([means, line], names, loc="outside upper center", ncols=2, frameon=False)
    return figure


def loss_plot(losses: pd.DataFrame, variants: Sequence[str]) -> Figure:
    """The mean over seeds and over stretches of steps, since one step's loss is mostly noise."""
    figure, (axis,) = canvas(3.4)
    lines, names = [], []
    for name, (colour, _, line) in zip(variants, styles(len(variants)), strict=True):
        series = rows_of(losses, variant=name)
        if len(series):
            stretch = (series["step"] - 1) // -(-series["step"].max() // _LOSS_POINTS)
            curve = series.groupby(stretch)[["step", "loss"]].mean()
            lines += axis.plot(curve["step"], curve["loss"], color=colour, linestyle=line)
            names.append(label(name))
    axis.update_datalim([(1, 0)])
    axis.set(xlabel="step", ylabel="training loss", ylim=(0, 1.05 * axis.dataLim.y1 or 1))
    axis.xaxis.set_major_locator(MaxNLocator(integer=True))
    figure.legend(lines, names, loc="outside right upper", frameon=False)
    return figure


def growth_plot(growth: pd.DataFrame) -> Figure:
    figure, (axis,) = canvas(3.0)
    band = axis.fill_between(
        growth["members"], growth["lowest"], growth["highest"], color="#E3EEF6"
    )
    (line,) = axis.plot(growth["members"], growth["F1"], color=COLOURS[0], marker="o")
    axis.set(xlabel="members", ylabel="F1", xticks=growth["members"])
    names = ["mean of random teams", "lowest to highest"]
    figure.legend([line, band], names, loc="outside upper center", ncols=2, frameon=False)
    return figure

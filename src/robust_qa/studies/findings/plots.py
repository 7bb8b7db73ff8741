"""Figures that compare variants."""

from collections.abc import Mapping, Sequence

import numpy as np
import pandas as pd
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.ticker import MaxNLocator
from matplotlib.transforms import offset_copy

from robust_qa.analysis.scores import metrics_of, rows_of, seed_scores
from robust_qa.analysis.significance import LEVEL
from robust_qa.studies.findings.style import label, legend_above, sheet, styles

_MOST_BRACKETS = 15
_LOSS_POINTS = 100


def boxplot(scores: pd.DataFrame, variants: Sequence[str], pairs: pd.DataFrame) -> Figure:
    """`scores` are of one split. Brackets join the pairs that differ by Welch's test."""
    names = [label(name) for name in variants]
    row_height = 0.25 + 0.17 * max(name.count("\n") + 1 for name in names)
    figure, axes = sheet(1.0 + row_height * len(variants), panels=2, share_y=True)
    for axis, (metric, title) in zip(axes, metrics_of(scores).items(), strict=True):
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
                    boxprops={"facecolor": ("C0", 0.12), "edgecolor": "#555555"},
                    medianprops={"color": "C1", "linewidth": 2},
                )
            spread = np.linspace(-0.2, 0.2, len(values)) if len(values) > 1 else 0
            axis.scatter(values, row + spread + 0 * values, s=16, color="C0", zorder=3)
        if axis.dataLim.width < 1:
            axis.set_xlim(axis.dataLim.x0 - 0.5, axis.dataLim.x1 + 0.5)
        axis.set(xlabel=title, ylim=(len(variants) - 0.5, -0.5))
        axis.set_yticks(range(len(variants)), names)
        axis.xaxis.set_major_locator(MaxNLocator("auto", steps=[1, 2, 5, 10], min_n_ticks=2))
        axis.grid(axis="x")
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
            fontsize="small",
        )


def sweep_plot(
    scores: pd.DataFrame, values: Mapping[str, float], key: str, baseline: str | None = None
) -> Figure:
    """Each variant at its value of `key`. A `baseline` with no place on that axis is a level."""
    figure, axes = sheet(3.2, panels=2)
    variants = sorted(values, key=values.__getitem__)
    for axis, (metric, title) in zip(axes, metrics_of(scores).items(), strict=True):
        runs = [seed_scores(scores, name, metric) for name in variants]
        handles = axis.plot([seeds.mean() for seeds in runs], color="C1", marker="s")
        for place, seeds in enumerate(runs):
            axis.scatter([place] * len(seeds), seeds, s=14, color="C0", zorder=3)
        if baseline:
            level = seed_scores(scores, baseline, metric)
            axis.axhspan(level.min(), level.max(), color="#EEEEEE")
            handles.append(axis.axhline(level.mean(), color="#555555", linestyle="--"))
        _at_least_a_point_high(axis)
        axis.set_xticks(range(len(variants)), [f"{values[name]:g}" for name in variants])
        axis.set(xlabel=label(key), ylabel=title)
    names = ["mean over seeds", label(f"{baseline}: mean and range", 60)]
    legend_above(figure, handles, names[: len(handles)])
    return figure


def _at_least_a_point_high(axis: Axes) -> None:
    """Equal scores would otherwise get an axis of rounding errors."""
    if axis.dataLim.height < 1:
        middle = axis.dataLim.intervaly.mean()
        axis.set_ylim(middle - 0.6, middle + 0.6)


def curve_plot(curves: pd.DataFrame, unit: str, levels: Mapping[str, float]) -> Figure:
    """`levels` are the F1 of the variants that lie on no curve, such as an untrained one."""
    figure, (axis,) = sheet()
    groups = curves.groupby("variant", sort=False)
    looks = iter(styles(len(groups) + len(levels)))
    handles = []
    for _, points in groups:
        colour, marker, line = next(looks)
        sizes = points[unit]
        handles += axis.plot(sizes, points["F1"], color=colour, marker=marker, linestyle=line)
        axis.fill_between(sizes, points["low"], points["high"], color=colour, alpha=0.12, lw=0)
    for level, (colour, _, line) in zip(levels.values(), looks, strict=True):
        handles.append(axis.axhline(level, color=colour, linestyle=line, linewidth=1))
    _at_least_a_point_high(axis)
    axis.set(xscale="log", xlabel=f"labelled {unit}", ylabel="F1")
    ticks = sorted(set(curves[unit]))
    axis.set_xticks(ticks, [f"{size:,}" for size in ticks])
    axis.set_xticks([], minor=True)
    axis.grid(axis="y")
    legend_above(figure, handles, [label(name) for name in (*curves["variant"].unique(), *levels)])
    return figure


def validation_plot(validation: pd.DataFrame, variants: Sequence[str]) -> Figure:
    """The mean over seeds, and their range."""
    figure, (axis,) = sheet()
    lines, names = [], []
    for name, (colour, marker, line) in zip(variants, styles(len(variants)), strict=True):
        series = rows_of(validation, variant=name)
        if len(series):
            # Seeds that draw their own questions differ in their steps, so count evaluations.
            each = series.groupby(series.groupby("seed").cumcount())
            steps, f1 = each["step"].mean(), each["f1"]
            lines += axis.plot(steps, f1.mean(), color=colour, marker=marker, linestyle=line)
            axis.fill_between(steps, f1.min(), f1.max(), color=colour, alpha=0.12, lw=0)
            names.append(label(name))
    _at_least_a_point_high(axis)
    axis.set(xlabel="step", ylabel="validation F1")
    axis.xaxis.set_major_locator(MaxNLocator(integer=True))
    legend_above(figure, lines, names)
    return figure


def loss_plot(losses: pd.DataFrame, variants: Sequence[str]) -> Figure:
    """The mean over seeds and over stretches of steps, since one step's loss is mostly noise."""
    figure, (axis,) = sheet()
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
    legend_above(figure, lines, names)
    return figure


def growth_plot(growth: pd.DataFrame) -> Figure:
    figure, (axis,) = sheet(3.0)
    band = axis.fill_between(
        growth["members"], growth["lowest"], growth["highest"], color="C0", alpha=0.12, lw=0
    )
    (line,) = axis.plot(growth["members"], growth["F1"], color="C0", marker="o")
    axis.set(xlabel="members", ylabel="F1", xticks=growth["members"])
    names = ["mean of random teams", "lowest to highest"]
    legend_above(figure, [line, band], names)
    return figure

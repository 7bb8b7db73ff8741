"""Figures of clusters and their experts."""

import numpy as np
import pandas as pd
from matplotlib.figure import Figure

from robust_qa.studies.findings.style import label, sheet, styles

_MOST_POINTS = 3000


def heat_map(matrix: pd.DataFrame) -> Figure:
    """Coloured within each column, or the easy clusters would outshine any specialisation."""
    f1 = matrix.set_index("model")
    lead = (f1 - f1.mean()).to_numpy(float)
    reach = max(np.nanmax(np.abs(lead)), 1.0)
    figure, (axis,) = sheet(1.5 + 0.55 * len(f1))
    mesh = axis.pcolormesh(np.ma.masked_invalid(lead), cmap="RdBu", vmin=-reach, vmax=reach, ec="w")
    for (row, column), value in np.ndenumerate(f1.to_numpy(float)):
        colour = "white" if abs(lead[row, column]) > 0.6 * reach else "black"
        text = "–" if np.isnan(value) else f"{value:.1f}"
        axis.text(column + 0.5, row + 0.5, text, ha="center", va="center", color=colour)
    names = [label(name).replace(" (", "\n(") for name in f1.columns]
    axis.set_xticks(np.arange(f1.shape[1]) + 0.5, names)
    axis.set_yticks(np.arange(len(f1)) + 0.5, [label(name) for name in f1.index])
    axis.invert_yaxis()
    axis.spines[:].set_visible(False)
    figure.colorbar(mesh, label="F1 above the column's mean")
    return figure


def passage_map(passages: pd.DataFrame, words: pd.DataFrame) -> Figure:
    shown = passages.sample(min(len(passages), _MOST_POINTS), random_state=0)
    figure, axes = sheet(5.0, panels=2, share_y=True)
    telling = dict(zip(words["cluster"], words["telling words"], strict=True))
    for axis, column in zip(axes, ("cluster", "domain"), strict=True):
        groups, dots, names = shown.groupby(column), [], []
        for (name, members), (colour, marker, _) in zip(groups, styles(len(groups)), strict=True):
            size = 28 if len(shown) < 300 else 8
            dots.append(
                axis.scatter(
                    members["x"], members["y"], size, colour, marker=marker, alpha=0.7, lw=0
                )
            )
            about = ": " + ", ".join(telling[name].split(", ")[:4]) if column == "cluster" else ""
            names.append(label(f"{name}{about}", 40))
        axis.set(title=f"by {column}", xticks=[], yticks=[])
        columns = 2 if column == "domain" else 1
        axis.legend(
            dots,
            names,
            loc="upper left",
            bbox_to_anchor=(0, 0),
            ncols=columns,
            fontsize="small",
            markerscale=1.5,
        )
    return figure

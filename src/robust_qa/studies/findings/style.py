"""A study's figures follow matplotlib's settings, which come from the project's style file."""

import textwrap
from itertools import cycle

from matplotlib import rcParams
from matplotlib.axes import Axes
from matplotlib.figure import Figure

from robust_qa.analysis.canvas import canvas

_MARKERS = ["o", "s", "^", "D", "v", "P", "X", "*"]
_LINES = ["-", "--", ":", "-."]
_USUAL_HEIGHT = 3.4  # in inches, in the style that ships


def sheet(
    height: float = _USUAL_HEIGHT, panels: int = 1, share_y: bool = False
) -> tuple[Figure, list[Axes]]:
    """`height` is for the style that ships. It grows or shrinks with that of `figure.figsize`."""
    figure, axes = canvas(height, panels, share_y)
    width, usual = rcParams["figure.figsize"]
    figure.set_size_inches(width, usual * height / _USUAL_HEIGHT)
    for axis in axes:
        axis.spines["top"].set_visible(rcParams["axes.spines.top"])
        axis.spines["right"].set_visible(rcParams["axes.spines.right"])
    return figure, axes


def styles(count: int) -> list[tuple[str, str, str]]:
    """A colour, marker and line for each series, so that colour never has to speak alone."""
    every = zip(range(count), cycle(_MARKERS), cycle(_LINES))
    return [(f"C{index}", marker, line) for index, marker, line in every]


def label(text: object, width: int = 28) -> str:
    """Wrapped, and with dollar signs that matplotlib will not read as mathematics."""
    return textwrap.fill(str(text), width).replace("$", r"\$")


def legend_above(figure: Figure, handles: list, names: list[str]) -> None:
    """In as many columns as fit the figure's width."""
    for columns in range(min(len(names), 4), 0, -1):
        legend = figure.legend(handles, names, loc="outside upper center", ncols=columns)
        if columns == 1 or legend.get_window_extent().width < 0.98 * figure.bbox.width:
            return
        legend.remove()

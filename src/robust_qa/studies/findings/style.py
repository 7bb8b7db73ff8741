"""A study's figures follow matplotlib's settings, which come from the project's style file."""

from itertools import cycle

from matplotlib import rcParams
from matplotlib.axes import Axes
from matplotlib.backends.backend_agg import FigureCanvasAgg
from matplotlib.figure import Figure

from robust_qa.studies.findings.typeset import lines_of

_MARKERS = ["o", "s", "^", "D", "v", "P", "X", "*"]
_LINES = ["-", "--", ":", "-."]
_USUAL_HEIGHT = 3.4  # in inches, in the style that ships
_COLUMN = 4.5  # inches; in a narrower figure, panels stand one above the other


def sheet(
    height: float = _USUAL_HEIGHT, panels: int = 1, share_y: bool = False
) -> tuple[Figure, list[Axes]]:
    """`height` is for the style that ships. It grows or shrinks with that of `figure.figsize`."""
    width, usual = rcParams["figure.figsize"]
    rows = panels if width < _COLUMN else 1
    figure = Figure((width, rows * usual * height / _USUAL_HEIGHT), layout="constrained")
    FigureCanvasAgg(figure)  # no window and no global state
    grid = figure.subplots(
        rows, panels // rows, sharey=share_y, squeeze=False, subplot_kw={"axisbelow": True}
    )
    return figure, list(grid.flat)


def styles(count: int) -> list[tuple[str, str, str]]:
    """A colour, marker and line for each series, so that colour never has to speak alone."""
    every = zip(range(count), cycle(_MARKERS), cycle(_LINES))
    return [(f"C{index}", marker, line) for index, marker, line in every]


def label(text: object, width: int = 28) -> str:
    """Wrapped, and with only the dollar signs of formulas left for matplotlib to read."""
    return "\n".join(lines_of(str(text), width, lambda line: line.replace("$", r"\$")))


def legend_above(figure: Figure, handles: list, names: list[str]) -> None:
    """In as many columns as fit the figure's width."""
    for columns in range(min(len(names), 4), 0, -1):
        legend = figure.legend(handles, names, loc="outside upper center", ncols=columns)
        if columns == 1 or legend.get_window_extent().width < 0.98 * figure.bbox.width:
            return
        legend.remove()

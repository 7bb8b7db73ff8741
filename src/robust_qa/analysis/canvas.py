"""What all plots share."""

import io

from matplotlib import rc_context
from matplotlib.axes import Axes
from matplotlib.backends.backend_agg import FigureCanvasAgg
from matplotlib.figure import Figure

# Okabe and Ito's colours, which readers with colour blindness can tell apart.
COLOURS = ["#0072B2", "#D55E00", "#009E73", "#CC79A7", "#E69F00", "#56B4E9", "#000000"]
WIDTH = 8.0


def canvas(height: float) -> tuple[Figure, list[Axes]]:
    figure = Figure((WIDTH, height), layout="constrained")
    FigureCanvasAgg(figure)  # no window and no global state
    axis = figure.add_subplot(axisbelow=True)
    axis.spines[["top", "right"]].set_visible(False)
    return figure, [axis]


def svg_of(figure: Figure) -> str:
    """With no date and no random ids, so that equal figures are equal text."""
    with rc_context({"svg.hashsalt": "robust-qa"}):
        figure.savefig(text := io.StringIO(), format="svg", metadata={"Date": None})
    return text.getvalue()

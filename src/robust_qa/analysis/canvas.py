"""What all plots share."""

import io

from matplotlib import rc_context
from matplotlib.axes import Axes
from matplotlib.backends.backend_agg import FigureCanvasAgg
from matplotlib.figure import Figure

# Okabe and Ito's colours, which readers with colour blindness can tell apart.
COLOURS = ["#0072B2", "#D55E00", "#009E73", "#CC79A7", "#E69F00", "#56B4E9", "#000000"]
WIDTH = 8.0


def canvas(height: float, panels: int = 1, share_y: bool = False) -> tuple[Figure, list[Axes]]:
    figure = Figure((WIDTH, height), layout="constrained")
    FigureCanvasAgg(figure)  # no window and no global state
    axes = list(figure.subplots(1, panels, sharey=share_y, squeeze=False)[0])
    for axis in axes:
        axis.spines[["top", "right"]].set_visible(False)
        axis.set_axisbelow(True)
    return figure, axes


def svg_of(figure: Figure) -> str:
    """With no date and no random ids, so that equal figures are equal text."""
    with rc_context({"svg.hashsalt": "robust-qa"}):
        figure.savefig(text := io.StringIO(), format="svg", metadata={"Date": None})
    return text.getvalue()

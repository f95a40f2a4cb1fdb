"""The course's colours and figure style."""

from itertools import cycle
from typing import Any

import matplotlib
from matplotlib.rcsetup import cycler

# Okabe and Ito's palette, which colour-blind readers can tell apart.
BLUE, ORANGE, GREEN, RED = "#0072B2", "#E69F00", "#009E73", "#D55E00"
PURPLE, SKY, YELLOW, GREY = "#CC79A7", "#56B4E9", "#F0E442", "#666666"

TRUTH = SKY
PREDICTION = ORANGE
HIGHLIGHT = PURPLE  # whatever a control moves: a patch, a threshold, a step
MAP_COLOURS = "cividis"  # for values from 0 to 1

# For the series of a chart, so that colour is never the only cue.
LOOKS = tuple(zip(cycle([BLUE, RED, GREEN, PURPLE, GREY, ORANGE]), "os^DvPX<>p*"))
LINES = ("-", "--", "-.", ":")

# Points. Each kind differs in shape as well as in colour.
MARKS: dict[str, dict[str, Any]] = {
    "truth": {"marker": "o", "color": TRUTH, "markerfacecolor": "none", "ms": 11},
    "guess": {"marker": "s", "color": GREEN, "markerfacecolor": "none", "ms": 7},
    "found": {"marker": "+", "color": PREDICTION, "ms": 11},
    "hidden": {"marker": "D", "color": PURPLE, "markerfacecolor": "none", "ms": 7},
    "accepted": {"marker": "o", "color": YELLOW, "markeredgewidth": 0, "ms": 3},
}
# Histograms of the two classes.
CLASSES: dict[str, dict[str, Any]] = {
    "eyes": {"color": BLUE, "fill": True, "alpha": 0.45},
    "non-eyes": {"color": RED, "linewidth": 1.6},
}

WIDTH = 8.4  # inches: fits a notebook on a laptop, with the file browser open
DPI = 100

STYLE: dict[Any, Any] = {
    "figure.figsize": (WIDTH, 2.8),
    "figure.dpi": DPI,
    "figure.facecolor": "white",  # opaque, so that labels show in a dark theme too
    "figure.constrained_layout.use": True,
    "font.size": 9,
    "axes.titlesize": 10,
    "axes.spines.top": False,
    "axes.spines.right": False,
    "axes.prop_cycle": cycler(color=[BLUE, RED, GREEN, PURPLE, GREY]),
    "image.cmap": "gray",
    "image.interpolation": "nearest",
    "legend.frameon": False,
}


def use_style() -> None:
    """Give the figures that a notebook draws with pyplot the course's style."""
    matplotlib.rcParams.update(STYLE)

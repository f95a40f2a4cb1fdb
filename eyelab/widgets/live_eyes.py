"""The controls of lesson 13."""

from eyelab.plots.live_eyes import BlinkPlot, SmoothingPlot
from eyelab.widgets.explorer import Explorer, slider, stepper


def explore_smoothing(plot: SmoothingPlot) -> Explorer:
    """Make sliders for the two settings of the 1€ filter."""
    return Explorer(
        plot,
        min_cutoff=stepper("min cutoff, Hz", [0.1, 0.2, 0.5, 1, 2, 5, 10, 20, 50], 0.5),
        beta=stepper("beta", [0, 0.01, 0.03, 0.1, 0.3, 1, 3, 10, 30]),
    )


def explore_blinks(plot: BlinkPlot) -> Explorer:
    """Make sliders for the gap between the thresholds, and for the frames that are averaged."""
    return Explorer(
        plot,
        gap=slider("high − low", 0.0, 0.0, 0.9, 0.05),
        frames=slider("frames averaged", 1, 1, 15),
    )

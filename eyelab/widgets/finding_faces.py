"""The controls of lesson 11."""

from eyelab.plots.finding_faces import OverlapPlot, ScaleStepPlot, StepsPlot, ThresholdPlot
from eyelab.widgets.explorer import Explorer, slider, stepper


def explore_scale_step(plot: ScaleStepPlot) -> Explorer:
    """Make a slider for the pyramid's scale step."""
    return Explorer(plot, step=stepper("scale step", plot.pyramids))


def explore_overlap(plot: OverlapPlot) -> Explorer:
    """Make a slider for the largest IoU that non-maximum suppression allows."""
    return Explorer(plot, overlap=slider("overlap (IoU)", 1, 0, 1, 0.05))


def explore_threshold(plot: ThresholdPlot) -> Explorer:
    """Make sliders for the score that an answer needs, and for the photo shown."""
    return Explorer(
        plot,
        threshold=slider("threshold", 0.6, 0.4, 0.9, 0.02),
        photo=slider("photo", 0, 0, len(plot.photos) - 1),
    )


def explore_steps(plot: StepsPlot) -> Explorer:
    """Make a slider for the photo whose search is shown."""
    return Explorer(plot, photo=slider("photo", 0, 0, len(plot.photos) - 1))

"""The controls of lessons 06 to 08. They only choose among things that are already trained."""

import numpy as np

from eyelab.plots.boosting import BoostingPlot, FeaturePlot
from eyelab.plots.cascades import MAX_SHIFT, GridPlot, StagePlot
from eyelab.plots.localisation import CURVE_END, CurvePlot, FailurePlot, VotePlot
from eyelab.widgets.explorer import Explorer, menu, slider, stepper

EXAMPLES_OFFERED = 40


def explore_features(plot: FeaturePlot) -> Explorer:
    """Make controls for a Haar feature's shape, position and size, and for the eye shown."""
    shape = menu("shape", plot.shapes)
    x, y = slider("corner x", 0, 0, plot.size), slider("corner y", 0, 0, plot.size)
    width, height = slider("cell width", 4, 1, plot.size), slider("cell height", 4, 1, plot.size)

    def stop_at_the_edges(_change: object = None) -> None:
        rows, columns = np.shape(plot.shapes[shape.value])
        for corner, cell, cells in ((x, width, columns), (y, height, rows)):
            cell.max = plot.size // cells
            corner.max = plot.size - cells * cell.value

    stop_at_the_edges()
    for control in (shape, width, height):
        control.observe(stop_at_the_edges, "value")
    eye = slider("eye shown", 0, 0, min(len(plot.eyes), EXAMPLES_OFFERED) - 1)
    return Explorer(plot, shape=shape, eye=eye, x=x, y=y, cell_width=width, cell_height=height)


def explore_boosting(plot: BoostingPlot) -> Explorer:
    """Make a slider for the round of boosting."""
    return Explorer(plot, number=slider("round t", 0, 0, len(plot.rounds)))


def explore_stages(plot: StagePlot) -> Explorer:
    """Make sliders for the stage, a shift of its threshold, and the eye shown."""
    return Explorer(
        plot,
        stage=slider("stage", 1, 1, len(plot.cascade.stages)),
        shift=slider("move threshold", 0, -MAX_SHIFT, MAX_SHIFT, 0.5),
        region=slider("eye shown", 0, 0, len(plot.regions) - 1),
    )


def explore_grid(plot: GridPlot) -> Explorer:
    """Make sliders for the cascade and the stage of a 2D cascade."""
    return Explorer(
        plot,
        cascade=slider("cascade j", 1, 1, len(plot.cascades)),
        stage=slider("stage i", 1, 1, plot.depth),
    )


def explore_votes(plot: VotePlot) -> Explorer:
    """Make controls for the vote's radius, the fusion and the face."""
    radii = list(next(iter(plot.accuracies.values())))
    return Explorer(
        plot,
        radius=stepper("radius ε", radii, radii[len(radii) // 2]),
        fusion=menu("fusion", plot.accuracies),
        face=slider("face", 0, 0, min(len(plot.regions), EXAMPLES_OFFERED) - 1),
    )


def explore_curve(plot: CurvePlot) -> Explorer:
    """Make a slider for the limit on Err."""
    return Explorer(plot, limit=slider("limit x on Err", 0.1, 0, CURVE_END, 0.01))


def explore_failures(plot: FailurePlot) -> Explorer:
    """Make controls for the method, and for how far down its worst faces to look."""
    last = min(max(len(plot.faces) - plot.SHOWN + 1, 1), EXAMPLES_OFFERED)
    return Explorer(plot, method=menu("method", plot.found), rank=slider("from number", 1, 1, last))

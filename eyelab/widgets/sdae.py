"""The controls of lessons 01 to 05. They only choose among things that are already trained."""

from collections.abc import Iterable
from typing import Any

import ipywidgets

from eyelab.data import Frames
from eyelab.images import image_size
from eyelab.plots.autoencoders import DenoisingPlot, SparsityPlot
from eyelab.plots.comparisons import QUESTIONS, RecipePlot, ScarceLabelsPlot
from eyelab.plots.fine_tuning import FineTuningPlot
from eyelab.plots.label_maps import PatchPlot
from eyelab.plots.projection import DamagePlot, ProjectionPlot
from eyelab.widgets.explorer import Explorer, menu, slider, stepper

FRAMES_OFFERED = 30


def explore_patches(plot: PatchPlot) -> Explorer:
    """Make sliders for a patch's position and size, and for the threshold on its response rate."""
    width, height = image_size(plot.frame)
    size = slider("patch size N", min(36, width, height), 4, min(width, height))
    x, y = slider("corner x", 0, 0, width), slider("corner y", 0, 0, height)
    ipywidgets.dlink((size, "value"), (x, "max"), lambda side: width - side)
    ipywidgets.dlink((size, "value"), (y, "max"), lambda side: height - side)
    min_response = slider("threshold on r", 0.02, 0, 0.3, 0.01)
    return Explorer(plot, x=x, y=y, size=size, min_response=min_response)


def explore_denoising(plot: DenoisingPlot) -> Explorer:
    """Make controls for the kind of noise, its level and the training step."""
    noises, levels = _axes_of(plot.runs)
    return Explorer(
        plot,
        noise=menu("noise", noises),
        level=stepper("noise level", levels, _nearest(levels, 0.5)),
        step=stepper("training step", plot.steps),
    )


def explore_sparsity(plot: SparsityPlot) -> Explorer:
    """Make sliders for the sparsity penalty's target and weight."""
    targets, weights = _axes_of(plot.daes)
    return Explorer(
        plot,
        target=stepper("target ρ", targets, _nearest(targets, 0.05)),
        weight=stepper("weight β", weights),
    )


def explore_fine_tuning(plot: FineTuningPlot) -> Explorer:
    """Make sliders for the step of fine-tuning and for the frame."""
    return Explorer(plot, step=stepper("step", plot.snapshots), frame=_frame_slider(plot.frames))


def explore_recipes(plot: RecipePlot) -> Explorer:
    """Make menus for the settings to compare, and for the horizontal axis."""
    return Explorer(
        plot, question=menu("compare", QUESTIONS), along=menu("against", ["steps", "seconds"])
    )


def explore_scarce_labels(plot: ScarceLabelsPlot) -> Explorer:
    """Make a slider for the number of labelled frames."""
    return Explorer(plot, labels=stepper("labelled frames", plot.counts))


def explore_projection(plot: ProjectionPlot) -> Explorer:
    """Make sliders for the map's threshold, the stride and the frame."""
    strides, thresholds = _axes_of(plot.scores)
    return Explorer(
        plot,
        threshold=stepper("threshold", thresholds, _nearest(thresholds, 0.5)),
        stride=stepper("stride", strides, _nearest(strides, plot.detector.patch_size_ / 2)),
        frame=_frame_slider(plot.frames),
    )


def explore_damage(plot: DamagePlot, amounts: Iterable[str]) -> Explorer:
    """Make a slider from 0 to 1 for each of the `amounts` of damage, and one for the frame."""
    sliders = {name: slider(name.replace("_", " "), 0, 0, 1, 0.05) for name in amounts}
    return Explorer(plot, **sliders, frame=_frame_slider(plot.frames))


def _frame_slider(frames: Frames) -> ipywidgets.IntSlider:
    return slider("frame", 0, 0, min(len(frames), FRAMES_OFFERED) - 1)


def _axes_of(grid: Iterable[tuple[Any, Any]]) -> list[list[Any]]:
    """The different first values, and the different second values, of a grid's keys."""
    return [list(dict.fromkeys(values)) for values in zip(*grid, strict=True)]


def _nearest(options: list[float], wanted: float) -> float:
    return min(options, key=lambda option: abs(option - wanted))

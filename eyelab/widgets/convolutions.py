"""The controls of lesson 12."""

from eyelab.plots.convolutions import LayerPlot
from eyelab.widgets.explorer import Explorer, slider


def explore_layers(plot: LayerPlot) -> Explorer:
    """Make sliders for the layer, the position in its maps, and the frame."""
    frames, height, width, _ = plot.inputs.shape
    return Explorer(
        plot,
        layer=slider("layer", 1, 1, len(plot.network.layers)),
        frame=slider("frame", 0, 0, frames - 1),
        x=slider("position x", width // 2, 0, width - 1),
        y=slider("position y", height // 2, 0, height - 1),
    )

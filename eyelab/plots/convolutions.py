"""Lesson 12: shared weights, a convolutional network's layers, and heat maps."""

from collections.abc import Sequence
from typing import cast

import numpy as np
from numpy.typing import ArrayLike

from eyelab.arrays import Floats, Image
from eyelab.geometry import boxes_around
from eyelab.nn.convolution import Convolution
from eyelab.nn.network import Network
from eyelab.plots.canvas import Plot
from eyelab.plots.captions import counted, listed
from eyelab.plots.diagrams import Diagram
from eyelab.plots.pictures import draw_boxes, draw_points, show_image, show_map, tile
from eyelab.plots.sheets import MAP, Picture, Sheet, titled, titles_for
from eyelab.plots.style import BLUE, GREEN, GREY, HIGHLIGHT, LINES, PREDICTION, RED, WIDTH

MAP_COLUMNS = 4
TINY = 1e-12  # keeps a map of zeros from being divided by 0


class SharingDiagram(Diagram):
    """A row of seven pixels through a dense layer, a convolution and a dilated convolution."""

    def __init__(self) -> None:
        super().__init__(
            2.0,
            "7 inputs are joined to 7 outputs in three ways. A dense layer joins all to all, with "
            "49 weights. A convolution joins each output to 3 neighbours, with the same 3 weights "
            "everywhere. Dilated by 2, it skips every other input, and so reaches further.",
        )
        titles = ["Dense: 49 weights", "Convolution: 3 weights", "Dilated by 2: 3 weights"]
        for dilation, title in enumerate(titles):
            x = 0.5 + 2.7 * dilation + 0.35 * np.arange(7)
            self.text(title, x[3], 0.15, fontsize=10)
            for output, source in np.ndindex(7, 7):
                ends = [x[source], x[output]], [1.55, 0.65]
                if dilation == 0:
                    self.page.plot(*ends, color=GREY, linewidth=0.6)
                elif source - output in (-dilation, 0, dilation):
                    weight = (source - output) // dilation + 1
                    self.page.plot(*ends, LINES[weight], color=(BLUE, RED, GREEN)[weight])
            for y, name, offset in ((0.65, "outputs", -0.2), (1.55, "inputs", 0.22)):
                self.page.plot(x, [y] * 7, "o", color="white", mec="black", ms=10)
                self.text(name, x[3], y + offset)


class NetworkDiagram(Diagram):
    """The maps, dilations and numbers of parameters of a network of convolutions."""

    def __init__(self, network: Network) -> None:
        layers = _convolutions(network)
        total = sum(parameter.size for parameter in network.parameters)
        super().__init__(
            1.9,
            f"{len(layers)} convolutions in a row, with {total:,} parameters. Their dilations are "
            f"{listed(each.dilation for each in layers)}, and their numbers of maps are "
            f"{listed(network.sizes[1:])}.",
        )
        x = np.linspace(0.45, WIDTH - 0.45, len(layers) + 1)
        names = ["frame", *(str(layer.activation) for layer in layers)]
        colours = [GREY, *[BLUE] * (len(layers) - 1), PREDICTION]
        boxes = [
            self.box(f"{count} map{'s' * (count > 1)}\n{name}", middle, 0.95, 0.58, 0.7, colour)
            for count, name, middle, colour in zip(network.sizes, names, x, colours, strict=True)
        ]
        for number, layer in enumerate(layers):
            self.arrow(boxes[number], boxes[number + 1])
            middle = x[number : number + 2].mean()
            self.text(f"layer {number + 1}\ndilation {layer.dilation}", middle, 0.3)
            self.text(f"{layer.weights.size + layer.bias.size:,}", middle, 1.45)
        self.text(f"Weights and biases of each layer: {total:,} in all", WIDTH / 2, 1.72)


class LayerPlot(Plot):
    """One layer's maps, and the pixels of the frame that one position in them depends on.

    `inputs` (frames, height, width, 1) are the frames as the convolutional `network` reads them.
    """

    def __init__(self, network: Network, inputs: Floats) -> None:
        super().__init__([["frame", "influence"], ["maps", "maps"]], 5.0)
        self.network, self.inputs = network, inputs

    def draw(self, layer: int, x: int, y: int, frame: int) -> str:
        """Draw `layer`, counted from 1, at the position (x, y) of `inputs[frame]`."""
        layers, axes = _convolutions(self.network)[:layer], self.axes
        outputs = Network(layers).forward(self.inputs[frame : frame + 1])
        _, height, width, channels = outputs[-1].shape
        side = 1 + 2 * sum(each.dilation for each in layers)
        influence = _scaled(_influence(layers, outputs, x, y))[:, :, 0]

        field = f"{side}×{side} pixels"
        pixels = outputs[0][0, :, :, 0]
        show_image(axes["frame"], pixels, f"Receptive field: {field}", vmin=-2.5, vmax=2.5)
        show_map(axes["influence"], influence, "Influence of each pixel: the size of the gradient")
        for name in ("frame", "influence"):
            draw_boxes(axes[name], boxes_around((x, y), (side, side)), HIGHLIGHT)
        rows = -(-max(self.network.sizes) // MAP_COLUMNS)  # room for the widest layer
        maps = tile(_scaled(outputs[-1][0]).transpose(2, 0, 1), MAP_COLUMNS, rows)
        show_map(axes["maps"], maps, f"Layer {layer}: each map from 0 to its own largest value")
        row, column = np.divmod(np.arange(channels), MAP_COLUMNS)
        draw_points(axes["frame"], "found", (x, y), color=HIGHLIGHT)
        in_maps = np.c_[x + column * (width + 1), y + row * (height + 1)]
        draw_points(axes["maps"], "found", in_maps, color=HIGHLIGHT)
        return (
            f"Layer {layer} has {counted(channels, 'map')}, and its receptive field is {field}. "
            f"At ({x}, {y}), its values are {listed(outputs[-1][0, y, x], '.2f')}, and "
            f"{np.sum(influence > 0.1)} pixels have over a tenth of the largest influence."
        )


class HeatMapSheet(Sheet):
    """A row of frames with their `truth` and `found` points (k, 2), above their heat maps."""

    def __init__(
        self,
        frames: Sequence[Image],
        maps: Sequence[Floats],
        truth: Sequence[ArrayLike],
        found: Sequence[ArrayLike],
        titles: Sequence[str] = (),
    ) -> None:
        above = [
            Picture(title, frames[n], points={"truth": truth[n], "found": found[n]})
            for n, title in enumerate(titles_for(titles, len(frames)))
        ]
        subject = f"{counted(len(frames), 'frame')}{titled(titles)}, above their heat maps."
        super().__init__([above, [Picture("", values, MAP) for values in maps]], subject)


def _convolutions(network: Network) -> list[Convolution]:
    if not all(isinstance(layer, Convolution) for layer in network.layers):
        raise ValueError(f"{network} has layers that are not convolutions")
    return cast(list[Convolution], network.layers)


def _influence(layers: Sequence[Convolution], outputs: list[Floats], x: int, y: int) -> Floats:
    """|d sum / d input|, for the sum of the last layer's channels at (x, y)."""
    gradient = np.zeros_like(outputs[-1])
    gradient[0, y, x] = 1
    for index, layer in reversed(list(enumerate(layers))):
        _, delta = layer.backward(outputs[index], outputs[index + 1], gradient)
        gradient = layer.pass_back(delta)
    return np.abs(gradient[0])


def _scaled(maps: Floats) -> Floats:
    return maps / np.maximum(maps.max(axis=(0, 1)), TINY)

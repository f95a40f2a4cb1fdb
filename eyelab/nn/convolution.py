"""The convolution layer: one small dense layer, applied to the patch around every pixel.

Maps have the shape (samples, height, width, channels). As in every neural network library, the
kernel is not flipped, so SciPy's name for this operation is `correlate`.
"""

import math
from collections.abc import Sequence
from dataclasses import dataclass
from functools import lru_cache
from itertools import pairwise
from typing import cast

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view

from eyelab.arrays import Floats, Ints
from eyelab.compiled import kernel
from eyelab.nn.dense import Dense
from eyelab.nn.network import Network
from eyelab.nn.packed import Layout, PackedMatrix
from eyelab.options import check_range

SIDE = 3  # of a kernel, as a rule
MAX_LAYOUT = 256  # pixels of a dilation, a stride or a side
BAND_PIXELS, BAND_ROWS = 75_000, 128  # the usual size of a band, and its least height


def patch_rows(maps: Floats, dilation: int = 1, stride: int = 1, side: int = SIDE) -> Floats:
    """The patch around each pixel of `maps`, as one row. This is often called im2col.

    A row holds its patch in the order (y, x, channel), with 0 for pixels outside the map. The
    patches are `stride` apart, from the top left pixel on, and a patch's pixels `dilation` apart.
    """
    samples, height, width, channels = maps.shape
    outside = np.zeros((samples, 1, channels), maps.dtype)
    pixels = np.concatenate([maps.reshape(samples, height * width, channels), outside], axis=1)
    # Looking the pixels up is three times as fast as padding the maps and copying windows.
    patches = pixels.take(_patch_pixels(height, width, dilation, stride, side), axis=1)
    return patches.reshape(-1, side * side * channels)


@lru_cache(maxsize=32)
def _patch_pixels(height: int, width: int, dilation: int, stride: int, side: int) -> Ints:
    """The numbers of the pixels in every patch. The number after the last stands for "outside"."""
    numbers = np.arange(height * width).reshape(height, width)
    reach = side // 2 * dilation
    padded = np.pad(numbers, reach, constant_values=numbers.size)
    windows = sliding_window_view(padded, (2 * reach + 1, 2 * reach + 1))
    return windows[::stride, ::stride, ::dilation, ::dilation].ravel()


@kernel
def _add_patches(patches: Floats, pixels: Ints, maps: Floats) -> None:
    """The reverse of `patch_rows`, or col2im: add each value to the pixel that it came from."""
    for sample in range(len(maps)):
        for i, pixel in enumerate(pixels):
            if pixel < maps.shape[1]:
                for channel in range(maps.shape[2]):
                    maps[sample, np.uint64(pixel), channel] += patches[sample, i, channel]


@dataclass(repr=False, eq=False)
class Convolution(Dense):
    """A layer of 3x3 kernels: a = f(patch W + b) at every pixel, with the same W and b.

    W has the shape (side * side * inputs, outputs), in the order of `patch_rows`. The output is as
    high and as wide as the input, divided by `stride`.
    """

    dilation: int = 1  # pixels between the inputs of neighbouring weights
    stride: int = 1  # pixels between the positions at which the layer is applied
    side: int = SIDE  # of a kernel: an odd number. With 1, it only mixes each pixel's channels

    def __post_init__(self) -> None:
        for name in ("dilation", "stride", "side"):
            check_range(name, getattr(self, name), 1, MAX_LAYOUT, whole=True)
        if self.side % 2 == 0:
            raise ValueError(f"a kernel's side must be odd, not {self.side}")
        if len(shape := self.weights.shape) != 2 or shape[0] % self.side**2:
            raise ValueError(f"weights must be ({self.side**2} * inputs, outputs), not {shape}")

    @classmethod
    def random(
        cls,
        inputs: int,
        outputs: int,
        activation: str,
        rng: np.random.Generator,
        dilation: int = 1,
        stride: int = 1,
        side: int = SIDE,
    ) -> "Convolution":
        """An untrained layer from `inputs` channels to `outputs` channels."""
        dense = Dense.random(side * side * inputs, outputs, activation, rng)
        return cls(dense.weights, dense.bias, dense.activation, dilation, stride, side)

    @property
    def inputs(self) -> int:
        """The number of channels that the layer reads."""
        return self.weights.shape[0] // self.side**2

    @property
    def kernels(self) -> Floats:
        """The weights, with the shape (side, side, inputs, outputs)."""
        return np.asarray(self.weights).reshape(self.side, self.side, self.inputs, self.outputs)

    @property
    def layout(self) -> Layout:
        """Which pixels make a patch: the dilation, the stride and the side."""
        return self.dilation, self.stride, self.side

    def forward(self, x: Floats) -> Floats:
        """The output maps for `x`, of shape (samples, height, width, inputs)."""
        if x.ndim != 4 or x.shape[3] != self.inputs:
            wanted = f"(samples, height, width, {self.inputs})"
            raise ValueError(f"{self} needs maps of shape {wanted}, not {x.shape}")
        samples, height, width, _ = x.shape
        if height % self.stride or width % self.stride:
            raise ValueError(f"{self} needs sides that its stride divides, not {width}x{height}")
        if isinstance(self.weights, PackedMatrix):  # the same, without copying the patches
            return self.weights.forward(x, self.bias, self.activation, self.layout)
        rows = super().forward(patch_rows(x, *self.layout))
        return rows.reshape(samples, height // self.stride, width // self.stride, self.outputs)

    def backward(self, x: Floats, a: Floats, gradient: Floats) -> tuple[list[Floats], Floats]:
        """As in `Dense`. Each pixel counts as a sample, so a weight's gradient sums over pixels."""
        rows = (-1, self.outputs)
        patches = patch_rows(x, *self.layout)
        gradients, delta = super().backward(patches, a.reshape(rows), gradient.reshape(rows))
        return gradients, delta.reshape(a.shape)

    def pass_back(self, delta: Floats) -> Floats:
        """dL/dx: each pixel adds up the gradients of all the patches that it is in."""
        samples, height, width = len(delta), *(self.stride * side for side in delta.shape[1:3])
        patches = super().pass_back(delta.reshape(-1, self.outputs))
        pixels = _patch_pixels(height, width, *self.layout)
        maps = np.zeros((samples, height * width, self.inputs), patches.dtype)
        _add_patches(patches.reshape(samples, len(pixels), self.inputs), pixels, maps)
        return maps.reshape(samples, height, width, self.inputs)

    def __repr__(self) -> str:
        parts = [f"{self.inputs} -> {self.outputs}", f"dilation {self.dilation}"]
        parts += [f"stride {self.stride}"] * (self.stride != 1)
        parts += [f"side {self.side}"] * (self.side != SIDE)
        return f"Convolution({', '.join(parts)}, {self.activation})"


def in_bands(network: Network, maps: Floats) -> Floats:
    """`network(maps)` for a network of convolutions, computed for one band of rows at a time.

    Each band is read with the rows around it that its outputs can see, so the result is the same.
    A whole photo's activations would take much memory, and longer to allocate than to compute.
    """
    stride, reach = 1, 0
    for layer in cast(list[Convolution], network.layers):
        reach, stride = reach + layer.side // 2 * layer.dilation * stride, stride * layer.stride
    _, height, width, _ = maps.shape
    count = math.ceil(height / max(BAND_PIXELS / width, BAND_ROWS))
    rows, margin = (math.ceil(pixels / stride) for pixels in (height / count, reach))
    below = reach // stride  # an output lies on the first row of its cell
    bands = []
    for row in range(0, height // stride, rows):
        above = min(row, margin)
        outputs = network(maps[:, (row - above) * stride : (row + rows + below) * stride])
        bands.append(outputs[:, above : above + rows])
    return np.concatenate(bands, axis=1)


def convolutional_network(
    channels: Sequence[int],
    dilations: Sequence[int],
    hidden: str,
    output: str,
    rng: np.random.Generator,
) -> Network:
    """An untrained network of convolutions, which turns maps of any size into maps of that size.

    `channels` counts those of the input and of each layer's output, and each layer has one of the
    `dilations`. `hidden` and `output` name the activations, as in `Network.random`.
    """
    if not 0 < len(dilations) == len(channels) - 1:
        counts = f"{len(channels)} channel counts and {len(dilations)} dilations"
        raise ValueError(f"n layers need n + 1 channel counts and n dilations, not {counts}")
    for count in channels:
        check_range("each of channels", count, 1, whole=True)
    names = [hidden] * (len(dilations) - 1) + [output]
    layers = zip(pairwise(channels), names, dilations, strict=True)
    return Network([Convolution.random(*pair, name, rng, step) for pair, name, step in layers])

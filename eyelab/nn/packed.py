"""Weights laid out for prediction, as float32 or int8, and their fast matrix product.

The plain algorithm is `x @ (levels * scales)`. A frame is only 8 patches, and for so few rows a
general BLAS spends most of its time rearranging the weights, so `PackedMatrix` rearranges them
once. With int8 weights each sample is rounded to 16 bits, and the sums are of integers, which a
processor multiplies twice as fast.

A convolution is the same product, with a row for each patch. The patches are read where they lie
in the map, and never copied. A dense layer is the case of a map with one pixel.
"""

from typing import Any

import numpy as np
from numpy.typing import NDArray

from eyelab.arrays import Floats, Ints
from eyelab.compiled import inlined, kernel
from eyelab.lanes import (
    WIDTH,
    add_pair,
    fill,
    load,
    pair_order,
    pair_up,
    prefetch,
    store,
    to_float,
    where,
)
from eyelab.nn.activations import ACTIVATIONS, Activation

ROWS, PANEL = 4, 2 * WIDTH  # sums that are kept in registers at a time
TWO_PANELS = 2 * PANEL
FEW_OUTPUTS = 100  # up to so many, finding the inputs that are 0 costs more than it saves
LARGEST_INPUT, LARGEST_TOTAL = 2**15 - 2, 2**24 - 2**16  # so that int32 holds the sums

Layout = tuple[int, int, int]  # of a convolution's patches: the dilation, the stride and the side


def quantise(weights: Floats) -> tuple[NDArray[np.int8], Floats]:
    """Round to int8, with one scale for each column: `weights` is about `levels * scales`."""
    scales = np.maximum(np.abs(weights).max(axis=0), 1e-20) / 127
    return np.rint(weights / scales).astype(np.int8), scales.astype(np.float32)


class PackedMatrix:
    """The matrix `levels * scales`. It does `x @ matrix`, and `np.asarray` unpacks it.

    Set `sparse_input` if most of `x` will be 0, as after a ReLU. It changes only the speed. For a
    convolution, `taps` is the number of pixels in a patch.
    """

    __array_ufunc__ = None  # makes NumPy hand `x @ matrix` over to __rmatmul__

    def __init__(
        self,
        levels: NDArray[Any],
        scales: Floats | None = None,
        sparse_input: bool = False,
        taps: int = 1,
    ) -> None:
        self.shape = inputs, outputs = levels.shape
        is_int8 = levels.dtype == np.int8
        self.dtype = np.dtype(np.int8 if is_int8 else np.float32)
        self.scales = np.ones(outputs, np.float32) if scales is None else scales.astype(np.float32)
        self.sparse_input, self.taps = sparse_input, taps
        self._skips_zeros = sparse_input and outputs > FEW_OUTPUTS and taps == 1
        kinds = (np.int16, np.int32) if is_int8 else (np.float32, np.float32)
        self._number_types = tuple(np.zeros(1, kind) for kind in kinds)
        # A panel is some columns of every row, with the rows in pairs. To skip zeros, whole rows
        # are better, since the processor then fetches each ahead of its use.
        self._channels = channels = inputs // taps
        spare = (0, 0), (0, -channels % (4 if self._skips_zeros else 2)), (0, -outputs % TWO_PANELS)
        padded = np.concatenate(np.pad(levels.reshape(taps, channels, outputs), spare))
        width = padded.shape[1] if self._skips_zeros else PANEL
        padded = padded[:, : outputs + -outputs % width]
        self._order = slice(None) if self._skips_zeros else pair_order(PANEL, is_int8)
        panels = padded.reshape(len(padded), -1, width).swapaxes(0, 1)
        self._panels = _aligned_empty(panels.shape, self.dtype)
        self._panels.reshape(-1, 2 * width)[:] = panels.reshape(-1, 2 * width)[:, self._order]

    @property
    def levels(self) -> NDArray[Any]:
        pairs = self._panels.reshape(-1, 2 * self._panels.shape[2])
        unpaired = np.empty_like(pairs)
        unpaired[:, self._order] = pairs
        by_tap = np.split(np.hstack(list(unpaired.reshape(self._panels.shape))), self.taps)
        return np.concatenate([rows[: self._channels, : self.shape[1]] for rows in by_tap])

    def forward(
        self, x: Floats, bias: Floats, activation: Activation, layout: Layout = (1, 1, 1)
    ) -> Floats:
        """A whole layer, f(x W + b), for maps `x` of shape (samples, height, width, channels)."""
        if x.shape[3] != self._channels or layout[2] ** 2 != self.taps:
            raise ValueError("the input's width does not match the layer's")
        # The bias and a ReLU cost nothing while the sums are still in the processor's registers.
        is_relu = activation.name == "relu"
        x, bias = np.ascontiguousarray(x, np.float32), np.asarray(bias, np.float32)
        z = _product(x, self._panels, self.scales, bias, is_relu, *layout, *self._number_types)
        return z if is_relu else activation.function(z)

    def __rmatmul__(self, x: Floats) -> Floats:
        if np.ndim(x) != 2:
            raise ValueError("the input's width does not match the layer's")
        maps, no_bias = np.asarray(x)[:, None, None], np.zeros_like(self.scales)
        return self.forward(maps, no_bias, ACTIVATIONS["linear"])[:, 0, 0]

    def __array__(self, dtype: Any = None, copy: bool | None = None) -> Floats:
        return np.asarray(self.levels * self.scales, dtype)

    def __reduce__(self) -> tuple[Any, ...]:
        # Repack on arrival: a worker on another processor may use another panel width.
        return PackedMatrix, (self.levels, self.scales, self.sparse_input, self.taps)

    def __repr__(self) -> str:
        return f"PackedMatrix({self.shape[0]} x {self.shape[1]}, {self.dtype})"


def _aligned_empty(shape: tuple[int, ...], dtype: np.dtype[Any]) -> NDArray[Any]:
    """An array that starts on a 64-byte cache line, so that no load straddles two."""
    size = int(np.prod(shape)) * dtype.itemsize
    memory = np.empty(size + 64, np.uint8)
    start = -memory.ctypes.data % 64
    return memory[start : start + size].view(dtype).reshape(shape)


@kernel
def _product(
    x: Floats,
    panels: NDArray[Any],
    scales: Floats,
    bias: Floats,
    is_relu: bool,
    dilation: int,
    stride: int,
    side: int,
    like_inputs: Any,
    zero: Any,
) -> Floats:
    """`patches @ weights + bias`. The last arrays give the number types of the inputs and sums."""
    samples, height, width, _ = x.shape
    depth, outputs, border = panels.shape[1], len(scales), side // 2 * dilation
    if len(bias) != outputs:
        raise ValueError("a layer's weights and bias differ in size")
    channels, pitch = depth // side**2, width + 2 * border
    inputs = np.zeros((samples, height + 2 * border, pitch, channels), like_inputs.dtype)
    shape = samples, height // stride, width // stride
    rows = shape[0] * shape[1] * shape[2]
    # Where each patch starts in `inputs`, and where each pair of its values lies from there.
    starts, pairs = np.zeros(rows + ROWS, np.int64), np.zeros(depth // 2, np.int64)
    row_scales, row = np.zeros(rows + ROWS, np.float32), 0
    largest = min(LARGEST_INPUT, LARGEST_TOTAL // depth)
    for sample in range(samples):
        scale = _round_sample(x, x.view(np.int32), sample, largest, border, inputs)
        for y in range(shape[1]):
            first = (sample * inputs.shape[1] + y * stride) * pitch
            for column in range(shape[2]):
                starts[row], row_scales[row] = (first + column * stride) * channels, scale
                row += 1
    for tap in range(side**2):
        first = (tap // side * pitch + tap % side) * dilation * channels
        for pair in range(channels // 2):
            pairs[tap * channels // 2 + pair] = first + 2 * pair
    finish = np.zeros(2 * outputs + PANEL, np.float32)  # the scales, and then the bias
    for column in range(outputs):
        finish[column], finish[outputs + column] = scales[column], bias[column]
    result = np.empty((rows + ROWS) * outputs + PANEL, np.float32)
    floor = np.float32(0 if is_relu else -np.inf)
    if panels.shape[2] == PANEL:
        _dense_sums(inputs, starts, pairs, panels, zero[0], row_scales, finish, floor, result)
    else:
        units, values = np.empty(depth, np.uint32), np.empty(depth, like_inputs.dtype)
        sums = np.empty(panels.shape[2], zero.dtype)
        for row in range(rows):
            _sparse_sums(inputs, starts[row], values, units, panels, sums)
            for column in range(0, outputs, PANEL):
                _finish(load(sums, column, PANEL), row, column, row_scales, finish, floor, result)
    return result[: rows * outputs].reshape(*shape, outputs)


@inlined
def _round_sample(
    x: Floats, bits: NDArray[np.int32], sample: int, largest: int, border: int, inputs: Any
) -> np.float32:
    """Copy one sample inside the `border` of `inputs`. Returns what to multiply the copy by."""
    _, height, width, channels = x.shape
    size, is_integer = height * width * channels, inputs.itemsize == 2
    # Sizes of floats have the order of their bits, and the largest integer is quicker to find.
    most = np.int32(1 << 29)  # 1e-19, so that a sample of zeros divides by no zero
    for i in range(size):
        most = max(most, np.int32(bits.flat[np.uint64(sample * size + i)] & 0x7FFFFFFF))
    scale = np.float32(np.int32(most).view(np.float32) / largest if is_integer else 1)
    inverse, spacing = np.float32(1) / scale, inputs.shape[3]
    for y in range(height):
        source = (sample * height + y) * width * channels
        target = ((sample * inputs.shape[1] + y + border) * inputs.shape[2] + border) * spacing
        if spacing == channels:  # the row is one run in memory
            _round_run(x, source, 1, inputs, target, 1, width * channels, inverse)
        else:  # an odd number of channels was padded
            for k in range(channels):
                _round_run(x, source + k, channels, inputs, target + k, spacing, width, inverse)
    return scale


@inlined
def _round_run(
    x: Floats, source: int, step: int, inputs: Any, target: int, pace: int, count: int, gain: Any
) -> None:
    """`inputs.flat[target::pace] = gain * x.flat[source::step]`, for `count` values."""
    for i in range(count):
        value = x.flat[np.uint64(source + step * i)] * gain
        rounded = np.int32(np.rint(value)) if inputs.itemsize == 2 else value
        inputs.flat[np.uint64(target + pace * i)] = rounded


@inlined
def _finish(
    sums: Any, row: int, column: int, row_scales: Floats, finish: Floats, floor: Any, result: Floats
) -> None:
    """Store max(sums * scales + bias, floor). Spare columns spill into the next row."""
    outputs = (len(finish) - PANEL) // 2
    z = to_float(sums) * row_scales[np.uint64(row)] * load(finish, column, PANEL)
    z, floors = z + load(finish, outputs + column, PANEL), fill(floor, PANEL)
    store(result, row * outputs + column, where(floors > z, floors, z))


@inlined
def _dense_sums(
    inputs: NDArray[Any],
    starts: Ints,
    pairs: Ints,
    panels: NDArray[Any],
    zero: Any,
    row_scales: Floats,
    finish: Floats,
    floor: Any,
    result: Floats,
) -> None:
    """Each pair of weight rows is loaded once for four patches."""
    depth = panels.shape[1]
    for panel in range(len(panels) - 1, -1, -1):  # backwards, so that what spills is overwritten
        for row in range(0, len(starts) - ROWS, ROWS):
            a, b, c, d = starts[row], starts[row + 1], starts[row + 2], starts[row + 3]
            first = second = third = fourth = fill(zero, PANEL)
            for pair in range(depth // 2):
                weights = load(panels, (panel * depth + 2 * pair) * PANEL, TWO_PANELS)
                prefetch(panels, ((panel - 1) * depth + 2 * pair) * PANEL)
                offset = pairs[pair]
                first = add_pair(first, weights, load(inputs, a + offset, 2))
                second = add_pair(second, weights, load(inputs, b + offset, 2))
                third = add_pair(third, weights, load(inputs, c + offset, 2))
                fourth = add_pair(fourth, weights, load(inputs, d + offset, 2))
            _finish(first, row, panel * PANEL, row_scales, finish, floor, result)
            _finish(second, row + 1, panel * PANEL, row_scales, finish, floor, result)
            _finish(third, row + 2, panel * PANEL, row_scales, finish, floor, result)
            _finish(fourth, row + 3, panel * PANEL, row_scales, finish, floor, result)


@inlined
def _sparse_sums(
    x: Any, start: int, inputs: Any, units: NDArray[np.uint32], weights: Any, sums: Any
) -> None:
    """For one row of `x`: add up the weight rows of those that are not 0, four at a time."""
    count = np.uint64(0)
    for unit in range(len(inputs)):  # list them in `inputs`, with their numbers in `units`
        value = x.flat[np.uint64(start + unit)]
        inputs[count], units[count] = value, unit
        count += np.uint64(value != 0)
    width, end = len(sums), (np.int64(count) + 3) // 4 * 4
    for spare in range(np.int64(count), end):
        inputs[spare], units[spare] = 0, 0
    for column in range(width):
        sums[column] = 0
    for k in range(0, end, 4):
        a, b = units[k] * width, units[k + 1] * width
        c, d = units[k + 2] * width, units[k + 3] * width
        first, second = load(inputs, k, 2), load(inputs, k + 2, 2)
        for block in range(width // TWO_PANELS):
            x = block * TWO_PANELS
            if k + 4 < end:  # the next four, two at a time, since a cache line holds two blocks
                prefetch(weights, units[k + 4 + block % 2] * width + x)
                prefetch(weights, units[k + 6 + block % 2] * width + x)
            rows = pair_up(load(weights, a + x, TWO_PANELS), load(weights, b + x, TWO_PANELS))
            total = add_pair(load(sums, x, TWO_PANELS), rows, first)
            rows = pair_up(load(weights, c + x, TWO_PANELS), load(weights, d + x, TWO_PANELS))
            store(sums, x, add_pair(total, rows, second))

"""Weights laid out for prediction, as float32 or int8, and their fast matrix product.

A frame is only 8 patches. For so few rows a general BLAS spends most of its time rearranging
the weights, so `PackedMatrix` rearranges them once.
"""

from typing import Any

import numpy as np
from numpy.typing import NDArray

from eyelab.arrays import Floats
from eyelab.compiled import kernel
from eyelab.lanes import WIDTH, fill, load, store, to_float

ROWS = 4
PANEL = 64 if WIDTH == 16 else 16  # columns, so that ROWS x PANEL sums fit in the registers


def quantise(weights: Floats) -> tuple[NDArray[np.int8], Floats]:
    """Round to int8, with one scale for each column: `weights` is about `levels * scales`."""
    scales = np.maximum(np.abs(weights).max(axis=0), 1e-20) / 127
    return np.rint(weights / scales).astype(np.int8), scales.astype(np.float32)


class PackedMatrix:
    """The matrix `levels * scales`. It does `x @ matrix`, and `np.asarray` unpacks it."""

    __array_ufunc__ = None  # makes NumPy hand `x @ matrix` over to __rmatmul__

    def __init__(self, levels: NDArray[Any], scales: Floats | None = None) -> None:
        self.shape = inputs, outputs = levels.shape
        self.dtype = np.dtype(np.int8 if levels.dtype == np.int8 else np.float32)
        self.scales = np.ones(outputs, np.float32) if scales is None else scales.astype(np.float32)
        padded = np.pad(levels, ((0, 0), (0, -outputs % PANEL)))
        panels = padded.reshape(inputs, -1, PANEL).swapaxes(0, 1)
        self._panels = _aligned_empty(panels.shape, self.dtype)
        self._panels[:] = panels

    @property
    def levels(self) -> NDArray[Any]:
        return np.hstack(list(self._panels))[:, : self.shape[1]]

    def __rmatmul__(self, x: Floats) -> Floats:
        return _product(np.ascontiguousarray(x, np.float32), self._panels, self.scales)

    def __array__(self, dtype: Any = None, copy: bool | None = None) -> Floats:
        return np.asarray(self.levels * self.scales, dtype)

    def __reduce__(self) -> tuple[Any, ...]:
        # Repack on arrival: a worker on another processor may use another panel width.
        return PackedMatrix, (self.levels, self.scales)

    def __repr__(self) -> str:
        return f"PackedMatrix({self.shape[0]} x {self.shape[1]}, {self.dtype})"


def _aligned_empty(shape: tuple[int, ...], dtype: np.dtype[Any]) -> NDArray[Any]:
    """An array that starts on a 64-byte cache line, so that no load straddles two."""
    size = int(np.prod(shape)) * dtype.itemsize
    memory = np.empty(size + 64, np.uint8)
    start = -memory.ctypes.data % 64
    return memory[start : start + size].view(dtype).reshape(shape)


@kernel
def _gather_active(x: Floats) -> tuple[Floats, NDArray[np.uint32], NDArray[np.uint32]]:
    """For each block of ROWS rows: the inputs that are not 0 in all, their numbers and count."""
    blocks = (len(x) + ROWS - 1) // ROWS
    values = np.empty((blocks, x.shape[1], ROWS), np.float32)
    units = np.empty((blocks, x.shape[1]), np.uint32)
    counts = np.empty(blocks, np.uint32)
    for block in range(blocks):
        count = np.uint64(0)
        for unit in range(x.shape[1]):
            active = False
            for row in range(ROWS):
                value = x[np.uint64(min(block * ROWS + row, len(x) - 1)), unit]
                values[block, count, row] = value
                active |= value != 0
            units[block, count] = unit
            count += np.uint64(active)
        counts[block] = count
    return values, units, counts


@kernel
def _product(x: Floats, panels: NDArray[Any], scales: Floats) -> Floats:
    """`x @ weights`, ROWS x PANEL sums at a time, skipping the units that a ReLU left at 0."""
    inputs = panels.shape[1]
    if x.shape[1] != inputs or len(scales) > len(panels) * PANEL:
        raise ValueError("the input's width does not match the layer's")
    values, units, counts = _gather_active(x)
    stride = len(panels) * PANEL
    sums = np.empty((len(counts) * ROWS, stride), np.float32)
    for panel in range(len(panels)):
        for block in range(len(counts)):
            first = second = third = fourth = fill(np.float32(0), PANEL)
            for k in range(counts[block]):
                weights = to_float(load(panels, (panel * inputs + units[block, k]) * PANEL, PANEL))
                first += weights * values[block, k, 0]
                second += weights * values[block, k, 1]
                third += weights * values[block, k, 2]
                fourth += weights * values[block, k, 3]
            corner = block * ROWS * stride + panel * PANEL
            store(sums, corner, first)
            store(sums, corner + stride, second)
            store(sums, corner + 2 * stride, third)
            store(sums, corner + 3 * stride, fourth)
    result = np.empty((len(x), len(scales)), np.float32)
    for row in range(len(x)):
        for column in range(len(scales)):
            result[row, column] = sums[row, column] * scales[column]
    return result

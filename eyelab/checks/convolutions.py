"""The exercises of lesson 12."""

from functools import partial

import numpy as np
from numpy import array
from numpy.random import Generator

from eyelab.checks.cases import SWAPPED, Case, call, floats
from eyelab.checks.exercise import Exercise

in_lesson_12 = partial(Exercise, lesson="12")
KERNEL = np.arange(1.0, 10).reshape(3, 3)
ROW = floats([[1, 10, 100]])
NO_DILATION = "the dilation is ignored: neighbouring weights read pixels that far apart"
PADDING_MISTAKES = {
    "pixels outside the image count as 0; do not repeat the edge": (
        "np.pad(image, dilation) ==> np.pad(image, dilation, 'edge')"
    ),
    NO_DILATION: "dilation): ==> ignored, dilation=1):",
}


def _draw(first: str, second: str, rng: Generator, size: int) -> Case:
    """Two of "image", "delta" and "kernel", and a dilation. Tenths are easy to check by hand."""
    image, delta = rng.integers(-20, 21, (2, *rng.permutation([size + 1, size + 2]))) / 10
    arrays = {"image": image, "delta": delta, "kernel": rng.integers(-20, 21, (3, 3)) / 10}
    return call(arrays[first], arrays[second], int(rng.integers(1, 4)))


convolve = in_lesson_12(
    "convolve",
    [
        call(ROW, KERNEL, 1, gives=array([[65, 654, 540]])),
        call(ROW, KERNEL, 2, gives=array([[605, 50, 504]])),
    ],
    boundaries=[call(ROW.T, KERNEL, 4)],
    draw=partial(_draw, "image", "kernel"),
    returns="the output",
    mistakes={
        "the kernel is flipped, as in a mathematician's convolution; a network's is not": (
            "kernel[i, j] ==> kernel[2 - i, 2 - j]"
        ),
        "the kernel is transposed: its first index goes down the image": (
            "kernel[i, j] ==> kernel[j, i]"
        ),
        **PADDING_MISTAKES,
    },
)

kernel_gradient = in_lesson_12(
    "kernel_gradient",
    [call(ROW, floats([[1, 2, 3]]), 1, gives=array([[0, 0, 0], [32, 321, 210], [0, 0, 0]]))],
    boundaries=[call(ROW.T, ROW.T, 4)],
    draw=partial(_draw, "image", "delta"),
    returns="the gradient",
    mistakes={
        "a shared weight's gradient is the sum over the pixels, not their mean": "sum ==> mean",
        "it is turned by 180 degrees: shift the image, not delta": (
            "return gradient ==> return gradient[::-1, ::-1]"
        ),
        **PADDING_MISTAKES,
    },
)

image_gradient = in_lesson_12(
    "image_gradient",
    [call(KERNEL, ROW, 1, gives=array([[45, 456, 560]]))],
    boundaries=[call(KERNEL, ROW.T, 4)],
    draw=partial(_draw, "kernel", "delta"),
    returns="the gradient",
    mistakes={
        "on the way back, the kernel is turned by 180 degrees": "[::-1, ::-1] ==> ",
        "transposing the kernel is not turning it by 180 degrees": "[::-1, ::-1] ==> .T",
        "reverse the kernel's columns as well as its rows": "[::-1, ::-1] ==> [::-1]",
        NO_DILATION: "::-1], dilation) ==> ::-1], 1)",
    },
)

receptive_field = in_lesson_12(
    "receptive_field",
    [call([3, 3], [1, 1], gives=5), call([3, 5], [1, 2], gives=11)],
    boundaries=[call([1], [4])],
    draw=lambda rng, size: call(
        rng.choice([1, 3, 5, 7], size).tolist(), rng.integers(1, 9, size).tolist()
    ),
    mistakes={
        "count the pixel in the middle too": "1 + sum ==> sum",
        "a kernel has side - 1 gaps between its weights": "(side - 1) ==> side",
    },
)


def _draw_heat(rng: Generator, size: int) -> Case:
    shape = (size + 1, size + 2)
    different = rng.permutation(shape[0] * shape[1]) + 1  # so that one pixel is the brightest
    return call(different.reshape(shape) / different.max(), int(rng.integers(1, 3)))


local_soft_argmax = in_lesson_12(
    "local_soft_argmax",
    [call(floats([[0.5, 0, 0, 0.75, 0.25]]), 1, gives=(3.25, 0.0))],
    boundaries=[call(floats([[0.9, 0.3, 0.1], [0.2, 0.1, 0.8]]), radius) for radius in (0, 1, 5)],
    draw=_draw_heat,
    returns=("x", "y"),
    mistakes={
        SWAPPED: "* x), np.sum(weights * y) ==> * y), np.sum(weights * x)",
        "divide by the sum inside the square, not by that of the whole map": (
            "np.sum(heat * near) ==> np.sum(heat)"
        ),
    },
)

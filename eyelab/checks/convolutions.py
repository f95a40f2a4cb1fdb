"""The exercises of lesson 12. SciPy and finite differences give the random cases' answers."""

import numpy as np
from scipy import ndimage

from eyelab.arrays import Floats
from eyelab.checks.attempts import Inputs
from eyelab.checks.exercise import Exercise
from eyelab.checks.hints import SWAPPED
from eyelab.checks.trials import Case
from eyelab.nn.training import numerical_gradient

LESSON = "12"
KERNEL = np.arange(1.0, 10).reshape(3, 3)
ROW = np.array([[1.0, 10, 100]])
EDGE_PADDING = ("np.pad(image, dilation)", "np.pad(image, dilation, 'edge')")
NO_DILATION = ("dilation):\n", "ignored):\n    dilation = 1\n")
ZEROS_HINT = "pixels outside the image count as 0; do not repeat the edge"
DILATION_HINT = "the dilation is ignored: neighbouring weights read pixels that far apart"


def _by_scipy(image: Floats, kernel: Floats, dilation: int) -> Floats:
    spread = np.zeros((2 * dilation + 1, 2 * dilation + 1))
    spread[::dilation, ::dilation] = kernel
    return ndimage.correlate(image, spread, mode="constant")


def _draw(rng: np.random.Generator, size: int) -> tuple[Floats, Floats, Floats, int]:
    """An image, a kernel, a delta and a dilation. Tenths are easy to check by hand."""
    image, delta = rng.integers(-20, 21, (2, *rng.permutation([size + 1, size + 2]))) / 10
    return image, rng.integers(-20, 21, (3, 3)) / 10, delta, int(rng.integers(1, 4))


def _finite_differences(
    image: Floats, kernel: Floats, delta: Floats, dilation: int, of: Floats
) -> Floats:
    """The gradient of a loss whose dL/dz is `delta`. It is linear, so a step of 1 is exact."""

    def loss() -> float:
        return float(np.vdot(delta, _by_scipy(image, kernel, dilation)))

    return numerical_gradient(loss, of, nudge=1.0)


def _draw_convolution(rng: np.random.Generator, size: int) -> Case:
    image, kernel, _, dilation = _draw(rng, size)
    inputs = {"image": image, "kernel": kernel, "dilation": dilation}
    return Case(inputs, _by_scipy(image, kernel, dilation))


def _draw_kernel_gradient(rng: np.random.Generator, size: int) -> Case:
    image, kernel, delta, dilation = _draw(rng, size)
    inputs = {"image": image, "delta": delta, "dilation": dilation}
    return Case(inputs, _finite_differences(image, kernel, delta, dilation, of=kernel))


def _draw_image_gradient(rng: np.random.Generator, size: int) -> Case:
    image, kernel, delta, dilation = _draw(rng, size)
    inputs = {"kernel": kernel, "delta": delta, "dilation": dilation}
    return Case(inputs, _finite_differences(image, kernel, delta, dilation, of=image))


def _draw_layers(rng: np.random.Generator, size: int) -> Inputs:
    sides, dilations = rng.choice([1, 3, 5, 7], size), rng.integers(1, 9, size)
    return {"sides": sides.tolist(), "dilations": dilations.tolist()}


def _draw_heat(rng: np.random.Generator, size: int) -> Inputs:
    shape = (size + 1, size + 2)
    different = rng.permutation(shape[0] * shape[1]) + 1  # so that one pixel is the brightest
    return {"heat": different.reshape(shape) / different.max(), "radius": int(rng.integers(1, 3))}


convolve = Exercise(
    "convolve",
    [
        Case({"image": ROW, "kernel": KERNEL, "dilation": 1}, np.array([[65, 654, 540]])),
        Case({"image": ROW, "kernel": KERNEL, "dilation": 2}, np.array([[605, 50, 504]])),
    ],
    lesson=LESSON,
    boundaries=[{"image": ROW.T, "kernel": KERNEL, "dilation": 4}],
    draw=_draw_convolution,
    returns="the output",
    mistakes={
        "the kernel is flipped, as in a mathematician's convolution; a network's is not": (
            "kernel[i, j]",
            "kernel[2 - i, 2 - j]",
        ),
        "the kernel is transposed: its first index goes down the image": (
            "kernel[i, j]",
            "kernel[j, i]",
        ),
        ZEROS_HINT: EDGE_PADDING,
        DILATION_HINT: NO_DILATION,
    },
)

kernel_gradient = Exercise(
    "kernel_gradient",
    [
        Case(
            {"image": ROW, "delta": np.array([[1.0, 2, 3]]), "dilation": 1},
            np.array([[0, 0, 0], [32, 321, 210], [0, 0, 0]]),
        )
    ],
    lesson=LESSON,
    boundaries=[{"image": ROW.T, "delta": ROW.T, "dilation": 4}],
    draw=_draw_kernel_gradient,
    returns="the gradient",
    mistakes={
        "a shared weight's gradient is the sum over the pixels, not their mean": ("sum", "mean"),
        "it is turned by 180 degrees: shift the image, not delta": (
            "return gradient",
            "return gradient[::-1, ::-1]",
        ),
        ZEROS_HINT: EDGE_PADDING,
        DILATION_HINT: NO_DILATION,
    },
)

image_gradient = Exercise(
    "image_gradient",
    [Case({"kernel": KERNEL, "delta": ROW, "dilation": 1}, np.array([[45, 456, 560]]))],
    lesson=LESSON,
    boundaries=[{"kernel": KERNEL, "delta": ROW.T, "dilation": 4}],
    draw=_draw_image_gradient,
    returns="the gradient",
    mistakes={
        "on the way back, the kernel is turned by 180 degrees": ("[::-1, ::-1]", ""),
        "transposing the kernel is not turning it by 180 degrees": ("[::-1, ::-1]", ".T"),
        "reverse the kernel's columns as well as its rows": ("[::-1, ::-1]", "[::-1]"),
        DILATION_HINT: ("::-1], dilation)", "::-1], 1)"),
    },
)

receptive_field = Exercise(
    "receptive_field",
    [
        Case({"sides": [3, 3], "dilations": [1, 1]}, 5),
        Case({"sides": [3, 5], "dilations": [1, 2]}, 11),
    ],
    lesson=LESSON,
    boundaries=[{"sides": [1], "dilations": [4]}],
    draw=_draw_layers,
    mistakes={
        "count the pixel in the middle too": ("1 + sum", "sum"),
        "a kernel has side - 1 gaps between its weights": ("(side - 1)", "side"),
    },
)

local_soft_argmax = Exercise(
    "local_soft_argmax",
    [Case({"heat": np.array([[0.5, 0, 0, 0.75, 0.25]]), "radius": 1}, (3.25, 0.0))],
    lesson=LESSON,
    boundaries=[
        {"heat": np.array([[0.9, 0.3, 0.1], [0.2, 0.1, 0.8]]), "radius": radius}
        for radius in (0, 1, 5)
    ],
    draw=_draw_heat,
    returns=("x", "y"),
    mistakes={
        SWAPPED: ("* x), np.sum(weights * y)", "* y), np.sum(weights * x)"),
        "divide by the sum inside the square, not by that of the whole map": (
            "np.sum(heat * near)",
            "np.sum(heat)",
        ),
    },
)

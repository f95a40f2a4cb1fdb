"""The twelve steps of workshop 5b, in which a student writes the label-map detector."""

from functools import partial
from itertools import pairwise
from math import log
from typing import Any

import numpy as np
from numpy.random import Generator

from eyelab.arrays import Floats
from eyelab.checks.cases import SWAPPED, Case, call, floats, grey_levels, mask
from eyelab.checks.differences import Each, kind_of
from eyelab.checks.label_map_script import script
from eyelab.checks.randomness import uniform_patches
from eyelab.checks.rehearsal import Step
from eyelab.checks.stand_ins import BatchLoss, Layers, Painter
from eyelab.checks.trials import Shown

# The notebook counts the layers from 0.
LAYERS, GRADIENTS = Each("layer", ("W", "b"), first=0), Each("layer", ("dW", "db"), first=0)
VALUES = Each("array", first=0, pattern="values[{}]")
SHOWN: Shown = {
    **dict.fromkeys(["layers", "first", "second"], LAYERS),
    **dict.fromkeys(["frames", "maps"], kind_of),
    "values": VALUES,
    "last": ("W", "b"),
}
# The tolerance leaves room for an answer that works in float32.
step = partial(Step, lesson="05b", tolerance=1e-3, shown=SHOWN, script=script)
DRAWS = 1200  # enough to tell a bias of a fifth at one position from chance


def _layer(weights: Any, biases: Any) -> tuple[Floats, Floats]:
    return floats(weights), floats(biases)


def _normal(rng: Generator, shape: Any, mean: float = 0.0, spread: float = 1.0) -> Floats:
    """Random fractions, with few enough digits to read."""
    return rng.normal(mean, spread, shape).round(2)


def _random_layers(rng: Generator, sizes: Any) -> Layers:
    shapes = pairwise(sizes)
    return [(_normal(rng, shape, 0, 0.7), _normal(rng, shape[1], 0.2, 0.3)) for shape in shapes]


def _random_network(rng: Generator, size: int) -> tuple[Layers, Floats]:
    """Up to four layers, and a batch of inputs for them."""
    sizes = rng.integers(2, 5, min(size, 4) + 1)
    return _random_layers(rng, sizes), _normal(rng, (rng.integers(1, 5), sizes[0]))


# Data preparation


def _draw_boxes(rng: Generator, size: int) -> Case:
    corners = rng.integers(-3, size + 2, (rng.integers(1, 4), 2))
    boxes = np.hstack([corners, corners + rng.integers(1, 6, corners.shape)])
    width, height = (size + rng.choice(4, 2, replace=False) + 1).tolist()
    return call(boxes + rng.choice([0, 0.3, 0.5, 0.7], boxes.shape), (width, height))


label_map = step(
    "label_map",
    [
        call(floats([[1, 0, 3, 1]]), (4, 2), gives=[[0, 1, 1, 0], [0, 0, 0, 0]]),
        call(floats([[0.7, 0.2, 2.6, 0.9]]), (4, 1), gives=[[0, 1, 1, 0]]),
    ],
    boundaries=[
        call(np.empty((0, 4)), (3, 2)),
        call(floats([[0.5, 0.5, 2.5, 1.5]]), (4, 3)),
        call(floats([[0, 0, 2, 2], [1, 1, 9, 9]]), (4, 3)),
        call(floats([[-1, -1, 2, 1]]), (4, 3)),
        call(floats([[-3, 0, -1, 2], [0, -3, 2, -1]]), (4, 3)),
    ],
    draw=_draw_boxes,
    returns="the map",
    working={
        "the columns whose middle is in the box": "np.flatnonzero((x0 <= x[0]) & (x[0] < x1))",
        "the rows": "np.flatnonzero((y0 <= y[:, 0]) & (y[:, 0] < y1))",
    },
    mistakes={
        SWAPPED: "width, height = size ==> height, width = size",
        "it is a pixel's middle, x + 0.5, that must be inside the box": " + 0.5 ==> ",
        "where two boxes overlap, the label is still 1": "] = 1 ==> ] += 1",
    },
)


def _patch_case(shape: tuple[int, int, int], side: int, count: int) -> Case:
    """Frames in which a pixel's value tells where it came from."""
    rng = np.random.default_rng(shape)
    frames = grey_levels(rng.permutation(np.prod(shape)).reshape(shape))
    inputs = frames, rng.integers(2, size=shape).astype(np.float32), side, count, rng
    return call(*inputs, gives=uniform_patches(*inputs))


def _draw_patches(rng: Generator, size: int) -> Case:
    side = (size + 3) // 2
    frame_count, down, across = rng.permutation([2, 3, 4]).tolist()
    return _patch_case((frame_count, side + down, side + across), side, DRAWS + size)


random_patches = step(
    "random_patches",
    [_patch_case((2, 3, 4), 2, DRAWS), _patch_case((3, 4, 3), 2, 1)],
    boundaries=[_patch_case((2, 4, 4), 4, 5)],  # only one position is possible
    draw=_draw_patches,
    returns=("patches", "labels"),
    requirement=uniform_patches,
)


def _draw_labels(rng: Generator, size: int) -> Case:
    """Labels of all densities, and a limit that lies between two rates that a label can have."""
    count, side = rng.integers(1, 6), size + 2
    labels = rng.random((count, side, side)) < rng.random((count, 1, 1)) ** 2
    pixels = rng.choice(labels.sum(axis=(1, 2))) + rng.choice([-0.5, 0.5])
    return call(labels.astype(np.float32), round(abs(pixels) / side**2, 4))


BLANK, QUARTER, HALF = [[0, 0], [0, 0]], [[1, 0], [0, 0]], [[1, 1], [0, 0]]
clean_labels = step(
    "clean_labels",
    [call(floats([QUARTER, HALF]), 0.3, gives=[BLANK, HALF])],
    boundaries=[
        *(call(floats([QUARTER, BLANK]), limit) for limit in (0.25, 0)),
        # At the notebook's size, 5 pixels are just below its limit, and 6 are above it.
        call(np.float32(np.arange(256).reshape(16, 16) < [[[5]], [[6]]]), 0.02),
    ],
    draw=_draw_labels,
    returns="the stack of labels",
    working={"each label's r": "response.ravel()"},
    mistakes={
        "it never wipes a label. See that r is a mean, and that the wiping reaches your result": (
            ".mean( ==> .sum("
        ),
        "each patch has an r of its own": "axis=(1, 2),  ==> ",
        "a patch whose r equals `min_response` is kept": ">= ==> >",
    },
)

# The network

# The input (1, 2) gives the sums (3, -1), so the code (3, 0), and the output 2 * 3 - 7 = -1.
SMALL = [_layer([[1, 1], [1, -1]], [0, 0]), _layer([[2], [5]], [-7])]
SMALL_VALUES = [floats([[1, 2]]), floats([[3, 0]]), floats([[-1]])]

forward = step(
    "forward",
    [call(SMALL, floats([[1, 2]]), gives=SMALL_VALUES)],
    boundaries=[call(SMALL, np.zeros((2, 2)))],
    draw=lambda rng, size: call(*_random_network(rng, size)),
    returns=VALUES,
    mistakes={
        "the last layer has no ReLU": "W + b] ==> W + b][:-1] + [(values[-1] @ W + b).clip(0)]",
        "the hidden layers need their ReLU": (
            "np.maximum(values[-1] @ W + b, 0) ==> values[-1] @ W + b"
        ),
        "the list starts with the inputs": "[*values, ==> [*values[1:],",
        "each layer adds its biases": " + b ==> ",
    },
)


def _draw_backward(rng: Generator, size: int) -> Case:
    layers, inputs = _random_network(rng, size)
    values = forward.solution(layers, inputs)
    has_penalty = len(layers) > 1 and rng.random() < 0.8
    code_gradient = _normal(rng, values[1].shape) if has_penalty else 0
    return call(layers, values, _normal(rng, values[-1].shape), code_gradient)


back_through_small = partial(call, SMALL, SMALL_VALUES, floats([[1]]))
OF_LAST = _layer([[3], [0]], [1])  # the last layer's gradients
backward = step(
    "backward",
    [
        back_through_small(0, gives=[_layer([[2, 0], [4, 0]], [2, 0]), OF_LAST]),
        back_through_small(floats([[1, 1]]), gives=[_layer([[3, 0], [6, 0]], [3, 0]), OF_LAST]),
    ],
    boundaries=[back_through_small(floats([[-2, 0]]))],  # the two gradients cancel
    draw=_draw_backward,
    returns=GRADIENTS,
    working={
        "the layer n": "n",
        "dW": "gradients[-1][0]",
        "g": "gradient if n else None",
        "the next delta": "delta if n else None",
    },
    mistakes={
        "the first layer's gradients come first": "gradients[::-1] ==> gradients",
        "no gradient passes a ReLU that is off": " * (values[n] > 0) ==> ",
        "`code_gradient` joins the gradient of values[1]": " + code_gradient ==> ",
        "`code_gradient` joins at values[1] only": "if n == 1 ==> if True",
        "the biases' gradient is a sum over the batch, and not a mean": ".sum( ==> .mean(",
    },
)

# Pretraining


def _draw_code(rng: Generator, size: int) -> Case:
    """Values of ReLUs: many are 0, some are over 1, and none is exactly 1."""
    shape = size + 2, rng.integers(2, 5)
    code = (2 * rng.integers(-20, 80, shape) + 1).clip(min=0) / 100
    return call(code, round(rng.uniform(0.02, 0.3), 3))


PENALTY = 0.25 * log(0.5) + 0.75 * log(1.5)  # for a rate of 0.5 and a target of 0.25
sparsity_penalty = step(
    "sparsity_penalty",
    [
        # The gradient in the rate is 0.75 / 0.5 - 0.25 / 0.5 = 1.
        call(floats([[0.25], [0.75]]), 0.25, gives=(PENALTY, floats([[0.5], [0.5]]))),
        call(floats([[0.1, 0.3], [0.3, 0.1]]), 0.2, gives=(0, np.zeros((2, 2)))),
    ],
    # One unit never fires, and one always does.
    boundaries=[call(floats([[0, 0.5], [0, 3]]), 0.1), call(floats([[2, 0.5], [4, 0.2]]), 0.1)],
    draw=_draw_code,
    returns=("P", "the gradient"),
    working={
        "the rates": "rate",
        "each unit's part of P": "penalty",
        "the gradient's large bracket": "rate_gradient",
    },
    mistakes={
        "each value is 1 / K of its unit's rate, so divide the gradient by K": " / len(code) ==> ",
        "a value above 1 has no effect on the rate, so its gradient is 0": (
            "(code < 1) ==> np.ones_like(code)"
        ),
        "eq. 5 is a sum over the units, and not a mean": "penalty.sum() ==> penalty.mean()",
        "clip the rates, or a unit that never fires gives log 0": ".clip(0.001, 0.999) ==> ",
    },
)


def _draw_dae(rng: Generator, size: int) -> Case:
    pixels, units = rng.integers(2, 5, 2)
    clean = _normal(rng, (size + 1, pixels))
    layers = _random_layers(rng, (pixels, units, pixels))
    noisy = clean * (rng.random(clean.shape) < 0.6)
    target, beta = round(rng.uniform(0.05, 0.2), 3), round(rng.uniform(0.1, 2.5), 2)
    return call(layers, clean, noisy, target, beta)


# The noisy input 0.5 gives the code 0.5 and the output 1, which is 2 less than the clean 3.
ONE_UNIT = [_layer([[1]], [0]), _layer([[2]], [0])], floats([[3]]), floats([[0.5]])
dae_loss = step(
    "dae_loss",
    [call(*ONE_UNIT, 0.5, 1.0, gives=(4, [_layer([[-4]], [-8]), _layer([[-2]], [-4])]))],
    boundaries=[call(*ONE_UNIT, 0.1, 0.0)],
    draw=_draw_dae,
    returns=("L", GRADIENTS),
    working={
        "values[0], which `backward` needs too": "values[0]",
        "the code": "code",
        "the output": "restored",
        "the first term of L": "np.sum(error**2) / len(clean)",
        "P": "penalty",
        "delta": "2 * error / len(clean)",
        "the gradient that joins at the code": "beta * code_gradient",
    },
    mistakes={
        "the network sees the noisy patch": "forward(layers, noisy) ==> forward(layers, clean)",
        "the output is compared with the clean patch": "restored - clean ==> restored - noisy",
        "the gradient of a square has a factor 2": "2 * error ==> error",
        "delta needs the factor 1 / K too": "2 * error / len(clean) ==> 2 * error",
        "beta weights the penalty's gradient too": "beta * code_gradient ==> code_gradient",
    },
)


def _draw_descent(rng: Generator, size: int) -> Case:
    layers, _ = _random_network(rng, (size + 1) // 2)
    rates = rng.uniform(0.03, 0.2, size + 1).round(2).tolist()
    return call(layers, BatchLoss(), rates, *rng.uniform(0.2, 0.9, 2).round(2).tolist())


descent = partial(call, [_layer([[4]], [2])], BatchLoss())  # its gradients are 6 and 10
train = step(
    "train",
    [
        descent([0.25], 0, 0, gives=([_layer([[2.5]], [-0.5])], [34])),
        # The weight's velocity is 6, and then 0.5 * 6 + 3 = 6. The bias's is 10 both times.
        descent([0.25, 0.1], 0.5, 0, gives=([_layer([[1.9]], [-1.5])], [34, 8.5])),
    ],
    boundaries=[descent(rates, 0.9, 0.5) for rates in ([0.0], [0.25], [0, 0, 0.25], [0.25] * 40)],
    draw=_draw_descent,
    returns=(LAYERS, "the list of losses"),
    working={
        "v of layer 0's W": "velocities[0][0]",
        "v of layer 0's b": "velocities[0][1]",
        "layer 0's new W": "layers[0][0]",
    },
    mistakes={
        "it moves uphill: add the gradient to v, and subtract v": "value -= ==> value +=",
        "the velocities do not carry over from one step to the next": "*= momentum ==> *= 0",
        "the weight penalty's gradient is 2 * decay times W itself": "decay * W ==> decay * dW",
        "the gradient of the weight penalty has a factor 2": "2 * decay ==> decay",
        "the biases have no weight penalty": "(b, db, vb) ==> (b, db + 2 * decay * b, vb)",
    },
)

# Fine-tuning


def _draw_stack(rng: Generator, size: int) -> Case:
    pixels, wide, narrow = rng.integers(1, size + 2, 3)
    first = _random_layers(rng, (pixels, wide, pixels))
    second = _random_layers(rng, (wide, narrow, wide))
    return call(first, second, *_random_layers(rng, (wide, pixels)))


W1, W2, W3, W4, W5 = (_layer([[number]], [0]) for number in range(1, 6))
stack = step(
    "stack",
    [call([W1, W2], [W3, W4], W5, gives=[W1, W3, W4, W5])],
    boundaries=[call([W1, W2], [W1, W2], W5)],
    draw=_draw_stack,
    returns=LAYERS,
    mistakes={
        "DAE 1's decoder draws patches, so `last` takes its place": "2, last] ==> 2, first[1]]",
        "DAE 2's decoder is part of the stack too": "decoder_2, last ==> last",
    },
)


def _draw_labelled(rng: Generator, size: int) -> Case:
    layers, inputs = _random_network(rng, size)
    return call(layers, inputs, floats(rng.integers(2, size=(len(inputs), len(layers[-1][1])))))


UNSURE = [_layer([[0]], [0])]  # z is 0, so the output is 0.5, and delta is 0.5 - 1
SURE = [_layer([[800, -800]], [0, 0])]  # e^z overflows
label_loss = step(
    "label_loss",
    [call(UNSURE, floats([[2]]), floats([[1]]), gives=(log(2), [_layer([[-1]], [-0.5])]))],
    boundaries=[call(SURE, floats([[1]]), floats([labels])) for labels in ([1, 0], [0, 1])],
    draw=_draw_labelled,
    returns=("L", GRADIENTS),
    working={
        "z": "z",
        "log(1 + e^z), by the safe form": "softplus",
        "l, the sigmoid of z": "outputs",
        "delta": "(outputs - labels) / len(inputs)",
    },
    mistakes={
        "delta needs the factor 1 / K too": "labels) / len(inputs), 0 ==> labels), 0",
        "delta compares the labels with the sigmoid of z": "(outputs - labels) ==> (z - labels)",
        "e^z overflows for a large z: use the second form of the loss": (
            "np.maximum(z, 0) + np.log1p(np.exp(-np.abs(z))) ==> np.log(1 + np.exp(z))"
        ),
    },
)

# From a frame to boxes


def _painting(rows: Any, side: int, stride: int, gives: Any = ...) -> Case:
    frame = grey_levels(rows)
    return call(frame, Painter(frame, side), side, stride, gives=gives)


def _draw_painting(rng: Generator, size: int) -> Case:
    side = size // 2 + 2
    frame = rng.choice(256, side + rng.integers(size + 2, size=2), replace=False)
    return _painting(frame, side, int(rng.integers(1, side + 1)))


# The middle column's 2 is painted (2 + 2) / 10 in the first patch, and (2 + 4) / 10 in the second.
WIDE, WIDE_MAP = [[1, 2, 4], [3, 5, 6]], [[0.3, 0.5, 0.8], [0.5, 0.8, 1]]
paint_map = step(
    "paint_map",
    [_painting(WIDE, 2, stride, gives=WIDE_MAP) for stride in (1, 2)],
    boundaries=[_painting([[1, 2], [3, 4]], 2, 1), _painting([[1, 2], [3, 4], [8, 5]], 2, 2)],
    draw=_draw_painting,
    returns="the map",
    working={"the painted patch": "patch", "the sum": "total", "the count": "count"},
    mistakes={
        "where patches overlap, take their mean, and not their sum": "total / count ==> total",
        "where patches overlap, each must add to the total": "] += patch ==> ] = patch",
        "a position that is both on the grid and at the edge counts once": (
            " - side, stride) ==>  - side + 1, stride)"
        ),
    },
)


def _draw_mask(rng: Generator, size: int) -> Case:
    shape = size + 2, 2 * size + 3
    in_use = (rng.random((shape[0], 1)) < 0.75) & (rng.random(shape[1]) < 0.7)
    return call(in_use & (rng.random(shape) < 0.7))


find_boxes = step(
    "find_boxes",
    [
        call(mask(".##. ...."), gives=[(1, 0, 3, 1)]),
        call(mask("##.#.... ##...###"), gives=[(0, 0, 2, 2), (5, 1, 8, 2)]),
    ],
    # The last has equally long runs, on both axes.
    boundaries=[call(mask(rows)) for rows in (".... ....", "#### ####", "#.#.# ..... #.#.#")],
    draw=_draw_mask,
    returns="the list of boxes",
    working={
        "the columns' sums": "mask.sum(axis=0)",
        "x0 and x1": "(x0, x1)",
        "the rows' sums in those columns": "mask[:, x0:x1].sum(axis=1)",
    },
    mistakes={
        "the boxes go from left to right": "sorted(runs[:count]) ==> runs[:count]",
        "keep the longest runs, and not the first ones": "run[0] - run[1] ==> 0",
        "each box's rows come from its own columns only": "mask[:, x0:x1] ==> mask",
        "x1 and y1 are edges, just past the last pixel": "x1, y1)) ==> x1 - 1, y1 - 1))",
    },
)

STEPS = (
    label_map,
    random_patches,
    clean_labels,
    forward,
    backward,
    sparsity_penalty,
    dae_loss,
    train,
    stack,
    label_loss,
    paint_map,
    find_boxes,
)

"""The twelve steps of workshop 5b, in which a student writes the label-map detector."""

from functools import partial
from itertools import pairwise
from math import log
from typing import Any

import numpy as np
from numpy.random import Generator

from eyelab.arrays import Floats
from eyelab.checks.attempts import Inputs
from eyelab.checks.differences import Each, kind_of
from eyelab.checks.hints import SWAPPED
from eyelab.checks.label_map_script import script
from eyelab.checks.randomness import uniform_patches
from eyelab.checks.rehearsal import Step
from eyelab.checks.stand_ins import BatchLoss, Layers, Painter
from eyelab.checks.trials import Case, Shown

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
_step = partial(Step, lesson="05b", tolerance=1e-3, shown=SHOWN, script=script)
DRAWS = 1200  # enough to tell a bias of a fifth at one position from chance


def _floats(*rows: Any) -> Floats:
    return np.array(rows, float)


def _layer(weights: Any, biases: Any) -> tuple[Floats, Floats]:
    return _floats(*weights), _floats(*biases)


def _normal(rng: Generator, shape: Any, mean: float = 0.0, spread: float = 1.0) -> Floats:
    """Random fractions, with few enough digits to read."""
    return rng.normal(mean, spread, shape).round(2)


def _random_layers(rng: Generator, sizes: Any) -> Layers:
    return [
        (_normal(rng, shape, 0, 0.7), _normal(rng, shape[1], 0.2, 0.3)) for shape in pairwise(sizes)
    ]


def _random_network(rng: Generator, size: int) -> tuple[Layers, Floats]:
    """Up to four layers, and a batch of inputs for them."""
    sizes = rng.integers(2, 5, min(size, 4) + 1)
    return _random_layers(rng, sizes), _normal(rng, (rng.integers(1, 5), sizes[0]))


# Data preparation


def _draw_boxes(rng: Generator, size: int) -> Inputs:
    corners = rng.integers(-3, size + 2, (rng.integers(1, 4), 2))
    boxes = np.hstack([corners, corners + rng.integers(1, 6, corners.shape)])
    width, height = (size + rng.choice(4, 2, replace=False) + 1).tolist()
    return {"boxes": boxes + rng.choice([0, 0.3, 0.5, 0.7], boxes.shape), "size": (width, height)}


label_map = _step(
    "label_map",
    [
        Case({"boxes": _floats([1, 0, 3, 1]), "size": (4, 2)}, [[0, 1, 1, 0], [0, 0, 0, 0]]),
        Case({"boxes": _floats([0.7, 0.2, 2.6, 0.9]), "size": (4, 1)}, [[0, 1, 1, 0]]),
    ],
    boundaries=[
        {"boxes": np.empty((0, 4)), "size": (3, 2)},
        {"boxes": _floats([0.5, 0.5, 2.5, 1.5]), "size": (4, 3)},
        {"boxes": _floats([0, 0, 2, 2], [1, 1, 9, 9]), "size": (4, 3)},
        {"boxes": _floats([-1, -1, 2, 1]), "size": (4, 3)},
        {"boxes": _floats([-3, 0, -1, 2], [0, -3, 2, -1]), "size": (4, 3)},
    ],
    draw=_draw_boxes,
    returns="the map",
    working={
        "the columns whose middle is in the box": "np.flatnonzero((x0 <= x[0]) & (x[0] < x1))",
        "the rows": "np.flatnonzero((y0 <= y[:, 0]) & (y[:, 0] < y1))",
    },
    mistakes={
        SWAPPED: ("width, height = size", "height, width = size"),
        "it is a pixel's middle, x + 0.5, that must be inside the box": (" + 0.5", ""),
        "where two boxes overlap, the label is still 1": ("] = 1", "] += 1"),
    },
)


def _patch_case(shape: tuple[int, int, int], side: int, count: int) -> Case:
    """Frames in which a pixel's value tells where it came from."""
    rng = np.random.default_rng(shape)
    frames = rng.permutation(np.prod(shape)).reshape(shape).astype(np.uint8)
    maps = rng.integers(2, size=shape).astype(np.float32)
    inputs = {"frames": frames, "maps": maps, "side": side, "count": count, "rng": rng}
    return Case(inputs, uniform_patches(frames, maps, side, count, rng))


def _draw_patch_case(rng: Generator, size: int) -> Case:
    side = (size + 3) // 2
    frame_count, down, across = rng.permutation([2, 3, 4]).tolist()
    return _patch_case((frame_count, side + down, side + across), side, DRAWS + size)


random_patches = _step(
    "random_patches",
    [_patch_case((2, 3, 4), 2, DRAWS), _patch_case((3, 4, 3), 2, 1)],
    boundaries=[_patch_case((2, 4, 4), 4, 5)],  # only one position is possible
    draw=_draw_patch_case,
    returns=("patches", "labels"),
    requirement=uniform_patches,
)


def _draw_labels(rng: Generator, size: int) -> Inputs:
    """Labels of all densities, and a limit that lies between two rates that a label can have."""
    count, side = rng.integers(1, 6), size + 2
    labels = rng.random((count, side, side)) < rng.random((count, 1, 1)) ** 2
    pixels = rng.choice(labels.sum(axis=(1, 2))) + rng.choice([-0.5, 0.5])
    return {"labels": labels.astype(np.float32), "min_response": round(abs(pixels) / side**2, 4)}


clean_labels = _step(
    "clean_labels",
    [
        Case(
            {"labels": _floats([[1, 0], [0, 0]], [[1, 1], [0, 0]]), "min_response": 0.3},
            [[[0, 0], [0, 0]], [[1, 1], [0, 0]]],
        )
    ],
    boundaries=[
        {"labels": _floats([[1, 0], [0, 0]], [[0, 0], [0, 0]]), "min_response": limit}
        for limit in (0.25, 0)
    ]
    # At the notebook's size, 5 pixels are just below its limit, and 6 are above it.
    + [
        {
            "labels": np.float32(np.arange(256).reshape(16, 16) < [[[5]], [[6]]]),
            "min_response": 0.02,
        }
    ],
    draw=_draw_labels,
    returns="the stack of labels",
    working={"each label's r": "response.ravel()"},
    mistakes={
        "it never wipes a label. See that r is a mean, and that the wiping reaches your result": (
            ".mean(",
            ".sum(",
        ),
        "each patch has an r of its own": ("axis=(1, 2), ", ""),
        "a patch whose r equals `min_response` is kept": (">=", ">"),
    },
)

# The network

# The input (1, 2) gives the sums (3, -1), so the code (3, 0), and the output 2 * 3 - 7 = -1.
_SMALL = [_layer([[1, 1], [1, -1]], [0, 0]), _layer([[2], [5]], [-7])]
_SMALL_VALUES = [_floats([1, 2]), _floats([3, 0]), _floats([-1])]

forward = _step(
    "forward",
    [Case({"layers": _SMALL, "inputs": _floats([1, 2])}, _SMALL_VALUES)],
    boundaries=[{"layers": _SMALL, "inputs": np.zeros((2, 2))}],
    draw=lambda rng, size: dict(zip(("layers", "inputs"), _random_network(rng, size), strict=True)),
    returns=VALUES,
    mistakes={
        "the last layer has no ReLU": ("W + b]", "W + b][:-1] + [(values[-1] @ W + b).clip(0)]"),
        "the hidden layers need their ReLU": (
            "np.maximum(values[-1] @ W + b, 0)",
            "values[-1] @ W + b",
        ),
        "the list starts with the inputs": ("[*values,", "[*values[1:],"),
        "each layer adds its biases": (" + b", ""),
    },
)


def _draw_backward(rng: Generator, size: int) -> Inputs:
    layers, inputs = _random_network(rng, size)
    values = forward.solution(layers, inputs)
    has_penalty = len(layers) > 1 and rng.random() < 0.8
    code_gradient = _normal(rng, values[1].shape) if has_penalty else 0
    delta = _normal(rng, values[-1].shape)
    return {"layers": layers, "values": values, "delta": delta, "code_gradient": code_gradient}


def _backward_through_small(code_gradient: Any) -> Inputs:
    given = {"layers": _SMALL, "values": _SMALL_VALUES, "delta": _floats([1])}
    return given | {"code_gradient": code_gradient}


backward = _step(
    "backward",
    [
        Case(
            _backward_through_small(0), [_layer([[2, 0], [4, 0]], [2, 0]), _layer([[3], [0]], [1])]
        ),
        Case(
            _backward_through_small(_floats([1, 1])),
            [_layer([[3, 0], [6, 0]], [3, 0]), _layer([[3], [0]], [1])],
        ),
    ],
    boundaries=[_backward_through_small(_floats([-2, 0]))],  # the two gradients cancel
    draw=_draw_backward,
    returns=GRADIENTS,
    working={
        "the layer n": "n",
        "dW": "gradients[-1][0]",
        "g": "gradient if n else None",
        "the next delta": "delta if n else None",
    },
    mistakes={
        "the first layer's gradients come first": ("gradients[::-1]", "gradients"),
        "no gradient passes a ReLU that is off": (" * (values[n] > 0)", ""),
        "`code_gradient` joins the gradient of values[1]": (" + code_gradient", ""),
        "`code_gradient` joins at values[1] only": ("if n == 1", "if True"),
        "the biases' gradient is a sum over the batch, and not a mean": (".sum(", ".mean("),
    },
)

# Pretraining


def _draw_code(rng: Generator, size: int) -> Inputs:
    """Values of ReLUs: many are 0, some are over 1, and none is exactly 1."""
    shape = size + 2, rng.integers(2, 5)
    code = (2 * rng.integers(-20, 80, shape) + 1).clip(min=0) / 100
    return {"code": code, "target": round(rng.uniform(0.02, 0.3), 3)}


sparsity_penalty = _step(
    "sparsity_penalty",
    [
        # The rate is 0.5, so the gradient in it is 0.75 / 0.5 - 0.25 / 0.5 = 1.
        Case(
            {"code": _floats([0.25], [0.75]), "target": 0.25},
            (0.25 * log(0.5) + 0.75 * log(1.5), _floats([0.5], [0.5])),
        ),
        Case({"code": _floats([0.1, 0.3], [0.3, 0.1]), "target": 0.2}, (0, np.zeros((2, 2)))),
    ],
    boundaries=[
        {"code": _floats([0, 0.5], [0, 3]), "target": 0.1},  # one unit never fires
        {"code": _floats([2, 0.5], [4, 0.2]), "target": 0.1},  # one always does
    ],
    draw=_draw_code,
    returns=("P", "the gradient"),
    working={
        "the rates": "rate",
        "each unit's part of P": "penalty",
        "the gradient's large bracket": "rate_gradient",
    },
    mistakes={
        "each value is 1 / K of its unit's rate, so divide the gradient by K": (" / len(code)", ""),
        "a value above 1 has no effect on the rate, so its gradient is 0": (
            "(code < 1)",
            "np.ones_like(code)",
        ),
        "eq. 5 is a sum over the units, and not a mean": ("penalty.sum()", "penalty.mean()"),
        "clip the rates, or a unit that never fires gives log 0": (".clip(0.001, 0.999)", ""),
    },
)


def _draw_dae(rng: Generator, size: int) -> Inputs:
    pixels, units = rng.integers(2, 5, 2)
    clean = _normal(rng, (size + 1, pixels))
    return {
        "layers": _random_layers(rng, (pixels, units, pixels)),
        "clean": clean,
        "noisy": clean * (rng.random(clean.shape) < 0.6),
        "target": round(rng.uniform(0.05, 0.2), 3),
        "beta": round(rng.uniform(0.1, 2.5), 2),
    }


# The noisy input 0.5 gives the code 0.5 and the output 1, which is 2 less than the clean 3.
_ONE_UNIT = {
    "layers": [_layer([[1]], [0]), _layer([[2]], [0])],
    "clean": _floats([3]),
    "noisy": _floats([0.5]),
}

dae_loss = _step(
    "dae_loss",
    [
        Case(
            _ONE_UNIT | {"target": 0.5, "beta": 1.0},
            (4, [_layer([[-4]], [-8]), _layer([[-2]], [-4])]),
        )
    ],
    boundaries=[_ONE_UNIT | {"target": 0.1, "beta": 0.0}],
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
        "the network sees the noisy patch": ("forward(layers, noisy)", "forward(layers, clean)"),
        "the output is compared with the clean patch": ("restored - clean", "restored - noisy"),
        "the gradient of a square has a factor 2": ("2 * error", "error"),
        "delta needs the factor 1 / K too": ("2 * error / len(clean)", "2 * error"),
        "beta weights the penalty's gradient too": ("beta * code_gradient", "code_gradient"),
    },
)


def _descent(layers: Layers, rates: list[float], momentum: float, decay: float) -> Inputs:
    given = {"layers": layers, "batch_loss": BatchLoss(), "rates": rates}
    return given | {"momentum": momentum, "decay": decay}


def _draw_descent(rng: Generator, size: int) -> Inputs:
    layers, _ = _random_network(rng, (size + 1) // 2)
    rates = rng.uniform(0.03, 0.2, size + 1).round(2).tolist()
    return _descent(layers, rates, *rng.uniform(0.2, 0.9, 2).round(2).tolist())


_ONE_WEIGHT = [_layer([[4]], [2])]  # its gradients are 6 and 10

train = _step(
    "train",
    [
        Case(_descent(_ONE_WEIGHT, [0.25], 0, 0), ([_layer([[2.5]], [-0.5])], [34])),
        # The weight's velocity is 6, and then 0.5 * 6 + 3 = 6. The bias's is 10 both times.
        Case(_descent(_ONE_WEIGHT, [0.25, 0.1], 0.5, 0), ([_layer([[1.9]], [-1.5])], [34, 8.5])),
    ],
    boundaries=[
        _descent(_ONE_WEIGHT, rates, 0.9, 0.5)
        for rates in ([0.0], [0.25], [0, 0, 0.25], [0.25] * 40)
    ],
    draw=_draw_descent,
    returns=(LAYERS, "the list of losses"),
    working={
        "v of layer 0's W": "velocities[0][0]",
        "v of layer 0's b": "velocities[0][1]",
        "layer 0's new W": "layers[0][0]",
    },
    mistakes={
        "it moves uphill: add the gradient to v, and subtract v": ("value -=", "value +="),
        "the velocities do not carry over from one step to the next": ("*= momentum", "*= 0"),
        "the weight penalty's gradient is 2 * decay times W itself": ("decay * W", "decay * dW"),
        "the gradient of the weight penalty has a factor 2": ("2 * decay", "decay"),
        "the biases have no weight penalty": ("(b, db, vb)", "(b, db + 2 * decay * b, vb)"),
    },
)

# Fine-tuning


def _draw_stack(rng: Generator, size: int) -> Inputs:
    pixels, wide, narrow = rng.integers(1, size + 2, 3)
    return {
        "first": _random_layers(rng, (pixels, wide, pixels)),
        "second": _random_layers(rng, (wide, narrow, wide)),
        "last": _random_layers(rng, (wide, pixels))[0],
    }


_W1, _W2, _W3, _W4, _W5 = (_layer([[number]], [0]) for number in range(1, 6))

stack = _step(
    "stack",
    [Case({"first": [_W1, _W2], "second": [_W3, _W4], "last": _W5}, [_W1, _W3, _W4, _W5])],
    boundaries=[{"first": [_W1, _W2], "second": [_W1, _W2], "last": _W5}],
    draw=_draw_stack,
    returns=LAYERS,
    mistakes={
        "DAE 1's decoder draws patches, so `last` takes its place": ("2, last]", "2, first[1]]"),
        "DAE 2's decoder is part of the stack too": ("decoder_2, last", "last"),
    },
)


def _draw_labelled(rng: Generator, size: int) -> Inputs:
    layers, inputs = _random_network(rng, size)
    labels = rng.integers(2, size=(len(inputs), len(layers[-1][1]))).astype(float)
    return {"layers": layers, "inputs": inputs, "labels": labels}


label_loss = _step(
    "label_loss",
    [
        # z is 0, so the output is 0.5, and delta is 0.5 - 1.
        Case(
            {"layers": [_layer([[0]], [0])], "inputs": _floats([2]), "labels": _floats([1])},
            (log(2), [_layer([[-1]], [-0.5])]),
        )
    ],
    boundaries=[  # the network is sure, and e^z overflows
        {"layers": [_layer([[800, -800]], [0, 0])], "inputs": _floats([1]), "labels": labels}
        for labels in (_floats([1, 0]), _floats([0, 1]))
    ],
    draw=_draw_labelled,
    returns=("L", GRADIENTS),
    working={
        "z": "z",
        "log(1 + e^z), by the safe form": "softplus",
        "l, the sigmoid of z": "outputs",
        "delta": "(outputs - labels) / len(inputs)",
    },
    mistakes={
        "delta needs the factor 1 / K too": ("labels) / len(inputs), 0", "labels), 0"),
        "delta compares the labels with the sigmoid of z": ("(outputs - labels)", "(z - labels)"),
        "e^z overflows for a large z: use the second form of the loss": (
            "np.maximum(z, 0) + np.log1p(np.exp(-np.abs(z)))",
            "np.log(1 + np.exp(z))",
        ),
    },
)

# From a frame to boxes


def _painting(rows: Any, side: int, stride: int) -> Inputs:
    frame = np.array(rows, np.uint8)
    return {"frame": frame, "paint": Painter(frame, side), "side": side, "stride": stride}


def _draw_painting(rng: Generator, size: int) -> Inputs:
    side = size // 2 + 2
    shape = side + rng.integers(size + 2, size=2)
    frame = rng.choice(256, shape, replace=False)
    return _painting(frame, side, int(rng.integers(1, side + 1)))


# The middle column's 2 is painted (2 + 2) / 10 in the first patch, and (2 + 4) / 10 in the second.
_WIDE, _WIDE_MAP = [[1, 2, 4], [3, 5, 6]], [[0.3, 0.5, 0.8], [0.5, 0.8, 1]]

paint_map = _step(
    "paint_map",
    [Case(_painting(_WIDE, 2, stride), _WIDE_MAP) for stride in (1, 2)],
    boundaries=[_painting([[1, 2], [3, 4]], 2, 1), _painting([[1, 2], [3, 4], [8, 5]], 2, 2)],
    draw=_draw_painting,
    returns="the map",
    working={"the painted patch": "patch", "the sum": "total", "the count": "count"},
    mistakes={
        "where patches overlap, take their mean, and not their sum": ("total / count", "total"),
        "where patches overlap, each must add to the total": ("] += patch", "] = patch"),
        "a position that is both on the grid and at the edge counts once": (
            " - side, stride)",
            " - side + 1, stride)",
        ),
    },
)


def _mask(*rows: str) -> Inputs:
    return {"mask": np.array([[pixel == "#" for pixel in row] for row in rows])}


def _draw_mask(rng: Generator, size: int) -> Inputs:
    shape = size + 2, 2 * size + 3
    in_use = (rng.random((shape[0], 1)) < 0.75) & (rng.random(shape[1]) < 0.7)
    return {"mask": in_use & (rng.random(shape) < 0.7)}


find_boxes = _step(
    "find_boxes",
    [
        Case(_mask(".##.", "...."), [(1, 0, 3, 1)]),
        Case(_mask("##.#....", "##...###"), [(0, 0, 2, 2), (5, 1, 8, 2)]),
    ],
    boundaries=[
        _mask("....", "...."),
        _mask("####", "####"),
        _mask("#.#.#", ".....", "#.#.#"),  # equally long runs, on both axes
    ],
    draw=_draw_mask,
    returns="the list of boxes",
    working={
        "the columns' sums": "mask.sum(axis=0)",
        "x0 and x1": "(x0, x1)",
        "the rows' sums in those columns": "mask[:, x0:x1].sum(axis=1)",
    },
    mistakes={
        "the boxes go from left to right": ("sorted(runs[:count])", "runs[:count]"),
        "keep the longest runs, and not the first ones": ("run[0] - run[1]", "0"),
        "each box's rows come from its own columns only": ("mask[:, x0:x1]", "mask"),
        "x1 and y1 are edges, just past the last pixel": ("x1, y1))", "x1 - 1, y1 - 1))"),
    },
)

STEPS = (
    *(label_map, random_patches, clean_labels, forward, backward, sparsity_penalty),
    *(dae_loss, train, stack, label_loss, paint_map, find_boxes),
)

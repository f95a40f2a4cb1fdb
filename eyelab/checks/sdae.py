"""The exercises of lessons 01 to 05, and lesson 04's claims about training."""

from functools import partial
from itertools import product
from math import log
from typing import Any

import numpy as np
from numpy.random import Generator

from eyelab.arrays import Floats
from eyelab.checks.cases import EDGES, SWAPPED, Case, call, floats, mask
from eyelab.checks.exercise import Exercise
from eyelab.checks.randomness import set_to_row_means
from eyelab.checks.verdict import confirm
from eyelab.sdae.detector import LabelMapDetector

BOX = ("x0", "y0", "x1", "y1")
FIXED_BOX = (3, 4, 7, 8)
# Before its side, touching it, across either end, around it, inside it, and beyond it.
SPANS = [(-3, -1), (-2, 0), (-1, 2), (3, 6), (-1, 6), (1, 3), (4, 5), (6, 9)]
# Every way in which a box can lie beside FIXED_BOX, across and down.
NEIGHBOURS = [(3 + x0, 4 + y0, 3 + x1, 4 + y1) for (x0, x1), (y0, y1) in product(SPANS, SPANS)]
BATCH_MEAN = "a lost factor: the loss is a mean over the rows of the batch"
# For the solutions that find the area which two rectangles share.
OVERLAP_MISTAKES = {
    "rectangles that do not touch give a negative length, which must count as 0": (
        "max(across, 0) * max(down, 0) ==> across * down"
    ),
    "a gap in just one direction, across or down, already means that nothing is shared": (
        "max(across, 0) * max(down, 0) ==> 0 if across <= 0 and down <= 0 else across * down"
    ),
    "two negative lengths make a positive area: set each to 0 before you multiply": (
        "max(across, 0) * max(down, 0) ==> max(across * down, 0)"
    ),
}


def _random_box(rng: Generator, size: int) -> tuple[int, int, int, int]:
    """A box that starts within `size` pixels of the corner, with sides of up to 2 * size + 1."""
    x0, y0 = rng.integers(size + 1, size=2).tolist()
    width, height = rng.integers(1, 2 * size + 2, size=2).tolist()
    return x0, y0, x0 + width, y0 + height


def _activations(rng: Generator, rows: int, columns: Any) -> Floats:
    """Outputs of sigmoids, from 0.05 to 0.95, with few digits."""
    return rng.integers(1, 20, (rows, columns)) / 20


in_lesson_01 = partial(Exercise, lesson="01")


def _draw_box_in_frame(rng: Generator, size: int) -> Case:
    box = _random_box(rng, size)
    return call(box, box[2] + int(rng.integers(2 * size)))


mirror_box = in_lesson_01(
    "mirror_box",
    [call((1, 2, 4, 7), 10, gives=[6, 2, 9, 7]), call((30, 5, 31, 9), 41, gives=[10, 5, 11, 9])],
    boundaries=[
        call((0, 0, 80, 44), 80),
        call((0, 3, 2, 5), 9),
        call((7, 3, 9, 5), 9),
        call((0, 0, 1, 1), 1),
    ],
    draw=_draw_box_in_frame,
    returns=BOX,
    mistakes={
        "x0 must stay the smaller edge: mirroring turns the right edge into the left one": (
            "width - x1, y0, width - x0, y1 ==> width - x0, y0, width - x1, y1"
        ),
        "an off-by-one box: edges run from 0 to width, not to width - 1": "width - ==> width - 1 -",
        "that mirrors from top to bottom: x and y are swapped": (
            "width - x1, y0, width - x0, y1 ==> x0, width - y1, x1, width - y0"
        ),
    },
)

count_positions = in_lesson_01(
    "count_positions",
    [call(7, 5, 3, gives=15), call(80, 44, 36, gives=405)],
    boundaries=[call(4, 4, 4), call(9, 4, 4), call(3, 5, 1)],
    draw=lambda rng, size: call(*(size + rng.integers(3 * size, size=2)).tolist(), size),
    mistakes={
        "off by one: a patch may touch both edges of the frame": " + 1 ==> ",
        "that counts patches which do not overlap, and ours may": " - size + 1 ==>  // size",
    },
)


def _draw_box_and_patch(rng: Generator, size: int) -> Case:
    """Patches up to the paper's size, so that r takes values from under 0.01 to 1."""
    x, y = rng.integers(size + 1, size=2).tolist()
    side = int(rng.choice([size + 1, 6 * size]))
    return call(_random_box(rng, size), x, y, side)


response_from_box = in_lesson_01(
    "response_from_box",
    [
        call((2, 1, 7, 4), 4, 0, 5, gives=9 / 25),
        call((0, 0, 9, 9), 2, 3, 4, gives=1.0),
        call((0, 0, 2, 2), 4, 5, 4, gives=0.0),
    ],
    boundaries=[call(box, *FIXED_BOX[:2], 4) for box in NEIGHBOURS],
    draw=_draw_box_and_patch,
    returns="r",
    mistakes={
        "that is a count of pixels: eq. 1 divides it by the patch's area": " / size**2 ==> ",
        "a lost factor: eq. 1 divides by the patch's area, not by its side": "size**2 ==> size",
        "that is the fraction of the box, not of the patch": "size**2 ==> ((x1 - x0) * (y1 - y0))",
        EDGES: ", 0) ==>  + 1, 0)",
        SWAPPED: "x0, y0, x1, y1 = box ==> y0, x0, y1, x1 = box",
        **OVERLAP_MISTAKES,
    },
)

in_lesson_02 = partial(Exercise, lesson="02")


def _noise_case(x: Floats, level: float, seed: int = 0) -> Case:
    return call(x, level, np.random.default_rng(seed), gives=set_to_row_means(x, level))


def _rows(rng: Generator, rows: int, columns: int) -> Floats:
    """Rows with different means, and no value near its row's, so that every replacement shows."""
    is_high = rng.permuted(np.arange(columns) < np.full((rows, 1), columns // 4), axis=1)
    return rng.uniform(0, 2, (rows, columns)) + 12 * is_high + rng.uniform(10, 50, (rows, 1))


def _draw_noise(rng: Generator, size: int) -> Case:
    level = float(rng.choice([0.1, 0.2, 0.3, 0.7, 0.9]))
    return _noise_case(_rows(rng, 10 * size + 160, 160), level, int(rng.integers(1000)))


mean_noise = in_lesson_02(
    "mean_noise",
    [
        *(_noise_case(floats([[1, 2, 6], [4, 7, 7]]), level) for level in (1.0, 0.0)),
        _noise_case(_rows(np.random.default_rng(0), 80, 100), 0.2),
    ],
    boundaries=[
        call(x, 1.0, np.random.default_rng(0))
        for x in (np.arange(8.0)[None], np.arange(8.0)[:, None], np.arange(9.0).reshape(3, 3))
    ],
    draw=_draw_noise,
)


def _draw_decoder_batch(rng: Generator, size: int) -> Case:
    units, pixels = rng.integers(1, 4, size=2)
    return call(*(_activations(rng, size, width) for width in (units, pixels, pixels)))


decoder_gradient = in_lesson_02(
    "decoder_gradient",
    [
        call(
            floats([[1, 0.5]]),
            floats([[0.5, 0.8, 0.5]]),
            floats([[1, 0.3, 0.5]]),
            gives=[[-0.25, 0.16, 0], [-0.125, 0.08, 0]],
        ),
        call(
            floats([[1, 0], [1, 1]]),
            floats([[0.5], [0.5]]),
            floats([[0], [0.1]]),
            gives=[[0.225], [0.1]],
        ),
    ],
    boundaries=[
        call(floats([[hidden]]), floats([[0.25]]), floats([[clean]]))
        for hidden, clean in [(0.5, 0.25), (0, 1), (1, 0)]
    ],
    draw=_draw_decoder_batch,
    returns="the gradient",
    mistakes={
        "the chain rule also passes through the sigmoid": " * restored * (1 - restored) ==> ",
        BATCH_MEAN: " / len(hidden) ==> ",
        "the mean is over the rows only: within a row, the squares are added up": (
            "len(hidden) ==> clean.size"
        ),
    },
)

in_lesson_03 = partial(Exercise, lesson="03")

active_counts = in_lesson_03(
    "active_counts",
    [
        call(floats([[0.9, 0.1, 0.6], [0.2, 0, 0.7]]), gives=[2, 1]),
        call(floats([[0.5, 0.4], [0.51, 1]]), gives=[0, 2]),
    ],
    boundaries=[call(np.full((2, 3), value)) for value in (0.0, 0.5, 1.0)],
    draw=lambda rng, size: call(_activations(rng, size, rng.integers(2, 6))),
    mistakes={
        "that counts for each unit; a patch is a row": "axis=1 ==> axis=0",
        "that is one count for all the patches; each row needs its own": "axis=1 ==> ",
        "that adds up activations, where it should count them": " > 0.5 ==> ",
        "that adds up the activations above 0.5, where it should count them": (
            "(activations > 0.5) ==> (activations * (activations > 0.5))"
        ),
        "that is the fraction of the units that are on, not their number": ".sum( ==> .mean(",
        "exactly 0.5 is not above 0.5": "> ==> >=",
        "a unit is on only above 0.5, not above 0": "> 0.5 ==> > 0",
    },
)

squared_sparsity = in_lesson_03(
    "squared_sparsity",
    [
        call(floats([[0.2, 0, 1], [0.4, 0.2, 0]]), 0.1, gives=(0.2, [[0.2, 0, 0.4]] * 2)),
        call(floats([[0], [0], [0], [0.4]]), 0.5, gives=(0.16, [[-0.2]] * 4)),
    ],
    boundaries=[call(np.full((2, 2), value), 0.25) for value in (0.0, 0.25, 1.0)],
    # No mean of these activations equals such a target, so no gradient is nearly 0.
    draw=lambda rng, size: call(
        _activations(rng, size, rng.integers(2, 6)), float(rng.choice([0.02, 0.07, 0.13]))
    ),
    returns=("S", "the gradient"),
    mistakes={
        "S is the sum over the units, not their mean": "np.sum( ==> np.mean(",
        "both results are divided by the number of units, but S is a sum, not a mean": (
            "return penalty, np.tile(row, ==> return penalty / len(row), np.tile(row / len(row),"
        ),
        "a lost factor: one activation is only a part of its unit's mean": (
            "excess / len(activations) ==> excess"
        ),
        "the gradient needs a row for each patch": "np.tile(row, (len(activations), 1)) ==> row",
    },
)

in_lesson_04 = partial(Exercise, lesson="04")


def confirm_after_training(detector: LabelMapDetector, claim: str, holds: object) -> None:
    """Like `confirm`. If training was interrupted, it asks the student to let it finish instead."""
    if not detector.interrupted_:
        confirm(claim, holds)
        return
    steps = len(detector.history_.get("fine-tuning", []))
    when = f"after {steps:,} steps of fine-tuning" if steps else "before fine-tuning began"
    print(f"… Not checked: {claim}.")
    print(f"  Training was stopped {when}. Run the training cell again, and let it finish.")


count_parameters = in_lesson_04(
    "count_parameters",
    [call([4, 3, 2], gives=23), call([1296, 2048, 1024, 2048, 1296], gives=9_509_136)],
    boundaries=[call([1, 1]), call([5, 1]), call([3, 3, 3, 3])],
    draw=lambda rng, size: call(rng.integers(1, 10, size + 1).tolist()),
    mistakes={
        "the biases count too": " + units ==> ",
        "a bias belongs to a layer's output, not to its input": " + units ==>  + inputs",
        "each unit has a bias of its own, not one for the whole layer": " + units ==>  + 1",
        "the input has no biases": "total = 0 ==> total = sizes[0]",
    },
)


def _draw_outputs(rng: Generator, size: int) -> Case:
    outputs = _activations(rng, size, rng.integers(1, 4))
    return call(outputs, rng.choice([0, 0.25, 1], outputs.shape), float(rng.choice([0.5, 2, 5])))


weighted_cross_entropy = in_lesson_04(
    "weighted_cross_entropy",
    [
        call(floats([[0.5, 0.5]]), floats([[1, 0]]), 3.0, gives=(4 * log(2), [[-6, 2]])),
        call(floats([[0.25], [0.75]]), floats([[1], [0]]), 2.0, gives=(3 * log(2), [[-4], [2]])),
    ],
    boundaries=[
        call(floats([[0.02, 0.98]]), np.full((1, 2), target), weight)
        for target, weight in [(1.0, 1.0), (0.0, 4.0), (0.5, 0.0)]
    ],
    draw=_draw_outputs,
    returns=("the loss", "the gradient"),
    mistakes={
        "the weight belongs on the eye's term": (
            "weight * targets, 1 - targets ==> targets, weight * (1 - targets)"
        ),
        "the weight belongs on the eye's term only": (
            "weight * targets, 1 - targets ==> weight * targets, weight * (1 - targets)"
        ),
        "that is the gradient with respect to z; the network wants it for the outputs l": (
            "gradient / rows ==> gradient * outputs * (1 - outputs) / rows"
        ),
        BATCH_MEAN: "len(outputs) ==> 1",
        "the loss is a mean over the rows, so its gradient is divided by their number too": (
            "gradient / rows ==> gradient"
        ),
        "the mean is over the rows only: within a row, the losses are added up": (
            "len(outputs) ==> outputs.size"
        ),
        "the loss takes the mean within each row too, where it should take the sum": (
            "losses.sum() / rows ==> losses.mean()"
        ),
    },
)

in_lesson_05 = partial(Exercise, lesson="05")


def _draw_mask(rng: Generator, size: int) -> Case:
    pixels = np.zeros((size + 1, rng.integers(2, 6)), bool)
    pixels.flat[rng.integers(pixels.size, size=3)] = True
    return call(pixels)


mask_box = in_lesson_05(
    "mask_box",
    [
        call(mask("..... ..##. ...##"), gives=[2, 1, 5, 3]),
        call(mask(".#.. .... ...#"), gives=[1, 0, 4, 3]),
    ],
    boundaries=[call(mask(rows)) for rows in ("#", "### ###", ".# #.", "#.#", ". # .")],
    draw=_draw_mask,
    returns=BOX,
    mistakes={
        SWAPPED: "ys, xs = ==> xs, ys =",
        EDGES: " + 1 ==> ",
        "the last two numbers are x1 and y1, not the width and the height": (
            "xs.max() + 1, ys.max() + 1 ==> np.ptp(xs) + 1, np.ptp(ys) + 1"
        ),
    },
)

box_iou = in_lesson_05(
    "box_iou",
    [
        call((0, 0, 4, 2), (2, 1, 6, 4), gives=2 / 18),
        call((0, 0, 4, 4), (1, 1, 3, 3), gives=0.25),
        call((0, 0, 2, 2), (3, 3, 5, 5), gives=0.0),
    ],
    boundaries=[call(FIXED_BOX, box) for box in [FIXED_BOX, *NEIGHBOURS]],
    draw=lambda rng, size: call(_random_box(rng, size), _random_box(rng, size)),
    returns="the IoU",
    mistakes={
        "the union counts the shared pixels only once": " - shared ==> ",
        EDGES: "across = ==> a, b = np.add([a, b], (0, 0, 1, 1)); across =",
        "either box may start further to the right": "max(a[0], b[0]) ==> b[0]",
        **OVERLAP_MISTAKES,
    },
)


def _draw_counts(rng: Generator, size: int) -> Case:
    matched, false, missed = rng.integers(1, 3 * size, size=3).tolist()
    return call(matched, matched + false, matched + missed)


F1 = "2 * matched / (predicted + true)"
f1_from_counts = in_lesson_05(
    "f1_from_counts",
    [call(3, 4, 6, gives=0.6), call(5, 5, 5, gives=1.0)],
    boundaries=[call(0, 0, 2), call(0, 3, 2), call(1, 1, 2), call(2, 5, 2)],
    draw=_draw_counts,
    returns="F1",
    mistakes={
        "eq. 6 is not the ordinary mean of P and R": (
            f"{F1} ==> (matched / max(predicted, 1) + matched / true) / 2"
        ),
        "that is the ordinary mean of P and R, and eq. 6 is not": (
            f"{F1} ==> (matched / predicted + matched / true) / 2"
        ),
        "with no right box, eq. 6 divides 0 by 0: simplify it first": (
            f"{F1} ==> 2 / (predicted / matched + true / matched)"
        ),
        "a lost factor of 2": "2 *  ==> ",
    },
)

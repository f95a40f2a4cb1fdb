"""For each exercise of lessons 01 to 05: two right solutions, and mistakes with their hints."""

import numpy as np
import pytest
from lesson_helpers import assert_judged_rightly, exercises_of
from scipy import ndimage

from eyelab import LabelMapDetector
from eyelab.checks import sdae as check
from eyelab.metrics import BoxScores, iou
from eyelab.nn.network import Network
from eyelab.nn.training import numerical_gradient
from eyelab.sdae.label_maps import label_map


def overlap(a, b, extra=0, floor=0):
    width = max(min(a[2], b[2]) - max(a[0], b[0]) + extra, floor)
    return width * max(min(a[3], b[3]) - max(a[1], b[1]) + extra, floor)


def overlap_with_and(a, b):
    x0, y0, x1, y1 = max(a[0], b[0]), max(a[1], b[1]), min(a[2], b[2]), min(a[3], b[3])
    return 0 if x1 <= x0 and y1 <= y0 else (x1 - x0) * (y1 - y0)


def overlap_from_b(a, b):
    return overlap((b[0], *a[1:]), b)


def ratio(a, b, overlap=overlap, **how):
    shared = overlap(a, b, **how)
    return shared / (overlap(a, a, **how) + overlap(b, b, **how) - shared)


def square(x, y, size):
    return x, y, x + size, y + size


def mean_noise_by_rows(x, level, rng):
    noisy = x.astype(np.float32)
    for row in noisy:
        row[rng.permutation(len(row))[: round(level * len(row))]] = row.mean()
    return noisy


def replace(x, hit, axis=1):
    return np.where(hit, x.mean(axis=axis, keepdims=True), x)


def mean_noise_in_place(x, level, rng):
    x[:] = replace(x, rng.random(x.shape) < level)
    return x


def decoder_by_nudging(hidden, restored, clean):
    sums, change = np.log(restored / (1 - restored)), np.zeros((hidden.shape[1], clean.shape[1]))
    return numerical_gradient(
        lambda: np.sum((1 / (1 + np.exp(-sums - hidden @ change)) - clean) ** 2) / len(clean),
        change,
    )


def with_nudged_gradient(loss):
    def solution(first, *rest):
        first = first.copy()
        return loss(first, *rest), numerical_gradient(lambda: loss(first, *rest), first)

    return solution


def squared_miss(h, target):
    return np.sum((h.mean(axis=0) - target) ** 2)


def weighted(y, t, w):
    return np.sum(-w * t * np.log(y) - (1 - t) * np.log(1 - y)) / len(y)


def built_parameters(sizes):
    network = Network.random(sizes, "relu", "relu", np.random.default_rng(0))
    return sum(array.size for array in network.parameters)


def extent(mask, past=1):
    ys, xs = np.nonzero(mask)
    return xs.min(), ys.min(), xs.max() + past, ys.max() + past


def extent_by_scipy(mask):
    [(rows, columns)] = ndimage.find_objects(mask.astype(int))
    return [columns.start, rows.start, columns.stop, rows.stop]


RIGHT = {
    "mirror_box": [
        lambda b, w: (w - b[2], b[1], w - b[0], b[3]),
        lambda b, w: extent_by_scipy(label_map([b], (w, 50))[:, ::-1]),
    ],
    "count_positions": [
        lambda w, h, n: (w - n + 1) * (h - n + 1),
        lambda w, h, n: sum(x + n <= w and y + n <= h for x in range(w) for y in range(h)),
    ],
    "response_from_box": [
        lambda b, x, y, n: overlap(b, square(x, y, n)) / n**2,
        lambda b, x, y, n: label_map([b], (80, 44))[y : y + n, x : x + n].mean(),
    ],
    "mean_noise": [
        lambda x, p, rng: np.where(rng.random(x.shape) < p, x.mean(axis=1, keepdims=True), x),
        mean_noise_by_rows,
    ],
    "decoder_gradient": [
        lambda h, y, x: h.T @ (2 * (y - x) * y * (1 - y)) / len(h),
        decoder_by_nudging,
    ],
    "active_counts": [
        lambda h: (h > 0.5).sum(axis=1),
        lambda h: [len([a for a in row if a > 0.5]) for row in h],
    ],
    "squared_sparsity": [
        lambda h, t: (squared_miss(h, t), np.ones_like(h) * 2 * (h.mean(axis=0) - t) / len(h)),
        with_nudged_gradient(squared_miss),
    ],
    "count_parameters": [lambda s: np.dot(np.add(s[:-1], 1), s[1:]), built_parameters],
    "weighted_cross_entropy": [
        lambda y, t, w: (weighted(y, t, w), ((1 - t) / (1 - y) - w * t / y) / len(y)),
        with_nudged_gradient(weighted),
    ],
    "mask_box": [extent, extent_by_scipy],
    "box_iou": [ratio, lambda a, b: iou(a, b).item()],
    "f1_from_counts": [lambda m, p, t: 2 * m / (p + t), lambda *counts: BoxScores(*counts).f1],
}

WRONG = [
    ("mirror_box", lambda b, w: (w - b[0], b[1], w - b[2], b[3]), "smaller edge"),
    ("mirror_box", lambda b, w: (w - 1 - b[2], b[1], w - 1 - b[0], b[3]), "off-by-one"),
    ("mirror_box", lambda b, w: (b[0], w - b[3], b[2], w - b[1]), "swapped"),
    ("count_positions", lambda w, h, n: (w - n) * (h - n), "off by one"),
    ("count_positions", lambda w, h, n: (w // n) * (h // n), "overlap"),
    ("response_from_box", lambda b, x, y, n: overlap(b, square(x, y, n)) / n, "lost factor"),
    ("response_from_box", lambda b, x, y, n: overlap(b, square(y, x, n)) / n**2, "swapped"),
    ("response_from_box", lambda b, x, y, n: overlap(b, square(x, y, n), 1) / n**2, "off-by-one"),
    (
        "response_from_box",
        lambda b, x, y, n: overlap(b, square(x, y, n), floor=-99) / n**2,
        "negative length",
    ),
    (
        "response_from_box",
        lambda b, x, y, n: overlap_with_and(b, square(x, y, n)) / n**2,
        "just one direction",
    ),
    ("mean_noise", lambda x, p, rng: RIGHT["mean_noise"][0](x, 1 - p, rng), "and 100% kept"),
    ("mean_noise", lambda x, p, rng: np.where(rng.random(x.shape) < p, x.mean(), x), "its own"),
    ("mean_noise", lambda x, p, rng: replace(x, rng.random(x.shape) < p, axis=0), "their column"),
    ("mean_noise", lambda x, p, rng: x * (rng.random(x.shape) >= p), "masking"),
    ("mean_noise", lambda x, p, rng: replace(x, rng.random(x.shape[1]) < p), "same columns"),
    ("mean_noise", lambda x, p, rng: replace(x, rng.random((len(x), 1)) < p), "whole rows"),
    ("mean_noise", lambda x, p, rng: replace(x, rng.random(x.shape) < p**2), ""),
    ("mean_noise", mean_noise_in_place, "changes its input"),
    ("decoder_gradient", lambda h, y, x: h.T @ (2 * (y - x)) / len(h), "sigmoid"),
    ("decoder_gradient", lambda h, y, x: h.T @ (2 * (y - x) * y * (1 - y)), "mean over"),
    ("decoder_gradient", lambda h, y, x: h.T @ ((y - x) * y * (1 - y)) / len(h), "0.5 times"),
    (
        "decoder_gradient",
        lambda h, y, x: h.T @ (2 * (x - y) * y * (1 - y)) / len(h),
        "sign of the gradient",
    ),
    ("active_counts", lambda h: (h > 0.5).sum(axis=0), "a patch is a row"),
    ("active_counts", lambda h: (h >= 0.5).sum(axis=1), "exactly 0.5"),
    (
        "squared_sparsity",
        lambda h, t: (squared_miss(h, t), np.ones_like(h) * 2 * (h.mean(axis=0) - t)),
        "lost factor",
    ),
    (
        "squared_sparsity",
        with_nudged_gradient(lambda h, t: squared_miss(h, t) / h.shape[1]),
        "a sum, not a mean",
    ),
    ("active_counts", lambda h: (h > 0.5).mean(axis=1), "fraction of the units"),
    ("squared_sparsity", squared_miss, "expected (S, the gradient)"),
    ("count_parameters", lambda s: np.dot(s[:-1], s[1:]), "biases"),
    ("count_parameters", lambda s: np.dot(s[:-1], np.add(s[1:], 1)), "layer's output"),
    (
        "weighted_cross_entropy",
        with_nudged_gradient(lambda y, t, w: weighted(y, t, w) * len(y)),
        "mean over",
    ),
    (
        "weighted_cross_entropy",
        with_nudged_gradient(lambda y, t, w: weighted(1 - y, 1 - t, w)),
        "eye's term",
    ),
    ("mask_box", lambda mask: extent(mask.T), "swapped"),
    ("mask_box", lambda mask: extent(mask, past=0), "off-by-one"),
    ("box_iou", lambda a, b: overlap(a, b) / (overlap(a, a) + overlap(b, b)), "only once"),
    ("box_iou", lambda a, b: ratio(a, b, extra=1), "off-by-one"),
    ("box_iou", lambda a, b: ratio(a, b, floor=-99), "negative length"),
    ("box_iou", lambda a, b: ratio(a, b, overlap_with_and), "just one direction"),
    ("box_iou", lambda a, b: ratio(a, b, overlap_from_b), "further to the right"),
    ("f1_from_counts", lambda m, p, t: (m / p + m / t) / 2, "ordinary mean"),
    ("f1_from_counts", lambda m, p, t: 2 / (p / m + t / m), "ZeroDivisionError"),
]


@pytest.mark.parametrize("name", exercises_of(check))
def test_an_exercise_tells_unsolved_right_and_wrong_apart(name):
    assert_judged_rightly(getattr(check, name), RIGHT, WRONG)


def test_no_right_noise_fails_by_chance():
    for seed in range(30):

        def noise(x, p, rng, seed=seed):
            rng.random(7 * seed)  # so that each has other draws
            return replace(x, rng.random(x.shape) < p)

        verdict = check.mean_noise.judge(noise)
        assert verdict.status == "passed", verdict.message


@pytest.mark.parametrize(("seed", "told"), [(0, "two calls give the same"), (None, "same seed")])
def test_a_noise_must_draw_from_the_generator_that_it_is_given(seed, told):
    verdict = check.mean_noise.judge(
        lambda x, p, rng: replace(x, np.random.default_rng(seed).random(x.shape) < p)
    )
    assert verdict.status == "wrong" and told in verdict.message


def test_a_small_response_is_not_wiped():
    def wiped(*inputs):
        r = check.response_from_box.solution(*inputs)
        return r if r >= 0.02 else 0

    assert not check.response_from_box.passes(wiped)


def test_feedback_on_a_noise_is_short():
    for name, wrong, _ in WRONG:
        if name == "mean_noise":
            assert len(check.mean_noise.judge(wrong).message.splitlines()) <= 10


def test_a_count_that_is_one_too_large_is_not_blamed_on_a_slice():
    verdict = check.active_counts.judge(lambda h: (h > 0.5).sum(axis=1) + 1)
    assert verdict.status == "wrong" and "slice" not in verdict.message


@pytest.mark.parametrize(
    ("interrupted", "history", "told"),
    [
        (True, {"DAE 1": [1.0]}, "stopped before fine-tuning began"),
        (True, {"fine-tuning": [1.0] * 3}, "stopped after 3 steps"),
        (False, {"fine-tuning": [1.0] * 3}, "changed a setting"),
    ],
)
def test_a_claim_about_training_names_the_right_cause(interrupted, history, told, capsys):
    detector = LabelMapDetector()
    detector.interrupted_, detector.history_ = interrupted, history
    check.confirm_after_training(detector, "it works", False)
    printed = capsys.readouterr().out
    assert told in printed and ("changed a setting" in printed) != interrupted

"""Judging random answers by their distribution, since any order of the draws is right."""

from collections.abc import Iterator
from itertools import combinations
from typing import Any

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view
from scipy.special import chdtrc

from eyelab.arrays import Bools, Floats, Image, Ints
from eyelab.checks.differences import Requirement, kind_of

BY_CHANCE = 1e-9  # how often a right answer may fail one test
FEWEST_EXPECTED = 15  # draws in each class, or the chi-squared test is not valid
MOST_CLASSES = 20


def is_likely(counts: Ints, chances: Floats) -> bool:
    """Pearson's chi-squared test: could classes with these `chances` have had these `counts`?"""
    expected = counts.sum() * chances
    if expected.min() < FEWEST_EXPECTED or counts.size < 2:
        return True
    return chdtrc(counts.size - 1, np.sum((counts - expected) ** 2 / expected)) > BY_CHANCE


def set_to_row_means(x: Floats, level: float) -> Requirement:
    """What `mean_noise` must return. No value of `x` may be near its row's mean."""
    means = x.mean(axis=1, keepdims=True)
    other_values = {
        "the mean of all of x, where each row needs its own": x.mean(),
        "the mean of their column, but a patch is a row": x.mean(axis=0),
        "0, which is masking": 0,
        "a whole number, as in an array of integers": means // 1,
    }

    def faults(answer: Any) -> Iterator[str]:
        if np.shape(answer) != x.shape:
            yield kind_of(answer)
        hit = ~np.isclose(answer, x, rtol=0, atol=1e-3)

        def are(values: Any) -> bool:
            return np.isclose(answer, values, rtol=0, atol=1e-3)[hit].all()

        if not are(means):
            known = (name for name, values in other_values.items() if are(values))
            yield f"values that are set to {next(known, 'something other than that mean')}"
        yield from _uneven_hits(hit, level)

    wanted = f"x, with each value set to its row's mean with a probability of {level:g}"
    return Requirement(wanted, lambda answer: next(faults(answer), ""))


def _uneven_hits(hit: Bools, chance: float) -> Iterator[str]:
    """The ways in which the table `hit` is not a separate draw with `chance` for each value."""
    wrong_amount = f"{hit.mean():.0%} of the values replaced, and {1 - hit.mean():.0%} kept"
    if chance in (0, 1):
        if hit.mean() != chance:
            yield wrong_amount
        return
    chances = np.array([1 - chance, chance])
    if (hit == hit[0]).all() and hit.any() and not hit.all():
        yield "every row replaced in the same columns: draw a number for each value"
    if (hit == hit[:, :1]).all() and hit.any() and not hit.all():
        yield "whole rows replaced: draw a number for each value"
    if not is_likely(np.bincount(hit.ravel(), minlength=2), chances):
        yield wrong_amount
    for name, lines in {"rows": hit, "columns": hit.T}.items():
        if not all(is_likely(np.bincount(line, minlength=2), chances) for line in lines):
            yield f"some {name} replaced far more often than others"


def uniform_patches(
    frames: Image, maps: Floats, side: int, count: int, _rng: object
) -> Requirement:
    """What `random_patches` must return. No two patches of `frames` may begin alike."""
    shape = (count, side, side)
    windows = sliding_window_view(frames, (side, side), (1, 2))
    label_windows = sliding_window_view(maps, (side, side), (1, 2))

    def draws(answer: Any) -> dict[str, Ints]:
        found = zip("nyx", _positions(np.asarray(answer[0]), windows), windows.shape, strict=False)
        return {f"values of {name}": values for name, values, size in found if size > 1}

    def faults(answer: Any) -> Iterator[str]:
        if not isinstance(answer, tuple | list | np.ndarray) or len(answer) != 2:
            yield kind_of(answer)
        for name, part in zip(("patches", "labels"), answer, strict=True):
            if len(shapes := set(map(np.shape, part))) > 1:
                yield f"{name} of different shapes, such as {min(shapes)}, which cross an edge"
            if np.shape(part) != shape:
                yield f"{name} of the shape {np.shape(part)}"
        patches, labels = map(np.asarray, answer)
        n, y, x = _positions(patches, windows)
        if not np.array_equal(patches, windows[n, y, x]):
            yield "patches that are not frames[n, y : y + side, x : x + side] for any n, y and x"
        if count > FEWEST_EXPECTED and (patches == patches[0]).all():
            yield f"{count} times the same patch"
        if not np.array_equal(labels, label_windows[n, y, x]):
            yield "labels that are not what `maps` holds at the patches' own n, y and x"
        yield from _uneven_draws({"the frame n": n, "y": y, "x": x}, windows.shape[:3])

    wanted = f"(patches, labels), each of the shape {shape}, from uniform and independent draws"
    return Requirement(wanted, lambda answer: next(faults(answer), ""), draws)


def _positions(patches: Image, windows: Image) -> tuple[Ints, ...]:
    """Each patch's n, y and x, found by its first pixels."""

    def key(stack: Image) -> Floats:
        first = stack[..., 0, :6]
        return first @ 256.0 ** np.arange(first.shape[-1])

    keys = key(windows).ravel()
    order = keys.argsort()
    found = np.searchsorted(keys, key(patches), sorter=order).clip(max=keys.size - 1)
    return np.unravel_index(order[found], windows.shape[:3])


def _uneven_draws(draws: dict[str, Ints], ranges: tuple[int, ...]) -> Iterator[str]:
    """The ways in which `draws` from 0 up to `ranges` are not uniform and independent."""
    classes, chances = {}, {}
    for (name, values), size in zip(draws.items(), ranges, strict=True):
        class_of = np.arange(size) * min(size, MOST_CLASSES) // size
        classes[name], chances[name] = class_of[values], np.bincount(class_of) / size
        counts = np.bincount(classes[name], minlength=len(chances[name]))
        if not is_likely(counts, chances[name]):
            low, high = values.min(), values.max()
            if (low, high) != (0, size - 1):
                yield f"{name} from {low} to {high}, where it should run from 0 to {size - 1}"
            yield f"uneven draws of {name}: its values came {counts.tolist()} times"

    def are_independent(one: str, other: str, pairs: tuple[Ints, Ints]) -> bool:
        counts = np.zeros((len(chances[one]), len(chances[other])), int)
        np.add.at(counts, pairs, 1)
        return is_likely(counts, np.outer(chances[one], chances[other]))

    for one, other in combinations(draws, 2):
        if not are_independent(one, other, (classes[one], classes[other])):
            yield f"draws in which {one} and {other} depend on each other"
    for name, values in classes.items():
        if not are_independent(name, name, (values[:-1:2], values[1::2])):
            yield f"{name} in an order that is not random: {draws[name][:8].tolist()}, ..."

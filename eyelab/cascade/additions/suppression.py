"""Non-maximum suppression: many windows see each face, and one answer should be left."""

from typing import NamedTuple

import numpy as np

from eyelab.arrays import Bools, Floats, Ints, Point
from eyelab.compiled import inlined, kernel

SAME_GUESS = 0.4  # eye distances within which two candidates' eyes count as the same
SAME_FACE = 1.1  # eye distances within which two candidates' centres cannot both be faces
SOFTNESS = 4.0  # in an average, a candidate whose log-odds is this much lower counts for 1/e


class Candidates(NamedTuple):
    """Things that may be faces."""

    points: Floats  # (n, points, 2), as `verifier` describes them. The first two are compared
    log_odds: Floats  # (n,)

    def take(self, rows: Ints | list[int]) -> "Candidates":
        return Candidates(self.points.take(rows, axis=0), self.log_odds.take(rows))


NOTHING = Candidates(np.empty((0, 2, 2)), np.empty(0))


def join(first: Candidates, second: Candidates) -> Candidates:
    """The candidates of `first`, followed by those of `second`."""
    if not (len(first.points) and len(second.points)):
        return first if len(first.points) else second
    return Candidates(*map(np.concatenate, zip(first, second, strict=True)))


def merge(candidates: Candidates, floor: float = 0.0) -> Candidates:
    """Replace the candidates that have nearly the same eyes by their weighted mean.

    Its log-odds rises with their number: many windows see a real face, and few see a false one.
    Only candidates whose log-odds is above `floor` count.
    """
    return _thin_out(*candidates, floor, final=False)


def suppress(candidates: Candidates, floor: float = 0.0) -> Candidates:
    """Keep the candidates whose log-odds is above `floor`, except those inside a better one's face.

    Of those with nearly the same eyes, the first keeps its position and takes the best log-odds.
    So searching on does not move a face that is already found.
    """
    return _thin_out(*candidates, floor, final=True)


def _thin_out(eyes: Floats, log_odds: Floats, floor: float, final: bool) -> Candidates:
    if eyes.ndim != 3 or eyes.shape[::2] != (len(log_odds), 2) or eyes.shape[1] < 2:
        raise ValueError("each candidate needs two eyes and a score")
    waiting = (log_odds > floor).nonzero()[0]
    kept, scores = np.zeros((len(waiting), *eyes.shape[1:])), np.empty(len(waiting))
    count = _keep_best(eyes, log_odds, final, waiting, kept, scores)
    return Candidates(kept[:count], scores[:count])


@kernel
def _keep_best(
    eyes: Floats, log_odds: Floats, final: bool, waiting: Ints, kept: Floats, scores: Floats
) -> int:
    """Keep the best of the `waiting`, drop those that repeat it, and go on. Returns the count."""
    count, left = 0, len(waiting)
    while left:
        best, others, left, total = waiting[0], waiting[:left], 0, 0.0
        for other in others:
            best = other if log_odds[other] > log_odds[best] else best
        best_size = _squared_distance(eyes[best, 0], eyes[best, 1])
        for other in others:
            squared_size = max(best_size, _squared_distance(eyes[other, 0], eyes[other, 1]))
            if other == best or _is_alike(eyes[other], eyes[best], SAME_GUESS**2 * squared_size):
                support = np.exp((log_odds[other] - log_odds[best]) / SOFTNESS)
                weight = (0.0 if total else 1.0) if final else support
                total += weight
                for k in range(2 * eyes.shape[1]):
                    kept[count, k // 2, k % 2] += weight * eyes[other, k // 2, k % 2]
            elif not (final and _is_inside(eyes[other], eyes[best], SAME_FACE**2 * squared_size)):
                waiting[left] = other
                left += 1
        for k in range(2 * eyes.shape[1]):
            kept[count, k // 2, k % 2] /= total
        scores[count] = log_odds[best] + SOFTNESS * np.log(total)
        count += 1
    return count


@kernel
def is_outside(eyes: Floats, faces: Floats) -> Bools:
    """Which candidates have their centre in none of the `faces`."""
    outside = np.ones(len(eyes), np.bool_)
    for i, j in np.ndindex(len(eyes), len(faces)):
        squared_size = _squared_distance(faces[j, 0], faces[j, 1])
        outside[i] &= not _is_inside(eyes[i], faces[j], SAME_FACE**2 * squared_size)
    return outside


@inlined
def face_centre(eyes: Floats | list[Point]) -> Point:
    """The middle of a face: a third of the eye distance below the midpoint of its (2, 2) `eyes`."""
    left, right = eyes[0], eyes[1]
    across, down = right[0] - left[0], right[1] - left[1]
    return left[0] + across / 2 - down / 3, left[1] + down / 2 + across / 3


@inlined
def _is_alike(a: Floats, b: Floats, squared_limit: float) -> bool:
    return max(_squared_distance(a[0], b[0]), _squared_distance(a[1], b[1])) <= squared_limit


@inlined
def _is_inside(a: Floats, b: Floats, squared_limit: float) -> bool:
    return _squared_distance(face_centre(a), face_centre(b)) <= squared_limit


@inlined
def _squared_distance(a: Floats | Point, b: Floats | Point) -> float:
    return (a[0] - b[0]) ** 2 + (a[1] - b[1]) ** 2

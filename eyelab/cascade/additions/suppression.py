"""Non-maximum suppression: many windows see each face, and one answer should be left."""

import numpy as np

from eyelab.arrays import Bools, Floats, Ints, Point
from eyelab.compiled import inlined, kernel

SAME_GUESS = 0.4  # eye distances within which two candidates' eyes count as the same
SAME_FACE = 1.1  # eye distances within which two candidates' centres cannot both be faces
SOFTNESS = 4.0  # in an average, a candidate whose log-odds is this much lower counts for 1/e

Candidates = tuple[Floats, Floats]  # points (n, k, 2), as in `verifier`, and log-odds (n,)
NOTHING: Candidates = np.empty((0, 2, 2)), np.empty(0)


def join(first: Candidates, second: Candidates) -> Candidates:
    """The candidates of `first`, followed by those of `second`."""
    if not (len(first[0]) and len(second[0])):
        return first if len(first[0]) else second
    return np.concatenate([first[0], second[0]]), np.concatenate([first[1], second[1]])


def suppress(eyes: Floats, log_odds: Floats, final: bool, floor: float = 0.0) -> Candidates:
    """Keep the candidates whose log-odds is above `floor`, except those that repeat a better one.

    Parameters
    ----------
    eyes : array of shape (n, points, 2)
        Each candidate's points, in pixels. The first two are compared, as its eyes.
    log_odds : array of shape (n,)
    final : bool
        False between the face finder's networks. Candidates with nearly the same eyes are then
        replaced by their weighted mean, whose log-odds rises with their number: many windows see
        a real face, and few see a false one.

        True at the end. A candidate inside a better one's face is then removed too. Of those with
        nearly the same eyes, the first keeps its position and takes the best log-odds, so that
        searching on does not move a face that is already found.
    floor : float
        The log-odds at which a candidate is dropped.

    Returns
    -------
    eyes : array of shape (k, points, 2)
    log_odds : array of shape (k,)

    Examples
    --------
    >>> eyes = np.array([[(10.0, 0), (30, 0)], [(12, 0), (32, 0)]])
    >>> suppress(eyes, np.array([3.0, 3.0]), False)[0].tolist()
    [[[11.0, 0.0], [31.0, 0.0]]]
    """
    if eyes.ndim != 3 or eyes.shape[::2] != (len(log_odds), 2) or eyes.shape[1] < 2:
        raise ValueError("each candidate needs two eyes and a score")
    waiting = (log_odds > floor).nonzero()[0]
    kept, scores = np.zeros((len(waiting), *eyes.shape[1:])), np.empty(len(waiting))
    count = _suppress(eyes, log_odds, final, waiting, kept, scores)
    return kept[:count], scores[:count]


@kernel
def _suppress(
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
            if other == best or _is_alike(eyes[other], eyes[best], squared_size):
                support = np.exp((log_odds[other] - log_odds[best]) / SOFTNESS)
                weight = (0.0 if total else 1.0) if final else support
                total += weight
                for k in range(2 * eyes.shape[1]):
                    kept[count, k // 2, k % 2] += weight * eyes[other, k // 2, k % 2]
            elif not (final and _is_inside(eyes[other], eyes[best], squared_size)):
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
        outside[i] &= not _is_inside(eyes[i], faces[j], _squared_distance(faces[j, 0], faces[j, 1]))
    return outside


@inlined
def face_centre(eyes: Floats) -> Point:
    """Find the middle of a face: a third of the eye distance below the midpoint of its eyes.

    Parameters
    ----------
    eyes : array of shape (2, 2)
        The (x, y) of both eyes.

    Returns
    -------
    (x, y)

    Examples
    --------
    >>> np.array(face_centre(np.array([(10.0, 20), (40, 20)]))).tolist()
    [25.0, 30.0]
    """
    across, down = eyes[1, 0] - eyes[0, 0], eyes[1, 1] - eyes[0, 1]
    return eyes[0, 0] + across / 2 - down / 3, eyes[0, 1] + down / 2 + across / 3


@inlined
def _is_alike(a: Floats, b: Floats, squared_size: float) -> bool:
    apart = max(_squared_distance(a[0], b[0]), _squared_distance(a[1], b[1]))
    return apart <= SAME_GUESS**2 * squared_size


@inlined
def _is_inside(a: Floats, b: Floats, squared_size: float) -> bool:
    return _squared_distance(face_centre(a), face_centre(b)) <= SAME_FACE**2 * squared_size


@inlined
def _squared_distance(a: Floats | Point, b: Floats | Point) -> float:
    return (a[0] - b[0]) ** 2 + (a[1] - b[1]) ** 2

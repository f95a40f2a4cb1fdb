"""Non-maximum suppression: many windows see each face, and one answer should be left."""

import numpy as np

from eyelab.arrays import Floats
from eyelab.compiled import inlined, kernel

SAME_GUESS = 0.4  # eye distances within which two candidates' eyes count as the same
SAME_FACE = 1.1  # eye distances within which two candidates' centres cannot both be faces
SOFTNESS = 4.0  # in an average, a candidate whose log-odds is this much lower counts for 1/e

Candidates = tuple[Floats, Floats]  # eyes (n, 2, 2) and log-odds (n,)


@kernel
def suppress(eyes: Floats, log_odds: Floats, final: bool) -> Candidates:
    """The candidates with a positive log-odds, less those that repeat a better one.

    Between judges, a repeat has the same eyes. The best moves to their weighted mean and gains
    their support, since a real face is seen by many windows and a false one by few.

    In the `final` round, a candidate inside a better one's face goes too. Of those with the same
    eyes, the first keeps its position, so that searching on does not move a face that is found.
    """
    if eyes.shape != (len(log_odds), 2, 2):
        raise ValueError("each candidate needs two eyes and a score")
    centres, sizes = np.empty((len(eyes), 2)), np.empty(len(eyes))
    for i in range(len(eyes)):
        centres[i, 0], centres[i, 1] = face_centre(eyes[i])
        sizes[i] = np.sqrt(_squared_distance(eyes[i, 0], eyes[i, 1]))
    waiting = np.nonzero(log_odds > 0)[0]
    kept, scores, count = np.zeros((len(waiting), 2, 2)), np.empty(len(waiting)), 0
    while len(waiting):
        best = waiting[np.argmax(log_odds[waiting])]
        left, total = 0, 0.0
        for other in waiting:
            size = max(sizes[best], sizes[other])
            if other == best or _eyes_apart(eyes[best], eyes[other]) <= (SAME_GUESS * size) ** 2:
                support = np.exp((log_odds[other] - log_odds[best]) / SOFTNESS)
                weight = (0.0 if total else 1.0) if final else support
                total += weight
                for eye, axis in np.ndindex(2, 2):
                    kept[count, eye, axis] += weight * eyes[other, eye, axis]
            elif (
                not final
                or _squared_distance(centres[best], centres[other]) > (SAME_FACE * size) ** 2
            ):
                waiting[left] = other
                left += 1
        kept[count] /= total
        scores[count] = log_odds[best] + SOFTNESS * np.log(total)
        waiting, count = waiting[:left], count + 1
    return kept[:count], scores[:count]


@inlined
def face_centre(eyes: Floats) -> tuple[float, float]:
    """The middle of a face, a third of the eye distance below that of its eyes."""
    across, down = eyes[1, 0] - eyes[0, 0], eyes[1, 1] - eyes[0, 1]
    return eyes[0, 0] + across / 2 - down / 3, eyes[0, 1] + down / 2 + across / 3


@inlined
def _eyes_apart(a: Floats, b: Floats) -> float:
    return max(_squared_distance(a[0], b[0]), _squared_distance(a[1], b[1]))


@inlined
def _squared_distance(a: Floats, b: Floats) -> float:
    return (a[0] - b[0]) ** 2 + (a[1] - b[1]) ** 2

"""From detected windows to one location (Niu et al., section 2.2, eqs. 1-5).

A fusion is any function from the cascades' votes, C_1's first, to a point or None. The votes
are an iterator, and a cascade runs only when its vote is taken: stopping early saves time.
"""

import math
from collections.abc import Callable, Iterable
from typing import NamedTuple

import numpy as np

from eyelab.arrays import Floats, Point
from eyelab.cascade.eye_samples import REGION
from eyelab.compiled import kernel

GUESS = tuple(REGION.eyes[0].tolist())  # the middle of the search region
AGREEMENT = 2.1  # pixels of the search region, 0.075 of the eye distance


class Vote(NamedTuple):
    """One cascade's answer for one eye."""

    location: Point | None  # L_i, in pixels of the search region; None if it accepted no window
    windows: int  # N_i, the number of windows that it accepted


Fusion = Callable[[Iterable[Vote]], Point | None]


@kernel
def densest_window(centres: Floats, radius: float) -> Point:
    """The centre of the window that has the most neighbours (eqs. 1-2).

    The paper leaves ties open. Taking the first would pull every answer up and to the left, so
    the one nearest its neighbours wins.

    Parameters
    ----------
    centres : array of shape (n, 2)
        The (x, y) of each accepted window's centre, in pixels. There must be at least one.
    radius : float
        The paper's epsilon, in pixels. Windows that are closer than this are neighbours.

    Returns
    -------
    (x, y)

    Examples
    --------
    >>> densest_window(np.array([[4.0, 5.0], [5.0, 5.0], [6.0, 5.0], [15.0, 1.0]]), 1.5)
    (5.0, 5.0)
    """
    if len(centres) == 0 or centres.shape[1] != 2:
        raise ValueError("a vote needs at least one centre (x, y)")
    best, best_rank = 0, (-1, 0.0)
    for p in range(len(centres)):
        neighbours, spread = 0, 0.0
        for q in range(len(centres)):
            squared = (centres[p, 0] - centres[q, 0]) ** 2 + (centres[p, 1] - centres[q, 1]) ** 2
            if squared < radius**2:  # phi(p, q) = 1
                neighbours += 1
                spread += squared
        if (neighbours, -spread) > best_rank:
            best, best_rank = p, (neighbours, -spread)
    return np.float64(centres[best, 0]), np.float64(centres[best, 1])


def weighting(votes: Iterable[Vote]) -> Point | None:
    """The mean location over the cascades that fired (eqs. 3-4).

    Parameters
    ----------
    votes : iterable of Vote
        One for each cascade, C_1's first.

    Returns
    -------
    (x, y) or None
        None if no cascade fired.

    Examples
    --------
    >>> weighting([Vote(None, 0), Vote((10.0, 8.0), 3), Vote((12.0, 9.0), 9)])
    (11.0, 8.5)
    """
    # L = 1 / ||W|| sum_i W_i L_i, where W_i = 1 if N_i > 0
    fired = [vote.location for vote in votes if vote.location is not None]
    if not fired:
        return None
    return sum(x for x, _ in fired) / len(fired), sum(y for _, y in fired) / len(fired)


def cascading(votes: Iterable[Vote]) -> Point | None:
    """The location from the first cascade that fires (eq. 5). The rest never run.

    Parameters
    ----------
    votes : iterable of Vote
        One for each cascade, C_1's first.

    Returns
    -------
    (x, y) or None
        None if no cascade fired.

    Examples
    --------
    >>> cascading([Vote(None, 0), Vote((10.0, 8.0), 3), Vote((12.0, 9.0), 9)])
    (10.0, 8.0)
    """
    for vote in votes:
        if vote.location is not None:
            return vote.location
    return None


def agreement(votes: Iterable[Vote]) -> Point | None:
    """Our addition: weighting that stops once a cascade agrees with the face finder's guess.

    The two make different mistakes, so where they agree the later cascades add little.
    """
    taken = []
    for vote in votes:
        taken.append(vote)
        if vote.location is not None and math.dist(vote.location, GUESS) < AGREEMENT:
            return vote.location
    return weighting(taken)


FUSIONS: dict[str, Fusion] = {
    "weighting": weighting,
    "cascading": cascading,
    "agreement": agreement,
}

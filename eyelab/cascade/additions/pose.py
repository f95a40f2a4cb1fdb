"""How far a head is turned, from the face finder's points."""

from typing import NamedTuple

import numpy as np

from eyelab.arrays import Bools, Floats
from eyelab.cascade.additions.verifier import ANCHORS, EYES, NOSE

TURNED, PROFILE = 0.8, 0.45  # eye distances, over that from the front: at about 35° and 65°


class Pose(NamedTuple):
    guess: Floats  # the eyes; a hidden one is kept far enough from the other to give a roll
    across: Floats | None  # for a turned head, from its left anchor to its right one
    in_view: Bools  # false for an eye that is turned away


def read_pose(points: Floats) -> Pose:
    """The pose of a face with these `points`, which `verifier` describes."""
    eyes, (left, right) = points[EYES], points[ANCHORS]
    across, in_view = right - left, np.ones(2, bool)
    apart = (eyes[1] - eyes[0]) @ across / (across @ across)
    if apart < PROFILE:  # the nose points the way that the head has turned, and hides that eye
        in_view[int((points[NOSE] - eyes.mean(axis=0)) @ across > 0)] = False
        eyes = eyes + np.outer(~in_view * (-1, 1), (PROFILE - apart) * across)
    return Pose(eyes, across if apart < TURNED else None, in_view)

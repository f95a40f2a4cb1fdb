"""How far a head is turned, from the face finder's points."""

from typing import NamedTuple

import numpy as np

from eyelab.arrays import Bools, Floats
from eyelab.cascade.additions.verifier import ANCHORS, EYES, NOSE

# The distance between a head's eyes, over what it would be from the front:
TURNED, PROFILE = 0.8, 0.45  # at a turn of about 35 degrees, and of about 65
SAME_EYE = 0.3  # two points that are closer than this are on one eye


class Pose(NamedTuple):
    """What the face finder's points say of a head, before its eyes are looked at."""

    guess: Floats  # the eyes; a hidden one is kept far enough from the other to give a roll
    across: Floats | None  # for a turned head, from its left anchor to its right one
    in_view: Bools  # false for an eye that is turned away

    def guess_hidden(self, eyes: Floats, visible: Bools) -> Floats:
        """Where there is no eye to see, the rest of the face says best where it is."""
        return eyes if all(visible) else np.where(visible[:, None], eyes, self.guess)

    def keep_apart(self, eyes: Floats, visible: Bools) -> tuple[Floats, Bools]:
        """On a turned head both searches can end on one eye. The one that strayed is put back."""
        across = self.across
        if across is None or (eyes[1] - eyes[0]) @ across >= SAME_EYE * (across @ across):
            return eyes, visible
        moves = eyes - self.guess
        kept = np.where(visible, np.hypot(*moves.T), np.inf).argmin()
        return self.guess + moves[kept], visible & (np.arange(2) == kept)

    def frontal(self, eyes: Floats) -> Floats:
        """Where `eyes` would be if the head looked at the camera. They give the face its size."""
        if self.across is None:
            return eyes
        return eyes.mean(axis=0) + np.outer((-0.5, 0.5), self.across)


def read_pose(points: Floats) -> Pose:
    """The pose of a face with these `points`, which `verifier` describes."""
    eyes, (left, right) = points[EYES], points[ANCHORS]
    across, in_view = right - left, np.ones(2, bool)
    apart = (eyes[1] - eyes[0]) @ across / (across @ across)
    if apart < PROFILE:  # the nose points the way that the head has turned, and hides that eye
        in_view[int((points[NOSE] - eyes.mean(axis=0)) @ across > 0)] = False
        eyes = eyes + np.outer(~in_view * (-1, 1), (PROFILE - apart) * across)
    return Pose(eyes, across if apart < TURNED else None, in_view)

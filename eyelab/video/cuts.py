"""Noticing that somebody else has taken a face's place, as after a cut in a film.

This is no face recognition. It relies on how little one face changes in a moment: whether it
turns, blinks or is partly covered, half of its small patches can still be found close by.
"""

import math
from collections import deque
from itertools import product
from typing import NamedTuple

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view
from scipy.ndimage import gaussian_filter

from eyelab.arrays import Floats, Image
from eyelab.nn.view import View
from eyelab.video.templates import correlation, cut_template, standardised

HEAD = View.of_face((48, 56), distance=22, eye_row=20)
PATCH, STRIDE, REACH = 12, 7, 4  # in its pixels: a patch's side, their spacing, how far one moves
LIGHT_BLUR = 6  # pixels over which the light is taken to be even
TINY = 1e-4  # keeps a flat patch's correlation at 0

# Correlations with the latest snapshot's template, below which:
STALE = 0.97  # a new snapshot is taken
DOUBTFUL = 0.85  # it may be another face

STRICT, LENIENT = 0.885, 0.79  # the `likeness` of one face: for a moment at rest, and in any case
SURPRISE = 3  # times its last change, by which a face may change again
MOMENT = 0.15  # seconds
KEEP_EVERY, KEPT = 0.25, 8  # seconds between the older snapshots, and their number
THUMBNAIL_ROWS = 24
SAME_SCENE = 0.6  # the correlation of two thumbnails
RELIT = 1.15  # the ratio of their brightness at which a light has been switched


class Snapshot(NamedTuple):
    """A face with both eyes visible."""

    seconds: float
    template: Floats  # standardised
    head: Image
    scene: Image  # a thumbnail of the frame

    def correlation(self, template: Floats) -> float:
        """With another standardised template."""
        return float(np.vdot(self.template, template)) / template.size


class Appearance:
    """How a face has looked in the last seconds. The methods take a frame and the eyes in it."""

    def __init__(self, frame: Image, eyes: Floats, seconds: float) -> None:
        self.latest, self.seen_at = _snapshot(frame, eyes, seconds), seconds
        self.older, self.first_seen_at = deque([self.latest], KEPT), seconds
        self.before = self.latest  # the look before the latest; itself, if at rest

    def accept_if_alike(self, frame: Image, eyes: Floats, seconds: float) -> bool:
        """The quick test for most frames. False if the face has changed enough to raise a doubt."""
        alike = self.latest.correlation(_template(frame, eyes))
        if alike >= STALE:
            self.before, self.seen_at = self.latest, seconds
        elif alike >= DOUBTFUL:
            self.accept(frame, eyes, seconds)
        return alike >= DOUBTFUL

    def accept(self, frame: Image, eyes: Floats, seconds: float) -> None:
        """Take this for the face's present look."""
        new = _snapshot(frame, eyes, seconds)
        self.before, self.latest, self.seen_at = self.latest, new, seconds
        if seconds - self.older[-1].seconds >= KEEP_EVERY:
            self.older.append(new)

    def differs(self, frame: Image, eyes: Floats, seconds: float, is_after_gap: bool) -> bool:
        """Whether this face is unlike every snapshot, by more than the circumstances explain."""
        template, known = _template(frame, eyes), [self.latest, *self.older]
        if any(old.correlation(template) >= DOUBTFUL for old in known):
            return False
        new = _snapshot(frame, eyes, seconds)
        is_new_scene = is_after_gap or correlation(self.latest.scene, new.scene) < SAME_SCENE
        if self.seen_at == self.first_seen_at and not is_new_scene:
            return False  # one frame cannot show how noisy a clip is
        has_reason = seconds - self.seen_at > MOMENT or _is_relit(self.latest.scene, new.scene)
        needed = LENIENT if has_reason and not is_new_scene else STRICT
        # In a dim room's noise, or while it turns, a face is unlike itself in every frame.
        last_change = 1 - likeness(self.before.head, self.latest.head)
        needed = min(needed, 1 - SURPRISE * last_change)
        return all(likeness(old.head, new.head) < needed for old in known)


def likeness(a: Image, b: Image) -> float:
    """The mean correlation of the better half of `a`'s patches, each with its best match in `b`."""
    first, second = (sliding_window_view(_detail(head), (PATCH, PATCH)) for head in (a, b))
    best = []
    for y, x in product(*(range(REACH, count - REACH, STRIDE) for count in first.shape[:2])):
        wanted = (first[y, x] - first[y, x].mean()).ravel()
        nearby = second[y - REACH : y + REACH + 1, x - REACH : x + REACH + 1].reshape(-1, PATCH**2)
        spreads = np.einsum("ij,ij->i", nearby, nearby) - nearby.sum(axis=1) ** 2 / PATCH**2
        best.append(np.max(nearby @ wanted / np.sqrt((spreads + TINY) * (wanted @ wanted + TINY))))
    return float(np.mean(sorted(best)[len(best) // 2 :]))


def _detail(head: Image) -> Floats:
    """Light multiplies the grey levels and varies slowly, so it cancels in this difference."""
    logarithm = _logarithm(head)
    return logarithm - gaussian_filter(logarithm, LIGHT_BLUR)


def _logarithm(pixels: Image) -> Floats:
    return np.log(pixels + np.float32(8))  # the offset keeps the noise in black parts small


def _template(frame: Image, eyes: Floats) -> Floats:
    return standardised(cut_template(frame, eyes))


def _snapshot(frame: Image, eyes: Floats, seconds: float) -> Snapshot:
    step, head = max(len(frame) // THUMBNAIL_ROWS, 1), HEAD.cut(frame[None], eyes[None])[0][0]
    return Snapshot(seconds, _template(frame, eyes), head, frame[::step, ::step].copy())


def _is_relit(a: Image, b: Image) -> bool:
    return bool(abs(np.median(_logarithm(a) - _logarithm(b))) > math.log(RELIT))

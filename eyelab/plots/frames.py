"""Frames with their boxes, above their label maps."""

from collections.abc import Sequence
from itertools import zip_longest

import numpy as np
from numpy.typing import ArrayLike

from eyelab.arrays import Image
from eyelab.plots.captions import counted, listed
from eyelab.plots.sheets import MAP, Picture, Sheet, titled


class FrameSheet(Sheet):
    """A row of frames with their true and found boxes (k, 4), above their `maps` if given.

    >>> FrameSheet([np.zeros((20, 40), np.uint8)], [[(5, 5, 15, 15)]], found=[[(6, 5, 16, 15)]])
    Figure: 1 frame of 40×20 pixels. True boxes found: 1 of 1, with no false boxes.
    """

    def __init__(
        self,
        frames: Sequence[Image],
        truth: Sequence[ArrayLike],
        *,
        found: Sequence[ArrayLike] = (),
        maps: Sequence[ArrayLike] = (),
        titles: Sequence[str] = (),
    ) -> None:
        columns = zip_longest(titles, frames, truth, found)
        above = [Picture(title or "", frame, truth=t, found=f) for title, frame, t, f in columns]
        below = [Picture("", values, MAP) for values in maps]
        sizes = listed(dict.fromkeys("{1}×{0}".format(*np.shape(frame)) for frame in frames))
        subject = f"{counted(len(frames), 'frame')} of {sizes} pixels{titled(titles)}"
        subject += ", above their label maps." if below else "."
        super().__init__([above, below] if below else [above], subject)

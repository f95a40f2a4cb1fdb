"""Faces with their true and found eye centres, and rows of eye windows."""

from collections.abc import Mapping, Sequence

import numpy as np

from eyelab.arrays import Floats, Image
from eyelab.plots.captions import counted, listed
from eyelab.plots.pictures import tile
from eyelab.plots.sheets import Picture, Sheet, titled, titles_for


class FaceSheet(Sheet):
    """A row of faces. Each keyword of `eyes` (n, 2, 2) is a mark: `truth`, `guess` or `found`."""

    def __init__(self, images: Sequence[Image], titles: Sequence[str] = (), **eyes: Floats) -> None:
        pictures = [
            Picture(title, images[number], points={kind: eyes[kind][number] for kind in eyes})
            for number, title in enumerate(titles_for(titles, len(images)))
        ]
        subject = f"{counted(len(images), 'face')} with marks for the eyes{titled(titles)}."
        super().__init__([pictures], subject)


class WindowRows(Sheet):
    """A row for each title, with the first `columns` of its windows (n, height, width)."""

    def __init__(self, rows: Mapping[str, Image], columns: int = 16) -> None:
        pictures = [[Picture(title, tile(each, columns, rows=1))] for title, each in rows.items()]
        darkness = listed(describe_centres(each) for each in rows.values())
        subject = f"{counted(len(rows), 'row')} of windows{titled(rows)}."
        super().__init__(pictures, f"{subject} On average, a window's centre is {darkness}.")


def describe_centres(windows: Image) -> str:
    """How much darker the middle of `windows` is than the whole, as it is where a pupil lies."""
    if not len(windows):
        return "not shown"
    windows, (height, width) = windows[:1000], windows.shape[1:]  # enough for a steady mean
    middle = windows[:, 3 * height // 8 : -(3 * height // 8), 3 * width // 8 : -(3 * width // 8)]
    change = np.mean(middle if middle.size else windows) / max(windows.mean(), 1) - 1
    return f"{abs(change):.0%} {'darker' if change < 0 else 'brighter'}"

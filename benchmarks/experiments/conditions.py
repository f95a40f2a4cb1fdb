"""The test people of Pointing'04 and Yale B, grouped by their pose or their light."""

from collections.abc import Callable
from pathlib import Path

import numpy as np

from eyelab.data import Faces, load_faces
from eyelab.data.public import listed_labels
from eyelab.data.splits import set_folder


def by_note(name: str, column: str, key: Callable[[int], int] = int) -> dict[int, Faces]:
    """The test faces of the set `name`, for each `key` of the angle in a `column` of its labels."""
    labels = listed_labels(set_folder(name))
    noted = {Path(label.image).stem: key(int(label.notes[column])) for label in labels}
    faces = load_faces("test", name)
    angles = np.array([noted[stem] for stem in faces.names])
    return {angle: faces.subset(angles == angle) for angle in np.unique(angles).tolist()}

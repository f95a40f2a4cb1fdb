"""The faces that are not accepted yet, and their names, kept for the next labeller."""

import json
from pathlib import Path
from typing import Any

import numpy as np

from eyelab.storage import write_atomically
from eyelab.widgets.labeller_faces import MarkedFace, Photo


class Drafts:
    """The unsaved faces of each photo that was worked on, in a hidden file beside `labels`.

    They are guesses, so they must stay out of the label file, which training reads.
    """

    def __init__(self, labels: Path) -> None:
        self.path = labels.with_name(f".{labels.name}.drafts")
        self._entries = self._read()

    def get(self, name: str, saved: int) -> list[MarkedFace] | None:
        """The unsaved faces of a photo that has `saved` rows, or None if they are not known."""
        entry = self._entries.get(name)
        if entry is None or entry["saved"] != saved:  # rows were added or deleted elsewhere
            return None
        return [
            MarkedFace(np.reshape(eyes, (-1, 2)), person, is_rough=is_rough)
            for eyes, person, is_rough in entry["faces"]
        ]

    def put(self, name: str, photo: Photo) -> None:
        unsaved = [face for face in photo.faces if not face.row and not face.is_blank]
        faces = [[face.eyes.tolist(), face.person, bool(face.is_rough)] for face in unsaved]
        entry = {"saved": len(photo.rows), "faces": faces}
        if entry != self._entries.get(name):
            entries = self._read() | {name: entry}  # another labeller may have added some
            with write_atomically(self.path) as file:
                file.write(json.dumps(entries).encode("utf-8"))
            self._entries = entries

    def _read(self) -> dict[str, Any]:
        try:
            return json.loads(self.path.read_bytes())
        except (FileNotFoundError, ValueError):  # the model can guess again
            return {}

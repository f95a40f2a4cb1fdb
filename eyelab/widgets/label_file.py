"""The label file behind the labeller. Every change is on disk before it is shown."""

import shutil
import warnings
from collections.abc import Sequence
from dataclasses import replace
from itertools import count
from pathlib import Path

import numpy as np

from eyelab.data import Label, LabelError, read_csv, read_faces, write_csv
from eyelab.data.labels.annotations import fold
from eyelab.data.labels.formats import FORMATS
from eyelab.data.labels.image_finder import ImageFinder
from eyelab.images import find_images, list_files


def same_rows(first: Sequence[Label], second: Sequence[Label]) -> bool:
    """Whether two lists of rows say the same of an image."""

    def content(row: Label) -> tuple[object, ...]:
        notes = {heading: text for heading, text in row.notes.items() if text}
        return np.ravel(np.array(row.eyes, float)).round(4).tolist(), row.person, notes

    return list(map(content, first)) == list(map(content, second))


class LabelFile:
    """The images in `folder`, and their faces as the CSV at `path` has them: a row for each.

    Its other rows and columns are kept. Labels in the folder's other files are copied in when it
    is new, and those files are never written to.
    """

    def __init__(self, folder: Path, path: Path) -> None:
        self.folder, self.path = folder, path
        self.images = find_images(folder)
        self.names = ["/".join(image.parts[len(folder.parts) :]) for image in self.images]
        self._numbers = {image: number for number, image in enumerate(self.images)}
        self._finder = ImageFinder(folder)
        self._labels: list[Label]
        self._stamp: tuple[int, ...] | None = None
        self._written_here = False
        self._remarks: dict[str, str] = {}  # by subject, so that each is made once
        self._adopt([] if path.exists() else self._other_labels())
        self.refresh()

    def __contains__(self, image: Path) -> bool:
        return image in self._rows

    def __len__(self) -> int:
        """The number of images that have a label."""
        return len(self._rows)

    @property
    def remarks(self) -> list[str]:
        """What the user should know about the labels that were found."""
        return list(self._remarks.values())

    @property
    def has_names(self) -> bool:
        return any(label.person for label in self._labels)

    def get(self, image: Path) -> list[Label]:
        return self._rows.get(image, [])

    def last_labelled(self) -> int | None:
        """The index of the image that got its first label last."""
        return self._numbers[next(reversed(self._rows))] if self._rows else None

    def search(self, text: str) -> list[int]:
        """The indices of the images that `text` means: by number, by name or by part of a name.

        `text` may also be a whole error message that names an image.
        """
        text = text.strip().strip("\"'")
        is_number = text.isdecimal() and not text.startswith("0")
        if is_number and int(text) <= len(self.images):
            return [int(text) - 1]
        paths = self._finder.candidates(text, self.folder)
        if whole := sorted(self._numbers[path] for path in paths if path in self._numbers):
            return whole
        typed, names = fold(text).replace("\\", "/"), list(map(fold, self.names))
        if in_part := [index for index, name in enumerate(names) if typed in name]:
            return in_part
        # A message about "ba.png" also holds the name "a.png".
        quoted = {name for name in names if name in typed}
        quoted -= {name for name in quoted for other in quoted if name != other and name in other}
        return [index for index, name in enumerate(names) if name in quoted]

    def refresh(self) -> None:
        """Read the file again if a spreadsheet, or another labeller, has changed it."""
        stamp = self._read_stamp()
        if stamp is None or stamp == self._stamp:
            return
        labels = read_csv(self.path)
        if any(label.boxes is not None for label in labels):
            raise LabelError(f"{self.path} holds boxes, and would lose them: name another file")
        self._adopt(labels)
        self._stamp, self._written_here = stamp, False

    def put(self, image: Path, rows: list[Label]) -> None:
        """Save `rows` in place of the image's old ones."""
        self.refresh()
        old = self.get(image)
        if same_rows(old, rows):
            return
        labels = list(self._labels)
        positions = [labels.index(row) for row in old]
        for position in reversed(positions):
            del labels[position]
        start = positions[0] if positions else len(labels)
        labels[start:start] = rows
        if self.path.exists() and not self._written_here:
            self._keep_original()
        write_csv(self.path, labels)
        self._stamp, self._written_here = self._read_stamp(), True
        self._labels, self._rows[image] = labels, rows
        self._remarks.pop("waiting", None)
        if not rows:
            del self._rows[image]

    def _adopt(self, labels: list[Label]) -> None:
        """Take `labels` as the file's content, and group them by image."""
        self._labels = labels
        self._rows: dict[Path, list[Label]] = {}
        named = dict(zip(self.names, self.images, strict=True))
        named = named if self.path.parent == self.folder else {}
        unmatched = []
        for label in labels:
            # Most rows spell the name as we do, and asking the disk about each is slow.
            exact = named.get(label.image)
            images = [exact] if exact else self._finder.candidates(label.image, self.path.parent)
            if len(images) == 1 and images[0] in self._numbers:
                self._rows.setdefault(images[0], []).append(label)
            else:
                unmatched.append(label.image)
        self._remarks.pop("unmatched", None)
        if unmatched:
            self._remarks["unmatched"] = (
                f"Rows of {self.path.name} that fit no single image here are kept, but not shown: "
                f"{len(unmatched)}, such as {unmatched[0]}."
            )

    def _read_stamp(self) -> tuple[int, ...] | None:
        """The file's inode, time and size, by which a change is noticed; None if there is none."""
        if not self.path.exists():
            return None
        status = self.path.stat()
        return status.st_ino, status.st_mtime_ns, status.st_size

    def _keep_original(self) -> None:
        """Back up a file that writing would alter: by its title, its comments or its layout."""
        names = (f"{self.path.name}.{number}.bak" for number in count(1))
        backup = next(path for path in map(self.path.with_name, names) if not path.exists())
        write_csv(backup, self._labels)
        if backup.read_bytes() == self.path.read_bytes():
            backup.unlink()
        else:
            shutil.copyfile(self.path, backup)
            self._remarks["backup"] = f"Your file, as it was, is kept as {backup.name}."

    def _other_labels(self) -> list[Label]:
        """The faces that the folder's other label files hold, to start a new file with."""
        if not list_files(self.folder, FORMATS):
            return []
        try:
            with warnings.catch_warnings(record=True, action="always") as left_out:
                faces = read_faces(self.folder)
        except LabelError as error:
            self._remarks["earlier"] = f"No earlier labels were taken over. {error}"
            return []
        self._remarks["waiting"] = (
            f"{len(faces)} earlier labels go into {self.path.name} with your first click."
        )
        if left_out:
            self._remarks["earlier"] = " ".join(f"{warning.message}." for warning in left_out)
        rows = zip(faces.names.tolist(), faces.eyes, faces.persons.tolist(), strict=True)
        labels = [Label(name, eyes, person=person) for name, eyes, person in rows]
        return [replace(one, person="") if one.person == one.image else one for one in labels]

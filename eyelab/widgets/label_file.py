"""The label file behind the labeller. Every change is on disk before it is shown."""

import shutil
import warnings
from dataclasses import replace
from itertools import count
from pathlib import Path

from eyelab.data import Label, LabelError, read_csv, read_faces, write_csv
from eyelab.data.annotations import ImageFinder
from eyelab.data.labels import FORMATS
from eyelab.images import list_files


class LabelFile:
    """The first face of each image in `folder`, as the CSV at `path` has it.

    Its other rows and columns are kept. Labels in the folder's other files are copied in when it
    is new, and those files are never written to.
    """

    def __init__(self, folder: Path, path: Path) -> None:
        self.folder, self.path = folder, path
        self.remark = ""  # what the user should know about the labels that were found
        self._finder = ImageFinder(folder)
        self._labels: list[Label]
        self._stamp: tuple[int, ...] | None = None
        self._written_here = False
        self._adopt([] if path.exists() else self._other_labels())
        self.refresh()

    def __contains__(self, image: Path) -> bool:
        return image in self._rows

    def get(self, image: Path) -> Label | None:
        return self._labels[self._rows[image]] if image in self._rows else None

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

    def put(self, image: Path, label: Label | None) -> None:
        """Save `label` as the image's, or with None take its row away."""
        self.refresh()
        row = self._rows.get(image, len(self._labels))
        labels = [*self._labels[:row], *([label] if label else []), *self._labels[row + 1 :]]
        if self.path.exists() and not self._written_here:
            self._keep_original()
        write_csv(self.path, labels)
        self._stamp, self._written_here = self._read_stamp(), True
        if label is None:
            self._adopt(labels)
        else:
            self._labels, self._rows[image] = labels, row

    def _adopt(self, labels: list[Label]) -> None:
        self._labels = labels
        self._rows: dict[Path, int] = {}
        for row, label in enumerate(labels):
            if len(images := self._finder.candidates(label.image, self.path.parent)) == 1:
                self._rows.setdefault(images[0], row)

    def _read_stamp(self) -> tuple[int, ...] | None:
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
            self.remark = f"Your file, as it was, is kept as {backup.name}."

    def _other_labels(self) -> list[Label]:
        if not list_files(self.folder, FORMATS):
            return []
        try:
            with warnings.catch_warnings(action="ignore"):  # those left out are labelled afresh
                faces = read_faces(self.folder)
        except LabelError as error:
            self.remark = f"No earlier labels were taken over. {error}"
            return []
        self.remark = f"{len(faces)} earlier labels go into {self.path.name} with your first click."
        rows = zip(faces.names.tolist(), faces.eyes, faces.persons.tolist(), strict=True)
        labels = [Label(name, eyes, person=person) for name, eyes, person in rows]
        return [replace(one, person="") if one.person == one.image else one for one in labels]

"""Readers for the public face sets."""

import re
from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path, PureWindowsPath

import numpy as np

from eyelab.arrays import Floats
from eyelab.data.labels.annotations import Label, LabelError, Problems, remark
from eyelab.data.labels.image_finder import ImageFinder
from eyelab.data.labels.label_csv import read_csv
from eyelab.data.sets import Faces, ImageFiles
from eyelab.data.spreadsheet import read_sheet, read_text, to_number
from eyelab.images import IMAGE_SUFFIXES, list_files

CUHK_REPEATS = Path(__file__).with_name("cuhk-repeats.txt")
CUHK_LIST = "trainImageList.txt"
LABELS_FILE = "labels.csv"
MUCT_LIST = "muct76-opencv.csv"
MUCT_PUPILS = ("x31", "y31", "x36", "y36")


def read_bioid(folder: Path) -> Faces:
    """Read BioID. It names no people, so the whole set counts as one person and is never split."""
    return _faces(bioid_labels(_label_files(folder, ".eye")), folder)


def read_muct(folder: Path) -> Faces:
    """Read the photos of MUCT in which neither pupil is hidden."""
    return _faces(muct_labels(_label_files(folder, MUCT_LIST)[0], folder, quiet=True), folder)


def read_cuhk(folder: Path) -> Faces:
    """Read the photos in CUHK's training list."""
    return _faces(cuhk_labels(_label_files(folder, CUHK_LIST)[0]), folder)


def read_listed(folder: Path) -> Faces:
    """A set whose labels are in eyelab's own CSV: HELEN, Pointing'04, Yale B or near-infrared."""
    return _faces(listed_labels(folder), folder)


def listed_labels(folder: Path) -> list[Label]:
    """The rows of a set's labels.csv. Their `notes` hold the pose or the light."""
    labels = read_csv(_label_files(folder, LABELS_FILE)[0])
    return [replace(label, person=f"{folder.name}-{label.person}") for label in labels]


def bioid_labels(files: Sequence[Path]) -> list[Label]:
    """Read .eye files: a heading, then x and y of the person's left eye and of their right."""
    labels = []
    for file in files:
        rows = [(number, cells) for number, cells in _words(file) if not cells[0].startswith("#")]
        if len(rows) != 1:
            raise LabelError(f"{file}: it needs one row of LX LY RX RY, and has {len(rows)}")
        number, cells = rows[0]
        eyes = _eyes(cells, file, number)[::-1]
        labels.append(Label(file.stem, eyes, person="bioid", file=file, position=f"row {number}"))
    return labels


def muct_labels(file: Path, folder: Path, quiet: bool = False) -> list[Label]:
    """Read MUCT's landmarks. The rows of cameras with no photos in `folder` are left out."""
    headings = ("name", *MUCT_PUPILS)
    sheet = read_sheet(file, lambda cells: set(headings) <= set(map(str.lower, cells)))
    if not sheet:
        raise LabelError(f"{file} has no header with {', '.join(headings)}")
    _, header, rows = sheet
    name_column, *columns = map([cell.lower() for cell in header].index, headings)
    # A name such as i000qa-fn gives the person (000), the lighting (q) and the camera (a).
    cameras = {path.name[5:6].lower() for path in list_files(folder, IMAGE_SUFFIXES)}
    absent = set("abcde") - cameras if cameras else set()
    labels = []
    for number, cells in rows:
        cells += [""] * (len(header) - len(cells))
        name = cells[name_column]
        eyes = _eyes([cells[column] for column in columns if cells[column]], file, number)
        if name.lower().startswith("ir") or name[5:6].lower() in absent:
            continue  # the mirrored "ir" images are not distributed
        person = "muct-" + name[1:4].replace("248", "247")  # twins count as one
        visible = eyes[eyes.any(axis=1)]
        labels.append(Label(name, visible, person=person, file=file, position=f"row {number}"))
    if len(labels) < len(rows) and not quiet:
        skipped = f"{len(rows) - len(labels)} of {len(rows)} rows"
        remark(file, f"skipped {skipped}: those of mirrored images, and of cameras with no photos")
    return labels


def cuhk_labels(file: Path) -> list[Label]:
    """Read a CUHK list, whose rows have a path, a face's box and five points, the eyes first."""
    groups = [cells for _, cells in _words(CUHK_REPEATS) if cells[0] != "#"]
    first = {photo: group[0] for group in groups for photo in group}
    labels = []
    for number, cells in _words(file):
        photo = cuhk_photo(PureWindowsPath(cells[0]).stem)
        eyes, person = _eyes(cells[5:9], file, number), f"cuhk-{first.get(photo, photo)}"
        labels.append(Label(cells[0], eyes, person=person, file=file, position=f"row {number}"))
    return labels


def cuhk_photo(stem: str) -> str:
    """The photo behind a crop such as 1162_0_0 or _-20_1275_0, or the person in Ada_Byron_0001."""
    return re.sub(r"^(\d+)_\d+_\d+$|^(.+)_\d+$", r"\1\2", stem)


def _label_files(folder: Path, ending: str) -> list[Path]:
    files = list_files(folder, [ending.lower()])
    if not files:
        raise FileNotFoundError(f"there is no {ending} file in {folder}")
    return files


def _words(file: Path) -> list[tuple[int, list[str]]]:
    lines = enumerate(read_text(file).splitlines(), 1)
    return [(number, line.split()) for number, line in lines if line.strip()]


def _eyes(cells: list[str], file: Path, number: int) -> Floats:
    try:
        if len(cells) != 4:
            raise ValueError(f"two eyes need 4 numbers, and it has {len(cells)}")
        return np.array([to_number(cell) for cell in cells]).reshape(2, 2)
    except ValueError as error:
        raise LabelError(f"{file}, row {number}: {error}") from error


def _faces(labels: list[Label], folder: Path) -> Faces:
    """Pair labels with their images. The makers' labels are trusted, so no image is opened."""
    with Problems() as problems:
        pairs = list(ImageFinder(folder).pair(labels, problems))
    pairs = [(label, path) for label, path in pairs if np.asarray(label.eyes).size == 4]
    return Faces(
        ImageFiles(path for _, path in pairs),
        names=np.array([path.stem for _, path in pairs]),
        persons=np.array([label.person for label, _ in pairs]),
        eyes=np.array([label.eyes for label, _ in pairs]),
    )

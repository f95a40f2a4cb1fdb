"""Readers for the public face sets: BioID, MUCT and CUHK."""

import csv
import re
from pathlib import Path, PureWindowsPath

import numpy as np

from eyelab.data.sets import Faces, ImageFiles

CUHK_REPEATS = Path(__file__).with_name("cuhk-repeats.txt")


def read_bioid(folder: Path) -> Faces:
    """BioID names no people, so the whole set counts as one and is never split."""
    labels = sorted(folder.glob("*.eye"))
    eyes = [np.loadtxt(label).reshape(2, 2)[::-1] for label in labels]
    return _faces(folder, [label.stem for label in labels], ["bioid"] * len(labels), eyes)


def read_muct(folder: Path) -> Faces:
    present = {path.stem for path in (folder / "jpg").iterdir()}
    with (folder / "muct76-opencv.csv").open(encoding="utf-8") as file:
        rows = [row for row in csv.DictReader(file) if row["name"] in present]
    eyes = [[(float(row[f"x{n}"]), float(row[f"y{n}"])) for n in (31, 36)] for row in rows]
    # People 247 and 248 are twins, and count as one.
    persons = ["muct-" + row["name"][1:4].replace("248", "247") for row in rows]
    faces = _faces(folder / "jpg", [row["name"] for row in rows], persons, eyes)
    return faces.subset(faces.eyes.any(axis=2).all(axis=1))


def read_cuhk(folder: Path) -> Faces:
    text = (folder / "trainImageList.txt").read_text(encoding="utf-8")
    rows = [line.split() for line in text.splitlines()]
    stems = [PureWindowsPath(row[0]).stem for row in rows]
    groups = [line.split() for line in CUHK_REPEATS.read_text(encoding="utf-8").splitlines()]
    first = {photo: group[0] for group in groups if group[0] != "#" for photo in group}
    photos = [cuhk_photo(stem) for stem in stems]
    persons = [f"cuhk-{first.get(photo, photo)}" for photo in photos]
    eyes = [np.array(row[5:9], dtype=float).reshape(2, 2) for row in rows]
    return _faces(folder / "net_7876", stems, persons, eyes)


def cuhk_photo(stem: str) -> str:
    """The photo that a crop came from: 1162_0_0 and _-20_1275_0, or the person in Ada_Byron_0001."""
    return re.sub(r"^(\d+)_\d+_\d+$|^(.+)_\d+$", r"\1\2", stem)


def _faces(folder: Path, stems: list[str], persons: list[str], eyes: list) -> Faces:
    paths = {path.stem: path for path in folder.iterdir() if path.suffix != ".eye"}
    images = ImageFiles(paths[stem] for stem in stems)
    return Faces(images, np.array(stems), np.array(persons), np.array(eyes, dtype=float))

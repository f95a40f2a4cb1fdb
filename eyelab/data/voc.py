"""Pascal VOC: an XML file of boxes for each image."""

from collections.abc import Iterator, Sequence
from dataclasses import replace
from pathlib import Path
from xml.etree import ElementTree

import numpy as np

from eyelab.arrays import Floats
from eyelab.data.annotations import ImageFinder, Label, LabelError, eye_classes, read_label_file
from eyelab.data.spreadsheet import to_number


def read_voc(
    files: Sequence[Path], finder: ImageFinder, classes: Sequence[str] | None = None
) -> list[Label]:
    """A label for each object in `files`. One that is not an eye has no box."""
    objects: list[tuple[str, Label]] = []
    problems: list[str] = []
    for file in files:
        try:
            objects += _objects(file, finder)
        except LabelError as error:
            problems += error.problems
    if problems:
        raise LabelError(*problems)
    eyes = eye_classes({name for name, _ in objects} - {""}, classes, files[0].parent)
    return [
        label if name in eyes else replace(label, boxes=np.empty((0, 4))) for name, label in objects
    ]


def is_voc(path: Path) -> bool:
    """Whether an XML file is meant as VOC. A damaged one counts, so that it is reported."""
    try:
        return _parse(path).tag == "annotation"
    except LabelError:
        return True


def _objects(file: Path, finder: ImageFinder) -> Iterator[tuple[str, Label]]:
    """The class and the label of each object, or one label without a box if there is none."""
    root = _parse(file)
    if root.tag != "annotation":
        raise LabelError(f"{file} is not Pascal VOC: it starts with <{root.tag}>, not <annotation>")
    # <filename> goes stale when files are renamed, so an image named like the XML comes first.
    named_alike = finder.candidates(file.stem, file.parent)
    image = _text(root, "filename") or file.stem
    if named_alike and not set(finder.candidates(image, file.parent)) & set(named_alike):
        image = file.stem
    label = Label(image, None, np.empty((0, 4)), _text(root, "person"), file=file, place="header")
    try:
        width, height = (to_number(_text(root, f"size/{t}") or "0") for t in ("width", "height"))
        if width and height:
            label = replace(label, size=(int(width), int(height)))
        elements = [element for element in root.iter() if element.tag in ("object", "part")]
        for number, element in enumerate(elements, 1):
            label = replace(label, place=f"object {number}")
            if not (name := _text(element, "name")):
                raise ValueError("it has no <name>")
            yield name, replace(label, boxes=_box(element))
    except ValueError as error:
        raise LabelError(f"{label.where}: {error}") from error
    if not elements:
        yield "", label


def _box(element: ElementTree.Element) -> Floats:
    corners = [_text(element, f"bndbox/{tag}") for tag in ("xmin", "ymin", "xmax", "ymax")]
    if not all(corners):
        raise ValueError("its <bndbox> needs <xmin>, <ymin>, <xmax> and <ymax>")
    # VOC counts pixels from 1 and includes the last, so only the first corner moves.
    return np.array([[to_number(corner) for corner in corners]]) - (1, 1, 0, 0)


def _parse(path: Path) -> ElementTree.Element:
    content = read_label_file(path)
    try:
        root = ElementTree.fromstring(content.lstrip())
    except (ElementTree.ParseError, ValueError, LookupError) as error:
        raise LabelError(f"{path} is not readable XML: {error}") from error
    for element in root.iter():
        element.tag = element.tag.rpartition("}")[2].lower()
    return root


def _text(element: ElementTree.Element, path: str) -> str:
    return element.findtext(path, "").strip()

"""Pascal VOC: an XML file of boxes for each image."""

from collections.abc import Iterator, Sequence
from dataclasses import replace
from pathlib import Path
from xml.etree import ElementTree

import numpy as np

from eyelab.arrays import Floats
from eyelab.data.labels.annotations import (
    ImageFinder,
    Label,
    LabelError,
    read_label_file,
    remark_on,
)
from eyelab.data.spreadsheet import to_number

VOC_TAGS = {"folder", "filename", "path", "segmented", "name"}  # any other is an attribute


def read_voc(files: Sequence[Path], finder: ImageFinder) -> list[Label]:
    """A label for each object in `files`."""
    labels: list[Label] = []
    problems: list[str] = []
    renamed = []
    for file in files:
        try:
            root = _parse(file)
            if root.tag != "annotation":
                raise LabelError(
                    f"{file} is not Pascal VOC: it starts with <{root.tag}>, not <annotation>"
                )
            image = _text(root, "filename") or file.stem
            if _is_stale(image, file, finder):
                renamed.append(f"{file.name} names {image}")
                image = file.stem
            labels += _objects(root, image, file)
        except LabelError as error:
            problems += error.problems
    if problems:
        raise LabelError(*problems)
    rule = "took the image named like the XML file, where <filename> names another"
    remark_on(renamed, files[0].parent, rule)
    return labels


def is_voc(path: Path) -> bool:
    """Whether an XML file is meant as VOC. A damaged one counts, so that it is reported."""
    try:
        return _parse(path).tag == "annotation"
    except LabelError:
        return True


def _is_stale(image: str, file: Path, finder: ImageFinder) -> bool:
    """Whether <filename> is out of date: another image is named like the XML file.

    Renaming an image and its XML file leaves <filename> as it was.
    """
    named_alike = set(finder.candidates(file.stem, file.parent))
    return bool(named_alike) and named_alike.isdisjoint(finder.candidates(image, file.parent))


def _objects(root: ElementTree.Element, image: str, file: Path) -> Iterator[Label]:
    """The label of each object, or one label without a box if there is none."""
    of_image = _attributes(root)
    label = Label(image, boxes=np.empty((0, 4)), notes=of_image, file=file, position="header")
    first_pixel = _first_pixel(root)
    try:
        width, height = (to_number(_text(root, f"size/{t}") or "0") for t in ("width", "height"))
        if width and height:
            label = replace(label, size=(int(width), int(height)))
        elements = [element for element in root.iter() if element.tag in ("object", "part")]
        for number, element in enumerate(elements, 1):
            label = replace(label, position=f"object {number}")
            if not (name := _text(element, "name")):
                raise ValueError("it has no <name>")
            notes = of_image | _attributes(element)
            yield replace(label, boxes=_box(element, first_pixel), notes=notes, category=(name,))
    except ValueError as error:
        raise LabelError(f"{label.where}: {error}") from error
    if not elements:
        yield label


def _attributes(element: ElementTree.Element) -> dict[str, str]:
    """The text of each plain tag in `element` that is not read, and CVAT's <attributes>."""
    notes = {child.tag: _text(child, ".") for child in element if child.tag not in VOC_TAGS}
    for attribute in element.iterfind("attributes/attribute"):
        notes[_text(attribute, "name")] = _text(attribute, "value")
    return {name: text for name, text in notes.items() if text}


def _first_pixel(root: ElementTree.Element) -> int:
    """The number of the first pixel: 1 in VOC, but 0 in files from Label Studio and CVAT."""
    credits = [*root.iterfind("owner"), *root.iterfind("source")]
    writer = " ".join(text for element in credits for text in element.itertext()).lower()
    # CVAT gives no name, but its exporter fills in all three of these alike. LabelImg has one.
    source = {_text(root, f"source/{tag}") for tag in ("database", "annotation", "image")}
    return 0 if "label studio" in writer or "cvat" in writer or source == {"Unknown"} else 1


def _box(element: ElementTree.Element, first_pixel: int) -> Floats:
    corners = [_text(element, f"bndbox/{tag}") for tag in ("xmin", "ymin", "xmax", "ymax")]
    if not all(corners):
        raise ValueError("its <bndbox> needs <xmin>, <ymin>, <xmax> and <ymax>")
    x0, y0, x1, y1 = map(to_number, corners)
    # Counted from 1, a box includes its last pixel, so only the first corner moves.
    return np.array([[x0 - first_pixel, y0 - first_pixel, x1, y1]])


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

"""Pascal VOC: an XML file of boxes for each image."""

from collections.abc import Iterator, Sequence
from functools import partial
from pathlib import Path
from xml.etree.ElementTree import Element, ParseError, fromstring

import numpy as np

from eyelab.arrays import Floats
from eyelab.data.labels.annotations import Label, LabelError, Problems, read_label_file, remark_on
from eyelab.data.labels.image_finder import ImageFinder
from eyelab.data.spreadsheet import to_number

VOC_TAGS = {"folder", "filename", "path", "segmented", "name"}  # any other is an attribute


def voc_labels(files: Sequence[Path], finder: ImageFinder) -> list[Label]:
    """A label for each object in `files`, and for each file that has none."""
    labels: list[Label] = []
    renamed = []
    with Problems() as problems:
        for file in files:
            with problems.at(file, "header"):
                root = _parse(file)
                if root.tag != "annotation":
                    cause = f"it starts with <{root.tag}>, not <annotation>"
                    raise LabelError(f"{file} is not Pascal VOC: {cause}")
                image = _text(root, "filename") or file.stem
                if _is_stale(image, file, finder):
                    renamed.append(f"{file.name} names {image}")
                    image = file.stem
                labels += _objects(root, image, file, problems)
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


def _objects(root: Element, image: str, file: Path, problems: Problems) -> Iterator[Label]:
    width, height = (to_number(_text(root, f"size/{side}") or "0") for side in ("width", "height"))
    size = (int(width), int(height)) if width and height else None
    label = partial(Label, image, file=file, size=size)
    of_image, first_pixel = _attributes(root), _first_pixel(root)
    elements = [element for element in root.iter() if element.tag in ("object", "part")]
    for number, element in enumerate(elements, 1):
        with problems.at(file, position := f"object {number}"):
            if not (name := _text(element, "name")):
                raise ValueError("it has no <name>")
            box, notes = _box(element, first_pixel), of_image | _attributes(element)
            yield label(boxes=box, notes=notes, position=position, category=(name,))
    if not elements:
        yield label(boxes=np.empty((0, 4)), notes=of_image, position="header")


def _attributes(element: Element) -> dict[str, str]:
    """The text of each plain tag in `element` that is not read, and CVAT's <attributes>."""
    notes = {child.tag: _text(child, ".") for child in element if child.tag not in VOC_TAGS}
    for attribute in element.iterfind("attributes/attribute"):
        notes[_text(attribute, "name")] = _text(attribute, "value")
    return {name: text for name, text in notes.items() if text}


def _first_pixel(root: Element) -> int:
    """The number of the first pixel: 1 in VOC, but 0 in files from Label Studio and CVAT."""
    credits = [*root.iterfind("owner"), *root.iterfind("source")]
    writer = " ".join(text for element in credits for text in element.itertext()).lower()
    # CVAT gives no name, but its exporter fills in all three of these alike. LabelImg has one.
    source = {_text(root, f"source/{tag}") for tag in ("database", "annotation", "image")}
    return 0 if "label studio" in writer or "cvat" in writer or source == {"Unknown"} else 1


def _box(element: Element, first_pixel: int) -> Floats:
    corners = [_text(element, f"bndbox/{tag}") for tag in ("xmin", "ymin", "xmax", "ymax")]
    if not all(corners):
        raise ValueError("its <bndbox> needs <xmin>, <ymin>, <xmax> and <ymax>")
    x0, y0, x1, y1 = map(to_number, corners)
    # Counted from 1, a box includes its last pixel, so only the first corner moves.
    return np.array([[x0 - first_pixel, y0 - first_pixel, x1, y1]])


def _parse(path: Path) -> Element:
    content = read_label_file(path)
    try:
        root = fromstring(content.lstrip())
    except (ParseError, ValueError, LookupError) as error:
        raise LabelError(f"{path} is not readable XML: {error}") from error
    for element in root.iter():
        element.tag = element.tag.rpartition("}")[2].lower()
    return root


def _text(element: Element, path: str) -> str:
    return element.findtext(path, "").strip()

"""COCO: one JSON file of images, categories, and annotations with boxes or keypoints."""

import json
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from dataclasses import replace
from pathlib import Path
from typing import Any

import numpy as np

from eyelab.arrays import Floats
from eyelab.data.annotations import Label, LabelError, eye_classes, names_an_eye, read_label_file

SECTIONS = ("images", "categories", "annotations")


def read_coco(path: Path, classes: Sequence[str] | None = None) -> list[Label]:
    """A label for each eye box or, if eyes are no category, each person's eye keypoints."""
    images, categories, annotations = _sections(path)
    problems: list[str] = []
    names, eye_points = {}, {}
    for number, category in enumerate(categories, 1):
        with _noting(problems, f"{path}, category {number}"):
            names[str(category["id"])] = str(category["name"])
            keypoints = category.get("keypoints") or []
            points = [index for index, name in enumerate(keypoints) if names_an_eye(name)]
            if len(points) == 2:
                eye_points[str(category["id"])] = points
    by_keypoints = bool(eye_points) and not classes and not any(map(names_an_eye, names.values()))
    eye_names = set() if by_keypoints else eye_classes(names.values(), classes, path)

    eyeless: dict[str, Label] = {}
    for number, image in enumerate(images, 1):
        with _noting(problems, f"{path}, image {number}"):
            if str(image["id"]) in eyeless:
                raise ValueError(f"an earlier image has the id {image['id']} too")
            eyeless[str(image["id"])] = _eyeless_label(image, path, number, by_keypoints)

    found: dict[str, list[Label]] = {key: [] for key in eyeless}
    for number, annotation in enumerate(annotations, 1):
        place = f"annotation {number}"
        with _noting(problems, f"{path}, {place}"):
            key, kind = str(annotation["image_id"]), str(annotation["category_id"])
            if key not in eyeless:
                raise ValueError(f"no image has the id {key}")
            if kind not in names:
                raise ValueError(f"no category has the id {kind}")
            if annotation.get("iscrowd") in (1, "1"):
                continue
            if names[kind] in eye_names:
                found[key].append(replace(eyeless[key], boxes=_box(annotation), place=place))
            elif by_keypoints and kind in eye_points:
                eyes = _eyes(annotation, eye_points[kind])
                found[key].append(replace(eyeless[key], eyes=eyes, place=place))
    if problems:
        raise LabelError(*problems)
    return [label for key, labels in found.items() for label in labels or [eyeless[key]]]


def is_coco(path: Path) -> bool:
    """Whether a JSON file has COCO's three lists."""
    try:
        return bool(_sections(path))
    except LabelError:
        return False


def _sections(path: Path) -> list[list[Any]]:
    content = read_label_file(path)
    try:
        parsed = json.loads(content)
    except (ValueError, RecursionError) as error:
        raise LabelError(f"{path} is not readable JSON: {error}") from error
    for section in SECTIONS:
        if not isinstance(parsed, dict) or not isinstance(parsed.get(section), list):
            raise LabelError(f'{path} is not COCO: it has no list "{section}"')
    return [parsed[section] for section in SECTIONS]


def _eyeless_label(image: Any, path: Path, number: int, by_keypoints: bool) -> Label:
    width, height = (int(float(image.get(side) or 0)) for side in ("width", "height"))
    person = image.get("person")
    return Label(
        image=str(image["file_name"]),
        eyes=np.empty((0, 2)) if by_keypoints else None,
        boxes=None if by_keypoints else np.empty((0, 4)),
        person="" if person is None else str(person).strip(),
        file=path,
        place=f"image {number}",
        size=(width, height) if width and height else None,
    )


def _box(annotation: Any) -> Floats:
    if np.shape(annotation["bbox"]) != (4,):
        raise ValueError('"bbox" must be [x, y, width, height]')
    x, y, width, height = map(float, annotation["bbox"])
    return np.array([[x, y, x + width, y + height]])


def _eyes(annotation: Any, which: list[int]) -> Floats:
    # Keypoints are (x, y, v), and v is 0 for one that was not labelled.
    points = np.array(annotation["keypoints"], dtype=float).reshape(-1, 3)[which]
    return points[points[:, 2] > 0, :2]


@contextmanager
def _noting(problems: list[str], where: str) -> Iterator[None]:
    """Turn an entry of the wrong form into a line of `problems`."""
    try:
        yield
    except KeyError as error:
        problems.append(f"{where}: it has no {error}")
    except (ValueError, TypeError, AttributeError, IndexError, OverflowError) as error:
        problems.append(f"{where}: {error}")

"""Reading COCO: one JSON file of images, categories, and annotations with boxes or keypoints."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any

import numpy as np

from eyelab.arrays import Floats
from eyelab.data.labels.annotations import Category, Label, LabelError, abridge, fold, remark
from eyelab.data.labels.classes import (
    choose_eye_classes,
    eye_keypoints,
    is_eye_category,
    names_a_face,
    names_both_eyes,
    report_classes,
)
from eyelab.data.labels.json_files import collecting_problems

SECTIONS = ("images", "categories", "annotations")
NOT_LABELLED, HIDDEN, VISIBLE = 0, 1, 2  # the third number of a keypoint
IMAGE_FOLDER = "image_folder"  # in the "info" of our own files: where the file names start


@dataclass(frozen=True)
class _Annotation:
    """An entry of "annotations" whose image and category are known to exist."""

    fields: dict[str, Any]
    position: str
    image_id: str
    category: Category
    keypoints: Sequence[str]  # their names, if its category's keypoints are in use


def missing_section(content: Any) -> str | None:
    """The first of COCO's three lists that parsed JSON lacks. None means that it is COCO."""
    sections = content if isinstance(content, dict) else {}
    return next((name for name in SECTIONS if not isinstance(sections.get(name), list)), None)


def coco_labels(
    content: Any, path: Path, classes: Sequence[str] | None = None
) -> tuple[list[Label], set[Category]]:
    """A label for each box or each pair of eye keypoints, and the categories that are eyes."""
    if section := missing_section(content):
        raise LabelError(f'{path} is not COCO: it has no list "{section}"')
    problems: list[str] = []
    images = _images(content, path, problems)
    annotations = _annotations(content, images, path, problems)
    if problems:
        raise LabelError(*problems)
    crowds = [each for each in annotations if each.fields.get("iscrowd") in (1, "1")]
    annotations = [each for each in annotations if each.fields.get("iscrowd") not in (1, "1")]
    if crowds:
        positions = abridge([each.position for each in crowds])
        remark(
            path, f"ignored the annotations that are marked as crowds: {len(crowds)} ({positions})"
        )
    eyes, points = _choose_eyes(annotations, classes, path)
    if turned := [
        each.position for each in annotations if each.category in eyes and _is_rotated(each)
    ]:
        remark(path, f"turned boxes are read as upright: {len(turned)} ({abridge(turned)})")

    found: dict[str, list[Label]] = {key: [] for key in images}
    for each in annotations:
        with collecting_problems(problems, path, each.position):
            if each.category in points:
                found[each.image_id].append(_keypoint_label(each, images, points[each.category]))
            elif each.category in eyes or (not points and _is_face_box(each)):
                found[each.image_id].append(_box_label(each, images))
    if problems:
        raise LabelError(*problems)
    # An image whose only eyes are a crowd is not an image without eyes.
    crowded = [each for each in crowds if each.category in eyes or is_eye_category(each.category)]
    for key in {each.image_id for each in crowded}:
        if not any(label.category in eyes for label in found[key]):
            del found[key]
    if len(found) < len(images):
        names = [images[key].image for key in images if key not in found]
        remark(path, f"left out the images whose only eyes are crowds: {abridge(names)}")
    nothing: Any = {"eyes": np.empty((0, 2))} if points else {"boxes": np.empty((0, 4))}
    labels = (labels or [replace(images[key], **nothing)] for key, labels in found.items())
    return [label for of_image in labels for label in of_image], eyes


def _images(content: Any, path: Path, problems: list[str]) -> dict[str, Label]:
    """Map each image's id to a label that has neither eyes nor boxes yet."""
    info = content.get("info")
    folder = info.get(IMAGE_FOLDER) if isinstance(info, dict) else None
    images: dict[str, Label] = {}
    for number, image in enumerate(content["images"], 1):
        with collecting_problems(problems, path, position := f"image {number}"):
            if str(image["id"]) in images:
                raise ValueError(f"an earlier image has the id {image['id']} too")
            width, height = (int(float(image.get(side) or 0)) for side in ("width", "height"))
            images[str(image["id"])] = Label(
                f"{folder}/{image['file_name']}" if folder else str(image["file_name"]),
                person=_person(image),
                file=path,
                position=position,
                size=(width, height) if width and height else None,
            )
    listings = Counter(label.image for label in images.values())
    if repeated := [name for name, count in listings.items() if count > 1]:
        remark(
            path, f"put together the labels of images that are listed twice: {abridge(repeated)}"
        )
    return images


def _annotations(
    content: Any, images: dict[str, Label], path: Path, problems: list[str]
) -> list[_Annotation]:
    """The annotations whose image and category exist. The others go into `problems`."""
    categories = _categories(content["categories"], path, problems)
    entries = []
    for number, fields in enumerate(content["annotations"], 1):
        with collecting_problems(problems, path, position := f"annotation {number}"):
            key, kind = str(fields["image_id"]), str(fields["category_id"])
            if key not in images:
                raise ValueError(f"no image has the id {key}")
            if kind not in categories:
                raise ValueError(f"no category has the id {kind}")
            entries.append((fields, position, key, kind))
    in_use: dict[str, list[str]] = {}
    for fields, *_, kind in entries:
        if kind not in in_use and (numbers := fields.get("keypoints")):
            # Keypoints that the category does not name go by their numbers.
            count = len(numbers) // 3 if isinstance(numbers, list) else 0
            in_use[kind] = categories[kind][1] or [str(n + 1) for n in range(count)]
    return [
        _Annotation(fields, position, key, categories[kind][0], in_use.get(kind, []))
        for fields, position, key, kind in entries
    ]


def _categories(
    entries: list[Any], path: Path, problems: list[str]
) -> dict[str, tuple[Category, list[str]]]:
    """For each id, the category with all its parents, and the names of its keypoints."""
    read: dict[str, tuple[str, str, list[str]]] = {}
    parents = {}
    for number, entry in enumerate(entries, 1):
        with collecting_problems(problems, path, f"category {number}"):
            key, name = str(entry["id"]), str(entry["name"])
            parent = str(entry.get("supercategory") or "")
            points = list(map(str, entry.get("keypoints") or []))
            if read.setdefault(key, (name, parent, points))[0] != name:
                raise ValueError(f"an earlier category has the id {key} too")
            if parent != name:
                parents[name] = parent
    categories = {}
    for key, (name, parent, points) in read.items():
        lineage = [name]
        while parent and parent not in lineage:
            lineage.append(parent)
            parent = parents.get(parent, "")
        categories[key] = tuple(lineage), points
    return categories


def _choose_eyes(
    annotations: list[_Annotation], wanted: Sequence[str] | None, path: Path
) -> tuple[set[Category], dict[Category, list[int]]]:
    """The categories that are eyes and, if they mark them by keypoints, which two those are.

    A file with both boxes on eyes and eye keypoints gives its boxes, unless `wanted` says not.
    """
    counts = Counter(each.category for each in annotations)
    keypoints = {each.category: each.keypoints for each in annotations if each.keypoints}
    names = set(map(fold, wanted or ()))
    points = {}
    for category, point_names in keypoints.items():
        pair = eye_keypoints(category[0], point_names, wanted or ())
        if pair and (not names or names & set(map(fold, [*category, *point_names]))):
            points[category] = pair
    has_eye_boxes = any(map(is_eye_category, counts.keys() - points))
    for category in sorted(keypoints.keys() - points):
        if not names and (names_both_eyes(category[0]) or not (points or has_eye_boxes)):
            raise LabelError(
                f"{path}: with --classes, or classes= in Python, name the two keypoints of "
                f"{category[0]!r} that are eye centres, from: {abridge(keypoints[category], 100)}"
            )
    if points and (names or not has_eye_boxes):
        report_classes(counts, set(points), path)
        return set(points), points
    # The box around a pair of keypoints is no eye, whatever its category is called.
    boxes = [each.category for each in annotations if each.category not in points]
    if points:
        listed = abridge([f"{category[0]} ({counts[category]})" for category in points])
        remark(path, f"the boxes on eyes are read, and not the keypoints of {listed}")
    return choose_eye_classes(boxes, wanted, path), {}


def _is_rotated(annotation: _Annotation) -> bool:
    """Whether a box has an angle. CVAT stores it beside an upright box with the same centre."""
    attributes = annotation.fields.get("attributes")
    return isinstance(attributes, dict) and bool(attributes.get("rotation"))


def _is_face_box(annotation: _Annotation) -> bool:
    return names_a_face(annotation.category[0]) and bool(annotation.fields.get("bbox"))


def _box_label(annotation: _Annotation, images: dict[str, Label]) -> Label:
    box = annotation.fields["bbox"]
    if not isinstance(box, list) or len(box) != 4:
        raise ValueError('"bbox" must be [x, y, width, height]')
    x, y, width, height = map(float, box)
    boxes = np.array([[x, y, x + width, y + height]])
    return _label(annotation, images, None, boxes)


def _keypoint_label(annotation: _Annotation, images: dict[str, Label], pair: list[int]) -> Label:
    numbers, count = annotation.fields["keypoints"], len(annotation.keypoints)
    if len(numbers) != 3 * count:
        raise ValueError(f"{count} keypoints need {3 * count} numbers, and it has {len(numbers)}")
    points = np.array(numbers, dtype=float).reshape(-1, 3)[pair]
    eyes = points[points[:, 2] > NOT_LABELLED, :2]
    return _label(annotation, images, eyes, None, HIDDEN in points[:, 2].tolist())


def _label(
    annotation: _Annotation,
    images: dict[str, Label],
    eyes: Floats | None,
    boxes: Floats | None,
    is_hidden: bool = False,
) -> Label:
    image, fields = images[annotation.image_id], annotation.fields
    return Label(
        image.image,
        eyes,
        boxes,
        _person(fields) or _person(fields.get("attributes")) or image.person,
        file=image.file,
        position=annotation.position,
        size=image.size,
        category=annotation.category,
        is_hidden=is_hidden,
    )


def _person(entry: Any) -> str:
    person = entry.get("person") if isinstance(entry, dict) else None
    return "" if person is None else str(person).strip()

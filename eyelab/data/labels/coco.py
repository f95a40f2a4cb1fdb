"""Reading COCO: one JSON file of images, categories, and annotations with boxes or keypoints."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path
from typing import Any

import numpy as np

from eyelab.data.labels.annotations import (
    Category,
    Label,
    LabelError,
    Problems,
    Table,
    abridge,
    fold,
    remark_on,
)
from eyelab.data.labels.classes import EYE, HOW_TO_NAME, eye_keypoints, is_named
from eyelab.data.labels.json_files import attributes, number_rows

SECTIONS = ("images", "categories", "annotations")
NOT_LABELLED, HIDDEN, VISIBLE = 0, 1, 2  # the third number of a keypoint
IMAGE_FOLDER = "image_folder"  # in the "info" of our own files: where the file names start
OUR_DESCRIPTION = "Model-labelled by eyelab"
SKIP_MARKS = {"iscrowd": "skip", "ignore": "skip"}
# COCO's own fields. Any other is an attribute.
IMAGE_FIELDS = {"id", "file_name", "width", "height", "license", "date_captured"}
IMAGE_FIELDS |= {"coco_url", "flickr_url"}
ANNOTATION_FIELDS = {"id", "image_id", "category_id", "bbox", "area", "segmentation"}
ANNOTATION_FIELDS |= {"keypoints", "num_keypoints"}

Categories = dict[str, tuple[Category, list[str]]]  # by id, each with the names of its keypoints


def missing_section(content: Any) -> str | None:
    """The first of COCO's three lists that parsed JSON lacks. None means that it is COCO."""
    sections = content if isinstance(content, dict) else {}
    return next((name for name in SECTIONS if not isinstance(sections.get(name), list)), None)


def coco_table(content: Any, path: Path, wanted: Sequence[str]) -> Table:
    """A row for each annotation, and for each image that has none."""
    if section := missing_section(content):
        raise LabelError(f'{path} is not COCO: it has no list "{section}"')
    annotations: dict[Label, Any] = {}
    keypoints: dict[Category, list[str]] = {}  # their names, where they are in use
    with Problems() as problems:
        images, categories = _images(content, path, problems), _categories(content, path, problems)
        for number, fields in enumerate(content["annotations"], 1):
            with problems.at(path, position := f"annotation {number}"):
                image = _look_up(images, fields["image_id"], "image")
                label = replace(image, position=position, is_guess=False)
                label.category, names = _look_up(categories, fields["category_id"], "category")
                label.notes = image.notes | attributes(fields, ANNOTATION_FIELDS)
                annotations[label] = fields
                if points := fields.get("keypoints"):  # those without names go by their numbers
                    names = names or [str(n + 1) for n in range(len(points) // 3)]
                    keypoints.setdefault(label.category, names)
        pairs = _eye_pairs(keypoints, {label.category for label in annotations}, wanted, path)
        for label, fields in annotations.items():
            with problems.at(path, label.position):
                if pair := pairs.get(label.category):
                    _set_eyes(label, fields["keypoints"], keypoints[label.category], pair)
                elif not pairs and fields.get("bbox"):
                    rule = '"bbox" must be four numbers: x, y, width, height'
                    label.boxes = number_rows([fields["bbox"]], 4, rule)
                    label.boxes[:, 2:] += label.boxes[:, :2]
                else:  # without a position, it must not count as an eye through its parent
                    label.category = label.category[:1]
    nothing: Any = {"eyes": np.empty((0, 2))} if pairs else {"boxes": np.empty((0, 4))}
    annotated = {label.image for label in annotations}
    empty = [replace(one, **nothing) for one in images.values() if one.image not in annotated]
    order = {image.image: number for number, image in enumerate(images.values())}
    rows = sorted([*annotations, *empty], key=lambda label: order[label.image])
    return Table(rows, SKIP_MARKS, eye_classes=[name for name, _ in pairs] or wanted)


def _images(content: Any, path: Path, problems: Problems) -> dict[str, Label]:
    """Map each image's id to a label that has neither eyes nor boxes yet."""
    info = content["info"] if isinstance(content.get("info"), dict) else {}
    folder = info.get(IMAGE_FOLDER)
    # `eyelab locate` has a class for faces, and an image in which it found none may have one.
    is_located = info.get("description") == OUR_DESCRIPTION and any(
        isinstance(entry, dict) and entry.get("name") == "face" for entry in content["categories"]
    )
    images: dict[str, Label] = {}
    for number, image in enumerate(content["images"], 1):
        with problems.at(path, position := f"image {number}"):
            if str(image["id"]) in images:
                raise ValueError(f"an earlier image has the id {image['id']} too")
            width, height = (int(float(image.get(side) or 0)) for side in ("width", "height"))
            images[str(image["id"])] = Label(
                f"{folder}/{image['file_name']}" if folder else str(image["file_name"]),
                notes=attributes(image, IMAGE_FIELDS),
                file=path,
                position=position,
                size=(width, height) if width and height else None,
                is_guess=is_located,
            )
    listings = Counter(label.image for label in images.values())
    repeated = [name for name, count in listings.items() if count > 1]
    remark_on(repeated, path, "put together the labels of images that are listed twice")
    return images


def _categories(content: Any, path: Path, problems: Problems) -> Categories:
    categories: Categories = {}
    for number, entry in enumerate(content["categories"], 1):
        with problems.at(path, f"category {number}"):
            category = str(entry["name"]), str(entry.get("supercategory") or "")
            points = list(map(str, entry.get("keypoints") or []))
            if categories.setdefault(str(entry["id"]), (category, points))[0][0] != category[0]:
                raise ValueError(f"an earlier category has the id {entry['id']} too")
    return categories


def _look_up(entries: dict[str, Any], key: object, what: str) -> Any:
    if str(key) not in entries:
        raise ValueError(f"no {what} has the id {key}")
    return entries[str(key)]


def _eye_pairs(
    keypoints: dict[Category, list[str]], in_use: set[Category], wanted: Sequence[str], path: Path
) -> dict[Category, list[int]]:
    """For each category, which two keypoints are eyes. It is empty if the eyes are boxes.

    A file with both gives its boxes, unless `wanted` names the keypoints or their category.
    """
    names, pairs = set(map(fold, wanted)), {}
    for category, points in keypoints.items():
        pair = eye_keypoints(category[0], points, wanted)
        if pair and (not names or names & set(map(fold, [*category, *points]))):
            pairs[category] = pair
    if names:
        return pairs
    has_eye_boxes = any(is_named(EYE, name) for name, _ in in_use - keypoints.keys())
    for category, points in keypoints.items():
        # The box around some keypoints is no eye, whatever its category is called.
        is_in_the_way = is_named(EYE, category[0]) and (has_eye_boxes or category not in pairs)
        if is_in_the_way or not (pairs or has_eye_boxes):
            raise LabelError(
                f"{path}: {category[0]!r} has keypoints. {HOW_TO_NAME} name the two keypoints that "
                f"are eye centres, from: {abridge(points, 100)}. Or name the class of eye boxes"
            )
    if has_eye_boxes:
        unread = [name for name, _ in keypoints]
        remark_on(unread, path, "the boxes on eyes are read, and not these classes' keypoints")
    return {} if has_eye_boxes else pairs


def _set_eyes(label: Label, given: list[Any], names: list[str], pair: list[int]) -> None:
    if len(given) != 3 * len(names):
        raise ValueError(f"{len(names)} keypoints need 3 numbers each, and it has {len(given)}")
    both = [given[3 * at : 3 * at + 3] for at in pair if given[3 * at + 2] != NOT_LABELLED]
    points = number_rows(both, 3, "a keypoint must be three numbers")
    label.eyes = points[points[:, 2] > NOT_LABELLED, :2]
    label.is_hidden = HIDDEN in points[:, 2].tolist()

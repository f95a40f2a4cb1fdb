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
    abridge,
    collecting_problems,
    fold,
    remark_on,
)
from eyelab.data.labels.classes import EYE, HOW_TO_NAME, eye_keypoints, is_named
from eyelab.data.labels.json_files import attributes, numbers

SECTIONS = ("images", "categories", "annotations")
NOT_LABELLED, HIDDEN, VISIBLE = 0, 1, 2  # the third number of a keypoint
IMAGE_FOLDER = "image_folder"  # in the "info" of our own files: where the file names start
OUR_DESCRIPTION = "Model-labelled by eyelab"
SKIP_MARKS = ("iscrowd", "ignore")
# COCO's own fields. Any other is an attribute.
IMAGE_FIELDS = {"id", "file_name", "width", "height", "license", "date_captured"}
IMAGE_FIELDS |= {"coco_url", "flickr_url"}
ANNOTATION_FIELDS = {"id", "image_id", "category_id", "bbox", "area", "segmentation"}
ANNOTATION_FIELDS |= {"keypoints", "num_keypoints"}


def missing_section(content: Any) -> str | None:
    """The first of COCO's three lists that parsed JSON lacks. None means that it is COCO."""
    sections = content if isinstance(content, dict) else {}
    return next((name for name in SECTIONS if not isinstance(sections.get(name), list)), None)


def coco_labels(
    content: Any, path: Path, wanted: Sequence[str]
) -> tuple[list[Label], Sequence[str]]:
    """A label for each annotation and each image without one, and the `wanted` classes.

    If the eyes are keypoints, those classes are the categories that have them.
    """
    if section := missing_section(content):
        raise LabelError(f'{path} is not COCO: it has no list "{section}"')
    problems: list[str] = []
    images, categories = _images(content, path, problems), _categories(content, path, problems)
    entries = []
    keypoints: dict[Category, list[str]] = {}  # their names, where they are in use
    for number, fields in enumerate(content["annotations"], 1):
        with collecting_problems(problems, path, position := f"annotation {number}"):
            image = _look_up(images, fields["image_id"], "image")
            category, names = _look_up(categories, fields["category_id"], "category")
            notes = {**image.notes, **attributes(fields, ANNOTATION_FIELDS)}
            label = replace(
                image, notes=notes, position=position, category=category, is_guess=False
            )
            entries.append((label, fields))
            if points := fields.get("keypoints"):  # those without names go by their numbers
                keypoints.setdefault(
                    category, names or [str(n + 1) for n in range(len(points) // 3)]
                )
    pairs = _eye_pairs(keypoints, {label.category for label, _ in entries}, wanted, path)

    labels = []
    for label, fields in entries:
        with collecting_problems(problems, path, label.position):
            if pair := pairs.get(label.category):
                labels.append(
                    _with_eyes(label, fields["keypoints"], keypoints[label.category], pair)
                )
            elif not pairs and fields.get("bbox"):
                labels.append(_with_box(label, fields["bbox"]))
            else:
                labels.append(replace(label, category=label.category[:1]))
    if problems:
        raise LabelError(*problems)
    nothing: Any = {"eyes": np.empty((0, 2))} if pairs else {"boxes": np.empty((0, 4))}
    annotated = {label.image for label in labels}
    labels += [replace(one, **nothing) for one in images.values() if one.image not in annotated]
    order = {image.image: number for number, image in enumerate(images.values())}
    labels.sort(key=lambda label: order[label.image])
    return labels, [category[0] for category in pairs] or wanted


def _images(content: Any, path: Path, problems: list[str]) -> dict[str, Label]:
    """Map each image's id to a label that has neither eyes nor boxes yet."""
    info = content["info"] if isinstance(content.get("info"), dict) else {}
    folder = info.get(IMAGE_FOLDER)
    # `eyelab locate` has a class for faces, and an image in which it found none may have one.
    is_located = info.get("description") == OUR_DESCRIPTION and any(
        isinstance(entry, dict) and entry.get("name") == "face" for entry in content["categories"]
    )
    images: dict[str, Label] = {}
    for number, image in enumerate(content["images"], 1):
        with collecting_problems(problems, path, position := f"image {number}"):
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


def _categories(
    content: Any, path: Path, problems: list[str]
) -> dict[str, tuple[Category, list[str]]]:
    """For each id, the category with its parent, and the names of its keypoints."""
    categories: dict[str, tuple[Category, list[str]]] = {}
    for number, entry in enumerate(content["categories"], 1):
        with collecting_problems(problems, path, f"category {number}"):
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


def _with_box(label: Label, box: Any) -> Label:
    x, y, width, height = numbers(box, 4, '"bbox" must be four numbers: x, y, width, height')
    return replace(label, boxes=np.array([[x, y, x + width, y + height]]))


def _with_eyes(label: Label, given: list[Any], names: list[str], pair: list[int]) -> Label:
    if len(given) != 3 * len(names):
        raise ValueError(f"{len(names)} keypoints need 3 numbers each, and it has {len(given)}")
    both = [given[3 * index : 3 * index + 3] for index in pair]
    rule = "a keypoint must be three numbers"
    points = np.reshape([numbers(one, 3, rule) for one in both if one[2] != NOT_LABELLED], (-1, 3))
    eyes = points[points[:, 2] > NOT_LABELLED, :2]
    return replace(label, eyes=eyes, is_hidden=HIDDEN in points[:, 2].tolist())

"""Checked labels as a data set: `Faces` with eye centres, or `Frames` with boxes."""

from collections import defaultdict
from dataclasses import replace
from math import hypot
from pathlib import Path

import numpy as np

from eyelab.arrays import Floats
from eyelab.data.labels.annotations import LabelError, abridge, remark, remark_on
from eyelab.data.labels.checking import Coordinates, LabelledImage
from eyelab.data.sets import Faces, Frames, ImageFiles, link_by_sharing
from eyelab.geometry import box_areas, box_centres, clip_boxes, eye_boxes, eye_distance


def to_faces(labelled: list[LabelledImage], source: Path) -> Faces:
    """A face for each pair of eye centres, and for each two boxes that are known to be a pair."""
    has_centres = any(image.pairs for image in labelled)
    found, left_out, unpaired = [], [], []
    for image in labelled:
        pairs = list(image.pairs.items()) if has_centres else _pair_boxes(image)
        found += [(image, *pair) for pair in pairs]
        spare = len(image.lone_eyes) if has_centres else len(image.boxes) - 2 * len(pairs)
        if pairs:
            unpaired += [image.name] * spare
        else:
            left_out.append(image)
    _report_left_out(left_out, len(labelled), source, "no pair of eyes")
    remark_on(unpaired, source, "left out the eyes that are not one of a pair")
    shapes = np.array([shape for _, shape, _ in found], dtype=float)
    faces = Faces(
        ImageFiles(image.path for image, *_ in found),
        names=np.array([image.name for image, *_ in found]),
        persons=np.array([person or image.name for image, _, person in found]),
        eyes=shapes.reshape(-1, 2, 2) if has_centres else box_centres(shapes.reshape(-1, 2, 4)),
    )
    if has_centres:
        return faces
    sizes = (shapes[:, 2:4] - shapes[:, :2] + shapes[:, 6:] - shapes[:, 4:6]) / 2
    return replace(faces, box_sizes=sizes / eye_distance(faces.eyes).clip(1)[:, None])


def to_frames(labelled: list[LabelledImage], source: Path) -> Frames:
    """A frame for each image, with a box on each eye that is in it."""
    kept = [image for image in labelled if not image.lone_eyes]
    reason = "a single eye centre, which gives its box no size"
    _report_left_out([one for one in labelled if one.lone_eyes], len(labelled), source, reason)
    return Frames(
        ImageFiles(image.path for image in kept),
        names=np.array([image.name for image in kept]),
        persons=np.array(_one_person_each(kept, source)),
        boxes=[_boxes(image) for image in kept],
    )


def _pair_boxes(image: LabelledImage) -> list[tuple[Coordinates, str]]:
    """The two boxes of each face, and its person. Persons, and boxes on faces, tell faces apart."""
    only_person = image.persons[0] if len(image.persons) == 1 else ""
    # One face box beside two eyes adds nothing, and may have been drawn loosely.
    faces = image.face_boxes if len(image.face_boxes) > 1 or len(image.boxes) > 2 else []
    groups = defaultdict(list)
    for box in sorted(image.boxes, key=_left_to_right):
        groups[image.boxes[box] or only_person, _face_around(box, faces)].append(box)
    order = {face: number for number, face in enumerate(faces)}
    return [
        ((*boxes[0], *boxes[1]), person)
        for (person, face), boxes in sorted(groups.items(), key=lambda g: order.get(g[0][1], 0))
        if len(boxes) == 2 and (face or not faces)
    ]


def _face_around(eye: Coordinates, faces: list[Coordinates]) -> Coordinates:
    """The box of the face that `eye` belongs to, or () if it is far from all of them."""
    x, y = (eye[0] + eye[2]) / 2, (eye[1] + eye[3]) / 2

    def distance(face: Coordinates) -> float:
        """From the face's centre, in sides of its box. An eye is at about 0.25."""
        side = max(face[2] - face[0], face[3] - face[1], 1)
        return hypot(x - (face[0] + face[2]) / 2, y - (face[1] + face[3]) / 2) / side

    nearest = min(faces, key=distance, default=())
    return nearest if nearest and distance(nearest) < 0.75 else ()


def _boxes(image: LabelledImage) -> Floats:
    """The image's boxes from left to right, with a box for each eye centre, all clipped to it."""
    boxes = list(image.boxes)
    for pair in image.pairs:
        boxes += map(tuple, eye_boxes(np.reshape(pair, (2, 2))).tolist())
    ordered = np.array(sorted(boxes, key=_left_to_right), dtype=float).reshape(-1, 4)
    width, height = image.size
    if all(x0 >= 0 and y0 >= 0 and x1 <= width and y1 <= height for x0, y0, x1, y1 in boxes):
        return ordered
    visible = clip_boxes(ordered, image.size)
    return visible[box_areas(visible) > 0]


def _left_to_right(box: Coordinates) -> tuple[float, Coordinates]:
    return box[0] + box[2], box


def _one_person_each(images: list[LabelledImage], source: Path) -> list[str]:
    """A frame has one person, so people who share an image are given one name in all of theirs."""
    joint: dict[str, str] = {}
    if any(len(image.persons) > 1 for image in images):
        linked = link_by_sharing((who, image.name) for image in images for who in image.persons)
        for people in map(sorted, linked.subsets()):
            joint |= dict.fromkeys(people if len(people) > 1 else (), abridge(people, 3, " + "))
        names = abridge(sorted(set(joint.values())))
        remark(
            source, f"people who share an image count as one, so that they stay together: {names}"
        )
    firsts = (image.persons[0] if image.persons else image.name for image in images)
    return [joint.get(person, person) for person in firsts]


def _report_left_out(images: list[LabelledImage], total: int, source: Path, reason: str) -> None:
    shown = abridge([f"{one.name} in {(one.lone_eyes or [one.position])[0]}" for one in images])
    if len(images) == total:
        raise LabelError(f"{source}: every image has {reason} ({shown})")
    if images:
        remark(source, f"left out {len(images)} of {total} images with {reason} ({shown})")

"""Writing what a model has found as COCO, for people to correct in CVAT or Label Studio."""

import json
from collections.abc import Iterator
from pathlib import Path
from typing import IO, Any

import numpy as np

from eyelab.data.labels.coco import HIDDEN, IMAGE_FOLDER, OUR_DESCRIPTION, VISIBLE
from eyelab.geometry import eye_boxes

Entry = dict[str, Any]

EYE, FACE, TRUNCATED_EYE = 1, 2, 3  # CVAT takes an id of 0 for "no category"
BOX_CATEGORIES = {EYE: "eye", FACE: "face", TRUNCATED_EYE: "truncated_eye"}
# COCO means the person's left and right, so the eye on the image's left is right_eye.
SKELETON = {"keypoints": ["right_eye", "left_eye"], "skeleton": [[1, 2]]}
FACE_WITH_KEYPOINTS = {"id": 1, "name": "face", "supercategory": "", **SKELETON}


def write_coco(stream: IO[str], records: list[Entry], folder: Path, keypoints: bool) -> None:
    """Write `records`, as `eyelab locate --json` gives them, each with its image's "size".

    A record's "image" is its path below `folder`, which both tools take as their starting point.
    Eye centres become `keypoints` of a face, or else boxes centred on them.
    """
    images: list[Entry] = []
    annotations: list[Entry] = []
    for number, record in enumerate(records, 1):
        name, (width, height) = record["image"], record["size"]
        images.append({"id": number, "file_name": name, "width": width, "height": height})
        for annotation in _keypoints(record) if keypoints else _boxes(record):
            annotations.append({"id": len(annotations) + 1, "image_id": number, **annotation})
    names = BOX_CATEGORIES if any("faces" in record for record in records) else {EYE: "eye"}
    categories = [{"id": key, "name": name, "supercategory": ""} for key, name in names.items()]
    content = {
        "info": {"description": OUR_DESCRIPTION, IMAGE_FOLDER: folder.as_posix()},
        "licenses": [],
        "categories": [FACE_WITH_KEYPOINTS] if keypoints else categories,
        "images": images,
        "annotations": annotations,
    }
    # Escaped to ASCII, since pycocotools opens a file in the system's encoding.
    stream.write(json.dumps(content) + "\n")


def _boxes(record: Entry) -> Iterator[Entry]:
    for box in record.get("boxes", ()):
        yield _annotation(EYE, box)
    for face in record.get("faces", ()):
        yield _annotation(FACE, face["box"])  # it shows which two eyes make a pair
        for box in eye_boxes(face["eyes"]):
            # Clipping would move the centre. A class is the one mark that both tools keep.
            is_inside = (box[:2] >= 0).all() and (box[2:] <= record["size"]).all()
            yield _annotation(EYE if is_inside else TRUNCATED_EYE, box)


def _keypoints(record: Entry) -> Iterator[Entry]:
    for face in record["faces"]:
        points = []
        for eye, is_visible in zip(face["eyes"], face["visible"], strict=True):
            points += [*eye, VISIBLE if is_visible else HIDDEN]
        yield _annotation(1, face["box"]) | {"keypoints": points, "num_keypoints": 2}


def _annotation(category: int, box: Any) -> Entry:
    x0, y0, x1, y1 = np.round(box, 6).tolist()
    width, height = round(x1 - x0, 6), round(y1 - y0, 6)
    return {
        "category_id": category,
        "bbox": [x0, y0, width, height],
        "area": round(width * height, 2),
        "iscrowd": 0,
        "segmentation": [],  # CVAT refuses an annotation without it
    }

"""Label formats that are not read, and what to ask their tools for instead."""

import re
from collections.abc import Iterable
from pathlib import Path

from eyelab.data.labels.annotations import LabelError

FOREIGN_SUFFIXES = (".pts", ".yaml", ".yml")  # beside the endings of the formats that are read
START = 1 << 16  # bytes that are enough to tell a format by

_AS_CSV = "write the eyes into a CSV with the columns image, left_x, left_y, right_x, right_y"
_CONVERT = "export COCO or Pascal VOC from the tool that made it, or convert it with Datumaro"
_FROM_CVAT = 'export "COCO 1.0" or, for points, "COCO Keypoints 1.0"'
# A format's name, a pattern that its files have near their start, and the advice.
FOREIGN_FORMATS = (
    ("CVAT's own XML", rb"<annotations>\s*<(version|meta|image|track)\b", _FROM_CVAT),
    ("dlib's XML", rb"<dataset>.*<images>", f"convert it to COCO or Pascal VOC, or {_AS_CSV}"),
    ("LabelMe's XML", rb"<polygon>.*<pt>", _CONVERT),
    ("LabelMe's JSON", rb'"shapes"\s*:\s*\[', "convert it to COCO, as labelme2coco does"),
    (
        "Label Studio's own format",
        rb'\A\W*\[\s*\{.*"(data"\s*:\s*\{|result"\s*:)|"from_name"'
        rb"|annotation_id\W+annotator|rectanglelabels|keypointlabels",
        'export "COCO" or "Pascal VOC XML"',
    ),
    ("VIA's own format", rb"_via_|shape_attributes", "export COCO"),
    ("Datumaro's own JSON", rb'"categories"\s*:\s*\{.*"items"\s*:', "export COCO"),
    ("Create ML's JSON", rb'"coordinates"\s*:\s*\{\s*"(x|y|width|height)"', _CONVERT),
    (
        "a list of COCO results, which names no image files",
        rb'\A\W*\[\s*\{[^{}]*"image_id"',
        'put it into a COCO file as "annotations", with "images" and "categories"',
    ),
    (
        "YOLO's format",
        rb"\A\W*\d+( +[01]?\.\d+(e-\d+)?| +[01]\b){4}|(?m:^nc: *\d|^names:)",
        _CONVERT,
    ),
    ("a .pts file of landmarks", rb"\bn_points\s*:", f"{_AS_CSV}, or convert it to COCO"),
    ("an Excel workbook", rb"\APK.*xl/", 'save it as "CSV UTF-8"'),
    ("a zip archive", rb"\APK\x03\x04", "unpack it, and name the folder"),
)


def refuse_foreign(files: Iterable[Path]) -> None:
    """Raise a LabelError for the first of `files` that is in a known format which is not read."""
    for file in files:
        with file.open("rb") as stream:
            start = stream.read(START)
        for name, pattern, advice in FOREIGN_FORMATS:
            if re.search(pattern, start, re.DOTALL):
                raise LabelError(f"{file} is {name}, which eyelab does not read: {advice}")

"""What the columns of a label table mean, under the many headings that people give them."""

import re
from collections.abc import Sequence
from itertools import product

# Headings are compared as `key` leaves them. In each list, the first that is present wins.
IMAGE = (
    *("image", "file", "filename", "imagename", "imagefile", "imagepath", "path"),
    *("imagefilename", "filepath", "img", "imgname", "imgfile", "imgpath", "photo", "picture"),
    *("imageid", "imgid", "frame", "name"),
)
PERSON = (
    *("person", "subject", "personid", "subjectid", "participant", "participantid"),
    *("personname", "subjectname", "identity", "patient", "patientid"),
)
_OF_IMAGE = ("image", "img", "im", "photo", "picture", "frame", "original", "orig", "")
IMAGE_SIZES = [
    *(
        tuple(order.format(owner=owner, side=side) for side in sides)
        for owner in _OF_IMAGE
        for sides in (("width", "height"), ("w", "h"), ("cols", "rows"))
        for order in ("{owner}{side}", "{side}{owner}")
    ),
    *((f"{owner}{both}",) for owner in _OF_IMAGE for both in ("size", "resolution")),  # 640x480
]
VISIBLE = re.compile(r"(left|right|l|r)(eye)?visible")
CLASS = re.compile(r"(object|b?box|eye)?(class|label|category|cls)(e?s|name|label|text|id|index)?")
# These hold the class in some files, and anything at all in others.
MAYBE_CLASS = re.compile(r"(object|b?box|annotation)?(type|kind|name|tag|part)?")

_EYES = [
    tuple(order.format(side=side, part=part, axis=axis) for side in sides for axis in "xy")
    for part, sides, order in product(
        ("", "eye", "e", "eyecenter", "eyecentre", "pupil", "iris"),
        (("left", "right"), ("l", "r"), ("1", "2")),
        ("{side}{part}{axis}", "{part}{side}{axis}", "{axis}{side}{part}", "{part}{axis}{side}"),
    )
    if part or sides != ("1", "2")  # eye1_x is an eye's, but x1 is a corner's
]
_BOXES = {
    "x0 y0 x1 y1": "corners",
    "xmin ymin xmax ymax": "corners",
    "x y w h": "sized",  # before width and height, which beside w and h are the image's
    "x y width height": "sized",
    "x1 y1 x2 y2": "corners",
    "minx miny maxx maxy": "corners",
    "left top right bottom": "corners",
    "xtl ytl xbr ybr": "corners",
    **{
        f"{corner} {size}": "sized"
        for corner in ("left top", "xmin ymin", "x0 y0", "x1 y1")
        for size in ("w h", "width height")
    },
    "cx cy w h": "centred",
    "cx cy width height": "centred",
    "xcenter ycenter width height": "centred",
    "centerx centery width height": "centred",
}
COORDINATES = dict.fromkeys(_EYES, "eyes") | {
    tuple(prefix + name for name in names.split()): kind
    for prefix in ("", "bbox", "box")
    for names, kind in _BOXES.items()
}


def key(heading: str) -> str:
    """`heading` in lower case, without gaps, punctuation or a unit."""
    return re.sub(r"[(\[](px|pixels?)[)\]]|(?<=\w\w)[ _](px|pixels?)$|[\W_]", "", heading.lower())


def find_column(keys: Sequence[str], choices: Sequence[str]) -> int | None:
    """The index in `keys` of the first of `choices` that is there, or None."""
    return next((keys.index(choice) for choice in choices if choice in keys), None)


def find_coordinates(keys: Sequence[str]) -> tuple[str, ...] | None:
    """The four of `keys` that hold two eyes or a box."""
    present = set(keys)
    if "x3" in present:  # numbered landmarks, of which the first two are no box
        present -= {"x1", "x2"}
    return next((names for names in COORDINATES if present.issuperset(names)), None)


def is_header(cells: list[str]) -> bool:
    """Whether a row has headings for an image and for four coordinates."""
    keys = list(map(key, cells))
    return find_column(keys, IMAGE) is not None and find_coordinates(keys) is not None

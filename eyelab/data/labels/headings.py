"""What the columns of a label table hold: the usual headings, and those that the user names."""

import re
from collections import defaultdict
from collections.abc import Collection, Iterable, Mapping, Sequence
from functools import lru_cache
from itertools import product
from pathlib import Path

from eyelab.data.labels.annotations import LabelError, abridge

EYE_COLUMNS = ("left_x", "left_y", "right_x", "right_y")
BOX_COLUMNS = ("x0", "y0", "x1", "y1")
STATE_COLUMNS = ("left_visible", "right_visible", "left_openness", "right_openness")
FACE_COLUMNS = (*EYE_COLUMNS, *BOX_COLUMNS, "score", "estimated", *STATE_COLUMNS)  # of `locate`
COORDINATE_ROLES = (*EYE_COLUMNS, *BOX_COLUMNS, "x", "y", "cx", "cy", "w", "h")
ATTRIBUTE_ROLES = ("person", "class", "skip", "note")  # all that COCO and VOC leave open
ROLES = (*ATTRIBUTE_ROLES, "image", "image_width", "image_height", *COORDINATE_ROLES)

Roles = Mapping[str, str | Sequence[str] | None]  # the readers' `columns`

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
CLASS = (
    *("class", "classname", "label", "labelname", "category", "categoryname", "cls"),
    *("classid", "labelid", "categoryid"),
)
ALIASES = {"image": IMAGE, "person": PERSON, "class": CLASS}
_OF_IMAGE = ("image", "img", "im", "photo", "frame", "original", "orig", "")
IMAGE_SIZES = [
    *((f"{of}{w}", f"{of}{h}") for of in _OF_IMAGE for w, h in (("width", "height"), ("w", "h"))),
    *((f"{of}{both}",) for of in _OF_IMAGE for both in ("size", "resolution")),  # 640x480
]
VISIBLE = re.compile(r"(left|right|l|r)(eye)?visible")
OTHER_UNIT = re.compile(
    r"[%‰°]|(?<![a-z])(mm|cm|in|inch(es)?|pt|deg|pct|per ?cent|(norm|rel|frac)[a-z]*)(?![a-z])",
    re.IGNORECASE,
)

_EYES = [
    tuple(order.format(side=side, part=part, axis=axis) for side in sides for axis in "xy")
    for part, sides, order in product(
        ("", "eye", "e", "eyecenter", "eyecentre", "pupil", "iris"),
        (("left", "right"), ("l", "r"), ("1", "2")),
        ("{side}{part}{axis}", "{part}{side}{axis}", "{axis}{side}{part}", "{part}{axis}{side}"),
    )
    if part or sides != ("1", "2")  # eye1_x is an eye's, but x1 is a corner's
]
_CORNERS = (
    *("x0 y0 x1 y1", "xmin ymin xmax ymax", "x1 y1 x2 y2"),
    *("minx miny maxx maxy", "left top right bottom", "xtl ytl xbr ybr"),
)
_STARTS = dict.fromkeys(("x y", "left top", "xmin ymin", "x0 y0", "x1 y1"), "sized")
_STARTS |= dict.fromkeys(("cx cy", "xcenter ycenter", "centerx centery"), "centred")
# Beside w and h, width and height are the image's.
_BOXES = dict.fromkeys(_CORNERS, "corners") | {
    f"{start} {size}": kind for size in ("w h", "width height") for start, kind in _STARTS.items()
}
COORDINATES = dict.fromkeys(_EYES, "eyes") | {
    tuple(prefix + name for name in names.split()): kind
    for prefix in ("", "bbox", "box")
    for names, kind in _BOXES.items()
}


class Columns:
    """The user's word on which column holds what. It comes before the usual headings."""

    def __init__(self, roles: Roles | None = None) -> None:
        self.given = set(roles or ())  # the roles, even those that are given to no column
        self.named: dict[str, tuple[str, str]] = {}  # by key, a heading as typed and its role
        self.skip_values: dict[str, list[str]] = defaultdict(list)  # from skip=HEADING=VALUE
        for role, named in (roles or {}).items():
            headings = list(filter(None, [named] if isinstance(named, str) else named or ()))
            if role not in ROLES:
                raise LabelError(f"a column cannot hold {role!r}. The roles are {', '.join(ROLES)}")
            if len(headings) > 1 and role not in ("skip", "note"):
                raise LabelError(f"only one column can be {role}, not {' and '.join(headings)}")
            for text in headings:
                heading, *value = text.split("=", 1) if role == "skip" else [text]
                self.skip_values[key(heading)] += value
                if self.named.setdefault(key(heading), (heading, role))[1] != role:
                    raise LabelError(f"the column {heading!r} is given two roles")
        self._taken = {alias for role in self.given for alias in ALIASES.get(role, [key(role)])}
        self._coordinates = {key(r) for _, r in self.named.values() if r in COORDINATE_ROLES}

    def check(self, headings: Collection[str], where: Path) -> None:
        """Raise unless each column that the user names is among `headings`."""
        if absent := sorted(self.named.keys() - map(key, headings)):
            name = self.named[absent[0]][0]
            present = abridge([repr(each) for each in headings if each], 100) or "none"
            raise LabelError(f"{where}: no column is headed {name!r}. It has {present}")

    def role(self, heading: str) -> str:
        """The role that the user gives to `heading`, or ""."""
        return self.named.get(key(heading), ("", ""))[1]

    def key(self, heading: str) -> str:
        """The `key` of the heading or of its role; "" if the user gives that role to another."""
        return key(self.role(heading)) or ("" if key(heading) in self._taken else key(heading))

    def find(self, role: str, headings: Collection[str]) -> list[str]:
        """The heading, in all its spellings, that holds the image, the person or the class."""
        keys = set(map(self.key, headings))
        best = next((alias for alias in ALIASES[role] if alias in keys), None)
        return [heading for heading in headings if self.key(heading) == best]

    def coordinates(self, keys: Iterable[str]) -> tuple[str, ...]:
        """The four of `keys` that hold two eyes or a box, with all that the user names; or ()."""
        present = set(keys)
        if "x3" in present:  # numbered landmarks, of which the first two are no box
            present -= {"x1", "x2"} - self._coordinates
        return next((four for four in COORDINATES if self._coordinates <= set(four) <= present), ())

    def is_header(self, cells: list[str]) -> bool:
        """Whether a row has headings for an image and for four coordinates."""
        return bool(self.find("image", cells) and self.coordinates(map(self.key, cells)))


@lru_cache(maxsize=4096)
def key(heading: str) -> str:
    """`heading` in lower case, without gaps, punctuation or "px". Any other unit stays."""
    in_pixels = r"[(\[](px|pixels?)[)\]]|(?<=\w\w)[ _](px|pixels?)$"
    return re.sub(rf"{in_pixels}|[^\w%‰°]|_", "", heading.lower())


def size_keys(keys: set[str]) -> tuple[str, ...]:
    """Those of `keys` that give the image's size. A width that completes a box is the box's."""
    others = keys - set(Columns().coordinates(keys))
    return next((names for names in IMAGE_SIZES if others.issuperset(names)), ())

"""Labelled folders of any format, checked against their images, as `Faces` or `Frames`."""

import warnings
from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass, field
from pathlib import Path

import numpy as np

from eyelab.arrays import Floats, Size
from eyelab.data.annotations import ImageFinder, Label, LabelError, fold
from eyelab.data.coco import is_coco, read_coco
from eyelab.data.label_csv import is_label_csv, keep_eye_rows, read_csv
from eyelab.data.public import CUHK_LIST, MUCT_LIST, bioid_labels, cuhk_labels, muct_labels
from eyelab.data.sets import Faces, Frames, ImageFiles
from eyelab.data.voc import is_voc, read_voc
from eyelab.geometry import box_centres, clip_boxes, eye_boxes, eye_distance
from eyelab.images import ImageError, list_files, read_size

# The first ending that fits a file's name gives its format.
FORMATS = {
    MUCT_LIST: "MUCT",
    "imagelist.txt": "CUHK",
    ".eye": "BioID",
    ".xml": "VOC",
    ".json": "COCO",
    ".csv": "CSV",
    ".tsv": "CSV",
    ".txt": "CSV",
}
LABEL_FOLDERS = ("annotations", "labels", "muct-landmarks")  # these lie beside their images
SLACK = 1.0  # pixels that a label may overhang, since tools disagree on where counting starts

Location = str | Path


@dataclass
class _LabelledImage:
    """All that the labels say of one image file."""

    path: Path
    name: str
    size: Size
    person: str = ""
    faces: list[tuple[Floats, str]] = field(default_factory=list)  # eyes, and whose they are
    boxes: list[Floats] = field(default_factory=list)
    has_lone_eye: bool = False


def read_labels(
    source: Location, *, images: Location | None = None, classes: Sequence[str] | None = None
) -> Faces | Frames:
    """A labelled folder or a label file: `Faces` if it marks eye centres, and `Frames` if boxes.

    `images` is the folder of images, if they are not with the labels. `classes` names the eyes
    in a detection set that calls them something else. Where no person is named, each image
    counts as a person of its own, so `persons` equals `names`.
    """
    labelled = _read(source, images, classes)
    convert = _to_faces if any(image.faces for image in labelled) else _to_frames
    return convert(labelled, source)


def read_faces(
    source: Location, *, images: Location | None = None, classes: Sequence[str] | None = None
) -> Faces:
    """As `read_labels`, for the locator. A frame's two boxes become the eyes at their centres."""
    return _to_faces(_read(source, images, classes), source)


def read_frames(
    source: Location, *, images: Location | None = None, classes: Sequence[str] | None = None
) -> Frames:
    """As `read_labels`, for the detector. Eye centres become boxes sized by their distance."""
    return _to_frames(_read(source, images, classes), source)


def _read(
    source: Location, images: Location | None, classes: Sequence[str] | None
) -> list[_LabelledImage]:
    source = Path(source).expanduser()
    if not source.exists():
        raise FileNotFoundError(f"there is no file or folder {source}")
    kind, files = _recognise(source)
    finder = ImageFinder(Path(images).expanduser() if images else _image_folder(source))
    classes = [classes] if isinstance(classes, str) else classes
    match kind:
        case "BioID":
            labels = bioid_labels(files)
        case "MUCT":
            labels = muct_labels(files[0], finder.root)
        case "CUHK":
            labels = cuhk_labels(files[0])
        case "VOC":
            labels = read_voc(files, finder, classes)
        case "COCO":
            labels = read_coco(files[0], classes)
        case _:
            labels = keep_eye_rows(read_csv(files[0]), classes)
    if not labels:
        raise LabelError(f"{files[0]} has no labels in it")
    return _gather(labels, finder)


def _recognise(source: Path) -> tuple[str, list[Path]]:
    """The format of `source`, and its label files."""
    if not source.is_dir():
        return _format_of(source), [source]
    sets = defaultdict(list)
    for file in list_files(source, FORMATS):
        kind = _format_of(file)
        # BioID and VOC have a file for each image; in the other formats each file is a set.
        sets[kind, None if kind in ("BioID", "VOC") else file].append(file)
    found = [(kind, files) for (kind, _), files in sets.items()]
    # CUHK comes with a test list too, and its training list is the set.
    found = [(kind, files) for kind, files in found if files[0].name == CUHK_LIST] or found
    likely = [(kind, right) for kind, files in found if (right := _that_look_like(kind, files))]
    if len(likely) > 1:
        names = ", ".join(f"{files[0]} ({kind})" for kind, files in likely)
        raise LabelError(f"{source} holds several sets of labels, so name one: {names}")
    # A lone table that does not look right is read all the same, which says what is wrong.
    likely = likely or [(kind, files) for kind, files in found if files[0].suffix != ".txt"]
    if len(likely) != 1:
        formats = ", ".join(dict.fromkeys(FORMATS.values()))
        raise LabelError(f"{source} holds no labels in a format that is read: {formats}")
    return likely[0]


def _that_look_like(kind: str, files: list[Path]) -> list[Path]:
    """An XML, JSON or CSV file may hold anything, so its content must tell."""
    looks_right = {"VOC": is_voc, "COCO": is_coco, "CSV": is_label_csv}.get(kind)
    return [file for file in files if looks_right is None or looks_right(file)]


def _format_of(file: Path) -> str:
    return next((kind for end, kind in FORMATS.items() if file.name.lower().endswith(end)), "CSV")


def _image_folder(source: Path) -> Path:
    folder = source if source.is_dir() else source.parent
    if folder.resolve().name.lower() in LABEL_FOLDERS:
        return folder.parent if folder.name else folder.resolve().parent
    return folder


def _gather(labels: list[Label], finder: ImageFinder) -> list[_LabelledImage]:
    """Check every label against its image, and raise with all that are wrong."""
    pairs, problems = finder.pair(labels)
    gathered: dict[Path, _LabelledImage] = {}
    spellings: dict[str, str] = {}  # "Ann" and "ann" must not end up on two sides of a split
    for label, path in pairs:
        try:
            if path not in gathered:
                name = path.relative_to(finder.root) if path.is_relative_to(finder.root) else path
                gathered[path] = _LabelledImage(path, name.as_posix(), read_size(path))
            _check(label, gathered[path].size)
        except (OSError, ImageError, LabelError) as error:
            problems.append(f"{label.where}: {error}")
            continue
        _add(label, spellings.setdefault(fold(label.person), label.person), gathered[path])
    if problems:
        raise LabelError(*problems)
    return list(gathered.values())


def _check(label: Label, size: Size) -> None:
    image = f"{label.image}, which is {size[0]}x{size[1]}"
    if label.size is not None and label.size != size:
        raise LabelError(
            f"it was drawn on an image of {label.size[0]}x{label.size[1]}, not on {image}. "
            "Was the image resized or turned?"
        )
    if label.eyes is not None:
        for eye in label.eyes:
            if not _inside(eye + 0.5, size):
                raise LabelError(f"the eye at {eye.tolist()} is outside {image}")
        if len(label.eyes) == 2 and eye_distance(label.eyes) < 1:
            raise LabelError(
                "the eyes are less than a pixel apart. Coordinates are pixels, not fractions"
            )
    if label.boxes is not None:
        for box in label.boxes:
            if not _inside(box.reshape(2, 2), size):
                raise LabelError(f"the box with corners {box.tolist()} reaches outside {image}")
            if (np.diff(clip_boxes(box, size).reshape(2, 2), axis=0) < 1).any():
                raise LabelError(
                    f"the box with corners {box.tolist()} is not a pixel wide and high. "
                    "Are width and height given for a corner, or fractions for pixels?"
                )


def _inside(points: Floats, size: Size) -> bool:
    return bool(((points >= -SLACK) & (points <= np.add(size, SLACK))).all())


def _add(label: Label, person: str, image: _LabelledImage) -> None:
    image.person = image.person or person
    if label.boxes is not None:
        image.boxes += list(label.boxes)
    elif label.eyes is not None and len(label.eyes) == 2:
        # Some files mean the person's left and some the image's, so the points decide.
        image.faces.append((label.eyes[label.eyes[:, 0].argsort(kind="stable")], person))
    elif label.eyes is not None and len(label.eyes) == 1:
        image.has_lone_eye = True


def _boxes(image: _LabelledImage) -> Floats:
    """Each box once, left to right."""
    boxes = image.boxes + [box for eyes, _ in image.faces for box in eye_boxes(eyes)]
    distinct = sorted({tuple(box) for box in boxes}, key=lambda box: (box[0] + box[2], box))
    return clip_boxes(np.reshape(distinct, (-1, 4)), image.size)


def _faces(image: _LabelledImage) -> list[tuple[Floats, str]]:
    """Each pair of eyes once. More than two boxes do not say which make a pair."""
    if image.faces:
        return list({eyes.tobytes(): (eyes, person) for eyes, person in image.faces}.values())
    boxes = _boxes(image)
    return [(box_centres(boxes), image.person)] if len(boxes) == 2 else []


def _to_faces(labelled: list[_LabelledImage], source: Location) -> Faces:
    found = [(image, *face) for image in labelled for face in _faces(image)]
    _report_left_out(labelled, [image for image, *_ in found], source, "no pair of eyes")
    return Faces(
        ImageFiles(image.path for image, *_ in found),
        names=np.array([image.name for image, *_ in found]),
        persons=np.array([person or image.name for image, _, person in found]),
        eyes=np.array([eyes for _, eyes, _ in found]),
    )


def _to_frames(labelled: list[_LabelledImage], source: Location) -> Frames:
    kept = [image for image in labelled if not image.has_lone_eye]
    _report_left_out(labelled, kept, source, "a single eye centre, which gives its box no size")
    return Frames(
        ImageFiles(image.path for image in kept),
        names=np.array([image.name for image in kept]),
        persons=np.array([image.person or image.name for image in kept]),
        boxes=[_boxes(image) for image in kept],
    )


def _report_left_out(
    labelled: list[_LabelledImage], kept: list[_LabelledImage], source: Location, reason: str
) -> None:
    if not kept:
        raise LabelError(f"{source}: every image has {reason}")
    kept_paths = {image.path for image in kept}
    if names := [image.name for image in labelled if image.path not in kept_paths]:
        shown = ", ".join(names if len(names) <= 3 else [*names[:3], "..."])
        message = f"{source}: left out {len(names)} of {len(labelled)} images with {reason}"
        warnings.warn(f"{message} ({shown})", stacklevel=4)

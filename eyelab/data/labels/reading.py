"""Reading a labelled folder or a label file, whichever format it is in."""

import os
from collections import defaultdict
from collections.abc import Sequence
from pathlib import Path

from eyelab.data.labels.annotations import ImageFinder, Label, LabelError, abridge, remark
from eyelab.data.labels.checking import LabelledImage, gather
from eyelab.data.labels.coco import SKIP_MARKS, coco_labels, missing_section
from eyelab.data.labels.columns import classify, headings_of, name_persons, report_unused, skip_rows
from eyelab.data.labels.converting import to_faces, to_frames
from eyelab.data.labels.foreign import FOREIGN_SUFFIXES, refuse_foreign
from eyelab.data.labels.found import found_labels, is_found_list
from eyelab.data.labels.headings import ATTRIBUTE_ROLES, Columns, Roles, key
from eyelab.data.labels.json_files import read_json
from eyelab.data.labels.label_csv import is_label_csv, is_written_by_us, read_rows
from eyelab.data.labels.voc import is_voc, read_voc
from eyelab.data.public import CUHK_LIST, MUCT_LIST, bioid_labels, cuhk_labels, muct_labels
from eyelab.data.sets import Faces, Frames
from eyelab.images import list_files

# The first ending that fits a file's name gives its format.
FORMATS = {
    MUCT_LIST: "MUCT",
    "imagelist.txt": "CUHK",
    ".eye": "BioID",
    ".xml": "VOC",
    ".json": "COCO",  # or the output of `eyelab locate` and `eyelab detect`
    ".csv": "CSV",
    ".tsv": "CSV",
    ".txt": "CSV",
}
LABEL_FOLDERS = ("annotations", "labels", "muct-landmarks")  # these lie beside their images

Location = str | Path


def read_labels(
    source: Location,
    *,
    images: Location | None = None,
    classes: Sequence[str] | None = None,
    columns: Roles | None = None,
) -> Faces | Frames:
    """Read labels, and check them against their images.

    Whatever is not used, or is merged or assumed, is said in a `LabelWarning`.

    Parameters
    ----------
    source : path
        A labelled folder or a label file: CSV, COCO, Pascal VOC, BioID, MUCT or CUHK, or the
        output of `eyelab locate` or `eyelab detect`.
    images : path, optional
        The folder of images, if they are not with the labels.
    classes : list of str, optional
        The classes, or the two keypoints, that are eyes, if their names do not show it.
    columns : dict, optional
        The heading of the column or attribute for each role, as in `{"person": "user_id"}`.
        The roles are "person", "class", "skip" (it says yes for the rows to leave out, or write
        "status=bad") and "note" (it does not matter). The last two take a list too. A table also
        has "image", "image_width", "image_height" and the coordinates, such as "left_x" or "x0".

    Returns
    -------
    Faces or Frames
        `Faces` if the labels are eye centres, and `Frames` if they are boxes. Where no person
        is named, `persons` holds the image's name.

    Raises
    ------
    LabelError
        It names the file and row of each label that cannot be used. It also asks about an unused
        column that may decide which rows are eyes, and about a class that may be an eye.

    Examples
    --------
    >>> import PIL.Image
    >>> from eyelab.data import Label, write_csv
    >>> PIL.Image.new("L", (200, 100)).save("a.png")
    >>> write_csv("labels.csv", [Label("a.png", boxes=[(40, 40, 80, 60), (120, 40, 160, 60)])])
    >>> read_labels("labels.csv").boxes[0].shape
    (2, 4)
    """
    labelled = _read(source, images, classes, columns)
    has_centres = any(image.pairs or image.lone_eyes for image in labelled)
    return (to_faces if has_centres else to_frames)(labelled, Path(source))


def read_faces(
    source: Location,
    *,
    images: Location | None = None,
    classes: Sequence[str] | None = None,
    columns: Roles | None = None,
) -> Faces:
    """Read labels for the locator. Two boxes become the eyes at their centres.

    Parameters
    ----------
    source, images, classes, columns
        The labelled folder or label file, and how to read it. See `read_labels`.

    Returns
    -------
    Faces
        One entry for each face, so a photo of several faces is there several times.

    Examples
    --------
    >>> import PIL.Image
    >>> from eyelab.data import Label, write_csv
    >>> PIL.Image.new("L", (200, 100)).save("a.png")
    >>> write_csv("labels.csv", [Label("a.png", eyes=[(140, 50), (60, 50)])])
    >>> read_faces("labels.csv").eyes.tolist()  # the eye on the image's left comes first
    [[[60.0, 50.0], [140.0, 50.0]]]
    """
    return to_faces(_read(source, images, classes, columns), Path(source))


def read_frames(
    source: Location,
    *,
    images: Location | None = None,
    classes: Sequence[str] | None = None,
    columns: Roles | None = None,
) -> Frames:
    """Read labels for the detector. Eye centres become boxes, sized by their distance.

    Parameters
    ----------
    source, images, classes, columns
        The labelled folder or label file, and how to read it. See `read_labels`.

    Returns
    -------
    Frames
        One entry for each image, with or without eyes.

    Examples
    --------
    >>> import PIL.Image
    >>> from eyelab.data import Label, write_csv
    >>> PIL.Image.new("L", (200, 100)).save("a.png")
    >>> write_csv("labels.csv", [Label("a.png", eyes=[(60, 50), (140, 50)])])
    >>> read_frames("labels.csv").boxes[0].round(1).tolist()
    [[38.5, 36.5, 82.5, 64.5], [118.5, 36.5, 162.5, 64.5]]
    """
    return to_frames(_read(source, images, classes, columns), Path(source))


def _read(
    source: Location, images: Location | None, classes: Sequence[str] | None, roles: Roles | None
) -> list[LabelledImage]:
    """Recognise the format of `source`, read it, and check each label against its image."""
    source = Path(source).expanduser()
    if not source.exists():
        raise FileNotFoundError(f"there is no file or folder {source}")
    columns = Columns(roles)
    kind, files = _recognise(source, columns)
    root = Path(images).expanduser() if images else _image_folder(source)
    finder = ImageFinder(root, _usual_folder(kind, files[0]))
    classes = [classes] if isinstance(classes, str) else classes or ()
    try:
        labels = _read_eyes(kind, files, finder, classes, columns)
    except LabelError:
        refuse_foreign(files[:1])
        raise
    if not labels:
        raise LabelError(f"{files[0]} has no labels in it that can be used")
    if not images and _start_at_working_folder(labels[0], finder):
        remark(source, "its images are not beside it, and are taken from the working folder")
        finder = ImageFinder(Path())
    return gather(labels, finder, source, sizes_may_be_stored=kind == "COCO")


def _read_eyes(
    kind: str, files: list[Path], finder: ImageFinder, classes: Sequence[str], columns: Columns
) -> list[Label]:
    """The labels in `files`, with every class, column and attribute accounted for."""
    where = files[0] if len(files) == 1 else files[0].parent
    used: set[str] = set()
    match kind:
        case "CSV":
            labels, used = read_rows(where, columns)
        case "COCO":
            labels, classes = _read_json_labels(where, classes, columns)
        case "VOC":
            labels = read_voc(files, finder)
        case "BioID":
            labels = bioid_labels(files)
        case "MUCT":
            labels = muct_labels(where, finder.root)
        case _:
            labels = cuhk_labels(where)
    if kind != "CSV":
        if fixed := sorted(columns.given.difference(ATTRIBUTE_ROLES)):
            raise LabelError(f"{where} is {kind}, and only a CSV's column can be {fixed[0]}")
        columns.check(headings_of(labels), where)
        labels = name_persons(labels, columns, where)
    labels = classify(labels, columns, classes, where)
    headings, usual = headings_of(labels), SKIP_MARKS if kind == "COCO" else ()
    marks = [heading for heading in headings if columns.is_skip(heading, usual)]
    labels = skip_rows(labels, columns, marks, where)
    unused = [h for h in headings if h not in {*used, *marks} and key(h) not in columns.named]
    report_unused(labels, unused, where, is_ours=is_written_by_us(files[0]))
    return labels


def _read_json_labels(
    file: Path, classes: Sequence[str], columns: Columns
) -> tuple[list[Label], Sequence[str]]:
    content = read_json(file)
    if is_found_list(content):
        return found_labels(content, file), classes
    if "class" in columns.given:  # then `classes` are an attribute's values, and no keypoints
        return coco_labels(content, file, ())[0], classes
    return coco_labels(content, file, classes)


def _start_at_working_folder(label: Label, finder: ImageFinder) -> bool:
    """Whether the label's image is named relative to the working folder, not to the label file.

    That is so after `eyelab locate photos -o results/eyes.csv`, which names photos/a.jpg.
    """
    is_there = os.path.isfile(label.image)  # noqa: PTH113 (Path's raises for a very long name)
    return is_there and not finder.candidates(label.image, label.file.parent)


def _recognise(source: Path, columns: Columns) -> tuple[str, list[Path]]:
    """The format of `source`, and its label files."""
    if not source.is_dir():
        return _format_of(source), [source]
    sets = defaultdict(list)
    for file in list_files(source, FORMATS):
        kind = _format_of(file)
        # BioID and VOC have a file for each image; in the other formats each file is a set.
        sets[kind, None if kind in ("BioID", "VOC") else file].append(file)
    found = [(kind, files) for (kind, _), files in sets.items()]
    likely = [(kind, fit) for kind, files in found if (fit := _that_fit(kind, files, columns))]
    # CUHK's test list lies beside its training list.
    if any(files[0].name == CUHK_LIST for _, files in likely):
        likely = [one for one in likely if one[0] != "CUHK" or one[1][0].name == CUHK_LIST]
    # A model's guesses count only in a folder that has no other labels.
    likely = likely or [one for one in found if is_found_list(_json_or_none(one[1][0]))]
    if len(likely) > 1:
        names = ", ".join(f"{files[0]} ({kind})" for kind, files in likely)
        raise LabelError(f"{source} holds several sets of labels, so name one: {names}")
    if not likely:
        refuse_foreign(list_files(source, [*FORMATS, *FOREIGN_SUFFIXES]))
        # A lone table that does not look right is read all the same, which says what is wrong.
        likely = [(kind, files) for kind, files in found if files[0].suffix != ".txt"]
    if len(likely) != 1:
        formats = ", ".join(dict.fromkeys(FORMATS.values()))
        raise LabelError(f"{source} holds no labels in a format that is read: {formats}")
    kind, files = likely[0]
    if others := sorted(file.name for file in set(sets.get((kind, None), ())) - set(files)):
        remark(source, f"ignored the XML files that are not Pascal VOC: {abridge(others)}")
    return kind, files


def _that_fit(kind: str, files: list[Path], columns: Columns) -> list[Path]:
    """The `files` whose content fits the format `kind`. An XML, JSON or CSV may hold anything."""
    match kind:
        case "VOC":
            return list(filter(is_voc, files))
        case "COCO":
            return [file for file in files if missing_section(_json_or_none(file)) is None]
        case "CSV":
            return [file for file in files if is_label_csv(file, columns)]
    return files


def _json_or_none(file: Path) -> object:
    try:
        return read_json(file)
    except LabelError:
        return None


def _format_of(file: Path) -> str:
    return next((kind for end, kind in FORMATS.items() if file.name.lower().endswith(end)), "CSV")


def _usual_folder(kind: str, file: Path) -> str:
    """Where an export keeps its images: CVAT's instances_train.json names those in images/train."""
    return {"VOC": "JPEGImages", "COCO": f"images/{file.stem.rpartition('_')[2]}"}.get(kind, "")


def _image_folder(source: Path) -> Path:
    folder = source if source.is_dir() else source.parent
    if folder.resolve().name.lower() in LABEL_FOLDERS:
        return folder.parent if folder.name else folder.resolve().parent
    return folder

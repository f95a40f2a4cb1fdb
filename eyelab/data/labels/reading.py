"""Reading a labelled folder or a label file, whichever format it is in."""

import os
from collections.abc import Sequence
from pathlib import Path

from eyelab.data.labels.annotations import LabelError, remark
from eyelab.data.labels.checking import LabelledImage, gather
from eyelab.data.labels.columns import decide, name_persons
from eyelab.data.labels.converting import to_faces, to_frames
from eyelab.data.labels.foreign import refuse_foreign
from eyelab.data.labels.formats import format_of, label_files, read_table
from eyelab.data.labels.headings import Columns, Roles
from eyelab.data.labels.image_finder import ImageFinder
from eyelab.data.sets import Faces, Frames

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
    >>> write_csv("labels.csv", [Label("a.png", eyes=[(140, 50), (60, 50)])])
    >>> read_labels("labels.csv").eyes.tolist()  # the eye on the image's left comes first
    [[[60.0, 50.0], [140.0, 50.0]]]
    >>> read_frames("labels.csv").boxes[0].round(1).tolist()
    [[38.5, 36.5, 82.5, 64.5], [118.5, 36.5, 162.5, 64.5]]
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
        As for `read_labels`, which has an example.

    Returns
    -------
    Faces
        One entry for each face, so a photo of several faces is there several times.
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
        As for `read_labels`, which has an example.

    Returns
    -------
    Frames
        One entry for each image, with or without eyes.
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
    files = label_files(source, columns) if source.is_dir() else [source]
    kind, where = format_of(files[0]), files[0] if len(files) == 1 else files[0].parent
    # CVAT's instances_train.json names the images in images/train.
    usual = {"VOC": "JPEGImages", "COCO": f"images/{files[0].stem.rpartition('_')[2]}"}
    root = Path(images).expanduser() if images else _image_folder(source)
    finder = ImageFinder(root, usual.get(kind, ""))
    classes = [classes] if isinstance(classes, str) else classes or ()
    try:
        table = read_table(files, finder, classes, columns)
        if kind != "CSV":
            name_persons(table.rows, columns, kind, where)
        labels = decide(table, columns, classes, where)
    except LabelError:
        refuse_foreign(files[:1])
        raise
    if not labels:
        raise LabelError(f"{files[0]} has no labels in it that can be used")
    # `eyelab locate photos -o results/eyes.csv` names photos/a.jpg, from the working folder.
    # Path.is_file() would raise for a name that is too long.
    is_here = not images and os.path.isfile(labels[0].image)  # noqa: PTH113
    if is_here and not finder.candidates(labels[0].image, labels[0].file.parent):
        remark(source, "its images are not beside it, and are taken from the working folder")
        finder = ImageFinder(Path())
    return gather(labels, finder, source, sizes_may_be_stored=kind == "COCO")


def _image_folder(source: Path) -> Path:
    folder = source if source.is_dir() else source.parent
    if folder.resolve().name.lower() in LABEL_FOLDERS:
        return folder.parent if folder.name else folder.resolve().parent
    return folder

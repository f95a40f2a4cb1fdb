"""Recognising the format of a label file or of a labelled folder, and calling its reader."""

from collections import defaultdict
from collections.abc import Sequence
from contextlib import suppress
from pathlib import Path

from eyelab.data.labels.annotations import LabelError, Table, abridge, remark
from eyelab.data.labels.coco import SKIP_MARKS, coco_table, missing_section
from eyelab.data.labels.foreign import FOREIGN_SUFFIXES, refuse_foreign
from eyelab.data.labels.headings import Columns
from eyelab.data.labels.image_finder import ImageFinder
from eyelab.data.labels.json_files import found_labels, is_found_list, read_json
from eyelab.data.labels.label_csv import csv_table
from eyelab.data.labels.voc import is_voc, voc_labels
from eyelab.data.public import CUHK_LIST, MUCT_LIST, bioid_labels, cuhk_labels, muct_labels
from eyelab.data.spreadsheet import read_sheet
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


def format_of(file: Path) -> str:
    return next((kind for end, kind in FORMATS.items() if file.name.lower().endswith(end)), "CSV")


def read_table(
    files: list[Path], finder: ImageFinder, classes: Sequence[str], columns: Columns
) -> Table:
    """The rows of `files`, which are one set of labels."""
    match format_of(file := files[0]):
        case "CSV":
            return csv_table(file, columns)
        case "VOC":
            return Table(voc_labels(files, finder))
        case "BioID":
            return Table(bioid_labels(files))
        case "MUCT":
            return Table(muct_labels(file, finder.root))
        case "CUHK":
            return Table(cuhk_labels(file))
    if is_found_list(content := read_json(file)):
        return Table(found_labels(content, file), SKIP_MARKS)
    if "class" in columns.given:  # then `classes` are an attribute's values, and no keypoints
        return coco_table(content, file, ())._replace(eye_classes=classes)
    return coco_table(content, file, classes)


def label_files(folder: Path, columns: Columns) -> list[Path]:
    """The files of the one set of labels in `folder`."""
    files = list_files(folder, FORMATS)
    if any(file.name == CUHK_LIST for file in files):  # CUHK's test list lies beside it
        files = [file for file in files if format_of(file) != "CUHK" or file.name == CUHK_LIST]
    # A model's guesses count only in a folder that has no other labels.
    sets = _sets([file for file in files if _holds_labels(file, columns)])
    sets = sets or _sets([file for file in files if is_found_list(_json_or_none(file))])
    if len(sets) > 1:
        names = ", ".join(f"{first} ({format_of(first)})" for first, *_ in sets)
        raise LabelError(f"{folder} holds several sets of labels, so name one: {names}")
    if not sets:
        refuse_foreign(list_files(folder, [*FORMATS, *FOREIGN_SUFFIXES]))
        # A lone table that does not look right is read all the same, which says what is wrong.
        sets = _sets([file for file in files if file.suffix != ".txt"])
    if len(sets) != 1:
        formats = ", ".join(dict.fromkeys(FORMATS.values()))
        raise LabelError(f"{folder} holds no labels in a format that is read: {formats}")
    others = sorted(file.name for file in set(files) - set(sets[0]) if format_of(file) == "VOC")
    if others and format_of(sets[0][0]) == "VOC":
        remark(folder, f"ignored the XML files that are not Pascal VOC: {abridge(others)}")
    return sets[0]


def _sets(files: list[Path]) -> list[list[Path]]:
    """BioID and VOC have a file for each image. In the other formats, each file is a set."""
    sets = defaultdict(list)
    for file in files:
        sets[kind if (kind := format_of(file)) in ("BioID", "VOC") else file].append(file)
    return list(sets.values())


def _holds_labels(file: Path, columns: Columns) -> bool:
    """An XML, JSON or CSV file may hold anything, so its content decides."""
    match format_of(file):
        case "VOC":
            return is_voc(file)
        case "COCO":
            return missing_section(_json_or_none(file)) is None
        case "CSV":
            with suppress(LabelError):
                return read_sheet(file, columns.is_header) is not None
            return False
    return True


def _json_or_none(file: Path) -> object:
    with suppress(LabelError):
        return read_json(file)
    return None

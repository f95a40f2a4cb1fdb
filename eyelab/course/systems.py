"""How Canvas, Moodle, Blackboard, Brightspace and Gradescope name a student's files."""

import re
from collections.abc import Sequence
from contextlib import suppress
from datetime import UTC
from os.path import commonprefix
from typing import NamedTuple

import yaml
from dateutil.parser import parse as parse_date

from eyelab.course import CourseError
from eyelab.course.archives import File, Parts

# The first that fits counts. The part called `own` is the student's to choose.
PATTERNS = {
    # Homework 1_ab1815_attempt_2026-10-01-23-59-00_any name.ipynb; a receipt ends in .txt
    "Blackboard": r"(?P<id>.+?_.+?)_(?:attempt|Versuch|poging|intento|tentativ[aeo]|försök"
    r"|forsø[gk])_(?P<upload>\d{4}(?:-\d\d){5})(?:\.txt|_(?P<own>.*))",
    # 1815-4242 - Ada Byron - Oct 1, 2026 1159 PM, as a folder or as the start of a file's name
    "Brightspace": r"(?P<id>\d+)-\d+ ?- (?P<name>.+?) ?- "
    r"(?P<date>(?:(?! - ).)*\b20\d\d\b(?:(?! - ).)*)(?: - (?P<own>.*))?",
    # byronada_LATE_1815_90210_any name.ipynb, LATE_anon_Ab3xZ_90210_a.ipynb, ada_1815_text.html
    "Canvas": r"(?i)(?:(?P<name>(?:(?!_assignsubmission_).)*?)_)??(?P<late>late_)?"
    r"(?P<id>(?(name)\d+|anon_[^\W_]{5}))_(?:(?P<upload>\d+)_(?P<own>.*)|(?:text|link)\.html)",
    # Ada Byron_1815_assignsubmission_file_, as a folder or as the start of a file's name
    "Moodle": r"(?P<name>.*?)(?:_(?P<id>\d+))?_assignsubmission_(?P<own>.*)",
}
GRADESCOPE_LIST = "submission_metadata.yml"
LISTS = (GRADESCOPE_LIST, "index.html")  # they come with a download, and are no student's


class Owner(NamedTuple):
    """The student that a file belongs to, according to `system`."""

    system: str
    student: str
    name: str = ""
    email: str = ""
    late: bool = False
    upload: int = 0  # the system's time or number for it, which is larger if later; 0 if unknown
    own: str = ""  # the file's name as the student had it
    folder: Parts = ()  # the student's folder, if no system named them


Named = dict[Parts, list[Owner]]  # the owners of files and folders: several for a group's work


def owner_in(name: str) -> Owner | None:
    """The student in the `name` of a file or a folder, if it fits a system's pattern."""
    for system, pattern in PATTERNS.items():
        if match := re.fullmatch(pattern, name, re.DOTALL):
            said = dict.fromkeys(["name", "late", "upload", "date"], "") | match.groupdict("")
            upload = _time(said["date"]) or int(said["upload"].replace("-", "") or 0)
            student, late = said["id"] or said["name"], bool(said["late"])
            return Owner(system, student, said["name"], late=late, upload=upload, own=said["own"])
    return None


def named_by_systems(files: Sequence[File]) -> Named:
    """The files and folders that a system named, with their owners."""
    named: Named = {}
    for file in sorted(files, key=lambda file: len(file.parts)):
        for path in file.lineage:
            owner = owner_in(path[-1])
            # Canvas makes no folders, and its pattern is loose enough to fit a student's.
            is_folder = path != file.parts and not path[-1].lower().endswith(".zip")
            if owner and not (owner.system == "Canvas" and is_folder):
                named[path] = [owner]
            if path in named:  # what is inside it was named by the student
                break
            if path[-1] == GRADESCOPE_LIST:
                named |= _gradescope_students(file)
            elif re.fullmatch(r"submission_\d{5,}", path[-1]):
                raise CourseError(f"{path[-1]} is Gradescope's, but no {GRADESCOPE_LIST} lists it")
    return named | _blackboard_students(named, files)


def is_a_receipt(file: File) -> bool:
    """Whether `file` is the note that Blackboard adds to each attempt."""
    owner = owner_in(file.parts[-1])
    return bool(owner and owner.system == "Blackboard" and not owner.own)


def _blackboard_students(named: Named, files: Sequence[File]) -> Named:
    """Blackboard's owners, with TITLE_USERNAME cut to the username. Both may hold underscores."""
    owners = {path: each for path in named for each in named[path] if each.system == "Blackboard"}
    names, titles = {}, {}
    for file in files:
        if file.parts in owners and is_a_receipt(file) and not file.problem:
            both = owners[file.parts].student
            said = re.match(r".*?: (.*) \((.+)\)", file.path.read_text("utf-8", "replace"))
            if said and both.endswith(f"_{said[2]}"):  # Name: Ada Byron (ab1815)
                names[both], titles[both] = said[1], both.removesuffix(said[2])
    # Without a receipt, the title is the longest beginning that the others have in common.
    shared = commonprefix([*titles.values()] or [each.student for each in owners.values()])  # noqa: RUF071
    students = {}
    for path, owner in owners.items():
        title = titles.get(owner.student, shared[: shared.rfind("_") + 1])
        username = owner.student.removeprefix(title)
        students[path] = [owner._replace(student=username, name=names.get(owner.student, ""))]
    return students


def _gradescope_students(listing: File) -> Named:
    """The students of each submission's folder. An id is kept as text, with its leading zeros."""
    students: Named = {}
    try:
        # BaseLoader builds nothing but text, lists and dictionaries.
        loader = getattr(yaml, "CBaseLoader", yaml.BaseLoader)
        for folder, entry in yaml.load(listing.path.read_bytes(), loader).items():
            upload = _time(entry.get(":created_at", ""))
            for each in entry[":submitters"]:
                student = each.get(":sid", "").strip() or each[":email"]
                name, email = each.get(":name", ""), each.get(":email", "")
                owner = Owner("Gradescope", student, name, email, upload=upload)
                students.setdefault((*listing.parts[:-1], folder), []).append(owner)
    except (yaml.YAMLError, AttributeError, KeyError, TypeError) as error:
        raise CourseError(f"{listing.name} does not list students: {error!r}") from None
    return students


def _time(text: str) -> int:
    """A date as a number such as 20261001235900, or 0 if it is not written in English."""
    with suppress(ValueError, OverflowError):
        time = parse_date(re.sub(r" (\d?\d)(\d\d)( ?[AP]M)?$", r" \1:\2\3", text))  # 1159 PM
        return int(f"{time.astimezone(UTC) if time.tzinfo else time:%Y%m%d%H%M%S}")
    return 0

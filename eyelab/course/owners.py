"""Whose each file is: the student that a system names, or else the top folder that holds it.

What a folder is called means nothing. If its shape may be one student's or a class's, we ask.
"""

import re
import unicodedata
from collections import defaultdict
from collections.abc import Iterable
from os.path import commonprefix

from eyelab.course import CourseError
from eyelab.course.archives import File, Parts
from eyelab.course.receipts import Worth
from eyelab.course.systems import Named, Owner, named_by_systems, owner_in

MAX_ID = 100  # characters

HandIn = dict[File, Owner]  # all of one student's files


def find_owners(files: dict[File, Worth], known: list[str]) -> dict[str, HandIn]:
    """Each student's `files`. `known` are the students that the course already has."""
    notebooks = {file for file in files if files[file] >= Worth.BLANK}
    named = _without_lookalikes(named_by_systems(list(files)), files, known)
    students = [*named, *_in_wrapper(files, notebooks, known)]
    wrappers = {path[:depth] for path in students for depth in range(len(path))}
    # An id keeps its first spelling, since Windows and macOS would have one folder for two.
    spellings = {student.lower(): student for student in known}
    hand_ins: dict[str, HandIn] = defaultdict(dict)
    for file in files:
        top = next((p for p in file.lineage if p in named or p not in wrappers), file.parts)
        name = re.sub(r"(?i)\.zip$", "", top[-1])
        by_folder = [Owner("folders", name, name, folder=top)] if top != file.parts else []
        for owner in named.get(top, by_folder):
            student = _as_id(owner.student, known)
            if student not in known:
                student = spellings.setdefault(student.lower(), student)
            hand_ins[student][file] = owner
    _check_ids(hand_ins)
    _check_folders(hand_ins, notebooks, known)
    return hand_ins


def _as_id(name: str, known: list[str]) -> str:
    """`name` as a folder's name on any computer. Accents and vowel signs tell people apart."""
    plain = re.sub(r"[^\w.@-]|^\.|\.$", "_", name)
    signs = (unicodedata.category(letter).startswith("M") for letter in name)
    signed = "".join(a if is_sign else b for a, b, is_sign in zip(name, plain, signs, strict=True))
    return (plain if plain in known else unicodedata.normalize("NFC", signed))[:MAX_ID]


def _without_lookalikes(named: Named, files: dict[File, Worth], known: list[str]) -> Named:
    """`named` without what only looks like Canvas's, as a student's hw_1_2_final.ipynb does."""
    begun = [file for file in files if files[file] == Worth.BEGUN]
    with_work = {path for file in begun for path in file.lineage}
    beside: Named = defaultdict(list)  # the owners in each folder, but not of a student's photos
    for path in named:
        if path in with_work or len(path) == 1:
            beside[path[:-1]] += named[path]
    # A download has several students side by side; or one, at the top, where no folder competes.
    downloads = {
        folder
        for folder, owners in beside.items()
        if len({o.student for o in owners}) > 1 and len({o.name or o.student for o in owners}) > 1
    }
    is_alone = all(file.parts[:1] in named for file in begun if file.parts[1:])
    at_top = [named[path][0] for path in named if len(path) == 1 and path in with_work]
    strangers = [o.own for o in at_top if o.system == "Canvas" and o.student not in known]
    if is_alone and _count_names(strangers) < 2:
        downloads.add(())
    return {p: o for p, o in named.items() if o[0].system != "Canvas" or p[:-1] in downloads}


def _in_wrapper(files: Iterable[File], notebooks: set[File], known: list[str]) -> list[Parts]:
    """The students' folders, if one folder holds them all."""
    wrapper = _shared_folder(file.parts for file in files if file.parts[1:] or file in notebooks)
    inside = {file.parts[: len(wrapper) + 1] for file in notebooks}
    if set(wrapper) & set(known) or any(file.parts in inside for file in notebooks):
        return []
    # Two folders may as well be one student's draft and final version.
    students = [path for path in inside if len(inside) > 2 or path[-1] in known]
    return students if len(students) > 1 else []


def _check_ids(hand_ins: dict[str, HandIn]) -> None:
    """Raise if two people would share an id. A folder named by a system's id adds to that one."""
    for student, hand_in in hand_ins.items():
        people = {(o.system, o.student, o.name, o.folder[:-1]): f.name for f, o in hand_in.items()}
        folders = sum(system == "folders" for system, *_ in people)
        if max(folders, len(people) - folders) > 1:
            files = " and ".join(people.values())
            raise CourseError(f"{files} would have one student id, {student}: rename one")


def _check_folders(hand_ins: dict[str, HandIn], notebooks: set[File], known: list[str]) -> None:
    """Raise if a folder that would be one student's may hold students."""
    held = defaultdict(list)  # the paths of the notebooks, inside each student's folder
    for student, hand_in in hand_ins.items():
        for file, owner in hand_in.items():
            if file in notebooks:
                held[student, owner.folder].append(file.parts[len(owner.folder) :])
    names = {key: _count_names({path[-1] for path in held[key]}) for key in held if key[1]}
    # One student may have two notebooks. Where half of the folders do, they may be sections.
    may_be_sections = sum(count > 1 for count in names.values()) >= len(held) / 2
    for (student, folder), count in names.items():
        paths, is_new = held[student, folder], student not in known
        subfolders = {path[:-1] for path in paths} - {_shared_folder(paths)}
        is_crowded = len(subfolders) > 1 or count > (1 if may_be_sections and is_new else 2)
        may_wrap = is_new and len(held) == 1 and all(p[1:] or owner_in(p[0]) for p in paths)
        if is_crowded or may_wrap:
            raise CourseError(
                f"cannot tell whether {'/'.join(folder)} is one student or holds students: it has "
                f"{', '.join(map('/'.join, paths[:3]))}. If it holds students, give that folder "
                "itself. If it is one student, keep one notebook, directly in it, as work.ipynb"
            )


def _count_names(names: Iterable[str]) -> int:
    """How many of the files' `names` do not extend another, as "a1 (1).ipynb" does "a1.ipynb"."""
    stems = [re.sub(r"\.\w+$", "", name.lower()) for name in names]
    beginnings = ({stem[: gap.start()] for gap in re.finditer(r"[\W_]", stem)} for stem in stems)
    return sum(each.isdisjoint(stems) for each in beginnings)


def _shared_folder(paths: Iterable[Parts]) -> Parts:
    return tuple(commonprefix([path[:-1] for path in paths]))  # noqa: RUF071 (of tuples)

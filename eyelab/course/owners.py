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
from eyelab.course.matching import plain_name
from eyelab.course.receipts import Receipt
from eyelab.course.systems import Named, Owner, named_by_systems, owner_in

MAX_ID = 100  # characters
GUESSED = ("folders", "Canvas")  # anybody's files may fit these; other systems vouch for a student

HandIn = dict[File, Owner]  # all of one student's files


def find_owners(files: list[File], notebooks: set[File], known: list[str]) -> dict[str, HandIn]:
    """Each student's `files`. Some are `notebooks` of the assignment, and some students `known`."""
    named = _without_lookalikes(named_by_systems(files), notebooks)
    students = [*named, *_in_wrapper(files, notebooks, known)]
    wrappers = {path[:depth] for path in students for depth in range(len(path))}
    # An id keeps its first spelling, since Windows and macOS would have one folder for two.
    spellings = {student.lower(): student for student in known}
    hand_ins: dict[str, HandIn] = defaultdict(dict)
    for file in files:  # its owner is told by the first part of its path that is no wrapper
        top = next((p for p in file.lineage if p in named or p not in wrappers), file.parts)
        name = re.sub(r"(?i)\.zip$", "", top[-1])
        by_folder = [Owner("folders", name, name, folder=top)] if top != file.parts else []
        for owner in named.get(top, by_folder):
            student = _as_id(owner.student, known)
            if student not in known:
                student = spellings.setdefault(student.lower(), student)
            hand_ins[student][file] = owner
    return hand_ins


def _as_id(name: str, known: list[str]) -> str:
    """`name` as a folder's name on any computer. Accents and vowel signs tell people apart."""
    plain = re.sub(r"[^\w.@-]|^\.|\.$", "_", name)
    signs = (unicodedata.category(letter).startswith("M") for letter in name)
    signed = "".join(a if is_sign else b for a, b, is_sign in zip(name, plain, signs, strict=True))
    return (plain if plain in known else unicodedata.normalize("NFC", signed))[:MAX_ID]


def _without_lookalikes(named: Named, notebooks: set[File]) -> Named:
    """`named` without what only looks like Canvas's, as a student's own hw_1_2_final.ipynb does.

    A download is at the top, or in a folder where notebooks of several people lie side by side.
    """
    beside: Named = defaultdict(list)
    for path in named.keys() & {path for file in notebooks for path in file.lineage}:
        beside[path[:-1]] += named[path]
    downloads: set[Parts] = {()}
    for folder, owners in beside.items():
        ids, names = {o.student for o in owners}, {o.name or o.student for o in owners}
        if len(ids) > 1 and len(names) > 1:
            downloads.add(folder)
    return {p: o for p, o in named.items() if o[0].system != "Canvas" or p[:-1] in downloads}


def _in_wrapper(files: list[File], notebooks: set[File], known: list[str]) -> set[Parts]:
    """The students' folders, if one folder holds them all."""
    wrapper = _shared_folder(file.parts for file in files if file.parts[1:] or file in notebooks)
    if set(wrapper) & set(known) or any(file.parts[:-1] == wrapper for file in notebooks):
        return set()
    folders = {file.parts[: len(wrapper) + 1] for file in notebooks}
    return folders if len(folders) > 2 else set()  # two may be a draft and a final version


def check_id(hand_in: HandIn, old: Receipt) -> None:
    """Raise if two people would share an id, in `hand_in` or with the `old` receipt under it.

    A folder named by a system's id adds to that student.
    """
    people = {(o.system, o.student, o.name, o.folder[:-1]): f.name for f, o in hand_in.items()}
    for system, _, name, _ in list(people):
        names = {plain_name(name), plain_name(old.name)} - {""}
        if "folders" not in (system, old.system) and (system != old.system or len(names) > 1):
            people[old.system, "", old.name, ()] = f"{old.file}, collected earlier,"
    folders = sum(system == "folders" for system, *_ in people)
    if max(folders, len(people) - folders) > 1:
        files = " and ".join(people.values())
        raise CourseError(f"{files} would have one student id, {old.student}: rename one")


def in_doubt(hand_ins: dict[str, HandIn], notebooks: set[File], known: list[str]) -> dict[str, str]:
    """A question about each owner who may be several students. Raises if the whole class is."""
    questions, crowded = {}, []
    for student, hand_in in hand_ins.items():
        own = {f: o for f, o in hand_in.items() if f in notebooks and o.system in GUESSED}
        question = (
            f"cannot tell whether {student} is one student or holds students: it has "
            f"{', '.join(file.name for file in list(own)[:3])}. For several, give a folder that "
            f"has a sub-folder for each. For one, keep one notebook, as {student}/work.ipynb"
        )
        paths = [file.parts[len(owner.folder) :] for file, owner in own.items() if owner.folder]
        is_plain = len(paths) == 1 and len(paths[0]) == 1 and not owner_in(paths[0][0])
        may_be_the_class = student not in known and len(paths) == len(notebooks) > 0
        subfolders = {path[:-1] for path in paths} - {_shared_folder(paths)}
        if len(subfolders) > 1 or (may_be_the_class and not is_plain):
            questions[student] = question
        if student not in known and len(own) > 1:
            crowded.append(question)
    if hand_ins and (len(crowded) >= len(hand_ins) / 2 or len(questions) == len(hand_ins)):
        raise CourseError([*crowded, *questions.values()][0])
    return questions


def _shared_folder(paths: Iterable[Parts]) -> Parts:
    return tuple(commonprefix([path[:-1] for path in paths]))  # noqa: RUF071 (of tuples)

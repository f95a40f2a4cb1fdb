"""The named face sets, and their fixed split into training, validation and test people."""

import hashlib
import os
from bisect import bisect_left
from pathlib import Path

from eyelab.data.orl import read_orl
from eyelab.data.public import read_bioid, read_cuhk, read_listed, read_muct
from eyelab.data.sets import Faces

PARTS = ("train", "validation", "test")
PUBLIC_READERS = {"bioid": read_bioid, "muct": read_muct, "cuhk": read_cuhk}
LISTED_SETS = ("helen", "pointing", "yale-b", "nir")  # docs/data.md gives their layout
TEST_ONLY = {"bioid": "BioID", "yale-b": "Yale B", "nir": "The near-infrared set"}
# The last training person and the last validation person, where people are numbered.
LAST_PEOPLE = {"orl": (26, 30), "pointing": (7, 9)}


def load_faces(part: str, name: str | None = None) -> Faces:
    """Load one part of a face set. No person is in two parts.

    Parameters
    ----------
    part : {"train", "validation", "test"}
    name : {"orl", "muct", "cuhk", "helen", "pointing", "bioid", "yale-b", "nir"}, optional
        The default is the environment variable EYELAB_FACES, or else "orl". Only ORL is built in:
        the others are read from `data_folder()`. The last three have only a test part.

    Returns
    -------
    Faces
        It has `images`, `eyes`, `persons` and `names`.

    Examples
    --------
    >>> faces = load_faces("test", "orl")
    >>> faces, faces.images[0].shape, faces.eyes.shape
    (Faces(100 images of 10 people), (112, 92), (100, 2, 2))
    """
    name = (name or os.environ.get("EYELAB_FACES") or "orl").lower()
    if part not in PARTS:
        raise ValueError(f"part must be one of {PARTS}, not {part!r}")
    if name in TEST_ONLY and part != "test":
        raise ValueError(
            f"{TEST_ONLY[name]} is for reporting only: it has no training or validation part"
        )
    if name == "orl":
        faces = read_orl()
    elif name in PUBLIC_READERS:
        faces = _read_public(name)
    elif name in LISTED_SETS:
        faces = read_listed(set_folder(name))
    else:
        known = ", ".join([*PUBLIC_READERS, *LISTED_SETS])
        raise ValueError(f"the face sets are orl, {known}; not {name!r}")
    return faces.subset([part_of(name, person) == part for person in faces.persons])


def data_folder() -> Path:
    """Where the public face sets are: in the variable EYELAB_DATA, or else the user's cache."""
    if folder := os.environ.get("EYELAB_DATA"):
        return Path(folder).expanduser()
    import pooch

    return pooch.os_cache("eyelab")


def set_folder(name: str) -> Path:
    """The folder of a set that download.py does not fetch."""
    folder = data_folder() / name
    if not folder.is_dir():
        raise FileNotFoundError(
            f"the set {name} is not in {folder}. docs/data.md says where to get it; or set "
            f"EYELAB_DATA to the folder that holds {name}/"
        )
    return folder


def part_of(name: str, person: str) -> str:
    """Which part of the set `name` a person belongs to. It never depends on who else is there."""
    if name in TEST_ONLY:
        return "test"
    if name in LAST_PEOPLE:
        number = int(person.removeprefix(f"{name}-").removeprefix("s"))
        return PARTS[bisect_left(LAST_PEOPLE[name], number)]
    tenth = int(hashlib.sha256(person.encode("utf-8")).hexdigest(), 16) % 10
    return "train" if tenth < 8 else "validation" if tenth == 8 else "test"


def _read_public(name: str) -> Faces:
    folder = data_folder() / name
    try:
        return PUBLIC_READERS[name](folder)
    except FileNotFoundError as error:
        raise FileNotFoundError(
            f"the face set {name} is not in {folder}. In a clone of eyelab, run "
            f"`python data_scripts/download.py {name}`, or set EYELAB_DATA to the folder "
            f"that holds {name}/"
        ) from error

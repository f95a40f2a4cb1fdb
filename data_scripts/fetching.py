"""Fetching the public sets from their makers. A set's folder appears only once it is whole."""

import gzip
import re
import shutil
import sys
import tarfile
import tempfile
import zipfile
import zlib
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from pathlib import Path, PureWindowsPath
from typing import IO

import pooch

from eyelab.data.labels.annotations import LabelError
from eyelab.data.splits import PUBLIC_READERS, data_folder
from eyelab.images import IMAGE_SUFFIXES, list_files

MAX_UNPACKED_BYTES = 2 << 30  # of one archive
RETRIES = 3  # pooch waits 1, 2 and 3 seconds before them
_UNREADABLE = (
    zipfile.BadZipFile,
    tarfile.TarError,
    gzip.BadGzipFile,
    zlib.error,
    EOFError,
    RuntimeError,  # a zip file with a password, or an unknown compression
)


class DownloadError(OSError):
    """A set that could not be fetched, or did not arrive whole."""


@dataclass(frozen=True)
class PublicSet:
    """Where a public set is downloaded from, how large it must be, and its terms of use."""

    url: str  # of the folder that holds the archives
    archives: tuple[str, ...]
    images: int  # the fewest image files in a whole copy
    faces: int  # the fewest with both eyes labelled
    terms: str


PUBLIC_SETS = {
    "bioid": PublicSet(
        "https://ftp.uni-erlangen.de/pub/facedb/",
        ("BioID-FaceDatabase-V1.2.zip",),
        images=1521,
        faces=1521,
        terms="The BioID Face Database, from BioID GmbH, is free for comparing algorithms.\n"
        "Cite Jesorsky, Kirchberg and Frischholz (2001).",
    ),
    "muct": PublicSet(
        "https://github.com/StephenMilborrow/muct/raw/master/",
        (*(f"muct-{camera}-jpg-v1.tar.gz" for camera in "abcde"), "muct-landmarks-v1.tar.gz"),
        images=3755,
        faces=3500,  # a pupil may be hidden
        terms="MUCT is for academic use. Its faces must not appear in any public document,\n"
        "which includes a notebook's saved output. Cite Milborrow, Morkel and Nicolls (2010).",
    ),
    "cuhk": PublicSet(
        "http://mmlab.ie.cuhk.edu.hk/archive/CNN/data/",
        ("train.zip",),
        images=13466,
        faces=5849,  # the training list's net_7876 rows alone
        terms="The CUHK facial point set is made of web photos. It was published for research,\n"
        "and we found no licence text. Cite Sun, Wang and Tang (2013).",
    ),
}


def download(
    name: str,
    folder: str | Path | None = None,
    *,
    archives: Iterable[str | Path] = (),
    mirror: str | None = None,
) -> Path:
    """Print the terms of the set `name`, then download it into a subfolder of `folder`.

    `archives` were fetched by hand, or are folders of such files: only the others are downloaded,
    from `mirror` if it is given. Archives that arrived whole are kept for the next try.
    """
    name = name.lower()
    if name not in PUBLIC_SETS:
        raise ValueError(f"the public sets are {', '.join(PUBLIC_SETS)}; not {name!r}")
    public = PUBLIC_SETS[name]
    print(public.terms, file=sys.stderr)
    target = (Path(folder).expanduser() if folder else data_folder()) / name
    if target.exists() and any(target.iterdir()):
        if reason := _why_incomplete(name, target):
            raise DownloadError(f"{target} is not a whole copy, so move it away first: {reason}")
        return target

    by_hand = _match_archives(archives, public)
    staging = target.with_name(f".{name}-download")
    staging.mkdir(parents=True, exist_ok=True)
    with tempfile.TemporaryDirectory(dir=staging) as temporary:
        unpacked = Path(temporary) / name
        unpacked.mkdir()
        for archive in public.archives:
            path = by_hand.get(archive) or _fetch(mirror or public.url, archive, staging)
            try:
                _unpack(path, unpacked)
            except DownloadError:
                (staging / archive).unlink(missing_ok=True)
                raise
        if reason := _why_incomplete(name, unpacked):
            for archive in public.archives:
                (staging / archive).unlink(missing_ok=True)
            raise DownloadError(f"the archives do not hold the whole of {name}: {reason}")
        if target.exists():
            target.rmdir()
        unpacked.rename(target)
    shutil.rmtree(staging)
    return target


def _why_incomplete(name: str, folder: Path) -> str | None:
    """Why `folder` is not the whole set, or None. With no checksums published, it counts files."""
    public = PUBLIC_SETS[name]
    try:
        faces = len(PUBLIC_READERS[name](folder))
    except (FileNotFoundError, LabelError) as error:
        return str(error)
    images = len(list_files(folder, IMAGE_SUFFIXES))
    if images < public.images:
        return f"there are {images} images, not {public.images}"
    if faces < public.faces:
        return f"only {faces} faces are labelled"
    return None


def _match_archives(given: Iterable[str | Path], public: PublicSet) -> dict[str, Path]:
    """Which official archive each file is, though a browser made "x.tar.gz" into "x (1).tar"."""
    matched = {}
    for path in (Path(path).expanduser() for path in given):
        if not path.exists():
            raise DownloadError(f"there is no file or folder {path}")
        if path.is_file() and len(public.archives) == 1:
            found = {public.archives[0]: path}
        else:
            files = sorted(path.iterdir()) if path.is_dir() else [path]
            found = {
                archive: file
                for archive in public.archives
                for file in files
                if file.suffix.lower() in (".zip", ".gz", ".tar", ".tgz")
                and _base_name(file.name) == _base_name(archive)
            }
        if not found:
            raise DownloadError(f"{path} is, or holds, none of {', '.join(public.archives)}")
        matched.update(found)
    return matched


def _base_name(name: str) -> str:
    return re.split(r" ?\(\d+\)|\.(?:zip|tar|tgz)", name.lower())[0]


def _fetch(base: str, archive: str, folder: Path) -> Path:
    """Download `archive` from the URL `base`, unless `folder` has it already."""
    source = pooch.create(folder, base, registry={archive: None}, retry_if_failed=RETRIES)
    try:
        # pooch writes to a temporary file, and gives it the archive's name only at the end.
        return Path(source.fetch(archive, progressbar=True))
    except (OSError, ValueError) as error:
        raise DownloadError(
            f"could not download {source.get_url(archive)} ({error}). "
            "Try again, or fetch it by hand and pass the file"
        ) from error


def _unpack(archive: Path, folder: Path) -> None:
    """Unpack `archive` into `folder`, checking its paths, its size and its checksums.

    pooch's Untar skips gzip's checksum and, on Python 3.11, trusts any path.
    """
    total = 0
    try:
        for name, size, content in _members(archive):
            relative = PureWindowsPath(name)  # which knows both separators, and drives
            if relative.anchor or ".." in relative.parts:
                raise DownloadError(f"{archive} holds a path that leaves its folder: {name}")
            if (total := total + size) > MAX_UNPACKED_BYTES:
                raise DownloadError(f"{archive} unpacks to more than {MAX_UNPACKED_BYTES >> 20} MB")
            path = folder.joinpath(*relative.parts)
            path.parent.mkdir(parents=True, exist_ok=True)
            with path.open("wb") as file:
                shutil.copyfileobj(content, file)
    except _UNREADABLE as error:
        cause = str(error).partition("\n")[0].rstrip(":")
        raise DownloadError(f"{archive} is cut short, damaged or no archive ({cause})") from error


def _members(archive: Path) -> Iterator[tuple[str, int, IO[bytes]]]:
    """The name, size and content of each plain file, with the archive's own checksums checked."""
    if zipfile.is_zipfile(archive):
        with zipfile.ZipFile(archive) as zipped:
            for entry in zipped.infolist():
                if not entry.is_dir():
                    with zipped.open(entry) as content:
                        yield entry.filename, entry.file_size, content
        return
    with tarfile.open(archive) as tarred:
        for member in tarred:
            if member.isfile() and (extracted := tarred.extractfile(member)):
                yield member.name, member.size, extracted
        # gzip's checksum is at the very end, where tarfile never reads.
        while tarred.fileobj.read(1 << 20):
            pass

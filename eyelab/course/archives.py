"""Listing the files of an export, whether it is a folder, a zip archive, or one inside another."""

import os
import shutil
import time
import zipfile
import zlib
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path
from typing import NamedTuple

from eyelab.course import CourseError

MAX_FILES, MAX_UNPACKED = 100_000, 5 * 10**9  # of a whole export; the second is in bytes
MAX_NESTING = 2  # a download in a folder, and a student's own archive in that
CLUTTER = ("__macosx", "__pycache__", "thumbs.db", "desktop.ini")
# What zipfile raises for an archive that is cut, damaged, encrypted or of an unknown method.
DAMAGED_ZIP_ERRORS = (zipfile.BadZipFile, zlib.error, EOFError, RuntimeError, ValueError)

Parts = tuple[str, ...]  # of a path


class File(NamedTuple):
    """One file of an export."""

    parts: Parts  # its path in the export, where an archive counts as a folder
    path: Path  # where its content is now
    modified: float  # seconds since 1970
    problem: str = ""  # why it has no content; this completes "the file ..."

    @property
    def name(self) -> str:
        # Bytes of a name that the locale could not decode would be refused by the gradebook.
        return "/".join(self.parts).encode("utf-8", "replace").decode()

    @property
    def lineage(self) -> list[Parts]:
        """The path of each folder above it, from the outermost, and then its own."""
        return [self.parts[: depth + 1] for depth in range(len(self.parts))]


def list_export(export: Path, scratch: Path) -> list[File]:
    """Every file in the folder or archive `export`. Archives are unpacked into `scratch`."""
    unpacker = _Unpacker(scratch)
    if not export.exists():
        raise CourseError(f"there is no folder or archive {export}")
    try:
        files = list(_walk(export, ())) if export.is_dir() else unpacker.unpack(export, ())
    except DAMAGED_ZIP_ERRORS as error:
        raise CourseError(f"{export} is no folder, and no usable zip archive: {error}") from None
    if not files:
        raise CourseError(f"{export} holds no files")
    for _ in range(MAX_NESTING):
        files = [inner for file in files for inner in unpacker.opened(file)]
    return sorted(files)


def _walk(folder: Path, above: Parts) -> Iterator[File]:
    """Every file in and below `folder`, whose own path in the export is `above`."""
    for path in folder.iterdir():
        parts = (*above, os.fsencode(path.name).decode("utf-8", "surrogateescape"))
        if _is_clutter(parts):
            continue
        if path.is_symlink():  # a student's link could lead to the solutions
            yield File(parts, path, 0, "is a link, which is not followed")
        elif path.is_dir():
            yield from _walk(path, parts)
        elif path.is_file():
            yield File(parts, path, path.stat().st_mtime)


@dataclass
class _Unpacker:
    """Unpacks archives into `scratch`. Files get numbers for names, so that none can lead out."""

    scratch: Path
    count: int = 0
    size: int = 0

    def opened(self, file: File) -> list[File]:
        """The files in `file` if it is an archive, or else itself."""
        if file.problem or not file.name.lower().endswith(".zip"):
            return [file]
        try:
            return self.unpack(file.path, file.parts) or [file._replace(problem="is empty")]
        except DAMAGED_ZIP_ERRORS as error:  # one student's archive must not stop the class
            return [file._replace(problem=f"is an archive that cannot be opened ({error})")]

    def unpack(self, path: Path, above: Parts) -> list[File]:
        """Unpack the archive at `path`, whose own path in the export is `above`."""
        files = []
        with zipfile.ZipFile(path) as archive:
            members = [m for m in archive.infolist() if not (m.is_dir() or _is_clutter(_parts(m)))]
            size = sum(member.file_size for member in members)
            if self.count + len(members) > MAX_FILES or self.size + size > MAX_UNPACKED:
                raise ValueError(f"the limit is {MAX_FILES} files and {MAX_UNPACKED // 10**9} GB")
            self.size += size
            for member in members:
                self.count += 1
                target = self.scratch / str(self.count)
                with archive.open(member) as content, target.open("wb") as copy:
                    shutil.copyfileobj(content, copy)
                modified = time.mktime((*member.date_time, 0, 0, -1))
                files.append(File((*above, *_parts(member)), target, modified))
        return files


def _parts(member: zipfile.ZipInfo) -> Parts:
    name = member.filename
    if not member.flag_bits & 0x800:  # macOS and Canvas write UTF-8 without saying so
        name = name.encode("cp437", "replace").decode("utf-8", "surrogateescape")
    return tuple(part for part in name.replace("\\", "/").split("/") if part not in ("", ".", ".."))


def _is_clutter(parts: Parts) -> bool:
    """Whether a path is one that systems add by themselves, such as Jupyter's checkpoints."""
    return not parts or any(part.startswith(".") or part.lower() in CLUTTER for part in parts)

"""Writing the commands' results, with care for the user's files."""

import codecs
import os
import shutil
import sys
import tempfile
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any


def check_writable(paths: Iterable[Path], overwrite: bool) -> None:
    """Raise now, before any work is done, if one of the files `paths` is not ours to write."""
    for path in paths:
        if path.exists() and not path.is_file():
            raise OSError(f"{path} is a folder or a device, and a file's name is needed")
        if path.exists() and not overwrite:
            raise FileExistsError(f"{path} exists: choose another name, or pass --overwrite")
        folder = next(parent for parent in path.absolute().parents if parent.exists())
        if not (folder.is_dir() and os.access(folder, os.W_OK)):
            raise PermissionError(f"cannot write {path}: {folder} is not a writable folder")


@contextmanager
def destination(path: Path | None, form: str) -> Iterator[Any]:
    """A text stream to the file at `path`, or stdout if that is None."""
    from eyelab.data.spreadsheet import mark_for_excel  # `lessons` need not wait for NumPy
    from eyelab.storage import create

    if path is None:
        yield sys.stdout
        return
    # Only the whole of a table shows whether it must start with a byte-order mark.
    with create(path) as file, tempfile.TemporaryFile(dir=path.parent) as body:
        yield codecs.getwriter("utf-8")(body, "backslashreplace")
        body.seek(0)
        file.write(mark_for_excel(body) if form == "csv" else b"")
        body.seek(0)
        shutil.copyfileobj(body, file)

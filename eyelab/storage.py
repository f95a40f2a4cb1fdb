"""Model files: a versioned .npz of named arrays with a JSON header, read without pickle."""

import atexit
import errno
import json
import os
import threading
import uuid
import zipfile
import zlib
from collections.abc import Iterator, Mapping
from contextlib import AbstractContextManager, contextmanager, suppress
from pathlib import Path
from typing import IO, Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

FORMAT_VERSION = 3
MAX_BYTES = 1 << 30  # unpacked; the paper's network in float32 takes 38 MB

Arrays = Mapping[str, NDArray[Any]]

# What zipfile, zlib and NumPy raise, depending on where a file is damaged.
_DAMAGED_FILE_ERRORS = (
    zipfile.BadZipFile,
    zlib.error,
    EOFError,
    OSError,
    ValueError,
    RuntimeError,
    MemoryError,
)

_DISK_FULL_ERRORS = (errno.ENOSPC, errno.EDQUOT, errno.EFBIG)

_partial_files: set[Path] = set()  # those that are being written now
_starting_a_file = threading.RLock()


class ModelFileError(ValueError):
    """A file that is not a complete eyelab model of the kind asked for."""


class ModelFile(NamedTuple):
    """What a model file holds."""

    version: int
    parameters: dict[str, Any]
    arrays: Arrays


@contextmanager
def write_atomically(path: str | Path) -> Iterator[IO[bytes]]:
    """A binary file that replaces `path` only once it has been written whole."""
    target = Path(path).resolve()
    if not target.parent.is_dir():
        raise FileNotFoundError(f"cannot write {path}: its folder does not exist")
    partial = target.with_name(f".{uuid.uuid4().hex}.partial")
    try:
        with _starting_a_file:
            _partial_files.add(partial)
            file = partial.open("xb")
        with file:
            if target.exists():
                partial.chmod(target.stat().st_mode)
            yield file
            file.flush()
            os.fsync(file.fileno())
        partial.replace(target)
    except OSError as error:
        is_unnamed = error.filename is None and error.errno in _DISK_FULL_ERRORS
        if is_unnamed or error.filename == str(partial):
            error.filename = str(path)  # the system names no file, or only the hidden one
        raise
    finally:
        partial.unlink(missing_ok=True)
        _partial_files.discard(partial)


@atexit.register
def _remove_partial_files() -> None:
    """Python ends worker threads without running their `finally`, so this cleans up for them."""
    _starting_a_file.acquire()  # never released, so that no other thread starts a new file
    for partial in _partial_files.copy():
        with suppress(OSError):
            partial.unlink()


def create(path: Path) -> AbstractContextManager[IO[bytes]]:
    """Like `write_atomically`, but it first makes any folders that are missing."""
    path.parent.mkdir(parents=True, exist_ok=True)
    return write_atomically(path)


def write_model(path: str | Path, kind: str, parameters: Mapping[str, Any], arrays: Arrays) -> None:
    """Save an estimator of class `kind`."""
    header = {"version": FORMAT_VERSION, "kind": kind, "parameters": parameters}
    contents: dict[str, Any] = {"eyelab": json.dumps(header, default=_to_json), **arrays}
    with write_atomically(path) as file:
        np.savez_compressed(file, **contents)


def read_model(path: str | Path, kind: str) -> ModelFile:
    """The parameters and arrays of a saved estimator of class `kind`."""
    with Path(path).open("rb") as file:
        try:
            arrays = _read_arrays(file)
            header = json.loads(str(arrays.pop("eyelab")))
            version, found = int(header["version"]), header["kind"]
            parameters = {name: _from_json(value) for name, value in header["parameters"].items()}
        except (KeyError, TypeError, AttributeError) as error:
            raise ModelFileError(f"{path} is not an eyelab model: it has no header") from error
        except _DAMAGED_FILE_ERRORS as error:
            message = f"{path} is cut short, damaged or not an eyelab model ({error})"
            raise ModelFileError(message) from error
    if version > FORMAT_VERSION:
        raise ModelFileError(
            f"{path} was saved by a newer eyelab (format {version}, and this one reads up to "
            f"{FORMAT_VERSION}): upgrade eyelab"
        )
    if found != kind:
        raise ModelFileError(f"{path} holds a model of class {found}, not {kind}")
    return ModelFile(version, parameters, arrays)


def nest(name: str, arrays: Arrays) -> Arrays:
    """Put the prefix "`name`/" before each array's key."""
    return {f"{name}/{key}": array for key, array in arrays.items()}


def nest_all(parts: Mapping[str, Any]) -> Arrays:
    """The arrays of several objects with a `to_arrays` method, each under its name as a prefix."""
    nested = [nest(name, part.to_arrays()) for name, part in parts.items()]
    return {key: array for arrays in nested for key, array in arrays.items()}


def component(name: str, arrays: Arrays) -> Arrays:
    """The arrays whose keys have the prefix "`name`/", without it: the reverse of `nest`."""
    prefix = f"{name}/"
    return {key.removeprefix(prefix): arrays[key] for key in arrays if key.startswith(prefix)}


def numbered(arrays: Arrays) -> list[Arrays]:
    """The components "0", "1", ... in order."""
    count = len({key.partition("/")[0] for key in arrays})
    return [component(str(number), arrays) for number in range(count)]


def _read_arrays(file: IO[bytes]) -> dict[str, NDArray[Any]]:
    with zipfile.ZipFile(file) as archive:
        if sum(member.file_size for member in archive.infolist()) > MAX_BYTES:
            raise ValueError(f"it unpacks to more than the limit of {MAX_BYTES >> 20} MB")
    file.seek(0)
    with np.load(file, allow_pickle=False) as stored:
        return dict(stored)


def _to_json(value: Any) -> Any:
    if isinstance(value, np.ndarray | np.generic):
        return value.tolist()
    if isinstance(value, os.PathLike):
        return os.fspath(value)
    # A model file holds no code, so a student's own function is recorded by name only.
    return f"own function {getattr(value, '__name__', type(value).__name__)}"


def _from_json(value: Any) -> Any:
    return tuple(_from_json(item) for item in value) if isinstance(value, list) else value

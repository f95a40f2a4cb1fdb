"""What the readers of JSON label files share."""

import json
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any

from eyelab.data.labels.annotations import LabelError, read_label_file


def read_json(path: Path) -> Any:
    """The parsed content of a label file. A file that is not JSON raises a `LabelError`."""
    content = read_label_file(path)
    try:
        return json.loads(content)
    except (ValueError, RecursionError) as error:
        raise LabelError(f"{path} is not readable JSON: {error}") from error


@contextmanager
def collecting_problems(problems: list[str], path: Path, position: str) -> Iterator[None]:
    """Catch the error that a malformed entry raises, and add a line about it to `problems`."""
    try:
        yield
    except KeyError as error:
        problems.append(f"{path}, {position}: it has no {error}")
    except (ValueError, TypeError, AttributeError, IndexError, OverflowError) as error:
        problems.append(f"{path}, {position}: {error}")

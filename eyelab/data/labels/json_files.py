"""What the readers of JSON label files share."""

import json
from collections.abc import Collection
from contextlib import suppress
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


def numbers(values: Any, count: int, rule: str) -> list[float]:
    """A list of `count` numbers. Anything else raises a ValueError that quotes it and `rule`."""
    with suppress(TypeError, ValueError):
        if isinstance(values, list) and len(values) == count:
            return list(map(float, values))
    raise ValueError(f"{rule}, not {json.dumps(values)[:80]}")


def attributes(entry: dict[str, Any], known: Collection[str]) -> dict[str, str]:
    """The fields of `entry` that are not `known`, as text, with those of any object inside it."""
    notes: dict[str, str] = {}
    for name, value in entry.items():
        if name not in known and value is not None:
            fields = value if isinstance(value, dict) else {name: value}
            notes |= {k: str(v).strip() for k, v in fields.items() if v not in (None, "")}
    return notes

"""The site's explorers: run each lesson to draw their pictures, and write their controls."""

import hashlib
import json
import math
import os
import shutil
import time
from concurrent.futures import ThreadPoolExecutor
from html import escape
from importlib.metadata import version
from pathlib import Path
from typing import Any

import nbformat
from nbclient import NotebookClient

import eyelab
from eyelab.plots.captions import listed
from eyelab.widgets.explorer import PLACEHOLDER

RECORDER = Path(__file__).resolve().with_name("site_recorder.py")
PACKAGE = Path(eyelab.__file__).parent
FOLDER = "explorers"  # of the pictures, in the site
AT_ONCE = 2  # lessons; each kernel gets one thread


def is_explorer(output: nbformat.NotebookNode) -> bool:
    return output.get("data", {}).get("text/plain") == PLACEHOLDER


def draw_all(lessons: list[Path], cache: Path) -> dict[Path, Path]:
    """The folder of pictures of each lesson that has explorers. Other folders leave the cache."""
    package = package_hash()
    with ThreadPoolExecutor(AT_ONCE) as pool:
        folders = pool.map(lambda lesson: draw(lesson, cache, package), lessons)
        drawn = {lesson: folder for lesson, folder in zip(lessons, folders, strict=True) if folder}
    for stale in set(cache.glob("*")) - set(drawn.values()):
        shutil.rmtree(stale)
    return drawn


def package_hash() -> str:
    """Changes with anything but a lesson that could change a picture."""
    digest = hashlib.sha256(f"{version('numpy')} {version('matplotlib')}".encode())
    for path in [RECORDER, *sorted(PACKAGE.rglob("*"))]:
        if path.is_file() and "__pycache__" not in path.parts:
            digest.update(path.read_bytes())
    return digest.hexdigest()


def draw(lesson: Path, cache: Path, package: str) -> Path | None:
    """Run `lesson` as far as its last explorer, unless `cache` has the pictures already."""
    notebook = nbformat.read(lesson, as_version=4)
    cells = [cell for cell in notebook.cells if cell.cell_type == "code"]
    shown = [i for i, cell in enumerate(cells) for output in cell.outputs if is_explorer(output)]
    if not shown:
        return None
    cells = cells[: shown[-1] + 1]

    # A workshop runs on its solutions wherever a blank is not filled in.
    solutions = [path.read_bytes() for path in lesson.parent.glob(f"solutions/{lesson.stem}.py")]
    inputs = repr([package, solutions, [cell.source for cell in cells]])
    folder = cache / f"{lesson.stem}-{hashlib.sha256(inputs.encode()).hexdigest()[:16]}"
    if folder.is_dir():
        return folder

    started = time.perf_counter()
    partial = folder.with_suffix(".partial")
    shutil.rmtree(partial, ignore_errors=True)
    partial.mkdir(parents=True)
    record = f"__import__('runpy').run_path({str(RECORDER)!r})['record_into']({str(partial)!r})"
    notebook.cells = [nbformat.v4.new_code_cell(record), *cells]
    # The public face sets may not be published, so the lesson must not find them.
    settings = {name: text for name, text in os.environ.items() if not name.startswith("EYELAB_")}
    settings |= {"OMP_NUM_THREADS": "1", "OPENBLAS_NUM_THREADS": "1"}
    client = NotebookClient(notebook, extra_arguments=["--log-level=ERROR"])
    client.execute(cwd=lesson.parent, env=settings)
    if (count := len(list(partial.glob("*/controls.json")))) != len(shown):
        raise RuntimeError(f"{lesson.name} is saved with {len(shown)} explorers, but drew {count}")
    print(f"{lesson.name}: {time.perf_counter() - started:.0f} s", flush=True)
    return partial.rename(folder)


def describe(folder: Path) -> dict[str, Any]:
    return json.loads((folder / "controls.json").read_text(encoding="utf-8"))


def explorer_html(folder: Path, address: str) -> str:
    """The explorer recorded in `folder`, for a page that finds its pictures at `address`."""
    explorer = describe(folder)
    controls, readouts, first = explorer["controls"], explorer["readouts"], explorer["first"]
    steps = [control["steps"] for control in controls]

    rows = []
    for axis, control in enumerate(controls):
        if control["menu"]:
            stride = math.prod(steps[axis + 1 :])
            options = "".join(
                f'<option value="{i}"{" selected" * (i == control["start"])}>'
                f"{escape(readouts[i * stride][axis])}</option>"
                for i in range(control["steps"])
            )
            field = f"<select>{options}</select>"
        else:
            field = (
                f'<input type="range" max="{control["steps"] - 1}" value="{control["start"]}">'
                f'<span class="readout" aria-hidden="true">{escape(readouts[first][axis])}</span>'
            )
        rows.append(f"<label><b>{escape(control['label'])}</b>{field}</label>")

    note = "These pictures were drawn in advance."
    if fixed := explorer["fixed"]:
        note += f" JupyterLab also has controls for {listed(f'“{label}”' for label in fixed)}."
    (width, height), descriptions = explorer["size"], explorer["descriptions"]
    words = escape(descriptions[first])
    return (
        f'<figure class="explorer" data-readouts="{escape(json.dumps(readouts))}" '
        f'data-descriptions="{escape(json.dumps(descriptions))}">'
        f'<div class="controls">{"".join(rows)}</div>'
        f'<img src="{address}/{first}.webp" width="{width}" height="{height}" alt="{words}">'
        f'<figcaption><span aria-live="polite">{words}</span> <small>{escape(note)}</small>'
        "</figcaption></figure>"
    )

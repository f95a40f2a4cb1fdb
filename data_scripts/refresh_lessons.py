"""Run lessons from a fresh kernel, save them with their outputs, and print how long each took."""

import argparse
import time
from pathlib import Path

import nbformat
from nbclient import NotebookClient

from eyelab.checks.solutions import solution_source
from eyelab.widgets.live import ADVICE

LESSONS = Path(__file__).resolve().parent.parent / "notebooks"
WIDGET = "application/vnd.jupyter.widget-view+json"


def folded_solution(path: Path, name: str) -> str:
    """The text of the markdown cell whose metadata is `{"solution": name}`."""
    source = solution_source(path.name.partition("_")[0], name)
    return f"<details><summary>Solution</summary>\n\n```python\n{source}\n```\n\n</details>"


def refresh(path: Path) -> float:
    notebook = nbformat.read(path, as_version=4)
    for cell in notebook.cells:
        if "solution" in cell.metadata:
            cell.source = folded_solution(path, cell.metadata.solution)
    metadata = dict(notebook.metadata)  # a kernel would add its own version
    started = time.perf_counter()
    steady = {"record_timing": False, "store_widget_state": False, "coalesce_streams": True}
    NotebookClient(notebook, **steady).execute(cwd=path.parent)
    seconds = time.perf_counter() - started
    notebook.metadata = metadata
    for cell in notebook.cells:
        for output in list(cell.get("outputs", [])):
            # A saved widget is dead. An explorer leaves its hint; a progress bar leaves nothing.
            data = output.get("data", {})
            if "text/html" in data:  # a figure is saved once, with its description
                data.pop("image/png", None)
            is_widget = data.pop(WIDGET, None) or data.get("text/html") == ADVICE
            if is_widget and output.output_type == "display_data":
                cell.outputs.remove(output)
    nbformat.write(notebook, path)
    return seconds


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("numbers", nargs="*", help="such as 04 07; default: every lesson")
    for number in parser.parse_args().numbers or [""]:
        paths = sorted(LESSONS.glob(f"{number}_*.ipynb" if number else "*.ipynb"))
        if not paths:
            parser.error(f"no lesson starts with {number}")
        for path in paths:
            print(f"{path.name}: {refresh(path):.0f} s", flush=True)


if __name__ == "__main__":
    main()

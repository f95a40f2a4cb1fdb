"""How a saved notebook changes on its way to the site: its figures, widgets and checks."""

import ast
import base64
import re
from collections.abc import Iterator
from html import escape
from itertools import count, pairwise
from pathlib import Path

import nbformat
import PIL.Image
from IPython.core.inputtransformer2 import TransformerManager
from nbformat import NotebookNode
from site_explorers import FOLDER, explorer_html, is_explorer

from eyelab.plots.captions import SHARP

FIGURES = "figures"  # the folder of their pictures, in the site
LIVE_WIDGET = re.compile(r"Run this cell in JupyterLab to get (the [\w ]+)\.")
POINTER = '<p class="pointer">↓ This figure is below, with its controls.</p>'
CHECKS = ("confirm", "check.confirm_after_training")
FOLDED_CHECKS = {
    "tags": ["hide-input"],
    "mystnb": {"code_prompt_show": "Show the checks", "code_prompt_hide": "Hide the checks"},
}
PUBLIC_VARIANT = (
    "> This is the public variant, to read. Each course gets formulas and constants of its own, so"
    " students work on the copy from their instructor."
)


def saved_figure(output: NotebookNode) -> tuple[bytes, str] | None:
    """The WebP picture and the description, if `output` is a figure."""
    data = output.get("data", {})
    if picture := re.search(r"data:image/webp;base64,([^\"]+)", data.get("text/html", "")):
        return base64.b64decode(picture[1]), data["text/plain"].removeprefix("Figure: ")
    return None


def site_notebook(page: Path, explorers: Path | None, site: Path, to_top: str) -> NotebookNode:
    """`page` as the site shows it. Its figures become files in `site`, at the address `to_top`."""
    notebook = nbformat.read(page, as_version=4)
    notebook.metadata.language_info.pygments_lexer = "ipython3"
    if any("nbgrader" in cell.metadata for cell in notebook.cells):
        # The stored cases are one long line of numbers, and of typical wrong answers.
        notebook.cells = [cell for cell in notebook.cells if "load_exercises(" not in cell.source]
        notebook.cells[0].source += f"\n\n{PUBLIC_VARIANT}"

    code = [cell for cell in notebook.cells if cell.cell_type == "code"]
    for before, cell in pairwise(code):
        if any(map(is_explorer, cell.outputs)):
            # In a saved notebook this figure stands in for the controls.
            before.outputs[-1].data = {"text/html": POINTER}
    explorer_numbers, figure_numbers = count(), count()
    for output in (output for cell in code for output in cell.outputs):
        if explorers and is_explorer(output):
            number = next(explorer_numbers)
            html = explorer_html(explorers / str(number), f"{to_top}{FOLDER}/{page.stem}/{number}")
        elif figure := saved_figure(output):
            file = f"{FIGURES}/{page.stem}-{next(figure_numbers)}.webp"
            html = _figure_html(*figure, site / file, to_top + file)
        elif live := LIVE_WIDGET.fullmatch(output.get("data", {}).get("text/plain", "")):
            sentence = f"In JupyterLab, {live[1]} appears here. It needs Python to be running."
            html = f'<p class="needs-python">{sentence}</p>'
        else:
            continue
        output.data = {"text/html": html}
    notebook.cells = [part for cell in notebook.cells for part in fold_checks(cell)]
    return notebook


def _figure_html(picture: bytes, description: str, file: Path, address: str) -> str:
    file.parent.mkdir(parents=True, exist_ok=True)
    file.write_bytes(picture)
    with PIL.Image.open(file) as image:
        width, height = (side // SHARP for side in image.size)
    words = escape(description)
    return (
        f'<figure class="drawn"><img src="{address}" width="{width}" height="{height}" '
        f'loading="lazy" alt="{words}"><figcaption aria-hidden="true">{words}</figcaption></figure>'
    )


def fold_checks(cell: NotebookNode) -> Iterator[NotebookNode]:
    """`cell` without the statements that only confirm a claim; and then those, folded."""
    if cell.metadata.get("jupyter", {}).get("source_hidden"):
        cell.metadata.tags = ["hide-input"]
    elif cell.cell_type == "code":
        checked = {
            line
            for node in ast.parse(TransformerManager().transform_cell(cell.source)).body
            if isinstance(node, ast.Expr) and ast.unparse(node).partition("(")[0] in CHECKS
            for line in range(node.lineno, node.end_lineno + 1)
        }
        if checked:
            lines = list(enumerate(cell.source.splitlines(keepends=True), start=1))
            if rest := "".join(line for number, line in lines if number not in checked).strip():
                yield nbformat.v4.new_code_cell(re.sub(r"\n{4,}", "\n\n\n", rest))
            cell.source = "".join(line for number, line in lines if number in checked).strip()
            cell.metadata.update(FOLDED_CHECKS)
    yield cell

"""Students' notebooks, for the tests of `eyelab course`."""

import base64
import io
import json
from pathlib import Path

import PIL.Image
from nbformat import v4

from eyelab.course.notebooks import filled_in
from eyelab.course.sources import read_assignments

CLONE = Path(__file__).parents[1]
SECRET = "a secret for the tests"
ASSIGNMENTS = read_assignments(CLONE, SECRET)
A1 = ASSIGNMENTS[0]


def cell(notebook, name):
    (found,) = (each for each in notebook.cells if each.get("id", "").endswith(f"-{name}"))
    return found


def solved(assignment=A1, **answers):
    """A student's notebook, saved with a figure and with a written answer of their own."""
    notebook, file = filled_in(assignment, **answers), io.BytesIO()
    PIL.Image.new("L", (2, 2)).save(file, "png")
    figure = {"image/png": base64.b64encode(file.getvalue()).decode()}
    cell(notebook, "figures").outputs = [v4.new_output("display_data", figure)]
    cell(notebook, "written").source = "My own words."
    return notebook


def with_body(name, body):
    return solved(**{name: A1.questions[name].variant(body)})


def hand_in(folder, files):
    for name, content in files.items():
        path = folder / name
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_bytes(content if isinstance(content, bytes) else json.dumps(content).encode())
    return folder

"""What the tests of the lessons, of their controls and of their exercises share."""

import json
from pathlib import Path

import PIL.ExifTags
import PIL.Image

from eyelab.checks import Exercise

LESSONS = sorted((Path(__file__).parents[1] / "notebooks").glob("[0-9][0-9]*_*.ipynb"))
WIDGET_HINT = "Run this cell in JupyterLab to get the "


def read_notebook(path):
    return json.loads(path.read_text(encoding="utf-8"))


def printed(cell):
    """What a saved cell printed, and the text that stands for its result."""
    texts = (
        output.get("text") or output.get("data", {}).get("text/plain", "")
        for output in cell.get("outputs", [])
    )
    return "".join(map("".join, texts))


def widget_of(cell):
    """What a saved cell's hint promises, such as "controls", or "" if it has no widget."""
    return printed(cell).partition(WIDGET_HINT)[2].rstrip(".")


def turned_left():
    """A phone's EXIF data for a photo that it stored a quarter turn to the left."""
    exif = PIL.Image.Exif()
    exif[PIL.ExifTags.Base.Orientation] = 6
    return exif


def ends(control):
    if hasattr(control, "options"):
        return control.options[0], control.options[-1]
    return control.min, control.max


def assert_controls_work(explorer):
    """The picture and its description follow each control, and come back when it does."""

    def picture(control, value):
        control.value = value
        return explorer.view.jpeg, explorer.view.description

    start = explorer.view.jpeg, explorer.view.description
    for name, control in explorer.controls.items():
        usual = control.value
        low, high = (picture(control, end) for end in ends(control))
        assert low[0] != high[0] and low[1] != high[1], name
        assert picture(control, usual) == start, name


def drawn(axes, label):
    """The (x, y) of the marks with this label."""
    [line] = [line for line in axes.lines if line.get_label() == label]
    return line.get_xydata()


def exercises_of(module):
    return [name for name, value in vars(module).items() if isinstance(value, Exercise)]


def assert_judged_rightly(exercise, right, wrong):
    """`right` has solutions by the exercise's name, and `wrong` has (name, attempt, hint)."""
    assert exercise.judge(lambda *_: ...).status == "not yet"
    for verdict in map(exercise.judge, right[exercise.name]):
        assert verdict.status == "passed", verdict.message
    slips = [(attempt, hint) for name, attempt, hint in wrong if name == exercise.name]
    assert slips
    for attempt, hint in slips:
        verdict = exercise.judge(attempt)
        lines = verdict.message.splitlines()[1:]
        feedback = "\n".join(line for line in lines if not line.startswith("  with "))
        assert verdict.status == "wrong" and hint in feedback, verdict.message

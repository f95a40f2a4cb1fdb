"""Lessons 04 and 05, off their usual path: with training stopped, and with the other model."""

import matplotlib.pyplot as plt
import pytest
from lesson_helpers import LESSONS, read_notebook, widget_of


def run_lesson(number, edits, **names):
    """Run a lesson's cells, but not its widgets, after replacing each key of `edits`."""
    (path,) = (path for path in LESSONS if path.name.startswith(f"{number}_"))
    cells = [cell for cell in read_notebook(path)["cells"] if cell["cell_type"] == "code"]
    code = "\n".join("".join(cell["source"]) for cell in cells if not widget_of(cell))
    code = code.replace("use_style()", "")
    for old, new in edits.items():
        assert old in code, old
        code = code.replace(old, new)
    try:
        exec(code, names)
    finally:
        plt.close("all")
    return names


@pytest.mark.parametrize("moment", [("DAE 1", 2), ("fine-tuning", 2)])
def test_after_stop_lesson_04_says_so_and_blames_no_setting(moment, capsys):
    def stop(detector, *now):
        if now == moment:
            raise KeyboardInterrupt

    edits = {
        "callback=keep": "callback=stop",
        "hidden=(512, 256)": "hidden=(8, 4), pretrain_steps=3, progress=False",
        "faces = load_faces(part)": "faces, count = load_faces(part).subset(slice(6)), 6",
    }
    with pytest.warns(UserWarning, match="interrupted"):
        run_lesson("04", edits, stop=stop)
    printed = capsys.readouterr().out
    assert "Training was stopped" in printed and "changed a setting" not in printed


def test_lesson_05_runs_with_the_paper_model_and_scores_only_the_damaged_eye(capsys):
    edits = {'pretrained("compact"': 'pretrained("paper"', "150": "16", "slice(60)": "slice(4)"}
    names = run_lesson("05", edits)
    assert names["N"] == 36
    assert "✓ Confirmed: that is what predict_map does" in capsys.readouterr().out
    assert names["fraction_found"](cut_off=0) == 1
    assert names["fraction_found"](cut_off=1) == 0

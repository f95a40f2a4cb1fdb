"""The widget of an assignment's experiment, and the figures that it keeps."""

import html

import numpy as np
import pytest
from lesson_helpers import assert_controls_work

from eyelab.checks import Verdict
from eyelab.plots.experiment import Chart, Picture
from eyelab.widgets.experiment import Experiment
from eyelab.widgets.explorer import menu, slider

VIEW = {"left": 2, "level": 0.3, "shade": 200}


def look(left, level, shade):
    return [
        Picture(f"A box on {shade}", np.full((4, 8), shade), found=[(left, 1, left + 2, 3)]),
        Chart("A level", "x", [0, 1], "y", (0, 1), {"level": [level, level]}),
    ]


@pytest.fixture
def experiment():
    return Experiment(
        lambda: look,
        [Verdict("passed", "")],
        left=slider("left", 0, 0, 5),
        level=slider("level", 0.5, 0, 1, 0.1),
        shade=menu("shade", [0, 200]),
    )


@pytest.fixture
def shown(monkeypatch):
    images = []
    monkeypatch.setattr("eyelab.widgets.experiment.display", lambda plot: images.append(plot.png()))
    return images


def test_every_control_changes_the_picture_and_changes_it_back(experiment):
    assert_controls_work(experiment.explorer)


def test_the_description_gives_the_numbers_of_every_panel(experiment):
    assert experiment.explorer.view.description == (
        "A box on 0. Found boxes: 1. Found: 2×2 at x = 0. "
        "A level. The chart gives y at x = 0 and 1. level: 0.5 and 0.5."
    )


def test_the_caption_gives_a_view_that_can_be_kept(experiment, shown):
    for name, value in VIEW.items():
        experiment.controls[name].value = value
    assert str(VIEW) in html.unescape(experiment.caption.value)
    experiment.keep([VIEW, VIEW | {"level": 1}])
    assert len(set(shown)) == 2


def test_a_view_that_the_controls_cannot_show_is_refused(experiment, shown, capsys):
    changes = [{"left": 6}, {"left": 2.5}, {"level": 1.1}, {"level": "0.3"}, {"shade": 7}, {"z": 0}]
    experiment.keep([VIEW | change for change in changes] + ["left"])
    assert capsys.readouterr().out.count("✗ The controls cannot show") == 7 and not shown


def test_nothing_is_prepared_until_the_checks_pass(capsys):
    Experiment(pytest.fail, [Verdict("passed", ""), Verdict("wrong", "")]).keep([{}])
    assert "not yet" in capsys.readouterr().out

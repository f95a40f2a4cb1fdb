import runpy
from pathlib import Path

import pytest

from eyelab.data import load_faces, make_strips
from eyelab.results import Results, load_results

SCRIPT = Path(__file__).parents[1] / "benchmarks" / "classroom_comparisons.py"
TABLE = Results("a command", "a méthode", [{"size": n % 2, "f1": n} for n in (1, 2, 3)])


def test_selecting_runs():
    assert TABLE.where(size=1).column("f1").tolist() == [1, 3]
    assert TABLE.levels("size") == [1, 0]
    with pytest.raises(LookupError, match="size"):
        TABLE.where(size=7)


def test_saving_and_loading(tmp_path):
    TABLE.save(tmp_path / "table.json")
    assert Results.load(tmp_path / "table.json") == TABLE


def test_an_unknown_name_lists_the_known():
    with pytest.raises(ValueError, match="classroom_comparisons"):
        load_results("nothing")


def test_the_stored_comparisons_are_the_scripts():
    script, stored = runpy.run_path(str(SCRIPT)), load_results("classroom_comparisons")
    planned = list(script["experiments"]())
    assert [len(stored.where(**run).runs) for run in planned] == [1] * len(stored.runs)
    assert stored.method == script["METHOD"]


def test_a_stored_run_can_be_repeated(tmp_path):
    run = {"seed": 0, "labels": 1000, "width": "bottleneck", "start": "pretrained"}
    run["recipe"] = "fast"
    test = make_strips(load_faces("test", "orl"), 5)
    again = runpy.run_path(str(SCRIPT))["measure"](run, test, tmp_path)
    [stored] = load_results("classroom_comparisons").where(**run).runs
    # Another processor rounds differently, which moves the result about as another seed does.
    assert again["f1"] == pytest.approx(stored["f1"], abs=0.025)

import classroom_comparisons
import pytest
from experiments import training

from eyelab.results import Results, load_results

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
    stored = load_results("classroom_comparisons")
    copies = [len(stored.where(**job).runs) for job in classroom_comparisons.jobs()]
    assert copies == [1] * len(stored.runs)
    assert stored.method == classroom_comparisons.METHOD


def test_a_stored_run_can_be_repeated(tmp_path, monkeypatch):
    monkeypatch.setattr(training, "CHECKPOINTS", tmp_path)
    job = {
        "seed": 0,
        "labels": 1000,
        "width": "bottleneck",
        "start": "pretrained",
        "recipe": "fast",
    }
    [again] = classroom_comparisons.measure(**job)
    [stored] = load_results("classroom_comparisons").where(**job).runs
    # Another processor rounds differently, which moves the result about as another seed does.
    assert again["f1"] == pytest.approx(stored["f1"], abs=0.025)

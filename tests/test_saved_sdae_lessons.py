"""nbval only compares a lesson with its saved outputs, so those must be worth comparing with."""

import json
from pathlib import Path

import pytest

NOTEBOOKS = Path(__file__).parents[1] / "notebooks"


@pytest.mark.parametrize("number", ["01", "02", "03", "04", "05"])
def test_saved_with_confirmed_results_and_nothing_stale(number):
    [path] = NOTEBOOKS.glob(f"{number}_*.ipynb")
    notebook = json.loads(path.read_text(encoding="utf-8"))
    outputs = [output for cell in notebook["cells"] for output in cell.get("outputs", [])]
    printed = "".join("".join(output.get("text", "")) for output in outputs)
    assert "✓ Confirmed" in printed and "not yet" in printed and "✗" not in printed
    assert not [o for o in outputs if o["output_type"] == "error" or o.get("name") == "stderr"]
    assert "widgets" not in notebook["metadata"] and "widget-view" not in json.dumps(outputs)
    for cell in notebook["cells"]:
        if "nbval-ignore-output" in cell["metadata"].get("tags", []):
            assert "confirm(" not in "".join(cell["source"])

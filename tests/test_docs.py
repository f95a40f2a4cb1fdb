"""Every Python example in the docs runs, and every link within the project leads somewhere."""

import re
from pathlib import Path

import pytest

from eyelab import EyeLocator, LabelMapDetector

ROOT = Path(__file__).parent.parent
PAGES = [ROOT / "README.md", *sorted((ROOT / "docs").glob("*.md"))]
TEXTS = {page: page.read_text(encoding="utf-8") for page in PAGES}
EXAMPLES = {
    f"{page.name}-{number}": code
    for page, text in TEXTS.items()
    for number, code in enumerate(re.findall(r"```python\n(.*?)```", text, re.DOTALL))
}


@pytest.mark.parametrize("name", EXAMPLES)
def test_example(name, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    exec(EXAMPLES[name], {"__name__": "__main__"})


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_links(page):
    targets = re.findall(r"\]\((?!https?:)([^)#]+)", TEXTS[page])
    assert [target for target in targets if not (page.parent / target).exists()] == []


@pytest.mark.parametrize("estimator", [EyeLocator, LabelMapDetector])
def test_every_parameter_is_explained(estimator):
    text = TEXTS[ROOT / "docs" / "api.md"]
    assert [name for name in estimator().get_params() if f"`{name}" not in text] == []


def test_the_equation_map_names_real_functions_and_tests():
    names = re.findall(r"`([\w/]+\.py)::(\w+)`", TEXTS[ROOT / "docs" / "equations.md"])
    assert len(names) > 40
    for file, name in names:
        path = ROOT / ("tests" if file.startswith("test_") else "eyelab") / file
        assert re.search(rf"(def|class) {name}\b", path.read_text(encoding="utf-8")), (file, name)

"""The small cases in worked_examples.txt, for the functions whose docstrings have no example."""

import doctest
import importlib
from pathlib import Path

import pytest

TEXT = Path(__file__).with_name("worked_examples.txt").read_text(encoding="utf-8")
PARTS = [part.split("\n", 1) for part in TEXT.split("\n# ")[1:]]


@pytest.mark.parametrize(("module", "examples"), PARTS, ids=[module for module, _ in PARTS])
def test_the_examples_hold(module, examples):
    names = dict(vars(importlib.import_module(module)))
    test = doctest.DocTestParser().get_doctest(examples, names, module, None, 0)
    failed, attempted = doctest.DocTestRunner(verbose=False).run(test)
    assert attempted and not failed

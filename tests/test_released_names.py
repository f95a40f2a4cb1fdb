"""Students have saved copies of released lessons, so every name in those must stay importable."""

import pkgutil
from pathlib import Path

import pytest

# What the released lessons and docs import or name. Add to it at each release.
RELEASED = Path(__file__).with_name("released_names.txt").read_text(encoding="utf-8").split()


@pytest.mark.parametrize("name", RELEASED)
def test_a_released_name_can_be_imported(name):
    assert pkgutil.resolve_name(name) is not None

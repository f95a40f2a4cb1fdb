import os
import shutil
from contextlib import nullcontext
from unittest.mock import patch

import numpy as np
import pytest
from hypothesis import settings

from eyelab import EyeLocator, LabelMapDetector
from eyelab.data import load_faces, make_strips

# Seeded, and with no deadline, since a kernel's first call compiles it.
settings.register_profile("eyelab", derandomize=True, deadline=None, max_examples=60)
settings.load_profile("eyelab")


@pytest.fixture(autouse=True)
def own_environment():
    """A script's `main` may set NUMBA_CPU_NAME, which a later test's workers must not inherit."""
    with patch.dict(os.environ):
        yield


@pytest.fixture(autouse=True)
def built_in_faces(monkeypatch):
    monkeypatch.delenv("EYELAB_FACES", raising=False)


@pytest.fixture(autouse=True)
def silent_compiling(monkeypatch):
    """What a command says must not depend on which test came first."""
    monkeypatch.setattr("eyelab.compiled.announce_compiling", lambda say: nullcontext())


@pytest.fixture
def rng():
    return np.random.default_rng(0)


@pytest.fixture(scope="session")
def public_data():
    if "EYELAB_DATA" not in os.environ:
        pytest.skip("needs BioID, MUCT and CUHK: set EYELAB_DATA to their folder")


@pytest.fixture(scope="session")
def train_faces():
    return load_faces("train", "orl")


@pytest.fixture(scope="session")
def unseen_faces():
    return load_faces("test", "orl")


@pytest.fixture(scope="session")
def unseen_strips(unseen_faces):
    return make_strips(unseen_faces, 2)


@pytest.fixture
def detector():
    return LabelMapDetector.pretrained()


@pytest.fixture
def locator():
    return EyeLocator.pretrained()


@pytest.fixture(scope="session")
def new_course(tmp_path_factory):
    """Makes copies of one course, in folders whose names have spaces and brackets."""
    from course_helpers import SECRET, eyelab_course

    from eyelab.course.folder import Course

    original = tmp_path_factory.mktemp("init") / "course"
    assert eyelab_course("init", original, "--seed", SECRET) == 0
    return lambda: Course(shutil.copytree(original, tmp_path_factory.mktemp("c") / "Év [1] 50%"))

"""The built wheel, used from a read-only folder with a space in its name, without UTF-8."""

import os
import subprocess
import sys
import zipfile
from pathlib import Path

import PIL.Image
import pytest

ROOT = Path(__file__).parent.parent


@pytest.fixture(scope="module")
def installed(tmp_path_factory):
    from hatchling.builders.wheel import WheelBuilder

    folder = tmp_path_factory.mktemp("site packages")
    (wheel,) = WheelBuilder(str(ROOT)).build(directory=str(folder), versions=["standard"])
    with zipfile.ZipFile(wheel) as archive:
        archive.extractall(folder)
    # Root ignores permissions, but not a file that stands where a cache folder would go.
    for package in (folder / "eyelab").rglob("__init__.py"):
        package.with_name("__pycache__").touch()
    return folder


ASCII_LOCALE = {"LC_ALL": "C", "PYTHONUTF8": "0", "PYTHONCOERCECLOCALE": "0"}
WINDOWS_CONSOLE = {"PYTHONIOENCODING": "cp1252"}


def run(installed, folder, *arguments, locale=ASCII_LOCALE):
    settings = {"PYTHONPATH": str(installed), "XDG_CACHE_HOME": str(installed / "cache")} | locale
    command = [sys.executable, *arguments]
    result = subprocess.run(command, cwd=folder, env=os.environ | settings, capture_output=True)
    assert result.returncode == 0, result.stderr.decode(errors="replace")
    return result.stdout.decode()


def test_the_wheel_holds_the_models_and_the_lessons(installed, tmp_path):
    assert run(installed, tmp_path, "-c", "import eyelab; print(eyelab.__file__)").startswith(
        str(installed)
    )
    models = sorted(path.name for path in (installed / "eyelab" / "models").iterdir())
    assert models == ["compact.npz", "haar.npz", "locator.npz", "paper.npz"]
    run(installed, tmp_path, "-m", "eyelab", "lessons", "my course")
    copied = sorted(path.name for path in (tmp_path / "my course").glob("*.ipynb"))
    assert copied == sorted(path.name for path in (ROOT / "notebooks").glob("*.ipynb"))


@pytest.mark.parametrize(
    ("name", "locale"), [("a b.PNG", ASCII_LOCALE), ("Zoë 眼.png", WINDOWS_CONSOLE)]
)
def test_a_command_runs_from_it(name, locale, installed, tmp_path, unseen_strips):
    index = next(index for index, boxes in enumerate(unseen_strips.boxes) if len(boxes) == 2)
    (tmp_path / "my frames").mkdir()
    PIL.Image.fromarray(unseen_strips.images[index]).save(tmp_path / "my frames" / name)
    rows = run(
        installed, tmp_path, "-m", "eyelab", "detect", "my frames", locale=locale
    ).splitlines()[1:]
    assert len(rows) == 2
    assert all(name in row for row in rows)

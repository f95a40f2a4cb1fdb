"""Each documented way to install, run as the page gives it. They need a package index."""

import json
import os
import re
import secrets
import shutil
import subprocess
import sys
import urllib.request
from pathlib import Path

import PIL.Image
import psutil
import pytest
import skimage.data
from jupyter_lab import free_port, wait_for_server

pytestmark = pytest.mark.install

ROOT = Path(__file__).parent.parent
BIN = "Scripts" if os.name == "nt" else "bin"
FIRST_STEPS = ("01_label_maps.ipynb", "assignments/a1_label_maps.ipynb")
SYSTEM_PYTHON = Path("/usr/bin/python3")  # what a student's `make lab` finds: on Debian 12, 3.11.2
PAGES = "".join((ROOT / page).read_text("utf-8") for page in ("README.md", "docs/install.md"))


def example(words):
    """The lines of the one shell example that contains `words`."""
    blocks = re.findall(r"```(?:sh|powershell)\n(.*?)```", PAGES, re.DOTALL)
    (block,) = [block for block in blocks if words in block]
    return block.splitlines()


def need(*programs):
    if missing := [program for program in programs if not shutil.which(program)]:
        pytest.skip(f"needs {' and '.join(missing)} on the PATH")


class Newcomer:
    """Someone with a shell, no face sets, and Jupyter and conda settings of their own."""

    def __init__(self, home, shell=("bash", "-c")):
        need(shell[0])
        self.home, self.shell, self.token = home, shell, secrets.token_hex(16)
        self.port = free_port()
        server = {"ip": "127.0.0.1", "port": self.port, "port_retries": 0, "allow_root": True}
        settings = {"ServerApp": server, "LabApp": {"open_browser": False}}
        (home / "jupyter_config.json").write_text(json.dumps(settings), "utf-8")
        inherited = ("EYELAB_", "PYTHON", "MAKE")
        self.variables = {k: v for k, v in os.environ.items() if not k.startswith(inherited)}
        self.variables |= {
            "PATH": os.pathsep.join([str(Path(sys.executable).parent), os.environ["PATH"]]),
            "PYTHONUTF8": "1",  # `jupyter execute` reads a notebook in the locale's encoding
            "JUPYTER_TOKEN": self.token,
            "JUPYTER_CONFIG_DIR": str(home),
            "JUPYTER_DATA_DIR": str(home / "jupyter"),
            "CONDA_ENVS_DIRS": str(home / "envs"),
            "CONDA_CHANNELS": "conda-forge",
            "CONDA_REGISTER_ENVS": "false",
            "POWERSHELL_TELEMETRY_OPTOUT": "1",
        }

    def activate_a_new_environment(self):
        environment = self.home / "my environment"
        subprocess.run([sys.executable, "-m", "venv", environment], check=True)
        self.variables["PATH"] = os.pathsep.join([str(environment / BIN), os.environ["PATH"]])
        self.variables["PIP_CONSTRAINT"] = (ROOT / "constraints.txt").as_uri()
        return environment / BIN / "python"

    def run(self, command, folder):
        command = [*self.shell, command] if isinstance(command, str) else command
        result = subprocess.run(command, cwd=folder, env=self.variables, capture_output=True)
        assert result.returncode == 0, (result.stdout + result.stderr).decode(errors="replace")
        return result.stdout.decode(errors="replace")

    def follow(self, lines, folder):
        """Run `lines`, of which the last starts JupyterLab, and see that it serves the lessons."""
        for line in lines[:-1]:
            self.run(line, folder)
        server = psutil.Popen([*self.shell, lines[-1]], cwd=folder, env=self.variables)
        try:
            wait_for_server(server, self.port, lambda: f"`{lines[-1]}` has ended")
            address = f"http://127.0.0.1:{self.port}/api/contents?token={self.token}"
            with urllib.request.urlopen(address) as reply:
                names = [entry["name"] for entry in json.load(reply)["content"]]
            assert {"00_start_here.ipynb", "assignments"} <= set(names)
        finally:
            if server.poll() is None:
                for process in [*server.children(recursive=True), server]:
                    process.kill()
                server.wait()

    def study(self, python, lessons, names=FIRST_STEPS):
        for name in names:
            self.run([python, "-m", "jupyter", "execute", name], lessons)


@pytest.fixture(autouse=True)
def quick_pip(monkeypatch):
    """Compiling every module takes most of pip's time. Python compiles those that are used."""
    monkeypatch.setenv("PIP_COMPILE", "false")


@pytest.fixture
def clone(tmp_path):
    """The working tree as a new repository, with a space in its name."""
    need("git")
    folder = tmp_path / "my clone"
    listing = ["git", "ls-files", "-z", "--cached", "--others", "--exclude-standard"]
    for name in subprocess.check_output(listing, cwd=ROOT, encoding="utf-8").split("\0"):
        if (ROOT / name).is_file():
            (folder / name).parent.mkdir(parents=True, exist_ok=True)
            shutil.copy(ROOT / name, folder / name)
    git = ["git", "-c", "user.name=test", "-c", "user.email=", "-c", "commit.gpgsign=false"]
    for command in (["init"], ["add", "."], ["commit", "--message", "Copy"]):
        subprocess.run([*git, *command], cwd=folder, check=True, capture_output=True)
    return folder


def test_make_lab(clone, tmp_path):
    need("make")
    student = Newcomer(tmp_path)
    is_debian = Path("/etc/debian_version").exists()
    if is_debian:
        student.variables["PATH"] = str(SYSTEM_PYTHON.parent)
    student.run("make .venv/installed", clone)  # apart, since a download may take any time
    assert not is_debian or (clone / ".venv/bin/python").samefile(SYSTEM_PYTHON)
    student.follow(example("make lab")[:1], clone)
    student.study(clone / ".venv" / BIN / "python", clone / "notebooks")


def test_a_refused_python_is_told_so_and_pip_does_not_start(clone, tmp_path):
    need("make")
    student = Newcomer(tmp_path, ("pwsh", "-NoProfile", "-Command"))
    pretend = "import sys; sys.version_info = (3, 10, 0, 'final', 0)"
    (tmp_path / "sitecustomize.py").write_text(pretend, "utf-8")
    variables = student.variables | {"PYTHONPATH": str(tmp_path)}
    pasted = "\n".join(example("create_venv")).replace("Scripts", BIN)
    for command in (["make", "lab"], [*student.shell, pasted]):
        result = subprocess.run(command, cwd=clone, env=variables, capture_output=True, timeout=120)
        assert result.returncode != 0 and b"needs Python 3.11" in result.stderr
        assert not (clone / ".venv").exists()


def test_powershell(clone, tmp_path):
    student = Newcomer(tmp_path, ("pwsh", "-NoProfile", "-Command"))
    student.follow([line.replace("Scripts", BIN) for line in example("create_venv")], clone)


def test_conda(clone, tmp_path):
    need("conda")
    student = Newcomer(tmp_path, ("pwsh", "-NoProfile", "-Command"))
    student.follow(example("conda env create"), clone)
    lesson = "notebooks/01_label_maps.ipynb"
    student.run(f"conda run --name eyelab jupyter execute {lesson}", clone)


def test_a_wheel_then_a_git_url_then_a_folder(clone, tmp_path):
    student, elsewhere = Newcomer(tmp_path), tmp_path / "elsewhere"
    python = student.activate_a_new_environment()
    remove = "python -m pip uninstall --yes eyelab"

    student.run(example("pip wheel")[0], clone)
    (clone / "dist").rename(elsewhere)
    student.follow(example(".whl"), elsewhere)
    lessons = elsewhere / "my lessons"
    assignments = sorted(lessons.glob("assignments/a[0-9]*.ipynb"))
    assert len(assignments) == 6
    student.study(python, lessons, ["00_start_here.ipynb", *assignments])

    shutil.rmtree(lessons)
    path = clone.as_uri().removeprefix("file://")
    lines = [line.replace("/srv/eyelab", path) for line in example("git+")]
    student.follow([remove, *lines], elsewhere)
    student.study(python, lessons)

    (clone / "photos").mkdir()
    PIL.Image.fromarray(skimage.data.astronaut()).save(clone / "photos" / "astronaut.jpg")
    install, locate = example("eyelab locate")
    student.run(f"{remove} && {install}", clone)
    _, row = student.run(locate, clone).splitlines()
    assert [float(cell) for cell in row.split(",")[1:5]] == pytest.approx(
        [204, 101, 247, 104], abs=3
    )

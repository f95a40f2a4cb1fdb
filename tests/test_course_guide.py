"""The instructor's guide, followed from its own page.

Everything is installed offline into a folder with a space in its name, and run without UTF-8. The
tests leave out `sudo`. Of the Docker recipe they run the installation and the command inside.
"""

import json
import os
import re
import shlex
import shutil
import subprocess
import sys
import urllib.request
import zipfile
from importlib.metadata import distributions

import nbformat
import pytest
from course_helpers import (
    A1,
    CLONE,
    cell,
    dead_links,
    eyelab_course,
    hand_in,
    needs_linux,
    rows,
    solved,
    zipped,
)
from jupyter_lab import launch_chromium, serve, wait_until

from eyelab.course.folder import Course
from eyelab.course.notebooks import source_notebook
from eyelab.course.sources import read_assignments

GUIDE = "".join((CLONE / "instructor" / p).read_text("utf-8") for p in ("README.md", "grading.md"))
ASCII_LOCALE = {"LC_ALL": "C", "PYTHONUTF8": "0", "PYTHONCOERCECLOCALE": "0"}
WORKSHEET = "Identifier,Full name,Grade,Maximum grade\nParticipant 7,Zoë Ōtani,{},30.00\n"
# A new block of commands in the guide fails here, until it is given a test.
FIRST_STEPS, DOCKER = (
    [shlex.split(line, comments=True) for line in re.split(r"\n|&&", block.replace("\\\n", ""))]
    for block in re.findall(r"```sh\n(.*?)\n```", GUIDE, re.DOTALL)
)


def python(*words, cwd, **variables):
    environment = os.environ | {name: str(value) for name, value in variables.items()}
    done = subprocess.run([sys.executable, *words], cwd=cwd, env=environment, capture_output=True)
    assert done.returncode == 0, done.stderr.decode(errors="replace")
    return done.stdout.decode()


def install(words, folder, home):
    """Run the `pip install` in `words`. Returns a function that runs commands from its result."""
    site = home / "site packages"
    wanted = [word for word in words[words.index("install") :] if word != "--editable"]
    offline = "--no-index", "--no-deps", "--no-build-isolation", "--no-compile", "--target", site
    python("-m", "pip", *wanted, *offline, cwd=folder)
    (package,) = distributions(path=[str(site)])
    assert set(re.findall(r"\w+", wanted[-1])) <= set(package.metadata.get_all("Provides-Extra"))
    settings = ASCII_LOCALE | {"PYTHONPATH": site, "HOME": home, "USERPROFILE": home}
    return lambda words, cwd: python("-P", "-m", *words, cwd=cwd, **settings)


def mark_in_formgrader(address, token, scores):
    opener = urllib.request.build_opener(urllib.request.ProxyHandler({}))

    def ask(path, **request):
        url, headers = f"{address}/formgrader/api/{path}", {"Authorization": f"token {token}"}
        with opener.open(urllib.request.Request(url, headers=headers, **request)) as reply:
            return json.load(reply)

    (notebook,) = ask(f"submitted_notebooks/{A1.name}/{A1.name}")
    grades = {each["name"]: each["id"] for each in ask(f"grades?submission_id={notebook['id']}")}
    for question, score in scores.items():
        ask(f"grade/{grades[question]}", method="PUT", data=b'{"manual_score": %g}' % score)
    assert ask(f"assignment/{A1.name}/assign", method="POST")["success"]
    assert not ask(f"submission/{A1.name}/7/autograde", method="POST")["success"]
    assert ask(f"assignment/{A1.name}/generate_feedback", method="POST")["success"]


@pytest.fixture(scope="module")
def home(tmp_path_factory):
    """The instructor's home folder after the guide's first steps, for a class of one."""
    home = tmp_path_factory.mktemp("my home")
    pip, init, grade, (_, folder), lab, export = FIRST_STEPS
    run = install(pip, CLONE, home)
    run(init, CLONE)
    seed = (home / "eyes" / "secret_seed.txt").read_text(encoding="utf-8").strip()
    work = solved(read_assignments(CLONE, seed)[0])
    archive = zipped({"Zoë Ōtani_7_assignsubmission_file_/wörk.ipynb": work})
    hand_in(home / "Downloads", {"a1.zip": archive, "marks.csv": WORKSHEET.format("").encode()})
    run(grade, CLONE)
    assert lab == ["jupyter", "lab"]
    with pytest.MonkeyPatch.context() as patch:
        patch.chdir(folder.replace("~", str(home)))
        with serve(".", tmp_path_factory.mktemp("lab")) as (address, token):
            mark_in_formgrader(address, token, {"a1-written": 4.5, "a1-figures": 0})
    run(export, home / "eyes")
    return home


@pytest.fixture
def course(home, tmp_path):
    return Course(shutil.copytree(home / "eyes", tmp_path / "eyes"))


@needs_linux
def test_the_first_steps_end_with_the_marks(course):
    row = rows(course)["7"]
    assert (row["name"], row["total"], row["to_mark"]) == ("Zoë Ōtani", "24.5", "")
    filled = course.root / "export" / f"{A1.name}-marks.csv"
    assert filled.read_bytes() == WORKSHEET.format("24.5").encode()


@needs_linux
def test_init_draws_a_private_seed(home):
    course = Course(home / "eyes")
    seed = (course.root / "secret_seed.txt").read_text(encoding="utf-8").strip()
    assert len(seed) == 32
    source = nbformat.read(course.notebook("source", A1.name), 4)
    assert source == source_notebook(read_assignments(CLONE, seed)[0])
    assert os.name == "nt" or course.root.stat().st_mode & 0o077 == 0


@needs_linux
def test_the_dockerfile_copies_enough_to_run_the_containers_command(home, course, tmp_path):
    build, _, container = DOCKER
    dockerfile = (CLONE / build[build.index("--file") + 1]).read_text(encoding="utf-8")
    image = tmp_path / "image"
    image.mkdir()
    for line in re.findall(r"^COPY (.*)", dockerfile, re.MULTILINE):
        *names, target = line.split()
        for name in names:
            copy = shutil.copytree if (CLONE / name).is_dir() else shutil.copy
            copy(CLONE / name, image / target)
    run = install(shlex.split(re.search(r"^RUN (.*)", dockerfile, re.M)[1]), image, tmp_path)

    outside = {"~/eyes": course.root, "~/Downloads/a1.zip": home / "Downloads/a1.zip"}
    volumes = [word.split(":") for word in container if word.startswith("~")]
    mounted = {inside: outside[host] for host, inside, *_ in volumes}
    command = container[container.index(build[build.index("--tag") + 1]) + 1 :]
    assert "1 submissions" in run([mounted.get(word, word) for word in command], tmp_path)


@needs_linux
def test_a_hubs_students_get_the_courses_variant_and_no_dead_link(course, tmp_path):
    page = (CLONE / "instructor" / "hub.md").read_text(encoding="utf-8")
    lines = re.split(r"\n|&&", "\n".join(re.findall(r"```sh\n(.*?)\n```", page, re.DOTALL)))
    (_, archive), (_, folder), pip, command = map(shlex.split, lines)
    with zipfile.ZipFile(course.root / archive) as bundle:
        bundle.extractall(tmp_path / "unpacked")
    unpacked, student = tmp_path / "unpacked" / folder, tmp_path / "student"
    assert dead_links(unpacked) == []
    student.mkdir()
    install(pip, unpacked, tmp_path)(command, student)
    assert dead_links(student) == []
    copy = student / command[-1] / "assignments" / f"{A1.name}.ipynb"
    assert copy.read_bytes() == course.notebook("release", A1.name).read_bytes()


@needs_linux
def test_the_bundles_readme_is_for_students_and_offers_only_what_is_there(course):
    with zipfile.ZipFile(course.bundle) as bundle:
        assert "eyelab-course/data_scripts/create_venv.py" in bundle.namelist()
        readme, makefile = (
            bundle.read(f"eyelab-course/{n}").decode() for n in ("README.md", "Makefile")
        )
    assert re.findall(r"^## (.*)", readme, re.MULTILINE) == ["Start", "Work", "Hand in"]
    assert re.findall(r"^([a-z-]+):", makefile, re.MULTILINE) == ["lab"]
    # The install tests run these pages' commands, so the bundle's must be among them.
    tested = "".join((CLONE / page).read_text("utf-8") for page in ("README.md", "docs/install.md"))
    blocks = re.findall(r"```\w+\n(.*?)\n```", readme, re.DOTALL)
    assert len(blocks) == 3 and all(block in tested for block in blocks)


@needs_linux
def test_an_assignment_is_corrected_as_the_guide_says(course, capsys):
    path = course.notebook("source", A1.name)
    source = nbformat.read(path, 4)
    cell(source, "dome_map").metadata.nbgrader.points = 7
    nbformat.write(source, path)
    page = (CLONE / "instructor" / "correcting.md").read_text(encoding="utf-8")
    _, _, *words = shlex.split(re.search(r"```sh\n(.*?)\n```", page, re.DOTALL)[1])
    assert eyelab_course(*(course.root if word == "~/eyes" else word for word in words)) == 0
    assert "7, a1-dome_map: from 5 to 7" in capsys.readouterr().out
    release = nbformat.read(course.notebook("release", A1.name), 4)
    assert cell(release, "dome_map").metadata.nbgrader.points == 7
    assert "HIDDEN" not in str(release) and "model answer" not in str(release)
    assert (rows(course)["7"]["total"], rows(course)["7"]["out_of"]) == ("26.5", "32")


@needs_linux
def test_the_formgrader_reads_a_comma_refuses_a_wrong_mark_and_names_the_student(
    course, tmp_path, monkeypatch
):
    def saved():
        with course.gradebook() as gradebook:
            return gradebook.find_grade("a1-written", A1.name, A1.name, "7").manual_score

    with course.gradebook() as gradebook:
        submission = gradebook.find_submission_notebook(A1.name, A1.name, "7").id
    monkeypatch.chdir(course.root)
    with launch_chromium() as chromium, serve(".", tmp_path / "lab") as (address, token):
        page, alerts = chromium.new_page(), []
        page.on("dialog", lambda dialog: (alerts.append(dialog.message), dialog.accept()))
        page.goto(f"{address}/formgrader/manage_students?token={token}")
        page.get_by_text("Zoë Ōtani, 7").wait_for()
        page.goto(f"{address}/formgrader/submissions/{submission}/")
        box = page.locator("input#a1-written")
        for typed, key in (("3,5", "Tab"), ("45", "Tab"), ("-1", "Enter"), ("x", "Tab")):
            wait_until(lambda: box.input_value() == str(saved()), "the saved mark is shown")
            box.select_text()
            box.press_sequentially(typed)
            box.press(key)
            wait_until(lambda: saved() == 3.5, "the mark is saved")
        wait_until(lambda: len(alerts) >= 3, "each wrong mark is refused")
    assert saved() == 3.5 and [alert.split()[0] for alert in alerts] == ["45", "-1", "x"]


def test_the_guides_links_lead_somewhere():
    assert dead_links(CLONE / "instructor") == []

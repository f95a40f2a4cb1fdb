"""What a student's kernel can reach. Every file and server here is the test's own."""

import ast
import http.server
import os
import socket
import subprocess
import threading
from contextlib import ExitStack
from pathlib import Path

import psutil
import pytest
from course_helpers import A1, CLONE, automatic_marks, eyelab_course, hand_in, needs_linux, solved

import eyelab
from eyelab.course import CourseError, sandbox
from eyelab.course.running import WAITING_FACTOR, Limits, Step, run_steps


@pytest.fixture
def server():
    with http.server.HTTPServer(("127.0.0.1", 0), http.server.BaseHTTPRequestHandler) as server:
        threading.Thread(target=server.serve_forever, daemon=True).start()
        yield server.server_address
        server.shutdown()


@needs_linux
@pytest.mark.parametrize("confined", [False, True], ids=["unconfined", "confined"])
def test_a_notebook_reaches_the_instructors_things_only_when_unconfined(
    confined, new_course, server, tmp_path_factory
):
    course, home = new_course(), tmp_path_factory.mktemp("home")
    hand_in(home, {"thesis.txt": b"mine", "a1/bo/work.ipynb": solved()})
    with socket.socket(socket.AF_UNIX) as agent:
        agent.bind(str(home / "s"))
        agent.listen()
        attempts = [
            f"open({str(course.notebook('source', A1.name))!r}).read()",
            f"open({str(next(CLONE.glob('instructor/assignments/a1*')))!r}).read()",
            f"open({str(home / 'a1/bo/work.ipynb')!r}).read()",
            f"open({str(course.root / 'gradebook.db')!r}, 'r+b').close()",
            f"open({str(home / 'thesis.txt')!r}, 'w').write('spoilt')",
            f"open({eyelab.__file__!r}, 'r+').close()",  # opened for writing, and left as it is
            f"open({psutil.__file__!r}, 'r+').close()",
            f"import socket; socket.create_connection({server!r}, 5).close()",
            f"import socket; socket.socket(socket.AF_UNIX).connect({str(home / 's')!r})",
            f"import os; os.kill({psutil.Process().pid}, 0)",
        ]
        own = "import eyelab; open('mine.txt', 'w').write('x'); open('mine.txt').read()"
        steps = [Step(str(number), code) for number, code in enumerate([own, *attempts])]
        allowed, *outcomes = run_steps(steps, Limits(), confined=confined)
    assert allowed.value == "'x'"
    assert [bool(outcome.error) for outcome in outcomes] == [confined] * len(attempts)
    assert ((home / "thesis.txt").read_bytes() == b"mine") == confined


@needs_linux
def test_a_notebook_leaves_nothing_for_the_next_and_cannot_fill_the_disk():
    leave = (
        "import os, subprocess\n"
        "for folder in ('.', '/tmp', os.environ['HOME'], os.environ['NUMBA_CACHE_DIR']):\n"
        "    os.makedirs(folder, exist_ok=True); open(folder + '/left', 'w').close()\n"
        "subprocess.run('setsid sleep 987 >/dev/null 2>&1 &', shell=True)"
    )
    fill = "while True: open(f'/tmp/{os.urandom(8).hex()}', 'wb').write(bytes(10**7))"
    look = "import glob, os; glob.glob(os.path.dirname(os.getcwd()) + '/**/left', recursive=True)"
    left, seen, filled = run_steps(
        [Step("a", leave), Step("b", look), Step("c", fill)], Limits(megabytes=300)
    )
    assert not left.error and "left" in seen.value and "out of memory" in filled.stopped
    assert run_steps([Step("b", look)], Limits())[0].value == "[]"
    assert not [
        p for p in psutil.process_iter(["cmdline"]) if p.info["cmdline"] == ["sleep", "987"]
    ]


def test_a_kernel_gets_no_tokens_and_a_sleeper_is_stopped(monkeypatch):
    monkeypatch.setenv("LMS_TOKEN", "not for students")
    steps = [
        Step("look", "import os, time\nos.environ.get('LMS_TOKEN', 'unset')"),
        Step("sleep", "time.sleep(600)"),
        Step("sleep", "'never run'"),
    ]
    look, sleep, skipped = run_steps(steps, Limits(seconds=0.4), confined=False)
    assert look.value == "'unset'"
    assert "out of time" in sleep.stopped and skipped.value == ""


@needs_linux
def test_a_kernel_that_is_kept_off_the_processor_loses_nothing():
    core = max(os.sched_getaffinity(0))
    work = (
        f"import os, time; os.sched_setaffinity(0, [{core}])\n"
        "start, clock = time.thread_time(), time.time()\n"
        "while time.thread_time() < start + 0.2: pass\n"
        "time.time() - clock"
    )
    with ExitStack() as rivals:
        for _ in range(15):
            rival = subprocess.Popen(["sh", "-c", "while :; do :; done"], start_new_session=True)
            rivals.enter_context(rival)
            rivals.callback(rival.kill)
            os.sched_setaffinity(rival.pid, [core])
        (worked,) = run_steps([Step("work", work)], Limits(seconds=0.3), confined=False)
    assert not worked.stopped and float(worked.value) > WAITING_FACTOR * 0.3


def test_unseeded_numbers_and_the_order_of_sets_are_the_same_in_every_run():
    code = (
        "import random, numpy as np\n"
        "draw = lambda: [random.random(), np.random.rand(), np.random.default_rng().random()]\n"
        "[hash('eye'), *draw(), *draw()]"
    )
    first, second = (run_steps([Step("draw", code)], Limits(), confined=False)[0] for _ in "12")
    assert first.value == second.value and len(set(ast.literal_eval(first.value))) == 7


@needs_linux
@pytest.mark.parametrize(("switch", "advice"), [("1", "apparmor_parser"), ("0", "administrator")])
def test_a_blocked_bubblewrap_is_told_the_cause_and_the_steps(
    switch, advice, tmp_path, monkeypatch
):
    script = b"#!/bin/sh\necho 'bwrap: setting up uid map: Permission denied' >&2; exit 1"
    hand_in(tmp_path, {"bwrap": script, "switch": f"{switch}\n".encode()})
    (tmp_path / "bwrap").chmod(0o755)
    monkeypatch.setenv("PATH", str(tmp_path))
    monkeypatch.setattr(sandbox, "APPARMOR_SWITCH", tmp_path / "switch")
    with pytest.raises(CourseError, match=f"(?s)uid map: Permission denied.*{advice}") as raised:
        sandbox.check_sandbox()
    assert "apt install" not in str(raised.value)
    assert (f"profile bwrap {tmp_path / 'bwrap'} " in str(raised.value)) == (switch == "1")


@pytest.mark.parametrize("bubblewrap", [None, "false"], ids=["missing", "failing"])
def test_without_a_sandbox_grading_stops_and_offers_the_other_ways(
    bubblewrap, new_course, tmp_path, monkeypatch, capsys
):
    found = bubblewrap and sandbox.shutil.which(bubblewrap)
    monkeypatch.setattr(sandbox.shutil, "which", lambda _: found)
    course, folder = new_course(), hand_in(tmp_path, {"ada/work.ipynb": solved()})
    assert eyelab_course("grade", course.root, "a1", folder) == 2
    message = capsys.readouterr().err
    assert "container" in message and sandbox.UNCONFINED in message and course.students() == []

    assert eyelab_course("grade", course.root, "a1", folder, sandbox.UNCONFINED) == 0
    assert sum(automatic_marks(course, "ada").values()) == 20
    assert eyelab_course("grade", course.root, "a1") == 0, "this runs nothing"
    assert eyelab_course("grade", course.root, "a1", "--force") == 2, "the flag is not remembered"


def test_a_course_inside_the_installation_is_refused():
    with pytest.raises(CourseError, match="notebooks may read"):
        sandbox.check_sandbox(Path(eyelab.__file__).parent / "eyes")

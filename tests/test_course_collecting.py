"""Whose file is whose, what is read from it, and the kernel that it runs in."""

import json

import pytest
from course_helpers import A1, ASSIGNMENTS, hand_in, solved
from nbformat import v4

from eyelab.course import CourseError
from eyelab.course.collecting import collect, read_receipt
from eyelab.course.folder import Course
from eyelab.course.notebooks import release_notebook, source_notebook
from eyelab.course.reading import Unreadable, as_text, read_cells
from eyelab.course.running import Limits, Step, run_steps

RELEASE = release_notebook(source_notebook(A1))


@pytest.fixture
def course(tmp_path_factory):
    return Course(tmp_path_factory.mktemp("course"))


class TestCollecting:
    def collected(self, course, folder, files):
        strays = collect(course, A1.name, RELEASE, hand_in(folder, files))
        students = course.students(A1.name)
        return {s: read_receipt(course, A1.name, s).file for s in students}, strays

    def test_each_layout_gives_the_student(self, course, tmp_path):
        work = solved()
        owners = {
            "11": "export/van_der_berg--jo_late_11_501_hw_1_2_final.ipynb",
            "12": "export/李明_12_502_作业.ipynb",
            "13": "Anne-Marie O'Neil_13_assignsubmission_file/a1 (2).ipynb",
            "14": "week 1/Participant_14_assignsubmission_file_/work.ipynb.txt",
            "s_1": "s 1/hw_1_2_final.ipynb",
        }
        ignored = [
            "Anne-Marie O'Neil_13_assignsubmission_file/a1.ipynb",
            "s 1/.ipynb_checkpoints/hw-checkpoint.ipynb",
            "__MACOSX/export/._x_15_1_a.ipynb",
            ".DS_Store",
        ]
        files = dict.fromkeys([*owners.values(), *ignored], work)
        assert self.collected(course, tmp_path, files) == (owners, [])

    def test_an_older_a_broken_or_a_blank_file_never_displaces_work(self, course, tmp_path):
        first = {"a_1_20_a1.ipynb": solved(), "a_1_21_a1.ipynb": RELEASE}
        later = [
            {"a_1_10_old.ipynb": solved()},
            {"a_1_25_a1.ipynb": RELEASE},
            {"a_1_30_a1.pdf": b"%PDF-1.7"},
        ]
        for number, files in enumerate([first, *later]):
            assert self.collected(course, tmp_path / str(number), files)[0] == {
                "1": "a_1_20_a1.ipynb"
            }
        assert "not marked: a_1_30_a1.pdf is a PDF" in read_receipt(course, A1.name, "1").notes[-1]

    def test_another_weeks_folder_is_refused(self, course, tmp_path):
        with pytest.raises(CourseError, match="most notebooks"):
            self.collected(
                course,
                tmp_path,
                {"a_1_2_a2.ipynb": release_notebook(source_notebook(ASSIGNMENTS[1]))},
            )
        assert course.students() == []

    def test_two_folders_never_become_one_student(self, course, tmp_path):
        with pytest.raises(CourseError, match="one student id"):
            self.collected(course, tmp_path, {"a b/x.ipynb": solved(), "a_b/x.ipynb": solved()})

    def test_an_id_in_other_letter_case_is_the_same_student(self, course, tmp_path):
        self.collected(course, tmp_path / "first", {"AB12/old.ipynb": solved()})
        files, _ = self.collected(course, tmp_path / "second", {"ab12/new.ipynb": solved()})
        assert files == {"AB12": "ab12/new.ipynb"}

    @pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16"])
    def test_a_notebook_is_read_as_editors_save_it(self, encoding, tmp_path):
        text = json.dumps({"cells": [v4.new_code_cell("é = 1\r\nb")]}, indent=1, ensure_ascii=False)
        (tmp_path / "x").write_bytes(text.replace("\n", "\r\n").encode(encoding))
        assert read_cells(tmp_path / "x")[0].source == "é = 1\nb"

    @pytest.mark.parametrize(
        ("content", "cause"),
        [
            (b"", "empty"),
            (b"PK\x03\x04", "zip"),
            (b"\n<!DOCTYPE html>", "web page"),
            (b"\xff\xfe\xfd", "corrupt"),
            (b"[" * 100_000, "corrupt"),
            (b'{"cells": [7]}', "corrupt"),
            (b'{"cells": {}}', "corrupt"),
            (json.dumps({"cells": [v4.new_code_cell()] * 1001}).encode(), "more than 1000"),
        ],
        ids=range(8),
    )
    def test_a_bad_file_is_named_for_what_it_is(self, content, cause, tmp_path):
        (tmp_path / "x").write_bytes(content)
        with pytest.raises(Unreadable, match=cause):
            read_cells(tmp_path / "x")

    def test_maths_and_plain_prose_are_left_alone(self):
        assert as_text("If $N < 5$ then W[i] > 0.") == "If $N < 5$ then W[i] > 0."


def test_a_kernel_gets_no_tokens_and_a_sleeper_is_stopped(monkeypatch):
    monkeypatch.setenv("LMS_TOKEN", "not for students")
    steps = [
        Step("look", "import os, time\nos.environ.get('LMS_TOKEN', 'unset')"),
        Step("sleep", "time.sleep(600)"),
        Step("sleep", "'never run'"),
    ]
    look, sleep, skipped = run_steps(steps, Limits(seconds=0.4))
    assert look.value == "'unset'"
    assert "out of time" in sleep.stopped and skipped.value == ""

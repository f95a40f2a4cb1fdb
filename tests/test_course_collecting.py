"""Whose file is whose, which of a student's is marked, and what is read from it."""

import json
import os
import zipfile

import pytest
from course_helpers import A1, ASSIGNMENTS, cell, hand_in, solved, with_body, zipped
from nbformat import v4

from eyelab.cli.course import _print_students
from eyelab.course import CourseError, archives
from eyelab.course.collecting import collect
from eyelab.course.editions import editions_of
from eyelab.course.folder import Course
from eyelab.course.notebooks import release_notebook, source_notebook
from eyelab.course.reading import Unreadable, read_cells
from eyelab.course.receipts import read_receipt
from eyelab.course.work import as_text

(EDITION,) = editions_of([source_notebook(A1)])
RELEASE = EDITION.release
WORK, WRONG = solved(), with_body("dome_map", "return 0")
DRAFT = release_notebook(source_notebook(A1))
cell(DRAFT, "dome_map-code").source = cell(WORK, "dome_map-code").source

GRADESCOPE = b"""---
submission_7001001:
  :submitters:
  - :name: Ada Byron
    :sid: '007'
    :email: ada@example.edu
  - :name: Grace Hopper
    :sid:
    :email: grace@example.edu
  :created_at: 2026-10-01 23:59:00.123456000 Z
  :score: 0.0
  :results: !ruby/hash:ActiveSupport::HashWithIndifferentAccess
    tests: []
submission_7001002:
  :submitters:
  - :name: Alan Turing
    :sid: '1912'
    :email: alan@example.edu
  :created_at: 2026-10-01 12:00:00.000000000 -07:00
"""
# For each export: whose notebook is where, and the other files that come with it.
EXPORTS = {
    "canvas": (
        {
            "11": "van_der_berg--jo_late_11_501_hw_1_2_final.ipynb",
            "12": "李明_12_502_作业.ipynb",
            "13": "spoof_13_503_x_14_assignsubmission_file_a.ipynb",
            "15": "_15_505_a1.zip/a1/work.ipynb",
        },
        {"__MACOSX/._x_15_1_a.ipynb": WORK, ".DS_Store": b"x"},
    ),
    "canvas, anonymous": (
        {"anon_Ab3xZ": "LATE_anon_Ab3xZ_90210_1_a.ipynb", "anon_23456": "anon_23456_90211_a.ipynb"},
        {},
    ),
    "moodle": (
        {
            "13": "Anne-Marie O'Neil_13_assignsubmission_file/sub/hw_1_2_a1.ipynb",
            "14": "Participant_14_assignsubmission_file_/work.ipynb.txt",
            "15": "Bo_15_assignsubmission_file_hw_1_2_a1.ipynb",
            "Default_group": "Default group_assignsubmission_file/a1.ipynb",
        },
        {"Bo_15_assignsubmission_onlinetext_onlinetext.html": b"<p>"},
    ),
    "blackboard": (
        {
            "2018150": "HW_1_2018150_attempt_2026-10-01-23-59-00_a1.ipynb",
            "2018151": "HW_1_2018151_attempt_2026-10-01-10-00-00_a1.ipynb",
            "a_byron": "HW_1_a_byron_attempt_2026-10-02-09-00-00_x_1_2_y.ipynb",
        },
        {"HW_1_2018150_attempt_2026-09-30-23-59-59_a1 (2).ipynb": WRONG},
    ),
    "blackboard, with receipts": (
        {
            "s_1": "Eyes_s_1_Versuch_2026-10-01-23-59-00_a1.ipynb",
            "s_2": "Eyes_s_2_Versuch_2026-10-01-23-59-00_a1.ipynb",
        },
        {"Eyes_s_1_Versuch_2026-10-01-23-59-00.txt": b"Name: Ada (Lady) Byron (s_1)\r\nx"},
    ),
    "brightspace": (
        {
            "1815": "1815-4242 - Ada Byron - Oct 1, 2026 1159 PM/a1.ipynb",
            "1906": "1906-4242 - Anne-Marie Hopper - Oct 2, 2026 905 AM - a1 - 2026.ipynb",
        },
        {
            "1815-4242 - Ada Byron - Oct 1, 2026 1201 AM/a1.ipynb": WRONG,
            "1815-4242 - Ada Byron - Sep 30, 2026 1159 PM/a1.ipynb": WRONG,
            "index.html": b"<html>",
        },
    ),
    "gradescope": (
        {
            "007": "assignment_5_export/submission_7001001/a1.ipynb",
            "grace@example.edu": "assignment_5_export/submission_7001001/a1.ipynb",
            "1912": "assignment_5_export/submission_7001002/a1.ipynb",
        },
        {
            "assignment_5_export/submission_metadata.yml": GRADESCOPE,
            "assignment_5_export/submission_7001002/submission_metadata.yml": b"[",
        },
    ),
    "folders": (
        {
            "s_1": "s 1/hw_1_2_final.ipynb",
            "A00123": "A00123/a1_2026_10_01.ipynb",
            "7": "7/eyelab-course/notebooks/assignments/a1_label_maps.ipynb",
            "bo": "bo.zip/bo/a1.ipynb",
        },
        {"s 1/.ipynb_checkpoints/hw-checkpoint.ipynb": WRONG, "7/a1.ipynb": DRAFT},
    ),
}
CLASSMATES = {"bo/a1.ipynb": WORK, "cy/a1.ipynb": WORK}
NAMES = ["My", "a07", "final", "class", "hw1", "2026-10-01", "李明", "राम", "रीम", "a1", "s_1_2_x"]


@pytest.fixture
def course(tmp_path_factory):
    return Course(tmp_path_factory.mktemp("course"))


@pytest.fixture
def give(course, tmp_path_factory):
    """Collects an export of some files, and returns the file that each student now has."""

    def give(files, as_zip=False, modified=None):
        packed = {}
        for name, content in files.items():
            archive, is_inside, inside = name.partition(".zip/")
            packed[f"{archive}.zip" if is_inside else name] = (
                zipped({inside: content}) if is_inside else content
            )
        folder = tmp_path_factory.mktemp("export")
        hand_in(folder, {"all.zip": zipped(packed)} if as_zip else packed)
        for path in folder.rglob("*") if modified else []:
            os.utime(path, (modified, modified))
        give.last = collect(course, A1.name, EDITION, folder / "all.zip" if as_zip else folder)
        return {s: receipt(course, s).file for s in course.students(A1.name)}

    return give


def receipt(course, student):
    return read_receipt(course, A1.name, student)


class TestWhoseFile:
    @pytest.mark.parametrize("as_zip", [False, True], ids=["folder", "zip"])
    @pytest.mark.parametrize("wrapper", ["", "submissions/", "Week 3/", "Eyes-42/downloads/"])
    @pytest.mark.parametrize("export", EXPORTS)
    def test_each_export_gives_each_student_a_row(self, export, wrapper, as_zip, give, course):
        owners, others = EXPORTS[export]
        files = dict.fromkeys(owners.values(), WORK) | others
        found = give({wrapper + name: content for name, content in files.items()}, as_zip)
        assert found == {student: wrapper + name for student, name in owners.items()}
        assert give.last.unowned == []
        assert not any(receipt(course, student).doubts for student in found)

    def test_a_canvas_download_may_have_one_student(self, give):
        assert give({"ada_1815_90210_a1.ipynb": WORK}) == {"1815": "ada_1815_90210_a1.ipynb"}
        assert give({"bo_1912_90211_a1.pdf": b"%PDF"})["1912"] == "bo_1912_90211_a1.pdf"

    def test_a_canvas_class_may_have_one_student_with_work(self, give):
        files = {"a_1_20_mine.ipynb": WORK, "a_1_21_old.ipynb": DRAFT, "b_2_22_a1.pdf": b"%PDF"}
        found = give(files | {"c_3_23_a1.pdf": b"%PDF"})
        assert found == {"1": "a_1_20_mine.ipynb", "2": "b_2_22_a1.pdf", "3": "c_3_23_a1.pdf"}

    def test_an_id_that_the_course_spells_without_its_signs_is_kept(self, give):
        give({"Zoe_/old.ipynb": DRAFT}, modified=1)
        assert give({"Zoe\u0308/a1.ipynb": WORK}) == {"Zoe_": "Zoe\u0308/a1.ipynb"}

    def test_the_systems_give_names_lateness_and_their_own_files(self, give, course):
        for export in ("blackboard, with receipts", "gradescope", "canvas, anonymous"):
            owners, others = EXPORTS[export]
            give(dict.fromkeys(owners.values(), WORK) | others)
            assert len(give.last.system_files) == bool(others)
        assert receipt(course, "s_1").name == "Ada (Lady) Byron"
        assert (receipt(course, "007").email, receipt(course, "1912").upload) == (
            "ada@example.edu",
            20261001190000,
        )
        assert receipt(course, "anon_Ab3xZ").late and not receipt(course, "anon_23456").late

    @pytest.mark.parametrize("as_zip", [False, True], ids=["folder", "zip"])
    @pytest.mark.parametrize("wrapper", ["", "week/"])
    def test_any_name_is_a_student_where_students_stand(self, wrapper, as_zip, give):
        files = {name: f"{wrapper}{name}/a1.ipynb" for name in NAMES}
        assert give(dict.fromkeys(files.values(), WORK), as_zip) == files

    @pytest.mark.parametrize("name", NAMES)
    def test_any_name_is_a_student_who_is_handed_in_alone(self, name, give):
        assert give({f"{name}/a1.ipynb": WORK}) == {name: f"{name}/a1.ipynb"}

    @pytest.mark.parametrize(
        ("names", "students"),
        [
            (["a/a1.ipynb", "a/a1-2.ipynb", "a/v2/a1.ipynb", "b/a1", "c/a1"], ["a", "b", "c"]),
            (["ada/eyes/a1.ipynb", "bo/eyes/a1.ipynb"], ["ada", "bo"]),
            (["a/x/a1.ipynb", "a/x/old/a1.ipynb", "b/a.zip/a/a1.ipynb", "c/a1"], ["a", "b", "c"]),
            (["a/a1.ipynb", "a.zip/a1.ipynb", "b/a1.ipynb", "c/a1.ipynb"], ["a", "b", "c"]),
            (["a_1_20_draft", "a_1_21_final", "b_2_22_a1", "c_3_23_a1"], ["1", "2", "3"]),
            (["A_7_assignsubmission_file/draft", "A_7_assignsubmission_file/final"], ["7"]),
            (["a/draft.ipynb", "a/final.ipynb", "b/a1.ipynb", "c/a1.ipynb"], ["a", "b", "c"]),
            (["ada/byron_1_20_a1.ipynb", "bo/turing_2_21_a1.ipynb"], ["ada", "bo"]),
            (["a/x_20261001_9_y", "a/x_20261002_9_y", "b/a1", "c/a1"], ["a", "b", "c"]),
            (["w/a_1_20_x", "w/b_2_21_x", "w/late/a1.ipynb", "w/1/a1.ipynb"], ["1", "2", "late"]),
            (["m/a_1_20_x", "m/b_2_21_x", "t/c_3_22_x", "t/d_4_23_x"], ["1", "2", "3", "4"]),
        ],
    )
    def test_a_folders_shape_says_whose_it_is(self, names, students, give):
        assert list(give(dict.fromkeys(names, WORK))) == students
        assert give.last.unowned == []

    @pytest.mark.parametrize("as_zip", [False, True], ids=["folder", "zip"])
    @pytest.mark.parametrize(
        ("names", "cause"),
        [
            (["week3/ada/a1.ipynb"], "whether week3 is one student"),
            (["ada/draft/a1.ipynb", "ada/final/a1.ipynb"], "whether ada is one student"),
            (["week3/byronada_1815_90210_a1.ipynb"], "whether week3 is one student"),
            (["week3/ada.ipynb", "week3/bo_a1.ipynb"], "it has week3/ada.ipynb, week3/bo_a1.ipynb"),
            (["mon/ada.ipynb", "mon/bo.ipynb", "tue/cy.ipynb"], "whether mon"),
            (["mon/ada", "mon/bo", "mon/cy", "tue/di", "tue/ed"], "whether mon"),
            (["Eyes_3_1001_ada.ipynb", "Eyes_3_1002_bo.ipynb"], "whether 3"),
            (["HW_1_2018150_a1.ipynb", "HW_1_2018151_a1.ipynb", "tue/cy.ipynb"], "whether 1"),
            (["week3/a1.ipynb", "week3/ada/a1.ipynb", "week3/bo/a1.ipynb"], "whether week3"),
            (["mon/ada/a1.ipynb", "mon/bo/a1.ipynb", "tue/cy/a1.ipynb"], "whether mon"),
            (["mon/x/ada/a1.ipynb", "mon/x/bo/a1.ipynb", "tue/cy/a1.ipynb"], "whether mon"),
            (["ada/a1.ipynb", "ada/a1 (1).ipynb"], "whether ada is one student"),
            (["ada_2026_10_01.ipynb", "bo_2026_10_02.ipynb"], "one student id"),
            (["submission_7001001/a1.ipynb"], "submission_metadata.yml"),
            (["submission_metadata.yml", "submission_1/a1.ipynb"], "does not list"),
            (["a b/x.ipynb", "a_b/x.ipynb"], "one student id"),
            (["ada_7_20_x.ipynb", "Bo_7_assignsubmission_file/x.ipynb"], "one student id"),
            (["m/a_1_2_x", "m/b_2_3_x", "m/li/x", "t/c_3_4_x", "t/d_4_5_x", "t/li/x"], "one stud"),
        ],
    )
    def test_a_class_in_doubt_is_refused_whole(self, names, cause, as_zip, give, course):
        with pytest.raises(CourseError, match=cause):
            give(dict.fromkeys(names, WORK), as_zip)
        assert course.students() == []

    def test_a_classmates_blank_notebook_also_shows_a_section(self, give):
        with pytest.raises(CourseError, match="whether mon"):
            give({"mon/ada/a1.ipynb": WORK, "mon/bo/a1.ipynb": RELEASE, "tue/cy/a1.ipynb": WORK})

    @pytest.mark.parametrize(
        ("names", "student"),
        [
            (["Eyes_3_1001_ada.ipynb", "Eyes_3_1002_bo.ipynb"], "3"),
            (["HW_1_2018150_a1.ipynb", "HW_1_2018151_a1.ipynb"], "1"),
            (["mon/ada.ipynb", "mon/bo.ipynb"], "mon"),
        ],
    )
    def test_files_side_by_side_in_a_class_are_one_students_and_both_are_printed(
        self, names, student, give, course, capsys
    ):
        files = dict(zip(names, (WORK, WRONG), strict=True))
        assert list(give(files | {"x/a1.ipynb": WORK, "y/a1.ipynb": WORK})) == [student, "x", "y"]
        _print_students(give.last)
        printed = capsys.readouterr().out
        assert all(name in printed for name in names) and "not marked: " in printed
        assert list(receipt(course, student).doubts) == ["a1-dome_map-code"]

    @pytest.mark.parametrize("first", ["Ada B_7_assignsubmission_file/a1", "boc_7_20_a1.ipynb"])
    def test_an_id_is_not_given_to_another_person_later(self, first, give, course):
        give({first: WORK})
        names = ["Al_6_assignsubmission_file/a1", "Bo C_7_assignsubmission_file/a1"]
        with pytest.raises(CourseError, match="collected earlier, would have one student id, 7"):
            give(dict.fromkeys(names, WRONG))
        assert course.students() == ["7"] and receipt(course, "7").file == first
        assert give({"7/a1.ipynb": WRONG}) == {"7": "7/a1.ipynb"}, "a folder says that it is theirs"

    def test_a_students_photos_are_no_canvas_download(self, give):
        photos = {"ada/img_2026_1001_a.jpg": b"JFIF", "ada/scan_1_2_b.jpg": b"JFIF"}
        assert give({"ada/a1.ipynb": WORK, **photos}) == {"ada": "ada/a1.ipynb"}

    def test_a_known_students_folder_is_never_taken_for_the_class(self, give):
        give({"ada/a1.ipynb": DRAFT, "bo/a1.ipynb": DRAFT}, modified=1)
        with pytest.raises(CourseError, match="a folder that has a sub-folder for each"):
            give({f"week3/{name}/a1.ipynb": WORK for name in ("ada", "bo")})
        assert give({"ada/final.ipynb": WORK, "ada/old.ipynb": DRAFT})["ada"] == "ada/final.ipynb"
        assert give({"bo/eyes/a1.ipynb": WORK})["bo"] == "bo/eyes/a1.ipynb"
        with pytest.raises(CourseError, match="whether ada"):
            give({f"ada/v{number}/a1.ipynb": WORK for number in (1, 2, 3)})
        with pytest.raises(CourseError, match="whether di"):
            give({"di/bo/a1.ipynb": WORK})

    def test_every_other_file_is_named(self, give, course):
        others = {"ada/data.csv": b"1,2", "ada/cut.zip": b"PK", "notes.txt": b"x"}
        give({"ada/a1.ipynb": WORK, "HW_1.ipynb": WORK, **others})
        assert give.last.unowned == ["HW_1.ipynb", "notes.txt"]
        notes = "; ".join(receipt(course, "ada").notes)
        assert "data.csv is corrupt" in notes and "cut.zip is an archive that cannot be" in notes

    @pytest.mark.skipif(os.name == "nt", reason="links need special rights on Windows")
    def test_a_link_to_the_solutions_is_not_followed(self, course, tmp_path):
        hand_in(tmp_path, {"solution.ipynb": WORK, "export/ada/notes.txt": b"x"})
        (tmp_path / "export/ada/a1.ipynb").symlink_to(tmp_path / "solution.ipynb")
        collect(course, A1.name, EDITION, tmp_path / "export")
        assert course.notebook("submitted", A1.name, "ada").read_bytes() == b""
        assert "is a link" in " ".join(receipt(course, "ada").notes)

    def test_an_archives_names_lead_nowhere_and_its_size_is_limited(
        self, give, course, monkeypatch
    ):
        assert list(give({"../../ada\\a1.ipynb": WORK}, as_zip=True)) == ["ada"]
        monkeypatch.setattr(archives, "MAX_UNPACKED", 10**6)
        with pytest.raises(CourseError, match="the limit is"):
            give({"bo/a1.ipynb": bytes(10**7)}, as_zip=True)
        give({"cy.zip/a1.ipynb": bytes(10**7), "di/a1.ipynb": WORK})
        (stray,) = give.last.unowned
        assert stray.startswith("cy.zip") and "the limit is" in stray

    def test_a_name_in_utf_8_needs_no_flag(self, course, tmp_path):
        with zipfile.ZipFile(tmp_path / "all.zip", "w") as archive:
            archive.writestr("Zo??_7_assignsubmission_file/a1.ipynb", json.dumps(WORK))
        content = (tmp_path / "all.zip").read_bytes().replace(b"Zo??", "Zoë".encode())
        (tmp_path / "all.zip").write_bytes(content)
        assert collect(course, A1.name, EDITION, tmp_path / "all.zip").receipts[0].name == "Zoë"

    def test_another_weeks_folder_is_refused(self, give, course):
        with pytest.raises(CourseError, match="most notebooks"):
            give({"a_1_2_a2.ipynb": release_notebook(source_notebook(ASSIGNMENTS[1]))})
        assert course.students() == []

    def test_an_id_in_other_letter_case_is_the_same_student(self, give):
        give({"AB12/old.ipynb": WORK})
        assert give({"ab12/new.ipynb": WORK}) == {"AB12": "ab12/new.ipynb"}


class TestWhichFile:
    @pytest.mark.parametrize(
        "other", ["a1_label_maps-Copy1", "a1 (1)", "a1-2026-09-28", "a1_final", "z", "old/a1"]
    )
    @pytest.mark.parametrize("is_finished", [False, True])
    def test_the_finished_file_is_marked_whatever_its_name(self, other, is_finished, give, course):
        names = ["ada/a1.ipynb", f"ada/{other}.ipynb"]
        finished, draft = names[::-1] if is_finished else names
        assert give({draft: DRAFT, finished: WORK, **CLASSMATES})["ada"] == finished
        assert receipt(course, "ada").notes == [f"not marked: {draft}"]
        assert not receipt(course, "ada").doubts

    def test_a_draft_that_was_uploaded_last_to_canvas_is_not_marked(self, give):
        files = {"b_1_20_a1.ipynb": WORK, "b_1_21_a1-Copy1.ipynb": DRAFT}
        assert give(files | CLASSMATES)["1"] == "b_1_20_a1.ipynb"

    def test_saved_ticks_tell_two_full_files_apart(self, give):
        ticked = solved()
        cell(ticked, "dome_map").outputs = [v4.new_output("stream", text="✓ dome_map")]
        files = {"ada/a1.ipynb": WRONG, "ada/a1 (1).ipynb": ticked, **CLASSMATES}
        assert give(files)["ada"] == "ada/a1 (1).ipynb"

    def test_a_doubt_stands_until_one_file_is_given_alone(self, give, course):
        both = {"b_1_20_a1 (1).ipynb": WORK, "b_1_21_a1.ipynb": WRONG, **CLASSMATES}
        for _ in range(2):
            assert give(both)["1"] == "b_1_21_a1.ipynb"
            assert receipt(course, "1").doubts == {"a1-dome_map-code": "b_1_20_a1 (1).ipynb"}
        give({"b_1_20_a1 (1).ipynb": WORK})
        assert give(both)["1"] == "b_1_20_a1 (1).ipynb" and not receipt(course, "1").doubts

    def test_an_older_a_broken_or_a_blank_file_never_displaces_work(self, give, course):
        first = {"a_1_20_a1.ipynb": WORK, "a_1_21_a1.ipynb": RELEASE, **CLASSMATES}
        later = [
            {"a_1_10_old.ipynb": WRONG},
            {"a_1_25_a1.ipynb": RELEASE},
            {"a_1_30_a.pdf": b"%PDF"},
        ]
        for files in [first, *later]:
            assert give(files)["1"] == "a_1_20_a1.ipynb"
        assert "a_1_30_a.pdf is a PDF" in receipt(course, "1").notes[-1]

    def test_a_later_file_with_work_only_in_new_cells_is_a_doubt(self, give, course):
        astray = release_notebook(source_notebook(A1))
        astray.cells.append(v4.new_code_cell("def dome_map(boxes, shape): ..."))
        give({"a_1_20_a1.ipynb": WRONG})
        assert give({"a_1_21_a1.ipynb": astray}) == {"1": "a_1_20_a1.ipynb"}
        assert list(receipt(course, "1").doubts.values()) == ["a_1_21_a1.ipynb"]

    def test_the_first_moodle_export_does_not_undo_a_resubmission(self, give, course):
        first, second = (f"Ada_7_assignsubmission_file/{name}.ipynb" for name in "ab")
        give({first: WRONG}, modified=100)
        assert give({second: WORK}, modified=200) == {"7": second}
        assert give({first: WRONG}, modified=300) == {"7": second}, "it was seen before"
        assert give({first: DRAFT}, modified=300) == {"7": second}, "it holds less"
        assert not receipt(course, "7").doubts
        assert give({first: with_body("dome_map", "return 1")}, modified=150) == {"7": second}
        assert receipt(course, "7").doubts, "only its time says that it is older"
        (kept,) = course.root.glob("submitted/7/*/earlier/*")
        assert json.loads(kept.read_bytes()) == WRONG

    def test_going_back_to_an_earlier_version_counts_where_the_system_dates_it(self, give):
        attempts = [f"HW_ada_attempt_2026-10-0{day}-12-00-00_a1.ipynb" for day in (1, 2, 3)]
        files = dict(zip(attempts, (WORK, WRONG, WORK), strict=True))
        for count in (1, 2, 3):
            assert give(dict(list(files.items())[:count])) == {"ada": attempts[count - 1]}


class TestReading:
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

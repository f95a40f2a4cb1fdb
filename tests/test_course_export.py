"""`eyelab course export`, against the rules of the systems' importers. No real system is run.

Canvas's rules are those of lib/gradebook_importer.rb and of Assignment's
infer_comment_context_from_filename. Moodle's are those of mod/assign/feedback's
importgradeslib.php, offline/locallib.php and importziplib.php. Blackboard's and Brightspace's come
from their help pages.
"""

import csv
import io
import re
import shutil
import zipfile
from dataclasses import replace

import pytest
from course_helpers import A1, eyelab_course, feedback, give, released_course

from eyelab.course import CourseError
from eyelab.course.exporting import export
from eyelab.course.receipts import read_receipt, write_receipt

# The course has three students. Ada has 27.5 and Zoë 22.5; the third is not yet fully marked.
ADA, ZOE, THIRD = "101", "107", "ab12"

CANVAS = """Student,ID,SIS User ID,SIS Login ID,Section,Quiz (11),A1 Label maps (12),Current Score
,,,,,,Manual Posting,
    Points Possible,,,,,10.00,30.00,(read only)
"Byron, Ada",101,007,ada,=A,9.50,,95.00
"Ōtani, Zoë",555,008,zoe,=A,EX,,
"Third, The",107,009,AB12,=A,1.00,3.00,
"Absent, Al",556,010,al,=A,,,
"""
MOODLE = '''\ufeffID,"Vollständiger Name",E-Mail-Adresse,Status,Gruppe,Bewertung,Bestwertung,\
"Bewertung kann geändert werden","Zuletzt geändert (Bewertung)","Feedback als Kommentar"
Teilnehmer/in107,"Zoë Ōtani",zoe@example.edu,Abgegeben,"Team 2",,"30,00",Ja,-,"Zwei
Zeilen, ""gut"""
Teilnehmer/in101,"Al Absent",al@example.edu,"Keine Abgabe","Team 2",,"30,00",Ja,-,
Teilnehmer/in300,"Bo Bell",bo@example.edu,Abgegeben,"Team_1",,"30,00",Ja,-,
Teilnehmer/in301,"Cy Cole",cy@example.edu,Abgegeben,"Team_1",,"30,00",Ja,-,
'''
BLACKBOARD = """"Last Name"\t"First Name"\t"Username"\t"Student ID"\t\
"Total [Total Pts: up to 30 Score] |1"\t"Assignment 1 [Total Pts: 30 Score] |2"\r
"Byron"\t"Ada"\t"101"\t"007"\t""\t"Needs Grading"\r
"Ōtani"\t"Zoë"\t"107"\t"008"\t"12.00"\t"12.00"\r
"Third"\t"The"\t"ab12"\t"009"\t""\t"Needs Grading"\r
"""
BRIGHTSPACE = """OrgDefinedId,Username,Last Name,First Name,\
Assignment 1 Points Grade <Numeric MaxPoints:100 Weight:5>,\
Assignment 10 Points Grade <Numeric MaxPoints:30>,End-of-Line Indicator
#107,#ada,Byron,Ada,,,#
#008,#zoe,Ōtani,Zoë,,,#
#101,#zoe2,Ōtani,Zoë,,,#
"""


@pytest.fixture
def course(tmp_path):
    return released_course(tmp_path / "eyes")


def came_from(course, student, **fields):
    write_receipt(course, A1.name, replace(read_receipt(course, A1.name, student), **fields))


def cells(text, separator=","):
    return list(csv.reader(io.StringIO(text.lstrip("\ufeff"), newline=""), delimiter=separator))


def filled(course, text, encoding="utf-8", separator=",", **options):
    """The export, and the cells that it changed, by row and column."""
    path = course.root.parent / "downloaded.csv"
    path.write_bytes(text.encode(encoding))
    done = export(course, "a1", path, **options)
    assert path.read_bytes() == text.encode(encoding)
    written = done.sheet.read_bytes().decode(encoding)
    assert written.startswith("\ufeff") == text.startswith("\ufeff")
    assert written.count("\r\n") == text.count("\r\n")
    pairs = zip(cells(text, separator), cells(written, separator), strict=True)
    return done, {
        (row, column): new
        for row, both in enumerate(pairs)
        for column, (old, new) in enumerate(zip(*both, strict=True))
        if old != new
    }


def canvas_imports(content):
    """Each user's mark for each assignment id, as Canvas would take them."""
    header, *rows = cells(content.decode("utf-8"))
    assert len(header) > 3 and "Student" in header[0] and "ID" in header[1]
    first = header.index("Section") + 1
    columns = [c for c in header[first:] if not re.search("(Current|Final) (Score|Grade)", c)]
    ids = {header.index(c): re.fullmatch(r".* \((\d+)\)", c)[1] for c in columns}  # or it is new
    rows = [row for row in rows if row[0] and "Points Possible" not in row[0]]
    return {(row[1], ids[index]): row[index] for row in rows for index in ids if row[index]}


def canvas_reads(name):
    """The user and the attachment that Canvas infers from a file's name."""
    return [part for part in name.rpartition("/")[2].split("_") if part.isdigit()][:2]


def moodle_imports(content, prefix, grade, maximum, decimal_mark):
    header, *rows = cells(content.decode("utf-8"))
    assert "Zuletzt geändert (Bewertung)" in header
    marks = {row[0][len(prefix) :]: row[header.index(grade)] for row in rows}
    assert not [mark for mark in marks.values() if set(mark) - set(f"0123456789{decimal_mark}")]
    numbers = {who: float(mark.replace(decimal_mark, ".")) for who, mark in marks.items() if mark}
    return {who: number for who, number in numbers.items() if 0 <= number <= maximum}


def moodle_reads(name):
    """The participant or group, the plugin and the file's name that Moodle infers."""
    folder, file = name.split("/")
    return [*folder.split("_", 4)[1:4], file]


def pages(done):
    with zipfile.ZipFile(done.feedback) as archive:
        return {name: archive.read(name).decode("utf-8") for name in archive.namelist()}


def test_canvas_gets_finished_marks_by_its_own_ids_and_by_no_others(course):
    done, changed = filled(course, CANVAS)
    assert changed == {(3, 6): "27.5", (4, 6): "22.5"}, "107 is Moodle's number, and not Canvas's"
    assert canvas_imports(done.sheet.read_bytes()) == canvas_imports(CANVAS.encode()) | {
        ("101", "12"): "27.5",
        ("555", "12"): "22.5",
    }
    assert done.left_out == ["ab12: still to be marked: a1-figures, a1-written"]
    assert "matched by name to Ōtani, Zoë" in done.remarks[0] and "Absent, Al" in done.remarks[1]

    give(course, THIRD, {"figures": 0, "written": 0})
    done, changed = filled(course, CANVAS)
    assert changed[5, 6] == "20" and not done.left_out
    assert "Third, The: 3.00 in the sheet is replaced by 20" in done.remarks


def test_feedback_is_named_as_canvas_and_moodle_read_it(course):
    came_from(course, ADA, file="submissions/byron_ada_LATE_101_9001_hw_1_2.zip/a1.ipynb")
    came_from(course, ZOE, name="Zoë_2 Ōtani")
    (canvas, first), (moodle, second) = pages(export(course, "a1")).items()
    assert canvas_reads(canvas) == ["101", "9001"] and first == feedback(course, ADA)
    assert moodle_reads(moodle) == ["107", "assignsubmission", "file", "feedback.html"]
    assert second == feedback(course, ZOE)


def test_moodle_gets_marks_in_its_language_and_a_groups_number_is_nobodys(course):
    came_from(
        course, ADA, system="Moodle", name="Team 1", file="Team 1_101_assignsubmission_file/a"
    )
    done, changed = filled(course, MOODLE)
    assert changed == {(1, 5): "22,5", (3, 5): "27,5", (4, 5): "27,5"}
    imported = moodle_imports(done.sheet.read_bytes(), "Teilnehmer/in", "Bewertung", 30, ",")
    assert imported == {"107": 22.5, "300": 27.5, "301": 27.5}
    assert "Team 1_101_assignsubmission_file/feedback.html" in pages(done)
    assert "ab12: no row has its id or its name" in done.left_out


def test_blind_marking_in_moodle_goes_by_the_participants_number(course):
    came_from(course, ZOE, name="Participant")
    sheet = (
        "Identifier,Status,Grade,Maximum grade,Last modified (grade)\nParticipant 107,Late,,30,-\n"
    )
    assert filled(course, sheet)[1] == {(1, 2): "22.5"}


def test_another_assignments_worksheet_is_refused(course):
    with pytest.raises(CourseError, match="Is it for this class and this assignment"):
        filled(course, MOODLE.replace("in107", "in207"))


@pytest.mark.parametrize("encoding", ["utf-16-le", "utf-16-be", "utf-8"])
def test_blackboard_gets_its_own_file_back_but_for_the_marks(encoding, course):
    for student in (ADA, ZOE):
        came_from(course, student, system="Blackboard", name="")
    done, changed = filled(course, "\ufeff" + BLACKBOARD, encoding, "\t")
    assert changed == {(1, 5): "27.5", (2, 5): "22.5"}
    expected = BLACKBOARD.replace("Needs Grading", "27.5", 1).replace('"12.00"\r', '"22.5"\r')
    assert done.sheet.read_bytes() == ("\ufeff" + expected).encode(encoding)


def test_brightspace_is_matched_by_a_name_that_fits_one_row(course):
    came_from(course, ADA, system="Brightspace", name="Ada Byron")
    came_from(course, ZOE, system="Brightspace")
    with pytest.raises(CourseError, match="out of 100, and these marks are out of 30"):
        filled(course, BRIGHTSPACE)
    done, changed = filled(course, BRIGHTSPACE, scale=True)
    assert changed == {(1, 4): "91.67"}
    assert "Zoë Ōtani (107): its id or its name fits 2 rows" in done.left_out
    assert filled(course, BRIGHTSPACE, column="assignment 10")[1] == {(1, 5): "27.5"}


def test_gradescopes_students_are_found_by_id_or_email_and_share_no_row(course):
    came_from(course, ADA, system="Gradescope", name="A. B.", email="BO@example.edu")
    came_from(course, ZOE, system="Gradescope", name="Z", email="cy@example.edu")
    assert filled(course, MOODLE)[1] == {(3, 5): "27,5", (4, 5): "22,5"}
    came_from(course, THIRD, system="Gradescope", email="cy@example.edu")
    done, changed = filled(course, MOODLE)
    assert changed == {(3, 5): "27,5"} and "another submission fits" in done.left_out[-1]


@pytest.mark.parametrize(
    ("text", "encoding", "separator"),
    [
        (CANVAS.replace("\n", "\r\n"), "utf-8", ","),
        ("Autumn marks\n\n" + CANVAS + ",,,,,,,\n\n", "utf-8", ","),
        (CANVAS.replace("Ō", "O").replace(",", ";").replace("; ", ", "), "cp1252", ";"),
        (CANVAS.upper(), "utf-8", ","),
    ],
    ids=["line ends", "a title", "Excel in Europe", "capitals"],
)
def test_a_sheet_that_was_saved_again_gets_the_same_marks(text, encoding, separator, course):
    assert "27.5" in filled(course, text, encoding, separator)[1].values()


@pytest.mark.parametrize("old", ["B+", "85%", "-2.00", "complete", "0", "1,000", "27.5 pts"])
def test_whatever_a_cell_held_is_reported_when_it_is_replaced(old, course):
    done, changed = filled(course, CANVAS.replace("9.50,,", f'9.50,"{old}",'))
    assert changed[3, 6] == "27.5"
    assert f"Byron, Ada: {old} in the sheet is replaced by 27.5" in done.remarks
    done, changed = filled(course, MOODLE.replace('"Team 2",,', f'"Team 2","{old}",'))
    assert changed == {(1, 5): "22,5"}
    assert f"Zoë Ōtani: {old} in the sheet is replaced by 22,5" in done.remarks


def test_the_same_mark_in_another_spelling_is_not_reported(course):
    done, _ = filled(course, CANVAS.replace("9.50,,", "9.50,27.50,"))
    assert not [remark for remark in done.remarks if "Byron" in remark]


@pytest.mark.parametrize("title", ["A1", "Assignment 1: Label maps", "label_maps (a01)"])
def test_a_column_is_known_by_the_assignments_number_and_title(title, course):
    header = f"Student,ID,Section,A1 resubmission (11),{title} (12)"
    assert filled(course, f"{header}\nPoints Possible,,,30,30\nAda,101,A,,\n")[1] == {
        (2, 4): "27.5"
    }


OTHER_TITLES = ["Midterm exam", "Quiz 1", "Grade", "Assignment 1.2", "A10", "Q&A1"]


@pytest.mark.parametrize("title", [*OTHER_TITLES, "Reading assignment 1", "A1 resubmission"])
def test_a_lone_column_that_does_not_name_the_assignment_needs_the_flag(title, course):
    sheet = f"Student,ID,Section,{title} (12)\nPoints Possible,,,30\nAda,101,A,\n"
    with pytest.raises(CourseError, match="say with --column"):
        filled(course, sheet)
    assert filled(course, sheet, column=title)[1] == {(2, 3): "27.5"}


def test_other_constant_numbers_are_not_taken_for_moodles_maximum(course):
    header = "Identifier,Full name,Status,Group,Grade,Maximum grade,Last modified,Feedback\n"
    sheet = header + "Participant 107,Zoë Ōtani,Submitted,2,,30.00,-,5\n"
    assert filled(course, sheet)[1] == {(1, 4): "22.5"}
    with pytest.raises(CourseError, match="say with --column"):
        filled(course, sheet.replace("30.00", "100.00"), scale=True)


@pytest.mark.parametrize("maximum", ["1,000.00", "100 pts"])
def test_a_maximum_in_any_spelling_is_checked(maximum, course):
    with pytest.raises(CourseError, match=f"is out of {maximum}, and these marks"):
        filled(course, CANVAS.replace("30.00", f'"{maximum}"'))


def test_an_excused_student_stays_excused(course):
    done, changed = filled(course, CANVAS.replace("9.50,,", "9.50,EX,"))
    assert (3, 6) not in changed and "Byron, Ada: 'EX' is kept, in place of 27.5" in done.remarks


def test_work_that_has_changed_since_it_was_run_is_not_exported(course):
    submitted = [course.notebook("submitted", A1.name, student) for student in (ZOE, ADA)]
    shutil.copy(*submitted)
    done, changed = filled(course, CANVAS)
    assert (3, 6) not in changed and "not run yet" in done.left_out[0] and len(pages(done)) == 1


@pytest.mark.parametrize(
    ("content", "cause"),
    [
        (CANVAS.replace("A1 Label maps", "Essay").encode(), "say with --column"),
        (BLACKBOARD.replace("Assignment 1", "Assignment 2").encode(), "say with --column"),
        (b"Student,ID,Section,Current Score\nAda,101,A,\n", "no column for marks"),
        (b"name,mark\nAda,\n", "not a sheet that takes marks"),
        (b"", "is empty"),
        (b"PK\x03\x04\x00\x00", "not a text file"),
    ],
    ids=range(6),
)
def test_the_command_names_what_is_wrong_with_a_sheet(content, cause, course, tmp_path, capsys):
    (tmp_path / "sheet.csv").write_bytes(content)
    assert eyelab_course("export", course.root, "a1", tmp_path / "sheet.csv") == 2
    assert cause in capsys.readouterr().err and not (course.root / "export").exists()


def test_the_command_says_who_was_left_out(course, tmp_path, capsys):
    (tmp_path / "sheet.csv").write_text(CANVAS, "utf-8")
    assert eyelab_course("export", course.root, "a1", tmp_path / "sheet.csv") == 1
    printed = capsys.readouterr()
    assert "Left out: ab12" in printed.err and "'A1 Label maps (12)': 2" in printed.out

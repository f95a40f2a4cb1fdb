"""The table of marks, and each student's page of feedback."""

import re
from collections.abc import Mapping, Sequence
from dataclasses import dataclass

import jinja2

from eyelab.course.receipts import Receipt, Worth
from eyelab.course.rendering import render
from eyelab.course.reports import Report
from eyelab.data.spreadsheet import csv_lines, text_to_cell

PAGE = jinja2.Environment(autoescape=True, trim_blocks=True).from_string("""<!doctype html>
<html lang="en">
<meta charset="utf-8">
<meta http-equiv="Content-Security-Policy"
  content="default-src 'none'; img-src data:; style-src 'unsafe-inline'">
<meta name="viewport" content="width=device-width">
<title>{{ assignment }}: feedback</title>
<style>
body { font-family: sans-serif; max-width: 56em; margin: 2em auto; padding: 0 1em; }
pre { background: #f3f3f3; padding: 0.7em; white-space: pre-wrap; }
h2 { border-top: 1px solid #ccc; padding-top: 0.7em; }
img { max-width: 100%; }
.written, .comment { padding: 0.1em 0.7em; margin: 0.7em 0; overflow-wrap: anywhere; }
.written { background: #f3f3f3; }
.comment { border-left: 4px solid #0072b2; }
th, td { border: 1px solid #ccc; padding: 0.2em 0.6em; }
table { border-collapse: collapse; }
</style>
<main>
<h1>{{ assignment }}: {{ "%g" % result.total }} of {{ "%g" % points.values()|sum }}</h1>
<p>{{ result.receipt.who }}, from {{ result.receipt.file }}</p>
{% if result.to_mark %}
<p><b>Still to be marked: {{ result.to_mark|join(", ") }}.</b></p>
{% endif %}
{% for note in notes %}<p>{{ note }}</p>{% endfor %}
{% for name, mark in result.marks.items() %}
{% set earned = "not marked yet, out" if mark is none else "%g" % mark %}
<h2>{{ name }}: {{ earned }} of {{ points[name] }}</h2>
{% for answer in report.questions.get(name, []) %}
{% if answer in written and report.answers[answer] %}
<div class="written">{{ render(report.answers[answer]) }}</div>
{% else %}
<pre>{{ report.answers[answer] or "No answer in its cell." }}</pre>
{% endif %}
{% for figure in report.figures.get(answer, []) %}
{% set description = report.descriptions.get(answer, [])[loop.index0] %}
<img alt="{{ description or "Your figure %d, which has no description" % loop.index }}"
  src="data:image/png;base64,{{ figure }}">
{% endfor %}
{% endfor %}
{% for cell in report.questions.get(name) or [name] if cell in result.comments %}
<div class="comment"><p><b>Comment</b></p>{{ render(result.comments[cell]) }}</div>
{% endfor %}
{% if report.checks.get(name) %}
<p>The check that you were given says:</p>
<pre>{{ report.checks[name] }}</pre>
{% if report.is_ticked(name) and [mark, report.scores[name]]|max < points[name] %}
<p>But it is not right on every hidden case. Read the question again, and try inputs of other sizes
and at the edges.</p>
{% endif %}
{% endif %}
{% endfor %}
</main>
</html>
""")


@dataclass(frozen=True)
class Result:
    """One student's marks, as the gradebook has them."""

    receipt: Receipt
    marks: dict[str, float | None]  # None until a person has given it
    to_mark: list[str]
    notes: list[str]
    comments: dict[str, str]  # the formgrader's, by the answer's cell

    @property
    def total(self) -> float:
        return round(sum(filter(None, self.marks.values())), 2)


def marks_table(results: Sequence[Result], points: Mapping[str, float]) -> str:
    """CSV that a spreadsheet opens with its names intact, and none of them run as a formula."""
    header = ["student_id", "name", "total", "out_of", *points, "to_mark", "late", "file", "notes"]
    rows = [[*header, "comments"]]
    for result in results:
        receipt, comments = result.receipt, result.comments.items()
        # A number that a spreadsheet would keep as it is stays bare, so that look-ups find it.
        is_number = re.fullmatch(r"[1-9][0-9]{0,10}", receipt.student)
        texts = (
            " ".join(result.to_mark),
            "late" * receipt.late,
            receipt.file,
            "; ".join(result.notes),
            "\n".join(f"{cell.removesuffix('-code')}: {text}" for cell, text in comments),
        )
        numbers = result.total, sum(points.values()), *result.marks.values()
        rows.append(
            [
                receipt.student if is_number else text_to_cell(receipt.student),
                text_to_cell(receipt.name),
                *("" if number is None else f"{number:g}" for number in numbers),
                *map(text_to_cell, texts),
            ]
        )
    return "\ufeff" + "".join(csv_lines(rows))  # without this mark, Excel misreads accents


def feedback_page(
    assignment: str, result: Result, points: Mapping[str, float], report: Report
) -> str:
    """A page that stands alone: the student's answers, marks, comments and visible checks."""
    written = points.keys() - report.figures.keys()  # of the answers that are questions themselves
    # Of the receipt's notes, only why a file is unusable is for the student. No doubt is.
    unusable = result.receipt.notes[:1] if result.receipt.worth < Worth.BLANK else []
    return PAGE.render(
        notes=unusable + report.notes,
        assignment=assignment,
        result=result,
        points=points,
        report=report,
        written=written,
        render=render,
    )

"""The five laws, as checks of a course folder against its model.

Laws 1 and 3 are kept if the totals are the model's, which knows nothing of paths or of the order
of commands, and works out each total from that student's facts alone.
"""

import json
import re
from pathlib import Path

import pytest

from gpikit.ledger.storage.facts import QUIZ


class TotalInDoubtLeft(AssertionError):
    """A total that should have waited for a person has reached the gradebook."""


def check(course):
    """Fill the gradebook, check every law, and return the totals that left, by student."""
    exported = _exported(course)
    table = course.table()
    _no_total_in_doubt_leaves(course.model, exported)
    _each_wait_is_a_doubt(course)
    _each_total_is_the_models(course.model, exported, table)
    _same_work_has_the_same_mark(course.model, exported, table)
    _no_mark_is_lost(course)
    for id, row in table.items():
        if row["total"]:
            _all_pages_have_one_total(id, row, exported.get(id))
    return exported


def is_near(one, other):
    """Return whether two totals are the same to the hundredth."""
    return one == pytest.approx(other, abs=0.001)


def _exported(course):
    header, *lines = course.gradebook(course.export)[1]
    totals = {}
    for line in lines:
        id, total = course.system.cells_in(dict(zip(header, line, strict=True)))
        if total:
            totals[id] = float(total)
    return totals


def _no_total_in_doubt_leaves(model, exported):
    for doubt in model.doubts:
        left = sorted(doubt.ids.intersection(exported))
        if left:
            raise TotalInDoubtLeft(f"The totals of {left} left in spite of {doubt.kind.name}.")


def _each_wait_is_a_doubt(course):
    """Check that each student waits for just the reasons that the model has."""
    for student in course.model.students.values():
        holds = course.grades.the(student.id).holds
        doubts = course.model.doubts_on(student)
        texts = [flag.text for flag in holds]
        assert {flag.kind for flag in holds} == doubts, f"{student}: {texts}, and not {doubts}"


def _each_total_is_the_models(model, exported, table):
    for id, student in model.students.items():
        expected, found = model.total_of(student), exported.get(id)
        assert is_near(found, expected), f"{student}: {found}, not {expected}. {table.get(id)}"


def _same_work_has_the_same_mark(model, exported, table):
    """Check each question's mark, which depends on the work alone unless a person gave it."""
    for id in exported:
        for question, mark in model.marks_of(model.students[id]).items():
            assert is_near(float(table[id][question]), mark), f"{question} of {table[id]}"


def _no_mark_is_lost(course):
    for id, question, mark in course.model.said:
        given = course.grades.the(id).marked.given.get(QUIZ if question == "quiz" else question, ())
        assert mark in [each.mark for each in given], f"{id} has lost {mark} for {question}."


def _all_pages_have_one_total(id, row, exported):
    home = Path("grades/students", id)
    page = (home / "feedback.html").read_text()
    statement = page.partition('id="statement"')[2].partition("</table>")[0]
    if not statement:  # a mark is in doubt
        assert exported is None, f"{id} has a total in the gradebook, and none in the feedback."
        assert "still to settle" in page, f"The feedback does not tell {id} what is open."
        return
    *lines, last_line = map(float, re.findall(r'<td class="number">(?:<b>)?([-+\d.]+)', statement))
    totals = {
        "the feedback's heading": float(re.search(r"<h1>.*: ([\d.]+) of", page)[1]),
        "the statement's total": last_line,
        "the sum of the statement": sum(lines),
        "results.json": json.loads((home / "results.json").read_text())["score"],
    }
    if exported is not None:
        totals["the gradebook"] = exported
    for place, total in totals.items():
        assert is_near(total, float(row["total"])), f"{place} has {total} for {row}"
    is_called_final = "so far</h1>" not in page
    assert is_called_final == (exported is not None), f"The feedback misstates whether {id} waits."

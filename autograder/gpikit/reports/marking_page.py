"""written.html, on which answers are marked. It is one file that needs no server or network."""

import hashlib
import json
from collections.abc import Mapping, Sequence
from typing import Any

from ..common.files import folder_name
from ..common.markup import rendered
from ..common.pages import MATHJAX, page
from ..common.tables import as_text
from ..course.homework import Homework
from ..course.rubric import rubric_items
from ..course.spec import Question
from ..ledger.facts import FormerNames
from ..ledger.grades import Grades
from ..ledger.sheets.work_cell import work_cell
from ..ledger.standing import Standing
from .answers import Reading
from .wording import why_it_waits

HANDED_IN = ("handed-in.ipynb", "handed-in.py")
ELSEWHERE = (
    "has lost the heading",
    "has an earlier handout",
    "also handed in",
    "not graded:",
)  # flags


def handed_in_name(standing: Standing) -> str:
    """Return the name under which the student's folder has the file that was graded."""
    notebook, script = HANDED_IN
    return script if standing.verdict.source.lower().endswith(".py") else notebook


def _question(homework: Homework, question: Question) -> dict[str, Any]:
    model, rubric = homework.answers.written[question.id]
    return {
        "id": question.id,
        "title": question.title,
        "points": question.points,
        "prompt": rendered(question.prompt),
        "model": rendered(model),
        "rubric": [[item.percent, rendered(item.text)] for item in rubric_items(rubric)],
    }


def _item(
    standing: Standing, question: str, reading: Reading, course: str, former: Mapping[str, str]
) -> dict[str, Any]:
    entry, answer = standing.entries[question], reading.answers.get(question)
    work = work_cell(course, standing, question, entry, standing.answer_to(question))
    known = [*standing.given[question], *standing.undone[question]]
    note = ""
    if entry.waits:
        note = why_it_waits(entry.waits)
    elif question in standing.stale:
        note = "This notebook has not been read since the question changed. Run `gpikit grade`."
    elif not answer:
        note = "; ".join(flag for flag in standing.verdict.flags if flag.startswith(ELSEWHERE))
    return {
        "question": question,
        "key": f"{former.get(work.attempt, work.attempt)}.{work.on}.{question}",
        "token": str(work),
        "mark": entry.offered,
        "comment": entry.comment,
        "items": [] if entry.waits else entry.items,
        "merged": [mark.at for mark in known if mark.at],
        "note": note,
        "html": answer.html if answer else "",
        "model": answer.model if answer else "",
        "source": answer.source if answer else "",
    }


def marking_page(
    grades: Grades,
    course: str,
    readings: Mapping[Standing, Reading],
    questions: Sequence[Question],
    share: str = "",
) -> bytes:
    """A `share` is sent away, so it has no links to the grades folder."""
    homework = grades.homework
    # A browser may hold unsaved work under an attempt's former name.
    former = {
        id: key for names in grades.log.facts(FormerNames) for key, id in names.attempts.items()
    }
    # The order gives no name away, and stays when a roster renames students.
    order = sorted(readings, key=lambda standing: standing.attempt.id if standing.attempt else "")
    cells: dict[str, int] = {}  # most are the handout's, and are stored once
    students = [
        {
            "id": as_text(standing.id),
            "name": standing.name,
            "cells": [cells.setdefault(cell, len(cells)) for cell in readings[standing].notebook],
            "file": "" if share else [folder_name(standing.id), handed_in_name(standing)],
        }
        for standing in order
    ]
    data = {
        "course": hashlib.sha256(f"page {homework.secret} {homework.name}".encode()).hexdigest()[
            :12
        ],
        "sheet": "-".join(filter(None, ["marks", homework.name, share])),
        "questions": [_question(homework, question) for question in questions],
        "students": students,
        "cells": list(cells),
        "items": [
            _item(standing, question.id, readings[standing], course, former) | {"student": number}
            for question in questions
            for number, standing in enumerate(order)
        ],
    }
    # Within a script element, only these could end it or begin a comment.
    text = json.dumps(data, ensure_ascii=False).replace("</", "<\\/").replace("<!", "\\u003c!")
    return page("written", [MATHJAX, "marking.js"], homework=homework, share=share, data=text)

"""written.html, on which answers are marked. It needs no server or network."""

import hashlib
import json
from collections.abc import Mapping, Sequence
from dataclasses import asdict
from typing import Any

from ..common.files import folder_name
from ..common.markup import rendered
from ..common.pages import MATHJAX, page
from ..common.tables import as_text
from ..course.spec import Question
from ..ledger.facts import FormerNames
from ..ledger.grades import Grades
from ..ledger.standing import Standing
from .answers import Reading
from .marking_items import PageItem, is_for_a_person, page_item
from .pictures import Addressing, with_addresses

HANDED_IN = ("handed-in.ipynb", "handed-in.py")
SCRIPTS = [
    MATHJAX,
    "marking_rubric.js",
    "marking_edits.js",
    "marking_sheets.js",
    "marking_view.js",
    "marking.js",
]


def handed_in_name(standing: Standing) -> str:
    """Return the name under which the student's folder has the file that was graded."""
    notebook, script = HANDED_IN
    return script if standing.verdict.source.lower().endswith(".py") else notebook


def marking_page(
    grades: Grades,
    course_id: str,
    readings: Mapping[Standing, Reading],
    questions: Sequence[Question],
    addressing: Addressing,
    share: str = "",
) -> bytes:
    """Return the page. A `share` is sent away, so it has no links to the grades folder."""
    homework = grades.homework
    # The order gives no name away, and stays when a roster renames students.
    order = sorted(readings, key=lambda standing: standing.attempt.id if standing.attempt else "")
    items = _items(
        grades, course_id, {standing: readings[standing] for standing in order}, questions
    )
    for item in items:
        if "html" in item:
            item["html"] = with_addresses(item["html"], addressing)
    asked = {item["question"] for item in items}

    cells: dict[str, int] = {}  # most are the handout's, and are stored once
    students = []
    for standing in order:
        own = [cells.setdefault(cell, len(cells)) for cell in readings[standing].notebook]
        file = "" if share else [folder_name(standing.id), handed_in_name(standing)]
        students.append(
            {"id": as_text(standing.id), "name": standing.name, "cells": own, "file": file}
        )
    page_name = f"page {homework.secret} {homework.name}"
    data = {
        "course": hashlib.sha256(page_name.encode()).hexdigest()[:12],
        "assignment": homework.name,
        "sheet": "-".join(filter(None, ["marks", homework.name, share])),
        "questions": [_question(grades, q) for q in _written_first(questions) if q.id in asked],
        "students": students,
        "cells": list(cells),
        "items": items,
    }
    # Within a script element, only these could end it or begin a comment.
    text = json.dumps(data, ensure_ascii=False).replace("</", "<\\/").replace("<!", "\\u003c!")
    return page("written", SCRIPTS, homework=homework, share=share, data=text)


def _written_first(questions: Sequence[Question]) -> list[Question]:
    return sorted(questions, key=lambda question: question.kind != "written")


def _items(
    grades: Grades,
    course_id: str,
    readings: Mapping[Standing, Reading],
    questions: Sequence[Question],
) -> list[PageItem]:
    former: dict[str, str] = {}
    for names in grades.log.facts(FormerNames):
        former |= {id: key for key, id in names.attempts.items()}
    items = []
    for question in _written_first(questions):
        own = []
        for number, (standing, reading) in enumerate(readings.items()):
            if is_for_a_person(standing, question):
                item = page_item(standing, question, reading, course_id, former)
                own.append(item | {"student": number})
        items += sorted(own, key=lambda item: item.get("group", ""))
    return items


def _question(grades: Grades, question: Question) -> dict[str, Any]:
    scheme, written = grades.schemes[question.id], grades.homework.answers.written.get(question.id)
    return {
        "id": question.id,
        "title": question.title if written else f"Code: {question.id}",
        "points": question.points,
        "prompt": rendered(question.prompt),
        "model": rendered(written.answer) if written else "",
        "isCode": scheme.is_for_code,
        "rubric": [asdict(item) | {"html": rendered(item.text)} for item in scheme.items],
        "added": [asdict(item) for item in scheme.added],
    }

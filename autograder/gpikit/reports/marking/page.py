"""written.html, on which answers are marked. It needs no server or network."""

import hashlib
import json
from collections import defaultdict
from collections.abc import Mapping, Sequence
from dataclasses import asdict
from typing import Any

from ...common.files import folder_name
from ...common.markup import rendered
from ...common.pages import MATHJAX, page
from ...common.tables import as_text
from ...course.assignments.question import Question
from ...ledger.grades import Grades
from ...ledger.standing import Standing
from ...ledger.storage.facts import FormerNames
from ..notebooks.answers import Reading
from ..notebooks.pictures import Addressing
from .items import PageItem, is_for_a_person
from .order import like_together, student_numbers

HANDED_IN = ("handed-in.ipynb", "handed-in.py")
SCRIPTS = [MATHJAX, "marking/main.js"]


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
    numbers = student_numbers(grades)
    readings = {each: readings[each] for each in sorted(readings, key=numbers.__getitem__)}
    places = {standing: place for place, standing in enumerate(readings)}
    former_names = _former_names(grades)

    asked = []
    items = []
    for question in _written_first(questions):
        own = _items_on(question, readings)
        if own:
            asked.append(_question(grades, question))
        for item in own:
            about_it = item.as_data(course_id, former_names, addressing)
            items.append(about_it | {"student": places[item.standing]})

    students, cells = _students_and_cells(readings, numbers, with_links=not share)
    page_name = f"page {homework.secret} {homework.name}"
    data = {
        "course": hashlib.sha256(page_name.encode()).hexdigest()[:12],
        "assignment": homework.name,
        "sheet": "-".join(filter(None, ["marks", homework.name, share])),
        "questions": asked,
        "students": students,
        "cells": cells,
        "answers": items,
    }
    return page("written", SCRIPTS, homework=homework, share=share, data=_for_a_script(data))


def _former_names(grades: Grades) -> dict[str, str]:
    """Return the name that each attempt had in an earlier format, by its id."""
    former_names = {}
    for names in grades.log.facts(FormerNames):
        for name, id in names.attempts.items():
            former_names[id] = name
    return former_names


def _for_a_script(data: dict[str, Any]) -> str:
    """Return JSON with nothing in it that could end a script element or begin a comment."""
    text = json.dumps(data, ensure_ascii=False)
    return text.replace("</", "<\\/").replace("<!", "\\u003c!")


def _written_first(questions: Sequence[Question]) -> list[Question]:
    return sorted(questions, key=lambda question: question.kind != "written")


def _items_on(question: Question, readings: Mapping[Standing, Reading]) -> list[PageItem]:
    """Return the work to offer on a question, with like answers next to each other."""
    items = []
    for standing, reading in readings.items():
        if is_for_a_person(standing, question):
            items.append(PageItem(standing, question, reading))
    if question.kind != "written":
        return sorted(items, key=lambda item: item.group)
    groups = defaultdict(list)
    for item in items:
        groups[item.group or item.standing].append(item)
    members = list(groups.values())
    order = like_together([first.answer.source for first, *_ in members])
    return [item for place in order for item in members[place]]


def _students_and_cells(
    readings: Mapping[Standing, Reading], numbers: Mapping[Standing, int], with_links: bool
) -> tuple[list[dict[str, Any]], list[str]]:
    """Return the students, and the cells of their notebooks, which they refer to by number.

    Most cells are the handout's, and so are stored once for all.
    """
    places: dict[str, int] = {}
    students = []
    for standing, reading in readings.items():
        cells = [places.setdefault(cell, len(places)) for cell in reading.notebook]
        file = [folder_name(standing.id), handed_in_name(standing)] if with_links else ""
        who = {"id": as_text(standing.id), "name": standing.name, "number": numbers[standing]}
        students.append(who | {"cells": cells, "file": file})
    return students, list(places)


def _question(grades: Grades, question: Question) -> dict[str, Any]:
    """Return what the page's scripts are told of a question."""
    scheme = grades.schemes[question.id]
    written = grades.homework.answers.written.get(question.id)
    if written:
        title = question.title
        model = rendered(written.answer)
    else:
        title = f"Code: {question.id}"
        model = ""
    return {
        "id": question.id,
        "title": title,
        "points": question.points,
        "prompt": rendered(question.prompt),
        "model": model,
        "isCode": scheme.is_for_code,
        "rubric": [asdict(item) | {"html": rendered(item.text)} for item in scheme.items],
        "added": [asdict(item) for item in scheme.added],
    }

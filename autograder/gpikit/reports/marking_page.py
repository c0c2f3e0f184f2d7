"""written.html, on which answers are marked. It is one file that needs no server or network."""

import hashlib
import json
from collections.abc import Mapping, Sequence
from typing import Any

from gpikit_assignments.spec import Question

from ..common.files import folder_name
from ..common.markup import rendered
from ..common.pages import MATHJAX, page
from ..common.tables import as_text
from ..course.homework import Homework
from ..course.rubric import rubric_items
from ..ledger.sheets import offered, token_for
from ..ledger.standing import Standing
from .answers import Answer, Reading

ELSEWHERE = (
    "has lost the heading",
    "has an earlier handout",
    "also handed in",
    "not graded:",
)  # flags


def handed_in_name(standing: Standing) -> str:
    return "handed-in.py" if standing.verdict.source.lower().endswith(".py") else "handed-in.ipynb"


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


def _item(standing: Standing, number: int, question: str, answer: Answer | None) -> dict[str, Any]:
    entry, on = standing.entries[question], standing.on(question)[0]
    token = token_for(standing, question, entry, on)
    doubts = [flag for flag in standing.verdict.flags if flag.startswith(ELSEWHERE)]
    return {
        "student": number,
        "question": question,
        "key": f"{token.attempt}.{on}.{question}",
        "token": str(token),
        "mark": offered(entry),
        "comment": entry.comment,
        "items": [] if entry.waits else entry.items,
        "merged": [given.mark.at for given in standing.given[question] if given.mark.at],
        "note": entry.waits or ("" if answer else "; ".join(doubts)),
        "html": answer.html if answer else "",
        "model": answer.model if answer else "",
        "source": answer.source if answer else "",
    }


def marking_page(
    homework: Homework,
    readings: Mapping[Standing, Reading],
    questions: Sequence[Question],
    share: str = "",
) -> bytes:
    """A `share` is sent away, so it has no links to the grades folder."""
    # The order gives no name away, and stays when a roster renames students.
    order = sorted(readings, key=lambda standing: standing.attempt.key if standing.attempt else "")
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
            _item(standing, number, question.id, readings[standing].answers.get(question.id))
            for question in questions
            for number, standing in enumerate(order)
        ],
    }
    # Within a script element, only these could end it or begin a comment.
    text = json.dumps(data, ensure_ascii=False).replace("</", "<\\/").replace("<!", "\\u003c!")
    return page("written", [MATHJAX, "marking.js"], homework=homework, share=share, data=text)

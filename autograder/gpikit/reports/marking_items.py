"""What the marking page shows of one answer, or of one function that a person may look at."""

from collections.abc import Mapping
from dataclasses import asdict
from typing import Any

from ..course.spec import Question
from ..grading.verdict import QuestionResult
from ..ledger.facts import Mark
from ..ledger.sheets.work_cell import work_cell
from ..ledger.standing import Standing
from .answers import Reading
from .reasons import reasons
from .wording import why_it_is_blocked, why_it_waits

# The judge's flags which say that an answer may lie elsewhere.
ELSEWHERE = ("has lost the heading", "has an earlier handout", "also handed in", "not graded:")
UNREAD = "This notebook has not been read since the question changed. Run `gpikit grade`."
PageItem = dict[str, Any]


def is_for_a_person(standing: Standing, question: Question) -> bool:
    """Return whether the page has this student's work on this question."""
    if question.kind == "written":
        return True
    result = standing.verdict.questions.get(question.id)
    if result is None:
        return False
    was_marked = bool(standing.markings[question.id].heads)
    return was_marked or result.needs_a_person or result.is_unexplained(question)


def page_item(
    standing: Standing,
    question: Question,
    reading: Reading,
    course_id: str,
    former: Mapping[str, str],
) -> PageItem:
    """Return the item. `former` has the names that attempts had in an earlier format."""
    id, marking = question.id, standing.markings[question.id]
    same, changed = _keys(standing, id, former)
    known = [*standing.given[id], *standing.undone[id]]
    item = {
        "question": id,
        "keys": same,
        "keysOfEarlierAnswers": changed,
        "work": str(work_cell(course_id, standing, id, marking, standing.answer_to(id))),
        "mark": marking.offered,
        "comment": marking.comment,
        "ticks": marking.ticks.ticked if marking.ticks else [],
        "offset": marking.ticks.offset if marking.ticks else 0,
        "line": f"{marking.line.cell}:{marking.line.line}:{marking.line.file}"
        if marking.line
        else "",
        "merged": [mark.at for mark in known if mark.at],
        "note": _note(standing, question, reading),
    }
    if question.kind != "written":
        is_needed = id in standing.blocked or bool(marking.waits)
        return item | _of_code(standing.verdict.questions[id], question, is_needed)
    answer = reading.answers.get(id)
    return item | {
        "html": answer.html if answer else "",
        "model": answer.model if answer else "",
        "source": answer.source if answer else "",
    }


def _keys(
    standing: Standing, question: str, former: Mapping[str, str]
) -> tuple[list[str], list[str]]:
    """Return the names under which a browser may hold work on this answer, and on earlier ones.

    The first is that of the attempt which counts.
    """
    attempts = sorted(standing.attempts + standing.withdrawn, key=lambda a: a != standing.attempt)
    same, changed = list[str](), list[str]()
    for attempt in attempts:
        on = attempt.verdict.digests.get(question, attempt.verdict.digest)
        a_mark = Mark(attempt=attempt.id, question=question, on=on, mark=0, comment="", out_of=0)
        keys = same if standing.is_current(a_mark) else changed
        for name in dict.fromkeys([attempt.id, former.get(attempt.id, attempt.id)]):
            keys.append(f"{name}.{on}.{question}")
    return same, changed


def _note(standing: Standing, question: Question, reading: Reading) -> str:
    if waits := standing.markings[question.id].waits:
        return why_it_waits(waits)
    if question.id in standing.stale:
        return UNREAD
    if question.id in standing.blocked:
        return f"This {why_it_is_blocked(standing.blocked[question.id])}. The total waits."
    if question.kind == "written" and question.id not in reading.answers:
        return "; ".join(flag for flag in standing.verdict.flags if flag.startswith(ELSEWHERE))
    return ""


def _of_code(result: QuestionResult, question: Question, is_needed: bool) -> PageItem:
    failures = [check.text for check in result.checks if not check.passed and check.text]
    return {
        "code": [asdict(excerpt) for excerpt in result.code],
        "failure": result.smallest_failure or next(iter(failures), ""),
        "findings": " ".join(filter(None, [result.hint, *reasons(result, question)])),
        "gradersMark": result.mark(question),
        "group": "" if result.needs_a_person else result.behaviour,
        "isOptional": not is_needed,
        "passes": result.is_perfect,
    }

"""coursekit/checks.json: what the handout needs to run the public checks and to give hints."""

import json
from collections.abc import Sequence
from typing import Any

from gpikit_assignments.coursekit.cases import Case, Check
from gpikit_assignments.coursekit.codec import encoded
from gpikit_assignments.coursekit.diagnose import Sketch
from gpikit_assignments.coursekit.written import sections

from ..common.names import digest_of_bytes
from ..course.homework import Homework
from ..course.known_mistakes import forms_of
from ..course.lesson import Lesson
from ..course.spec import Question
from ..submissions.written import heading_of

RoundedSketch = tuple[str, tuple[float, ...]]


def public_data(lesson: Lesson) -> bytes:
    """Return the file's contents. No hidden check is among them."""
    homework = lesson.homework
    checks = homework.function_checks + homework.experiment_checks(lesson.variant.problem)
    public = [check for check in checks if not check.hidden]
    questions = {}
    for question in homework.autograded:
        questions[question.id] = _question_data(homework, question, public)
    given = homework.assignment.given.files
    data = {
        "questions": questions,
        "written": _lines_handed_out(lesson),
        "limits": homework.limits._asdict(),
        "given": {name: digest_of_bytes(contents) for name, contents in given.items()},
    }
    return json.dumps(encoded(data), separators=(",", ":")).encode()


def _question_data(
    homework: Homework, question: Question, public: Sequence[Check]
) -> dict[str, Any]:
    checks = [check for check in public if check.question == question.id]
    cases: list[Case] = []
    for check in checks:
        cases += check.cases
    uses = question.uses if question.kind == "function" else ()
    return {"checks": checks, "uses": uses, **_suspects(homework, question.id, cases)}


def _lines_handed_out(lesson: Lesson) -> dict[str, list[str]]:
    """Return the lines in each written question's section that are not the student's answer."""
    homework = lesson.homework
    lines: dict[str, list[str]] = {question.id: [] for question in homework.of_kind("written")}
    for id, cell in sections(lesson.filled({}), heading_of(homework)):
        if id in lines:
            lines[id] += [line.strip() for line in cell["source"].splitlines()]
    return lines


def _suspects(homework: Homework, question: str, cases: list[Case]) -> dict[str, Any]:
    """Return what each catalogued mistake gives on each public case, and none of its source.

    Many give the same, so each sketch is listed once, and a suspect has indices into that list.
    """
    index_of: dict[RoundedSketch, int] = {}
    suspects = []
    for form in forms_of(homework.answers, question):
        mistake = form.mistake
        indices = []
        if mistake.sign in ("outputs", "verdicts"):  # the other signs need no sketch
            for case in cases:
                sketch = _rounded(form.sketch(case))
                indices.append(index_of.setdefault(sketch, len(index_of)))
        suspects.append([mistake.id, mistake.hint, mistake.sign, indices])
    return {"suspects": suspects, "sketches": list(index_of)}


def _rounded(sketch: Sketch) -> RoundedSketch:
    numbers = tuple(float(f"{number:.11g}") for number in sketch.numbers)
    return str(sketch.kind), numbers

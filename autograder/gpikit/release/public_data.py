"""coursekit/checks.json: what the handout needs to run the public checks and to give hints."""

import contextlib
import functools
import json
import zipfile
import zlib
from collections.abc import Sequence
from typing import Any

from gpikit_assignments.coursekit.cases import Case, Check, Tabulated
from gpikit_assignments.coursekit.codec import decoded, encoded
from gpikit_assignments.coursekit.diagnose import Sketch
from gpikit_assignments.coursekit.replay import following
from gpikit_assignments.coursekit.written import sections

from .. import __version__
from ..common.names import digest_of_bytes, name_of
from ..course.homework import Homework, digest_of_checks
from ..course.known_mistakes import forms_of
from ..course.lesson import Lesson
from ..course.requirements import packages_in
from ..course.spec import Question
from ..submissions.written import heading_of

PUBLIC_DATA_FILE = "coursekit/checks.json"
RoundedSketch = tuple[str, tuple[float, ...], tuple["RoundedSketch", ...]]


def public_data(lesson: Lesson) -> bytes:
    """Return the file's contents. No hidden check is among them."""
    homework = lesson.homework
    checks = homework.function_checks + homework.experiment_tests
    checks += homework.experiment_checks(lesson.variant.problem)
    public = [check for check in checks if not check.hidden]
    earlier = _in_the_last_handout(homework)
    questions = {}
    for question in homework.autograded:
        last = earlier.get(question.id, {})
        questions[question.id] = _question_data(homework, question, public, last)
    given = homework.assignment.given.files
    requirements = homework.assignment.file("requirements.txt")
    data = {
        "questions": questions,
        "written": _lines_handed_out(lesson, "written"),
        "experiments": _lines_handed_out(lesson, "experiment"),
        "libraries": packages_in(requirements.read_text("utf-8-sig")) if requirements else [],
        "limits": homework.limits._asdict(),
        "given": {name: digest_of_bytes(contents) for name, contents in given.items()},
    }
    return json.dumps(encoded(data), separators=(",", ":")).encode()


def _question_data(
    homework: Homework, question: Question, public: Sequence[Check], last: dict[str, Any]
) -> dict[str, Any]:
    checks = [check for check in public if check.question == question.id]
    cases: list[Case] = []
    for check in checks:
        cases += check.cases
    # Running every mistake takes most of a build, so it is done only if something has changed.
    made_from = _all_that_decides_the_suspects(homework, question.id, checks)
    if last.get("made_from") == made_from:
        suspects = {"suspects": last["suspects"], "sketches": last["sketches"]}
    else:
        suspects = _suspects(homework, question.id, cases)
    limits = homework.limits_of(question)
    return {
        "checks": checks,
        "uses": question.uses,
        "sets": question.sets,
        "limits": {
            "call_seconds": limits.call_seconds,
            "question_seconds": limits.question_seconds,
        },
        "made_from": made_from,
        **suspects,
    }


def _in_the_last_handout(homework: Homework) -> dict[str, Any]:
    """Return the data on each question in the handout that was built last, if there is one."""
    with contextlib.suppress(OSError, KeyError, ValueError, zipfile.BadZipFile, zlib.error):
        with zipfile.ZipFile(homework.release / "handout.zip") as archive:
            text = archive.read(f"{homework.name}/{PUBLIC_DATA_FILE}")
        return dict(decoded(json.loads(text))["questions"])
    return {}


def _all_that_decides_the_suspects(homework: Homework, question: str, checks: list[Check]) -> str:
    answers = homework.answers
    forms = []
    for form in forms_of(answers, question):
        mistake = form.mistake
        forms.append([mistake.id, mistake.hint, mistake.sign, mistake.fuel, form.source])
    if not forms:
        return ""
    given = {name: digest_of_bytes(data) for name, data in answers.given.files.items()}
    return name_of(__version__, answers.script(), forms, given, digest_of_checks(checks))


def _lines_handed_out(lesson: Lesson, kind: str) -> dict[str, list[str]]:
    """Return the lines in each such question's section that are not the student's answer."""
    homework = lesson.homework
    lines: dict[str, list[str]] = {question.id: [] for question in homework.of_kind(kind)}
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
        indices: list[Any] = []
        if mistake.sign in ("outputs", "chance", "verdicts"):  # the other signs need no sketch
            for case in cases:
                own = []
                for each in [case, *_rows_of(case)]:
                    own.append(index_of.setdefault(_rounded(form.sketch(each)), len(index_of)))
                indices.append(own if len(own) > 1 else own[0])
        suspects.append([mistake.id, mistake.hint, mistake.sign, indices])
    return {"suspects": suspects, "sketches": list(index_of)}


@functools.lru_cache(maxsize=64)
def _rows_of(case: Case) -> list[Case]:
    """Return the case as it stands after each record in its table, if it has one."""
    if not isinstance(case.expected, Tabulated):
        return []
    return [following(case, record, result, objection="") for record, result in case.expected.rows]


def _rounded(sketch: Sketch) -> RoundedSketch:
    numbers = tuple(float(f"{number:.11g}") for number in sketch.numbers)
    return str(sketch.kind), numbers, tuple(map(_rounded, sketch.others))

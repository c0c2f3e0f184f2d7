"""From records and the marks sheet to every file in the grades folder."""

import json
import statistics
from collections import defaultdict
from collections.abc import Iterator, Mapping
from pathlib import Path
from typing import Any

from ..common.files import write_tree
from ..common.markup import rendered
from ..common.pages import page, shown, template
from ..common.tables import as_text, csv_text
from ..course.homework import Homework
from ..course.lesson import prompts
from ..grading.record import GRADED, Record
from ..ledger import marks
from ..ledger.marks import Sheet, total, unmarked
from ..ledger.staging import RECORD, GradesFolder, student_folder
from . import answers
from .results import results, why_no_score

BINS = 10


def publish(
    homework: Homework,
    folder: GradesFolder,
    by_student: Mapping[str, Record],
    left_out: Mapping[str, str],
) -> dict[str, list[str]]:
    """Stages every file, and returns what needs a person's attention, by student."""
    records = sorted(by_student.values(), key=lambda record: record.student)
    names = marks.names_of(records)
    sheet = Sheet(folder.path / marks.FILE, homework, names)
    for record in records:
        record.marks = sheet.marks(record)
        blocked = [id for id, question in record.questions.items() if question.obstacle]
        record.held = [id for id in blocked if sheet.entry(record.student, id).mark is None]
    attention = _attention(homework, records)
    for record in records:
        write_tree(
            student_folder(folder.staging, record.student), _own_files(homework, record, sheet)
        )
    files = {
        "grades.csv": _grades_csv(homework, records, attention),
        "report.html": page(
            "report",
            homework=homework,
            attention=attention,
            left_out=left_out,
            **_summary(homework, records),
        ),
    }
    _write_marking_page(homework, folder, records, sheet)
    # Read once more, so that what someone saved a moment ago is not lost.
    if longer := Sheet(folder.path / marks.FILE, homework, names).extended(records):
        files[marks.FILE] = longer
    write_tree(folder.staging, files)
    return attention


def _own_files(homework: Homework, record: Record, sheet: Sheet) -> dict[str, bytes]:
    entries = {
        question.id: sheet.entry(record.student, question.id) for question in homework.questions
    }
    feedback = page(
        "feedback",
        homework=homework,
        record=record,
        entries=entries,
        total=total(record),
        waiting=unmarked(record),
        no_score="" if record.scored else why_no_score(record),
    )
    return {
        RECORD: record.to_bytes(),
        "results.json": json.dumps(results(homework, record)).encode(),
        "feedback.html": feedback,
    }


def _attention(homework: Homework, records: list[Record]) -> dict[str, list[str]]:
    carriers = defaultdict(list)
    for record in records:
        carriers[record.variant].append(record.student)
    attention = {}
    for record in records:
        flags = [f"{record.status}: {record.cause}".removesuffix(": ")] * (
            not record.scored
        ) + record.flags
        if record.variant and len(sharing := carriers[record.variant]) > 1:
            others = [student for student in sharing[:5] if student != record.student]
            flags.append(f"has the same variant as {', '.join(others)}")
        if record.status == GRADED and (
            new := [q.id for q in homework.autograded if q.id not in record.questions]
        ):
            flags.append(f"has not been graded on {', '.join(new)}: grade it again")
        if record.marked.get("marks") and record.marked["digest"] != record.digest:
            flags.append("has changed since its rows in marks.csv were filled in: check them")
        if not record.confined:
            flags.append("graded with --unconfined")
        if flags:
            attention[record.student] = flags
    return attention


def _grades_csv(
    homework: Homework, records: list[Record], attention: Mapping[str, list[str]]
) -> bytes:
    rows = [
        ["student", "status", *(question.id for question in homework.questions), "total", "flags"]
    ]
    for record in records:
        waiting = len(unmarked(record)) * record.scored
        flags = attention.get(record.student, []) + [f"{waiting} still to mark"] * bool(waiting)
        points = map(shown, [*record.marks.values(), total(record)])
        rows.append([as_text(record.student), record.status, *points, as_text("; ".join(flags))])
    return csv_text(rows).encode(errors="replace")


def _summary(homework: Homework, records: list[Record]) -> dict[str, Any]:
    scored = [record for record in records if record.scored]
    waiting = sum(len(unmarked(record)) for record in scored)
    # Until all are marked, written answers would only blur the picture.
    counted = homework.autograded if waiting else homework.questions
    out_of = sum(question.points for question in counted)
    sums = [sum(record.marks[q.id] or 0 for q in counted) for record in scored]
    places = [min(BINS - 1, int(BINS * points / (out_of or 1) + 1e-9)) for points in sums]
    by_question = []
    for question in homework.questions:
        given = [mark for record in scored if (mark := record.marks[question.id]) is not None]
        by_question.append(
            (question, statistics.fmean(given) if given else None, given.count(question.points))
        )
    made = defaultdict(list)
    for record in scored:
        for id, result in record.questions.items():
            if result.mistake:
                made[id, result.mistake, result.hint].append(record.student)
    return {
        "rows": [(record, total(record), len(unmarked(record))) for record in records],
        "scored": len(scored),
        "waiting": waiting,
        "out_of": out_of,
        "median": statistics.median(sums) if sums else None,
        "bins": [places.count(place) for place in range(BINS)],
        "by_question": by_question,
        "mistakes": sorted(made.items(), key=lambda item: (-len(item[1]), item[0])),
        "unconfined": sum(not record.confined for record in records),
    }


def _write_marking_page(
    homework: Homework, folder: GradesFolder, records: list[Record], sheet: Sheet
) -> None:
    def given(question: str) -> Iterator[tuple[Record, Any, marks.Entry]]:
        """One at a time, so that a large class's answers are never all in memory."""
        for record in records:
            if record.status == GRADED:
                path: Path = folder.newest(record.student, answers.FILE)
                answer = json.loads(path.read_bytes()).get(question) if path.exists() else None
                yield record, answer, sheet.entry(record.student, question)

    sections = [
        (
            q,
            rendered(prompts(homework.assignment)[q.id]),
            *map(rendered, homework.answers.written(q.id)),
            given(q.id),
        )
        for q in homework.of_kind("written")
    ]
    with (folder.staging / "written.html").open("w", encoding="utf-8", errors="replace") as file:
        file.writelines(template("written").generate(homework=homework, sections=sections))

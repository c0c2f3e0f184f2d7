"""Every derived file in the grades folder, written from the grades alone."""

import json
import shutil
from pathlib import Path

from ..common.files import folder_name, write_if_changed
from ..common.pages import MATHJAX, script
from ..grading.verdict import Status
from ..ledger.grades import Grades
from ..ledger.standing import Standing
from ..submissions.candidates import Fetch
from . import grades_table
from .answers import Reading, stored_reading
from .class_report import class_report
from .feedback import Feedback
from .marking_page import HANDED_IN, handed_in_name, marking_page
from .results import results
from .similarity import likenesses
from .wording import attention_in

RESULTS, FEEDBACK = "results.json", "feedback.html"


def readings_of(grades: Grades, fetch: Fetch) -> dict[Standing, Reading]:
    """Return the readings of those with work to mark. A group's is under its first member."""
    readings, seen = {}, set()
    for standing in grades.standings:
        if standing.verdict.status is Status.GRADED and standing.attempt not in seen:
            seen.add(standing.attempt)
            readings[standing] = stored_reading(fetch, standing.verdict.answers)
    return readings


def publish(grades: Grades, fetch: Fetch, course: str, folder: Path) -> None:
    """Write all the pages and tables. `course` is the ledger's name for the course."""
    readings, attention = readings_of(grades, fetch), attention_in(grades)
    write_if_changed(folder / MATHJAX, script(MATHJAX).encode())
    _remove_former_students(grades, folder)
    for standing in grades.standings:
        reading = readings.get(standing) or stored_reading(fetch, standing.verdict.answers)
        _write_student(standing, reading, fetch, folder / "students" / folder_name(standing.id))
    written = grades.homework.of_kind("written")
    write_if_changed(folder / "written.html", marking_page(grades, course, readings, written))
    alike = likenesses({standing: reading.phrases for standing, reading in readings.items()})
    write_if_changed(folder / "report.html", class_report(grades, attention, alike))
    write_if_changed(folder / grades_table.FILE, grades_table.grades_table(grades, attention))


def _remove_former_students(grades: Grades, folder: Path) -> None:
    names = {folder_name(standing.id) for standing in grades.standings}
    for home in folder.glob("students/*/"):
        is_ours = any((home / name).exists() for name in (RESULTS, FEEDBACK, *HANDED_IN))
        if home.name not in names and is_ours:
            shutil.rmtree(home)


def _write_student(standing: Standing, reading: Reading, fetch: Fetch, home: Path) -> None:
    verdict = standing.verdict
    added = 0 if standing.total is None else round(standing.total - standing.earned, 2)
    outcome = results(standing.homework, verdict, standing.marks, added)
    files = {
        RESULTS: json.dumps(outcome).encode(),
        FEEDBACK: Feedback(standing, reading).page(f"../../{MATHJAX}"),
    }
    for file in standing.attempt.upload.files if standing.attempt else ():
        if file.path == verdict.source:
            files[handed_in_name(standing)] = fetch(file.digest)
    for name, data in files.items():
        write_if_changed(home / name, data)
    for name in HANDED_IN:
        if name not in files:
            (home / name).unlink(missing_ok=True)  # it may be someone else's by now

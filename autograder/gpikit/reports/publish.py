"""Every derived file in the grades folder. One that is lost or cut short is written again."""

import contextlib
import hashlib
import json
import shutil
from collections.abc import Mapping
from pathlib import Path

from .. import __version__
from ..common.files import folder_name, write_if_changed, write_whole
from ..common.pages import MATHJAX, script
from ..grading.verdict import Status
from ..ledger.database import verdict_json
from ..ledger.standing import Class, Standing
from . import grades_table
from .answers import Reading, stored_reading
from .class_report import class_report
from .feedback import Feedback
from .marking_page import handed_in_name, marking_page
from .results import results
from .similarity import likenesses

STAMPS = ".stamps.json"  # what each student's files were made from
OWN_FILES = ("results.json", "feedback.html")


def not_graded(course: Class) -> list[str]:
    """Files that are nobody's, until a person assigns or drops them."""
    return [f"attempt {stray.number}: {stray.upload.origin}" for stray in course.strays]


def readings_of(course: Class) -> dict[Standing, Reading]:
    """For those with work to mark. A group's is under its first member."""
    firsts = {s.attempt: s for s in course.standings[::-1] if s.verdict.status is Status.GRADED}
    return {s: stored_reading(course.ledger, s.verdict.answers) for s in reversed(firsts.values())}


def publish(course: Class, folder: Path, attention: Mapping[str, list[str]]) -> None:
    homework, readings = course.homework, readings_of(course)
    write_if_changed(folder / MATHJAX, script(MATHJAX).encode())
    _write_students(course, folder)
    write_whole(
        folder / "written.html", marking_page(homework, readings, homework.of_kind("written"))
    )
    alike = likenesses({standing: reading.phrases for standing, reading in readings.items()})
    write_whole(folder / "report.html", class_report(course, attention, not_graded(course), alike))
    write_whole(folder / grades_table.FILE, grades_table.grades_table(course, attention))


def _stamp(standing: Standing, settings: str) -> str:
    inputs = (
        settings,
        standing.name,
        standing.entries,
        standing.extras,
        standing.is_final,
        standing.total,
    )
    data = repr(inputs).encode(errors="replace") + verdict_json(standing.verdict)
    return hashlib.sha256(data).hexdigest()[:16]


def _write_students(course: Class, folder: Path) -> None:
    old: dict[str, str] = {}
    with contextlib.suppress(OSError, ValueError, TypeError):
        old = dict(json.loads((folder / STAMPS).read_bytes()))
    (folder / STAMPS).unlink(missing_ok=True)  # it is not true while files are being replaced
    standings = {folder_name(standing.id): standing for standing in course.standings}
    for home in folder.glob("students/*/"):
        if home.name not in standings and (home / OWN_FILES[0]).exists():
            shutil.rmtree(home)
    settings = repr((__version__, course.homework.questions, course.homework.hidden_visibility))
    stamps = {name: _stamp(standing, settings) for name, standing in standings.items()}
    for name, standing in standings.items():
        home = folder / "students" / name
        if old.get(name) != stamps[name] or not all((home / file).exists() for file in OWN_FILES):
            _write_student(course, standing, home)
    write_whole(folder / STAMPS, json.dumps(stamps).encode())


def _write_student(course: Class, standing: Standing, home: Path) -> None:
    verdict = standing.verdict
    added = 0 if standing.total is None else round(standing.total - standing.earned, 2)
    outcome = results(course.homework, verdict, standing.marks, added)
    feedback = Feedback(standing, stored_reading(course.ledger, verdict.answers))
    files = {
        "results.json": json.dumps(outcome).encode(),
        "feedback.html": feedback.page(f"../../{MATHJAX}"),
    }
    for file in standing.attempt.upload.files if standing.attempt else ():
        if file.path == verdict.source:
            files[handed_in_name(standing)] = course.ledger.fetch(file.digest)
    for name, data in files.items():
        write_if_changed(home / name, data)

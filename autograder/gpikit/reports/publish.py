"""Every derived file in the grades folder. One that is lost or cut short is written again."""

import contextlib
import hashlib
import json
import shutil
from collections.abc import Mapping
from pathlib import Path

from .. import __version__
from ..common.files import folder_name, write_whole
from ..ledger.standing import Class, Standing
from . import grades_table
from .class_report import class_report
from .feedback import feedback_page
from .marking_page import marking_page
from .results import results

STAMPS = ".stamps.json"  # what each student's files were made from
OWN_FILES = ("results.json", "feedback.html")


def not_graded(course: Class) -> list[str]:
    """Files that are nobody's, until a person assigns or drops them."""
    return [f"attempt {stray.number}: {stray.upload.origin}" for stray in course.strays]


def publish(course: Class, folder: Path, attention: Mapping[str, list[str]]) -> None:
    _write_students(course, folder)
    write_whole(folder / "written.html", marking_page(course))
    write_whole(folder / "report.html", class_report(course, attention, not_graded(course)))
    write_whole(folder / grades_table.FILE, grades_table.grades_table(course, attention))


def _stamp(standing: Standing) -> str:
    inputs = (
        __version__,
        standing.homework.questions,
        standing.homework.hidden_visibility,
        standing.name,
        standing.verdict,
        standing.entries,
        standing.adjustments,
        standing.total,
    )
    return hashlib.sha256(repr(inputs).encode(errors="replace")).hexdigest()[:16]


def _write_students(course: Class, folder: Path) -> None:
    old: dict[str, str] = {}
    with contextlib.suppress(OSError, ValueError, TypeError):
        old = dict(json.loads((folder / STAMPS).read_bytes()))
    (folder / STAMPS).unlink(missing_ok=True)  # it is not true while files are being replaced
    standings = {folder_name(standing.id): standing for standing in course.standings}
    for home in folder.glob("students/*/"):
        if home.name not in standings and (home / OWN_FILES[0]).exists():
            shutil.rmtree(home)
    stamps = {name: _stamp(standing) for name, standing in standings.items()}
    for name, standing in standings.items():
        home = folder / "students" / name
        if old.get(name) != stamps[name] or not all((home / file).exists() for file in OWN_FILES):
            outcome = results(course.homework, standing.verdict, standing.marks)
            write_whole(home / "results.json", json.dumps(outcome).encode())
            write_whole(home / "feedback.html", feedback_page(course, standing))
    write_whole(folder / STAMPS, json.dumps(stamps).encode())

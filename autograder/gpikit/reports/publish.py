"""Every derived file in the grades folder, written from the grades alone."""

import json
import shutil
from pathlib import Path

from ..common.files import folder_name, write_if_changed, write_whole
from ..common.pages import MATHJAX, script
from ..grading.verdict import Status
from ..ledger.grades import Grades
from ..ledger.standing import Standing
from ..submissions.candidates import Fetch
from .feedback.gradescope_results import results
from .feedback.page import Feedback
from .marking.page import HANDED_IN, handed_in_name, marking_page
from .notebooks.answers import Reading, stored_reading
from .notebooks.pictures import embedding, fit_in_a_page, linking, pictures_in, write_pictures
from .notebooks.similarity import likenesses
from .staff import grades_table
from .staff.class_report import class_report
from .staff.commands import Commands

RESULTS, FEEDBACK = "results.json", "feedback.html"
WHICH_FILE = ".handed-in"  # holds the digest of the file beside it


def readings_of(grades: Grades, fetch: Fetch) -> dict[Standing, Reading]:
    """Return the readings of those with work to mark. A group's is under its first member."""
    readings = {}
    seen = set()
    for standing in grades.standings:
        if standing.verdict.status is Status.GRADED and standing.attempt not in seen:
            seen.add(standing.attempt)
            readings[standing] = stored_reading(fetch, standing.verdict.answers)
    return readings


def publish(grades: Grades, fetch: Fetch, course_id: str, folder: Path, commands: Commands) -> None:
    """Write all the pages and tables into the grades folder."""
    readings = readings_of(grades, fetch)
    write_if_changed(folder / MATHJAX, script(MATHJAX).encode())
    _remove_former_students(grades, folder)

    pictures: dict[str, int] = {}
    for standing in grades.standings:
        reading = readings.get(standing) or stored_reading(fetch, standing.verdict.answers)
        pictures |= pictures_in(answer.html for answer in reading.answers.values())
        _write_student(standing, reading, fetch, folder / "students" / folder_name(standing.id))
    write_pictures(pictures, fetch, folder)

    addressing = embedding(fetch) if fit_in_a_page(pictures) else linking()
    page = marking_page(grades, course_id, readings, grades.homework.questions, addressing)
    write_if_changed(folder / "written.html", page)
    alike = likenesses({standing: reading.phrases for standing, reading in readings.items()})
    write_if_changed(folder / "report.html", class_report(grades, alike, commands))
    write_if_changed(folder / grades_table.FILE, grades_table.grades_table(grades, commands))


def _remove_former_students(grades: Grades, folder: Path) -> None:
    names = {folder_name(standing.id) for standing in grades.standings}
    for home in folder.glob("students/*/"):
        is_ours = any((home / name).exists() for name in (RESULTS, FEEDBACK, *HANDED_IN))
        if home.name not in names and is_ours:
            shutil.rmtree(home)


def _write_student(standing: Standing, reading: Reading, fetch: Fetch, home: Path) -> None:
    """Write one student's results, their feedback and the file that they handed in."""
    quiz = standing.from_the_quiz
    added = 0.0
    if standing.total is not None:
        added = round(standing.total - standing.earned - quiz, 2)
    outcome = results(standing.homework, standing.verdict, standing.marks, added=added, quiz=quiz)
    write_if_changed(home / RESULTS, json.dumps(outcome).encode())
    page = Feedback(standing, reading).page(linking("../../"), mathjax=f"../../{MATHJAX}")
    write_if_changed(home / FEEDBACK, page)
    _write_handed_in(standing, fetch, home)


def _write_handed_in(standing: Standing, fetch: Fetch, home: Path) -> None:
    """Write the file that was graded. It may be large, so one that is there is not read again."""
    digest = _digest_of_graded_file(standing)
    path = home / handed_in_name(standing)
    record = home / WHICH_FILE
    for name in HANDED_IN:
        if name != path.name or not digest:
            (home / name).unlink(missing_ok=True)  # it may be someone else's by now
    if not digest:
        record.unlink(missing_ok=True)
    elif not _is_as_written(path, record, digest):
        write_whole(path, fetch(digest))
        write_whole(record, digest.encode())


def _digest_of_graded_file(standing: Standing) -> str:
    if standing.attempt:
        for file in standing.attempt.upload.files:
            if file.path == standing.verdict.source:
                return file.digest
    return ""


def _is_as_written(path: Path, record: Path, digest: str) -> bool:
    """Return whether the file was written with this digest, and has not been changed since."""
    if not path.is_file() or not record.is_file():
        return False
    is_untouched = path.stat().st_mtime_ns <= record.stat().st_mtime_ns
    return is_untouched and record.read_bytes() == digest.encode()

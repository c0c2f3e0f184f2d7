"""What leaves the grades folder: feedback, markers' shares, and the students' code."""

import contextlib
import os
import shutil
import zipfile
from collections.abc import Iterator, Mapping, Sequence
from pathlib import Path

from ..common.errors import KitError
from ..common.files import folder_name, write_whole
from ..course.spec import Question
from ..ledger.grades import Grades
from ..ledger.standing import Standing
from ..reports.answers import Reading
from ..reports.marking_page import marking_page
from ..reports.pictures import FOLDER, embedding, fetched, fit_in_a_page, linking, pictures_in
from ..reports.publish import readings_of
from ..reports.returns import Returns, returns
from .update import BY_HAND, FEEDBACK, Update


def write_feedback(update: Update, public: bool) -> Returns:
    """Write the zip to upload, and the files of those whom it cannot reach."""
    out, found = update.out, returns(update.grades, update.ledger.fetch, public)
    update.exporting = "feedback"
    with _new_zip(out / FEEDBACK) as archive:
        for name, make in found.zipped.items():
            archive.writestr(name, make())
    shutil.rmtree(out / BY_HAND, ignore_errors=True)
    for name, make in found.by_hand.items():
        write_whole(out / BY_HAND / name, make())
    return found


def write_shares(update: Update, ids: Sequence[str], parts: int) -> list[Path]:
    """Write one file for each marker, and return their paths."""
    grades = update.grades
    known = [question.id for question in grades.homework.questions]
    for id in set(ids).difference(known):
        raise KitError(f'There is no question "{id}". Choose from: {", ".join(known)}.')
    questions = [q for q in grades.homework.questions if q.id in ids or not ids]
    readings, turns, paths = readings_of(grades, update.ledger.fetch), _turns(grades), []
    for part in range(parts):
        own = {}
        for standing, reading in readings.items():
            attempts = standing.attempts + standing.withdrawn
            if min(turns[attempt.id] for attempt in attempts) % parts == part:
                own[standing] = reading
        name = "-".join([*dict.fromkeys(ids), *([f"{part + 1}-of-{parts}"] if parts > 1 else [])])
        paths.append(_write_share(update, own, questions, name or "all"))
    return paths


def _turns(grades: Grades) -> dict[str, int]:
    """Return, by attempt, how many senders had come before its own.

    The ledger only grows, so a student keeps their marker whoever is added or dropped.
    """
    by_sender: dict[object, int] = {}
    turns = {}
    for attempt in sorted(grades.all_attempts.values(), key=lambda attempt: attempt.number):
        senders = frozenset(person.id for person in attempt.upload.senders)
        turns[attempt.id] = by_sender.setdefault(senders or attempt.id, len(by_sender))
    return turns


def _write_share(
    update: Update, readings: Mapping[Standing, Reading], questions: Sequence[Question], name: str
) -> Path:
    """Write one page or, if its pictures are too many for that, a zip of the page and them."""
    grades, course_id, fetch = update.grades, update.ledger.course_id, update.ledger.fetch
    answers = [r.answers[q.id] for r in readings.values() for q in questions if q.id in r.answers]
    pictures = pictures_in(answer.html for answer in answers)
    alone, zipped = (update.out / "shares" / f"{name}.{ending}" for ending in ("html", "zip"))
    if fit_in_a_page(pictures):
        write_whole(
            alone, marking_page(grades, course_id, readings, questions, embedding(fetch), name)
        )
        zipped.unlink(missing_ok=True)
        return alone
    with _new_zip(zipped) as archive:
        archive.writestr(
            alone.name, marking_page(grades, course_id, readings, questions, linking(), name)
        )
        for picture in pictures:
            archive.writestr(f"{FOLDER}/{picture}", fetched(picture, fetch), zipfile.ZIP_STORED)
    alone.unlink(missing_ok=True)
    return zipped


@contextlib.contextmanager
def _new_zip(path: Path) -> Iterator[zipfile.ZipFile]:
    """Yield a zip to fill. It takes the place of the old one only once it is whole."""
    path.parent.mkdir(exist_ok=True)
    draft = path.with_name(f".{path.name}.part")
    try:
        with zipfile.ZipFile(draft, "w", zipfile.ZIP_DEFLATED, compresslevel=3) as archive:
            yield archive
        os.replace(draft, path)
    finally:
        draft.unlink(missing_ok=True)


def write_code(update: Update, folder: Path) -> int:
    """Without the handout's own cells, which every student has."""
    shutil.rmtree(folder, ignore_errors=True)
    readings = {
        standing: own.code
        for standing, own in readings_of(update.grades, update.ledger.fetch).items()
        if own.code
    }
    for standing, code in readings.items():
        text = "\n\n\n".join(listing.source for listing in code) + "\n"
        write_whole(folder / f"{folder_name(standing.id)}.py", text.encode())
    return len(readings)

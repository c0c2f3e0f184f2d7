"""What leaves the grades folder: feedback, markers' shares, and the students' code."""

import contextlib
import os
import shutil
import zipfile
from collections.abc import Callable, Iterator, Mapping, Sequence
from pathlib import Path
from typing import TypeVar

from ..common.errors import KitError
from ..common.files import folder_name, write_whole
from ..common.pages import mathjax_bytes
from ..common.unique import unique
from ..common.zips import add_file
from ..course.assignments.question import Question
from ..ledger.grades import Grades
from ..ledger.standing import Standing
from ..reports.feedback.returns import Returns, returns
from ..reports.marking.page import marking_page
from ..reports.notebooks.answers import Reading
from ..reports.notebooks.pictures import (
    FOLDER,
    embedding,
    fetched,
    fit_in_a_page,
    linking,
    pictures_in,
)
from ..reports.publish import readings_of
from .sheets import take_in_own_sheet
from .summary import Place, Summary
from .update import Update, held
from .writing import BY_HAND, DRY_RUN, FEEDBACK, write

T = TypeVar("T")


def hand_out(place: Place, export: Callable[[Update], T], exporting: str = "") -> tuple[T, Summary]:
    """Bring the folder up to date, and then write something that is to leave it."""
    with held(place) as update:
        own_sheet = take_in_own_sheet(update)
        summary = write(update, update.replay(), own_sheet, exporting)
        return export(update), summary


def write_feedback(update: Update, public: bool) -> Returns:
    """Write the zip to upload, and the files of those whom it cannot reach."""
    out = update.place.out
    found = returns(update.replay(), update.ledger.fetch, public)
    with _new_zip(out / FEEDBACK) as archive:
        for name, make in found.zipped.items():
            add_file(archive, name, make(), common=mathjax_bytes())
    if public:
        (out / DRY_RUN).touch()
    else:
        (out / DRY_RUN).unlink(missing_ok=True)
    shutil.rmtree(out / BY_HAND, ignore_errors=True)
    for name, make in found.by_hand.items():
        write_whole(out / BY_HAND / name, make())
    return found


def write_shares(update: Update, ids: Sequence[str], parts: int) -> list[Path]:
    """Write one file for each marker, and return their paths."""
    grades = update.replay()
    questions = _questions_named(ids, grades.homework.questions)
    readings = readings_of(grades, update.ledger.fetch)
    turns = _turns(grades)
    paths = []
    for part in range(parts):
        own = {}
        for standing, reading in readings.items():
            attempts = [*standing.attempts, *standing.withdrawn]
            first_turn = min(turns[attempt.id] for attempt in attempts)
            if first_turn % parts == part:
                own[standing] = reading
        paths.append(_write_share(update, own, questions, _share_name(ids, part, parts)))
    return paths


def _questions_named(ids: Sequence[str], questions: Sequence[Question]) -> Sequence[Question]:
    """Return the questions with these ids, or all of them if no id is given."""
    if not ids:
        return questions
    known = [question.id for question in questions]
    for id in ids:
        if id not in known:
            raise KitError(f'There is no question "{id}". Choose from: {", ".join(known)}.')
    return [question for question in questions if question.id in ids]


def _share_name(ids: Sequence[str], part: int, parts: int) -> str:
    words = unique(ids)
    if parts > 1:
        words.append(f"{part + 1}-of-{parts}")
    return "-".join(words) or "all"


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
    fetch = update.ledger.fetch
    pictures = pictures_in(_html_of_answers(readings, questions))
    fits = fit_in_a_page(pictures)
    page = marking_page(
        update.replay(),
        update.ledger.course_id,
        readings,
        questions,
        addressing=embedding(fetch) if fits else linking(),
        share=name,
    )
    alone = update.place.out / "shares" / f"{name}.html"
    zipped = update.place.out / "shares" / f"{name}.zip"
    if fits:
        write_whole(alone, page)
        zipped.unlink(missing_ok=True)
        return alone
    with _new_zip(zipped) as archive:
        archive.writestr(alone.name, page)
        for picture in pictures:
            archive.writestr(f"{FOLDER}/{picture}", fetched(picture, fetch), zipfile.ZIP_STORED)
    alone.unlink(missing_ok=True)
    return zipped


def _html_of_answers(
    readings: Mapping[Standing, Reading], questions: Sequence[Question]
) -> Iterator[str]:
    for reading in readings.values():
        for question in questions:
            if question.id in reading.answers:
                yield reading.answers[question.id].html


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
    """Write a script of each student's own code, and return how many there are.

    The handout's own cells, which every student has, are left out.
    """
    shutil.rmtree(folder, ignore_errors=True)
    count = 0
    for standing, reading in readings_of(update.replay(), update.ledger.fetch).items():
        if reading.code:
            text = "\n\n\n".join(listing.source for listing in reading.code) + "\n"
            write_whole(folder / f"{folder_name(standing.id)}.py", text.encode())
            count += 1
    return count

"""`gpikit date`: a person says when work was handed in."""

from datetime import datetime

from ..common.errors import KitError
from ..course.lateness import LateRule
from ..ledger.attempts import Attempt
from ..ledger.facts import Dating, named
from ..ledger.grades import Grades
from ..ledger.standing import Standing
from .update import Update

ALL = "all"
ON_TIME = "on-time"
AS_STATED = "as-stated"


def date(update: Update, student: str, when: str, number: int | None) -> tuple[int, list[str]]:
    """Date attempts. Return how many were dated, and the students for whom no time is stated."""
    grades = update.grades
    word = when.strip().casefold().replace(" ", "-")
    time = ""
    if word not in (ON_TIME, AS_STATED):
        time = _moment(when, grades.homework.late)
    if number is not None and (student == ALL or word == AS_STATED):
        raise KitError("--attempt takes one student, and a time or `on-time`.")

    datings = {}  # by attempt, so that a group's is dated once
    left = []
    for standing in _students(grades, student):
        attempt = _attempt(grades, standing, number)
        days = 0
        is_a_draft = False
        if word == AS_STATED:
            if standing.lateness.stated is None:
                left.append(standing.id)
                continue
            days = standing.lateness.stated
            is_a_draft = standing.lateness.is_a_draft
        earlier = _datings_of_the_same_work(attempt, standing)
        said_before = {(dating.time, dating.days, dating.of_a_draft) for dating in earlier}
        if said_before != {(time, days, is_a_draft)}:
            datings[attempt] = Dating(
                attempt=attempt.id,
                time=time,
                days=days,
                of_a_draft=is_a_draft,
                replaces=tuple(dating.id for dating in earlier),
            )
    if datings:
        update.record(f"date {student} {when}", [named(dating) for dating in datings.values()])
    return len(datings), left


def _datings_of_the_same_work(attempt: Attempt, standing: Standing) -> list[Dating]:
    datings: list[Dating] = []
    for own in standing.attempts:
        if own is attempt or own.has_same_work(attempt):
            datings += own.datings
    return datings


def _waits(standing: Standing) -> bool:
    """Return whether this student's total waits for a person to date the work."""
    return standing.lateness.waits is not None and standing.lateness.waits.command == "date"


def _students(grades: Grades, student: str) -> list[Standing]:
    if student == ALL:
        return [standing for standing in grades.standings if _waits(standing)]
    return [grades.the(student)]


def _attempt(grades: Grades, standing: Standing, number: int | None) -> Attempt:
    """Return the attempt to date: the one of this number, or else the one that counts."""
    if standing.attempt is None:
        raise KitError(f"{standing.id} has handed nothing in.")
    if number is not None:
        attempt = grades.numbered(number)
        if attempt not in standing.attempts:
            raise KitError(f"Attempt {number} is not {standing.id}'s.")
        return attempt
    if standing.counting and standing.counting.rivals:
        numbers = sorted(own.number for own in (standing.attempt, *standing.counting.rivals))
        raise KitError(
            f"It is open which of {standing.id}'s attempts counts. Settle that first, or date one "
            f"of them with --attempt {' or '.join(map(str, numbers))}."
        )
    return standing.attempt


def _moment(text: str, rule: LateRule | None) -> str:
    """Return the time in ISO 8601, with its offset."""
    try:
        moment = datetime.fromisoformat(text.strip())
    except ValueError:
        moment = None
    # A date alone would be taken for the midnight at which it begins.
    if moment is None or ":" not in text or not 2000 <= moment.year < 2100:
        raise KitError(
            f'"{text}" is not a time such as "2027-01-31 23:15", nor `{ON_TIME}` or `{AS_STATED}`.'
        )
    if rule:
        moment = rule.in_zone(moment)
    if moment.tzinfo is None:
        raise KitError(
            f'In which zone is that? Give its offset, as in "{text}-05:00", or set `zone` in the '
            "late rule of course.toml."
        )
    return moment.isoformat()

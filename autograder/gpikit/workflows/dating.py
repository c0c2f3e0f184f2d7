"""`gpikit date`: a person says when work was handed in."""

from ..common.errors import KitError
from ..ledger.attempts.attempt import Attempt
from ..ledger.flags.on_time import ON_TIME, time_or_days_in
from ..ledger.grades import Grades
from ..ledger.lateness.case import dating_of, datings_of
from ..ledger.lateness.changes import AS_STATED
from ..ledger.standing import Standing
from ..ledger.storage.facts import Fact
from .update import Update

ALL = "all"
MOST_QUESTIONS = 5  # on one attempt's time, each of which can lie behind the one before


def date(update: Update, student: str, when: str, number: int | None) -> None:
    """Date a student's attempt, or those of all whose lateness waits."""
    grades = update.replay()
    word = when.strip().casefold().replace(" ", "-")
    if number is not None and (student == ALL or word == AS_STATED):
        raise KitError("--attempt takes one student, and a time or `on-time`.")
    standings = _waiting(grades) if student == ALL else [grades.the(student)]
    attempts = {standing: _attempt(grades, standing, number) for standing in standings}
    if word == AS_STATED:
        facts = _as_stated(update, attempts)
    else:
        said = ("", 0, "") if word == ON_TIME else time_or_days_in(when, grades.late_rule)
        facts = _datings(attempts, *said)
    update.record(f"date {student} {when}", facts)


def _waiting(grades: Grades) -> list[Standing]:
    return [standing for standing in grades.standings if standing.lateness.flag in standing.holds]


def _datings(
    attempts: dict[Standing, Attempt], time: str, days: int | None, due: str
) -> list[Fact]:
    datings: dict[Attempt, Fact] = {}  # so that a group's is dated once
    for standing, attempt in attempts.items():
        same_work = standing.same_work_as(attempt)
        if {dating.says for dating in datings_of(same_work)} != {(time, days, due)}:
            datings[attempt] = dating_of(attempt, same_work, time, days, due)
    return list(datings.values())


def _as_stated(update: Update, attempts: dict[Standing, Attempt]) -> list[Fact]:
    """Return the facts that take the system at its word, whatever it says in later worksheets."""
    dated = {}
    for standing, attempt in attempts.items():
        if datings_of(standing.same_work_as(attempt)):
            dated[standing] = attempt
    facts = {fact.id: fact for fact in _datings(dated, time="", days=None, due="")}
    ids = [standing.id for standing in attempts]
    for _ in range(MOST_QUESTIONS):
        grades = update.supposing(list(facts.values()))
        waiting = [standing for standing in _waiting(grades) if standing.id in ids]
        count = len(facts)
        for standing in waiting:
            facts |= {fact.id: fact for fact in standing.lateness.as_stated}
        if len(facts) == count:
            break
    if waiting:
        left = ", ".join(standing.id for standing in waiting)
        update.summary.notes.append(f"No time is stated for these, so they still wait: {left}.")
    return list(facts.values())


def _attempt(grades: Grades, standing: Standing, number: int | None) -> Attempt:
    """Return the attempt to date: the one of this number, or else the one that counts."""
    if standing.attempt is None:
        raise KitError(f"{standing.id} has handed nothing in.")
    if number is not None:
        attempt = grades.numbered(number)
        if attempt not in standing.attempts:
            raise KitError(f"Attempt {number} is not {standing.id}'s.")
        return attempt
    if standing.rivals:
        numbers = sorted(own.number for own in (standing.attempt, *standing.rivals))
        raise KitError(
            f"It is open which of {standing.id}'s attempts counts. Settle that first, or date one "
            f"of them with --attempt {' or '.join(map(str, numbers))}."
        )
    return standing.attempt

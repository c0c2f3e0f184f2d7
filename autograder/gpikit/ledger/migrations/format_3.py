"""Turning a ledger of format 3 into today's.

In format 3 a quiz had marks of its own kind, a marker's typed name said which mark replaced which,
and adjustments were told apart by their words. What followed from that is recorded as facts here,
so that every mark stands as it stood.
"""

import json
import re
import sqlite3
from collections import defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import replace
from itertools import combinations, product
from pathlib import Path
from typing import Any

from ...course.homework import Homework
from ...lms import moodle
from ...lms.people import Person
from ..attempts.keys import KeysInForce
from ..flags.on_time import DRAFT
from ..grades import Grades
from ..marks.adjustments import apart, versions_of
from ..marks.marking import marking_of
from ..replay import replay
from ..storage.database import Ledger, fact_from, note_on_sheet
from ..storage.facts import (
    ADJUSTMENT,
    ON_THE_QUIZ,
    OWN_SHEET,
    QUIZ,
    Fact,
    Mark,
    Reply,
    Roster,
    Topic,
)
from ..storage.log import Step
from ..storage.replies import YES
from ..students.rosters import as_the_newest

Body = dict[str, Any]
QUIZ_FILE = ".quiz-marks.json"  # from which an older ledger got its quiz marks back
QUIZ_NOTE = "quiz marks from "


def migrate(old: sqlite3.Connection, ledger: Ledger, homework: Homework) -> None:
    """Copy all that a ledger of format 3 holds into a new one. Every id stays as it is."""
    for table in ("files", "results"):
        rows = old.execute(f"SELECT * FROM {table}")
        blanks = ",".join("?" * len(rows.description))
        ledger.db.executemany(f"INSERT INTO {table} VALUES ({blanks})", rows)
    (course_id,) = old.execute("SELECT course FROM about").fetchone()
    ledger.db.execute("UPDATE about SET course = ?", [course_id])
    for topic, text in old.execute("SELECT topic, text FROM notes ORDER BY rowid"):
        if topic.startswith(QUIZ_NOTE):
            ledger.set_note(note_on_sheet(topic.removeprefix(QUIZ_NOTE)), text)
        elif topic != "terms":
            ledger.set_note(topic, text)

    facts = defaultdict(list)
    beside = defaultdict(set)  # by a mark's id, the adjustments that stood in the same sheet
    for step, at, kind, text in old.execute(
        "SELECT step, at, kind, body FROM facts ORDER BY place"
    ):
        body = json.loads(text)
        facts[step, at].append(_fact(kind, body))
        beside[body["id"]].update(body.get("beside", ()))
    steps = []
    for id, at, who, kit, command, undoes, is_repeat in old.execute("SELECT * FROM steps"):
        undone = tuple(undoes.split())
        steps.append(Step(id, at, who, kit, command, undone, is_repeat, tuple(facts[id, at])))
    for step in with_markers_own_corrections(steps):
        ledger.add_step(step)
    if not steps:
        return

    grades = replay(ledger.log, replace(homework, late=None), KeysInForce(assumed={}))
    replies = [*_adjustments_apart(grades, beside), *_rosters_said_to_be_latest(grades)]
    if replies:
        ledger.add_bookkeeping(replies)


def _fact(kind: str, body: Body) -> Fact:
    if kind == "Mark":
        body = todays_mark(body)
    elif kind == "QuizMark":
        kind, body = "Mark", _of_a_quiz_mark(body)
    elif kind == "Dating" and body["of_a_draft"]:
        about = (body["attempt"], DRAFT)
        return Reply(id=body["id"], topic=Topic.COUNTS, about=about, says=YES)
    elif kind == "Dating" and body["time"]:
        body = body | {"days": None}
    fact = fact_from(kind, json.dumps(body))
    if isinstance(fact, Roster):
        return replace(fact, system=system_of(fact.people))
    return fact


def todays_mark(body: Body) -> Body:
    """Return the JSON of a mark of format 3, from the ledger or from a work cell, as today's."""
    replaces = sorted({*body.get("seen", ()), *body.get("corrects", ())})
    return body | {"replaces": replaces, "word": "erase" if body.get("erases") else ""}


def _of_a_quiz_mark(body: Body) -> Body:
    return body | {
        "question": QUIZ,
        "on": ON_THE_QUIZ,
        "mark": None if body["word"] else body["mark"],
        "comment": "",
        "typed": True,
    }


def system_of(people: Sequence[Person]) -> str:
    """Return the system of a roster. Only the rows of Moodle's worksheets had a status."""
    return moodle.SYSTEM.name if any(person.status for person in people) else ""


def with_markers_own_corrections(steps: Sequence[Step]) -> list[Step]:
    """Return the steps, with each row of the page naming the earlier ones under the same name."""
    times = defaultdict(set)
    for step in steps:
        for fact in step.facts:
            if isinstance(fact, Mark) and fact.by and fact.at:
                times[fact.by.casefold(), fact.question, fact.on].add(fact.at)

    def corrected(fact: Fact) -> Fact:
        if not isinstance(fact, Mark) or not fact.at:
            return fact
        earlier = [at for at in times[fact.by.casefold(), fact.question, fact.on] if at < fact.at]
        return replace(fact, replaces=tuple(sorted({*fact.replaces, *earlier})))

    return [replace(step, facts=tuple(map(corrected, step.facts))) for step in steps]


def _adjustments_apart(grades: Grades, beside: dict[str, set[str]]) -> Iterator[Reply]:
    """Yield a fact for each two versions of adjustments on which format 3 raised no question.

    Such a fact counts only while both versions do, so undoing an answer opens its question again.
    """
    for standing in grades.by_student.values():
        versions = versions_of(standing.marked.ever(ADJUSTMENT))
        for all_ours, all_theirs in combinations(versions.values(), 2):
            for one, other in product(all_ours, all_theirs):
                ours, theirs = _up_to(one, all_ours), _up_to(other, all_theirs)
                if not _waited(ours, theirs, beside) and not _waited(theirs, ours, beside):
                    yield apart(one, other, grades.replies)


def _up_to(last: Mark, versions: Sequence[Mark]) -> list[Mark]:
    return [mark for mark in versions if mark is last or mark.id in last.replaces]


def _waited(ours: Sequence[Mark], theirs: Sequence[Mark], beside: dict[str, set[str]]) -> bool:
    """Return whether format 3 held our adjustment back for the sake of theirs."""
    marking = marking_of(ours)
    pairs = list(product(marking.heads, theirs))
    if not marking.mark or any(other.id in head.replaces for head, other in pairs):
        return False
    for one, other in product(ours, theirs):
        if one.on in beside[other.id] or other.on in beside[one.id]:
            return False
    if marking_of(theirs).mark:
        return any(_were_alike(one, other) for one, other in product(ours, theirs))
    for head, erased in pairs:
        is_same_row = head.typed and (head.sheet, head.mark) == (erased.sheet, erased.mark)
        if is_same_row and head.sheet != OWN_SHEET:
            return True
    return False


def _were_alike(one: Mark, other: Mark) -> bool:
    words = set(re.findall(r"\w+", one.comment.casefold()))
    other_words = set(re.findall(r"\w+", other.comment.casefold()))
    may_be_reworded = not words or not other_words or not words.isdisjoint(other_words)
    same_sheet = (one.sheet, one.by) == (other.sheet, other.by)
    return same_sheet or one.mark == other.mark or may_be_reworded


def _rosters_said_to_be_latest(grades: Grades) -> Iterator[Reply]:
    """Yield the order of each roster that was stored again, as a person called it the latest."""
    as_passed = list({roster.id: roster for roster in grades.log.facts(Roster)}.values())
    for place, roster in enumerate(as_passed):
        earlier = as_passed[:place]
        if any(other.people == roster.people for other in earlier):
            yield from as_the_newest(roster, earlier, grades.replies)


def take_back_quiz_marks(folder: Path, ledger: Ledger) -> None:
    """Store the quiz marks that a restored ledger lacks, and that the folder's file has."""
    try:
        stored = json.loads((folder / QUIZ_FILE).read_bytes())
        marks = [_fact("QuizMark", body) for body in stored["marks"]]
    except (FileNotFoundError, ValueError, KeyError, TypeError):
        return
    held = {mark.id for mark in ledger.log.ever(Mark)}
    lost = [mark for mark in marks if mark.id not in held]
    if lost:
        ledger.record("quiz marks that this ledger lacked", lost)

"""Turning a ledger of format 2 into today's.

In format 2 an attempt's key depended on the folder that it was read from, marks referred to each
other by row number, the order of arrival decided which attempt counted, and results had no key.
"""

import sqlite3
from collections import defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import replace
from itertools import combinations

from pydantic import TypeAdapter

from ...common.errors import UnreadableError
from ...course.homework import Homework
from ...grading.verdict import Verdict
from ...submissions.candidates import other_files
from ...submissions.notebook import read_work
from ...submissions.pictures import picture_digests
from ...submissions.upload import Upload
from ..attempts.attempt import Attempt
from ..attempts.keys import KeysInForce
from ..grades import Grades
from ..marks.adjustments import apart, versions_of
from ..replay import replay
from ..storage.database import Ledger
from ..storage.facts import ADJUSTMENT, Choice, Drop, Order, Reply, named
from .format_2_facts import Conversion
from .format_2_rows import Rows, in_order, rows_in
from .format_3 import with_markers_own_corrections

_VERDICT = TypeAdapter(Verdict)
# How the flags begin which say that an answer may lie elsewhere.
ELSEWHERE = ("has lost the heading", "has an earlier handout", "also handed in", "not graded:")


def migrate(old: sqlite3.Connection, ledger: Ledger, homework: Homework) -> None:
    """Copy all that a ledger of format 2 holds into a new one."""
    ledger.db.executemany("INSERT INTO files VALUES (?,?)", old.execute("SELECT * FROM files"))
    convert(rows_in(old), ledger, homework)


def convert(rows: Rows, ledger: Ledger, homework: Homework) -> None:
    """Add today's facts for these rows. Two copies of one ledger give the same facts."""
    if not rows.steps:
        return
    conversion = Conversion(rows, homework)
    for step in with_markers_own_corrections(list(conversion.steps())):
        ledger.add_step(step)
    for row in rows.verdicts:
        upload = conversion.uploads[row.key]
        verdict = _with_pictures(_VERDICT.validate_json(row.body), upload, ledger, homework)
        _fill_in_from_its_words(verdict, homework)
        ledger.add_result(upload.id, verdict, keys={}, at=in_order(row.at, row.number), kit=row.kit)
    grades = replay(ledger.log, replace(homework, late=None), KeysInForce(assumed={}))
    facts = (conversion.former_names(), *_orders_of_arrival(grades), *_adjustments_apart(grades))
    ledger.add_bookkeeping(facts)


def _adjustments_apart(grades: Grades) -> Iterator[Reply]:
    """Yield what format 2 took for granted: each adjustment with an identity of its own counts."""
    for standing in grades.by_student.values():
        versions = versions_of(standing.marked.ever(ADJUSTMENT))
        for ours, theirs in combinations(versions.values(), 2):
            yield apart(ours[0], theirs[0], grades.replies)


def _fill_in_from_its_words(verdict: Verdict, homework: Homework) -> None:
    """Fill in the fields that this format lacked. It had only its words to show these things."""
    verdict.elsewhere = [flag for flag in verdict.flags if flag.startswith(ELSEWHERE)]
    for id, result in verdict.questions.items():
        if id in homework.assignment.experiments:
            for check in result.checks:
                check.variable = check.title.rpartition(" ")[2]


def _with_pictures(verdict: Verdict, upload: Upload, ledger: Ledger, homework: Homework) -> Verdict:
    """Return the verdict with the digests of the pictures that its markers saw."""
    if not upload.has_files:
        return verdict
    for file in upload.files:
        if file.path == verdict.source:
            try:
                work = read_work(file.path, ledger.fetch(file.digest))
            except UnreadableError:
                break
            work.files = other_files(file, upload.files, ledger.fetch)
            verdict.pictures = picture_digests(work, homework, upload.files, verdict.problem)
    return verdict


def _orders_of_arrival(grades: Grades) -> Iterator[Order | Choice]:
    """Yield what format 2 took for granted: the later arrival, and the later choice, count."""
    log = grades.log
    arrivals = defaultdict(list)
    for place, upload in enumerate(log.facts(Upload)):
        arrivals[upload.id].append(place)
    choices = log.decisions(Choice, replacers=log.facts(Drop))
    for standing in grades.everyone:
        yield from _orders(standing.attempts, arrivals)
        own = [choice for choice in choices if standing.own_attempt(choice.attempt)]
        if len({choice.attempt for choice in own}) > 1:
            replaces = tuple(choice.id for choice in own)
            yield named(Choice(attempt=own[-1].attempt, replaces=replaces))


def _orders(attempts: Sequence[Attempt], arrivals: dict[str, list[int]]) -> Iterator[Order]:
    """Yield an order for each two of one student's attempts.

    An attempt that arrived both before and after another gets both orders, and so waits.
    """
    for earlier in attempts:
        for later in attempts:
            came_later = min(arrivals[earlier.id]) < max(arrivals[later.id])
            # Format 1 kept one attempt only, so a download that came after it may be older.
            was_asked = not earlier.upload.has_files and not later.came_alone
            if earlier is not later and came_later and not was_asked:
                yield named(Order(earlier=earlier.id, later=later.id))

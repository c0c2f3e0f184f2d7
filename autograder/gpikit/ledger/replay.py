"""From the facts and the settings to the grades. It reads no file, and adds nothing.

Each step returns finished values, and the later steps build on those.
"""

from collections.abc import Mapping, Sequence
from dataclasses import fields
from pathlib import Path
from typing import Any

from ..course.homework import Homework
from ..course.settings.late_rule import LateRule
from ..lms.people import Person
from ..submissions.identity import Register, Student
from ..submissions.upload import Upload
from .attempts.attempt import Attempt
from .attempts.hand_ins import HandIn, hand_ins
from .attempts.keys import KeysInForce
from .attempts.ordering import window_of
from .attempts.results import finding_in, levelled
from .attempts.work import Work, work_by_student
from .elsewhere import NOWHERE_ELSE, Elsewhere
from .flags.flagging import Flagging, on_the_class
from .flags.on_owners import on_a_stray
from .grades import Grades
from .lateness.clocks import rule_with_its_zone
from .lateness.free_days import FreeDays
from .lateness.lateness import Calendar
from .marks.given import marked, marks_given
from .marks.schemes import schemes_of
from .standing import Account, Standing
from .storage.facts import Drop, FormerNames, Mark, Topic
from .storage.log import Log
from .storage.replies import Replies
from .students.containers import trust_in
from .students.directory import Directory
from .students.groups import members_by_number
from .students.links import Links
from .students.owners import Owners
from .students.rosters import Rosters, rosters_in
from .students.snapshots import Snapshots, snapshots_in


def replay(
    log: Log,
    homework: Homework,
    keys: KeysInForce,
    unmerged: Sequence[Path] = (),
    elsewhere: Elsewhere = NOWHERE_ELSE,
) -> Grades:
    """Return where each student stands. `unmerged` are copies of the ledger that hold more."""
    replies = Replies(log, elsewhere.replies)
    rule = rule_with_its_zone(homework.late, replies)
    rosters = rosters_in(log, replies)
    snapshots = snapshots_in(log)

    handed_in = hand_ins(log)
    links = Links(replies.on(Topic.SAME_STUDENT))
    owners = _owners(handed_in, rosters, snapshots, homework, elsewhere, links)
    attempts = _attempts(handed_in, owners, log, keys, homework, rule)
    by_id = {attempt.id: attempt for attempt in attempts}
    directory = Directory(owners, attempts, log.facts(FormerNames))
    works = work_by_student(attempts, directory, log, homework, _leavers(log, elsewhere, links))

    schemes = schemes_of(homework, log.facts(Mark))
    given = marks_given(log, by_id, works, directory)
    calendar = Calendar(works, directory, rosters, snapshots, replies, rule)
    with_work = {student for student, work in works.items() if work.attempts}
    in_the_term = rule.free_days if rule else 0
    free_days = FreeDays(in_the_term, elsewhere.earlier, directory, replies, with_work)
    accounts = {}
    for student, work in works.items():
        lateness = calendar.lateness_of(work)
        accounts[student] = Account(
            **_fields_of(work),
            schemes=schemes,
            marked=marked(work, given, schemes, replies),
            lateness=lateness,
            dates=calendar.dates_of(work),
            spending=free_days.spending_of(student, lateness.days),
        )

    for_all = list(on_the_class(homework, keys, unmerged))
    flagging = Flagging(accounts, directory, calendar, log, for_all)
    strays = [attempt for attempt in attempts if attempt.in_force and not attempt.owners]
    return Grades(
        homework=homework,
        log=log,
        elsewhere=elsewhere,
        replies=replies,
        keys=keys,
        late_rule=rule,
        rosters=rosters,
        directory=directory,
        all_attempts=by_id,
        by_student=_standings(accounts, flagging),
        schemes=schemes,
        strays={stray: on_a_stray(stray, directory) for stray in strays},
        unowned_marks=given.unowned,
        unknown_extensions=calendar.unknown_extensions,
    )


def _owners(
    handed_in: Sequence[HandIn],
    rosters: Rosters,
    snapshots: Snapshots,
    homework: Homework,
    elsewhere: Elsewhere,
    links: Links,
) -> Owners:
    """Return whose each attempt is, with a register of all whom rosters or attempts show."""
    pinned: set[Person] = set()
    for roster in rosters.oldest_first:
        if roster.pins_ids:
            pinned.update(roster.people)
    own_lists = [roster.people for roster in rosters.oldest_first]
    register = Register([*elsewhere.class_lists, *own_lists], pinned, links.namesakes)
    uploads: list[Upload] = []
    for attempt in handed_in:
        if attempt.in_force and attempt.system.worksheets:
            uploads += attempt.sightings
    groups = members_by_number(rosters.worksheets, uploads, snapshots, register)
    return Owners(register, groups, handed_in, homework.name, elsewhere.identities)


def _leavers(log: Log, elsewhere: Elsewhere, links: Links) -> list[Person]:
    """Return those who have left the course, in each way in which they are known."""
    said_here = [drop.person for drop in log.facts(Drop) if drop.person and drop.from_the_course]
    leavers = []
    for person in (*said_here, *elsewhere.leavers):
        leavers += links.all_of(person)
    return leavers


def _attempts(
    handed_in: Sequence[HandIn],
    owners: Owners,
    log: Log,
    keys: KeysInForce,
    homework: Homework,
    rule: LateRule | None,
) -> list[Attempt]:
    """Return each attempt with its owners, its time and its result."""
    trust = trust_in(owners.whose, owners.register)
    findings = {}
    for hand_in in handed_in:
        findings[hand_in] = finding_in(hand_in, trust[hand_in].whose.owners, log, keys, homework)
    attempts = []
    for hand_in, finding in levelled(findings, homework).items():
        order_is_believed, time_is_believed, whose = trust[hand_in]
        attempt = Attempt(
            **_fields_of(hand_in),
            owners=whose.owners,
            doubt=whose.doubt,
            suspects=whose.suspects,
            order_is_believed=order_is_believed,
            time_is_believed=time_is_believed,
            window=window_of(hand_in, order_is_believed, rule),
            result=finding.result,
            verdict=finding.verdict,
            stale=finding.stale,
            variants=finding.variants,
        )
        attempts.append(attempt)
    return attempts


def _standings(accounts: Mapping[Student, Account], flagging: Flagging) -> dict[Student, Standing]:
    standings = {}
    for student, account in accounts.items():
        standings[student] = Standing(**_fields_of(account), flags=flagging.flags_of(account))
    return standings


def _fields_of(value: HandIn | Work) -> dict[str, Any]:
    """Return what a step has found, for the value that the next step makes of it."""
    return {field.name: getattr(value, field.name) for field in fields(value)}

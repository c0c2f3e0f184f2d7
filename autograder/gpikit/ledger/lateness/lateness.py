"""Each student's lateness: by what a person has said, or else by the newest word of its system."""

from collections import defaultdict
from collections.abc import Mapping
from dataclasses import replace
from datetime import datetime

from ...course.settings.late_rule import DAY, ON_TIME, LateRule
from ...grading.verdict import Status
from ...submissions.identity import Student
from ..attempts.work import Work
from ..flags import on_time
from ..storage.facts import Topic
from ..storage.replies import Replies
from ..students.directory import Directory
from ..students.rosters import Rosters, in_the_same_group
from ..students.snapshots import Snapshots
from .by_time import by_dating, by_download
from .by_worksheet import by_worksheet
from .case import Case, Lateness
from .changes import change_in
from .dates import Dates, dates_of
from .days import days_moved
from .worksheets import Worksheet, worksheets_in


class Calendar:
    """This holds what bears on the lateness of a whole class."""

    def __init__(
        self,
        works: Mapping[Student, Work],
        directory: Directory,
        rosters: Rosters,
        snapshots: Snapshots,
        replies: Replies,
        rule: LateRule | None,
    ) -> None:
        self.rosters = rosters
        self.snapshots = snapshots
        self.replies = replies
        self.rule = rule
        self.worksheets = worksheets_in(rosters, directory.register, works, replies, rule)
        self.extensions, self.unknown_extensions = _extensions(rule, works, directory, replies)
        self._directory = directory
        self._moved = days_moved(self.worksheets[-1], rule) if self.worksheets and rule else ON_TIME

    def case_of(self, work: Work) -> Case | None:
        """Return what bears on the time of this student's work, if there is any that counts."""
        attempt = work.attempt
        if not attempt:
            return None
        extensions = []
        for owner in attempt.owners:
            extensions += self.extensions.get(owner, [])
        return Case(
            attempt=attempt,
            same_work=work.same_work_as(attempt),
            attempts=work.attempts,
            rule=self.rule,
            extensions=extensions,
            worksheets=[sheet for sheet in self.worksheets if sheet.rows_of(attempt.owners)],
            snapshots=self.snapshots,
            replies=self.replies,
        )

    def lateness_of(self, work: Work) -> Lateness:
        """Return the lateness of this student's attempt that counts."""
        case = self.case_of(work)
        if not case or work.verdict.status is Status.NOT_ATTEMPTED:
            return Lateness()
        lateness = self._by_the_newest_worksheet(case)
        # An extension that fits no one student may have been meant for this one.
        if lateness.days and self.unknown_extensions and not lateness.waits:
            name = self.unknown_extensions[0]
            return replace(lateness, flag=on_time.unknown_extension(case, name, self._directory))
        if lateness.days and not lateness.waits and self._rests_on_an_old_due_date(case):
            return replace(lateness, flag=on_time.moved_in_its_system(case))
        return lateness

    def _rests_on_an_old_due_date(self, case: Case) -> bool:
        """Return whether `due` decides what late work costs, though the system's date is later."""
        rule = self.rule
        if not rule or not self._moved.as_stated:
            return False
        if self.replies.to(Topic.DUE_STANDS, rule.counted_from()):
            return False
        newest = self.worksheets[-1]
        if rule.free_days and newest.has_a_deadline and self._moved.least:
            return True  # it decides which homework gets their free days first
        has_its_date = any(
            newest.due_for(row.progress) for row in newest.rows_of(case.attempt.owners)
        )
        is_dated_by_hand = any(dating.time or dating.days for dating in case.datings)
        return case.can_cost and is_dated_by_hand and not has_its_date

    def dates_of(self, work: Work) -> Dates:
        """Return when this student's work came and was due, if the homework has a due date."""
        case = self.case_of(work) if self.rule else None
        if not case or not self.rule:
            return Dates()
        return dates_of(case, self.rule, was_moved=self._moved.least > 0)

    def _by_the_newest_worksheet(self, case: Case) -> Lateness:
        """Return the lateness by the newest worksheet.

        Where nothing orders two, the one that was passed last is taken for the newer. It may be an
        old file, so it adds no penalty until a person has confirmed that.
        """
        candidates = [sheet for sheet in case.worksheets if not self._is_outdated(sheet, case)]
        if not candidates:
            return _supposing(case, case.worksheets[-1] if case.worksheets else None)
        *others, last = candidates
        lateness = _supposing(case, last)
        is_counted_by_hand = any(dating.days is not None for dating in case.datings)
        if not case.rule or lateness.waits or is_counted_by_hand:
            return lateness
        cost = case.rule.burden(lateness.days)
        for other in others:
            was_passed_before = other.roster.id in last.roster.follows
            if was_passed_before and not cost:
                continue
            rival = _supposing(case, other)
            rivals_cost = case.rule.burden(rival.days)
            differs = rivals_cost < cost if was_passed_before else rivals_cost != cost
            if differs and not rival.waits:
                return on_time.rival_worksheets(case, other, last, min(rival.days, lateness.days))
        return lateness

    def _is_outdated(self, sheet: Worksheet, case: Case) -> bool:
        """Return whether another of their worksheets is known to be newer."""
        for other in case.worksheets:
            if other is sheet or self.rosters.is_known_older(other.roster, sheet.roster):
                continue
            if self.rosters.is_known_older(sheet.roster, other.roster):
                return True
            if _shows_a_later_change(other, sheet, case):
                return True
        return False


def _shows_a_later_change(one: Worksheet, other: Worksheet, case: Case) -> bool:
    """Return whether `one` shows a later change of this work, whatever their clocks are."""
    ours = change_in(one, case.attempt.owners)
    theirs = change_in(other, case.attempt.owners)
    if not ours or not theirs or not ours.site_times or not theirs.site_times:
        return False
    is_same_group = ours.rows[0].person.ids[0] in in_the_same_group(one.roster, other.roster)
    return is_same_group and min(ours.site_times) > max(theirs.site_times)


def _supposing(case: Case, newest: Worksheet | None) -> Lateness:
    """Return the lateness, supposing that this worksheet is the newest."""
    said = {dating.says for dating in case.datings}
    if len(said) > 1:
        return on_time.rival_dates(case)
    time, days, due = said.pop() if said else ("", None, "")
    if not time and days is None:
        return _by_its_system(case, newest)
    if not case.rule or days == 0:
        return Lateness()
    if _is_no_longer_called_late(case):
        return on_time.no_longer_late(case)
    if days is None:
        return by_dating(datetime.fromisoformat(time), case, case.rule, newest)
    return _by_counted_days(case, case.rule, days, due or case.rule.counted_from(), newest)


def _by_counted_days(
    case: Case, rule: LateRule, counted: int, due: str, newest: Worksheet | None
) -> Lateness:
    """Return the lateness of work that a person has said to be so many days after `due`."""
    own_due = rule.counted_from(case.extensions)
    at_the_latest = datetime.fromisoformat(due) + counted * DAY
    days = rule.days_on_one_clock(at_the_latest - datetime.fromisoformat(own_due)).as_stated
    has_changed = due not in (rule.counted_from(), own_due)
    if has_changed and rule.burden(days) != rule.burden(counted):
        return on_time.due_changed(case, counted, days)
    by_system = _by_its_system(case, newest)
    if case.attempt.upload.time and not by_system.waits:
        days = min(days, by_system.days)
    return Lateness(days)


def _is_no_longer_called_late(case: Case) -> bool:
    """Return whether work that a person has dated was since let off by its system."""
    attempt = case.attempt
    was_late = any(upload.late for upload in attempt.sightings)
    is_let_off = attempt.system.names_late_work and was_late and not attempt.sightings[-1].late
    is_confirmed = case.replies.to(Topic.COUNTS, attempt.id, on_time.DATED)
    return is_let_off and case.can_cost and not is_confirmed


def _by_its_system(case: Case, newest: Worksheet | None) -> Lateness:
    if case.attempt.system.worksheets:
        return by_worksheet(case, newest)
    return by_download(case, case.rule, newest) if case.rule else Lateness()


def _extensions(
    rule: LateRule | None, works: Mapping[Student, Work], directory: Directory, replies: Replies
) -> tuple[dict[Student, list[datetime]], list[str]]:
    """Return the extensions of course.toml by student, and the names that fit no one student."""
    extensions = defaultdict(list)
    unknown = []
    for name, due in rule.extensions.items() if rule else ():
        students = directory.called(name)
        # A group's name fits all of its members, who share their work.
        fits_one = len({works[student].attempt or student for student in students}) == 1
        reply = replies.to(Topic.EXTENSION, name)
        if not fits_one and reply:
            students = directory.concerned(reply.person) if reply.person else []
        elif not fits_one:
            unknown.append(name)
        for student in students:
            extensions[student].append(due)
    return dict(extensions), unknown

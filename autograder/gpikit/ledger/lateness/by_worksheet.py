"""The lateness of an attempt whose system gives its verdict in a worksheet."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from datetime import datetime, timedelta
from functools import cached_property

from ...course.settings.late_rule import ON_TIME, WIDEST, Days, LateRule
from ..flags import on_time
from ..storage.facts import Topic
from ..storage.replies import YES
from .case import Case, Lateness
from .changes import FILE_TIME, Change, change_in, changes_about, is_shown_to_be_about, said_of
from .days import days_by
from .worksheets import Worksheet, file_times


def by_worksheet(case: Case, newest: Worksheet | None) -> Lateness:
    """Return the lateness, supposing that this worksheet is the newest."""
    changes = []
    others = [sheet for sheet in case.worksheets if sheet is not newest]
    for sheet in [*others, newest] if newest else []:
        change = change_in(sheet, case.attempt.owners)
        if change:
            changes.append(change)
    if not changes or not newest:
        return on_time.no_row(case) if case.can_cost else Lateness()

    *earlier, last = changes
    if not last.sheet.possible_offsets:
        return _Timeline(case, changes, newest).lateness()
    # The clock's offset is asked for only if this student's lateness depends on it.
    outcomes = []
    for offset in last.sheet.possible_offsets:
        supposed = replace(last, sheet=replace(last.sheet, offsets=(offset,)))
        outcomes.append(_Timeline(case, [*earlier, supposed], newest).lateness())
    if len({_gist(outcome) for outcome in outcomes}) == 1:
        return outcomes[0]
    return on_time.no_offset(case, last, days=min(outcome.days for outcome in outcomes))


def _gist(lateness: Lateness) -> object:
    return lateness.days, lateness.flag.kind if lateness.flag and lateness.waits else None


@dataclass(frozen=True)
class _Timeline:
    """These are the changes that the worksheets show of one student's work."""

    case: Case
    changes: Sequence[Change]  # the last is that of the newest worksheet that shows any
    newest: Worksheet

    @property
    def last(self) -> Change:
        return self.changes[-1]

    @cached_property
    def own(self) -> list[Change]:
        """Return the changes that are about the work that counts."""
        return changes_about(self.case.same_work, self.changes, self.case)

    @cached_property
    def submitted(self) -> list[Change]:
        """Return those of them that left it submitted, and no draft."""
        return [change for change in self.own if not change.progress.is_draft]

    @cached_property
    def files(self) -> list[datetime]:
        """Return the times of that work's files."""
        times = []
        for attempt in self.case.same_work:
            times += file_times(attempt)
        return times

    def lateness(self) -> Lateness:
        """Return the lateness, or the first question that a person must answer."""
        case = self.case
        lateness = self._by_the_rule(case.rule) if case.rule else Lateness()
        # Unless a person has chosen it, this may not be the work that the student means.
        if not case.attempt.choices:
            if self._was_removed() and not self._counts_although(on_time.REMOVED):
                return on_time.removed(case, lateness.days)
            if self._is_a_draft() and not self._counts_although(on_time.DRAFT):
                return on_time.draft(case, lateness.days)
            if self._shows_work_that_is_not_held():
                return on_time.later_change(case, self.last, lateness.days, bool(self.files))
        if not case.can_cost:
            lateness = Lateness(lateness.days)
        if not lateness.flag and self._rests_on_its_snapshot_alone():
            return on_time.change_in_snapshot(case, self.last, lateness.days)
        return lateness

    def _counts_although(self, state: str) -> bool:
        said = [self.case.replies.said(Topic.COUNTS, own.id, state) for own in self.case.same_work]
        return YES in said

    def _was_removed(self) -> bool:
        rows = self.newest.rows_of(self.case.attempt.owners)
        return bool(self.own) and not any(row.progress.changed for row in rows)

    def _is_a_draft(self) -> bool:
        return self.last.progress.is_draft and not self.submitted

    def _shows_work_that_is_not_held(self) -> bool:
        """Return whether the last change is later than this work, and about no attempt."""
        last = self.last
        if last in self.own:
            return False
        others = [attempt for attempt in self.case.attempts if attempt not in self.case.same_work]
        if any(is_shown_to_be_about(last, attempt, self.case) for attempt in others):
            return False
        if last.site_times and self.files:
            return min(last.site_times) > max(self.files)
        if self.files and not self.own:
            return last.time - max(self.files) > WIDEST  # no two zones could explain that
        return bool(self.own)

    def _rests_on_its_snapshot_alone(self) -> bool:
        last = self.last
        if last not in self.own or not last.site_times or not self.files:
            return False
        return not any(is_shown_to_be_about(last, own, self.case) for own in self.case.same_work)

    def _by_the_rule(self, rule: LateRule) -> Lateness:
        """Return the lateness at the time at which this work was first submitted."""
        case = self.case
        by_file = self._days_at_its_first_file(rule)
        if not self.own:
            if by_file is None:
                return on_time.no_row(case, None if self._is_outdated() else self.last)
            return self._settled(by_file)
        first = min(self.submitted or self.own, key=self._place_in_time)
        if by_file is not None and self._said(first) == FILE_TIME:
            return self._settled(by_file)

        days = self._days_at(first, rule)
        least = by_file or ON_TIME
        is_dearer = rule.burden(days.as_stated) > rule.burden(least.as_stated)
        if self.files and is_dearer and not self._is_when_it_came(first):
            return on_time.later_change(case, first, least.as_stated, by_file is not None)
        return self._settled(days)

    def _is_outdated(self) -> bool:
        return all(self.last.precedes(attempt) for attempt in self.case.same_work)

    def _place_in_time(self, change: Change) -> tuple[datetime, int]:
        return min(change.site_times, default=datetime.min), self.changes.index(change)

    def _said(self, change: Change) -> str:
        return max(said_of(change, attempt, self.case) for attempt in self.case.same_work)

    def _is_when_it_came(self, change: Change) -> bool:
        """Return whether the work is known not to have been submitted before this change."""
        if self._said(change) or min(self.files) in change.site_times:
            return True
        was_a_draft = len(self.own) > len(self.submitted)
        same_work = self.case.same_work
        return was_a_draft and any(
            is_shown_to_be_about(change, own, self.case) for own in same_work
        )

    def _days_at_its_first_file(self, rule: LateRule) -> Days | None:
        if not self.files or not self.last.site_times or self._is_outdated():
            return None
        return self._days(self.last, self.last.since(min(self.files)), rule)

    def _days_at(self, change: Change, rule: LateRule) -> Days:
        """Return the lateness at this change, by the due dates of the newest worksheet."""
        last = self.last
        if change.text == last.text:
            return self._days(last, timedelta(), rule)
        if change.site_times and last.site_times:
            return self._days(last, last.since(min(change.site_times)), rule)
        return self._days(last, timedelta(), rule).or_fewer(self._days(change, timedelta(), rule))

    def _days(self, change: Change, earlier_by: timedelta, rule: LateRule) -> Days:
        """Return the fewest days of any member, since the longest of their extensions counts."""
        each = []
        for row in change.rows:
            each.append(days_by(row.progress, earlier_by, change.sheet, rule, self.case.extensions))
        fewest = each[0]
        for days in each[1:]:
            fewest = fewest.or_fewer(days)
        return fewest

    def _settled(self, days: Days) -> Lateness:
        sheet = self.last.sheet
        if not sheet.has_a_deadline and self.last.progress.is_submitted:
            # The system calls nothing late, perhaps because it was given no due date.
            if days.as_stated and not self.case.takes_times_as_stated:
                return on_time.verdict_differs(self.case, days.as_stated)
            return Lateness(days.as_stated)
        return on_time.sure_or_asked(days, self.case, sheet.clock)

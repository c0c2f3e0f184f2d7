"""Gathering each student's flags."""

from collections import defaultdict
from collections.abc import Iterator, Mapping, Sequence
from pathlib import Path

from ...course.homework import Homework
from ...course.settings.late_rule import late_by
from ...submissions.identity import Student
from ..attempts.attempt import Attempt
from ..attempts.keys import KeysInForce
from ..lateness.changes import change_in
from ..lateness.lateness import Calendar
from ..standing import Account
from ..storage.facts import Drop, Order, Topic
from ..storage.log import Log
from ..students.directory import Directory
from .flag import Answer, Flag
from .kinds import FlagKind
from .on_attempts import on_attempts
from .on_groups import on_a_group
from .on_marks import on_marks, on_the_quiz
from .on_owners import on_names, on_owners, on_rival_groups
from .on_results import on_no_score, on_results
from .on_time import ON_TIME, on_work_that_was_left_out

MOST_NAMED = 4  # of the others who carry one variant


def on_the_class(homework: Homework, keys: KeysInForce, unmerged: Sequence[Path]) -> Iterator[Flag]:
    """Yield the flags that hold every total back."""
    for path in unmerged:
        text = f"another copy of the ledger holds more: merge {path}, or move it away"
        yield Flag(FlagKind.UNMERGED_COPY, text, [Answer("merge it", command=["merge", str(path)])])
    if keys.are_disputed:
        text = (
            "the ledger holds builds with different questions, and neither was made from the other"
        )
        answer = Answer("this folder's build counts", command=["grade", "--these-keys"])
        yield Flag(FlagKind.RIVAL_BUILDS, text, [answer])
    elif homework.has_mixed_points and keys.build:
        built = f"release/{homework.name}/staff/keys/{keys.build.edition}/{homework.name}/"
        text = (
            f"it is out of {homework.points:g}, with the written questions' points from "
            f"{homework.name}/ and the others' from a build. For that build's points, copy its "
            f"questions from {built}"
        )
        words = "this folder's points count"
        if keys.is_last_built_here:
            answer = Answer(words, command=["build", homework.name], options=())
        else:
            answer = Answer(words, command=["grade", "--these-keys"])
        yield Flag(FlagKind.MIXED_POINTS, text, [answer])


class Flagging:
    """This finds the flags of each student of a class."""

    def __init__(
        self,
        accounts: Mapping[Student, Account],
        directory: Directory,
        calendar: Calendar,
        log: Log,
        for_all: Sequence[Flag],
    ) -> None:
        self._directory = directory
        self._calendar = calendar
        self._replies = calendar.replies
        self._orders = log.decisions(Order)
        self._drops = log.facts(Drop)
        self._for_all = for_all
        self._has_a_roster = any(student.listed for student in accounts)
        self._carriers = defaultdict(list)  # by variant
        self._namesakes = defaultdict(list)  # by label
        self._group_work: list[Attempt] = []
        for account in sorted(accounts.values(), key=lambda account: account.id):
            if not _is_shown(account):
                continue
            if account.verdict.variant:
                self._carriers[account.verdict.variant].append(account)
            if not account.person:
                self._namesakes[account.student.person.id.casefold()].append(account)
            for attempt in account.attempts:
                if directory.owners.is_a_numbered_group(attempt.upload.senders[0]):
                    self._group_work.append(attempt)
        self._without_work: set[Student] = set()
        for reply in self._replies.on(Topic.NO_WORK):
            if reply.person:
                self._without_work.update(directory.concerned(reply.person))

    def flags_of(self, account: Account) -> list[Flag]:
        """Return a student's flags: why there is no score, the waits, and then the rest."""
        if not _is_shown(account):
            return []
        rosters = self._calendar.rosters
        flags = [
            *on_owners(account, self._directory),
            *on_rival_groups(account, rosters, self._calendar.snapshots, self._replies),
            *on_marks(account, self._replies),
        ]
        if account.attempt:
            flags += self._on_their_work(account, account.attempt)
        else:
            flags += self._on_work_that_is_not_here(account)
        for sheet in self._calendar.worksheets[-1:] if account.withdrawn else ():
            flags += on_work_that_was_left_out(account, sheet, self._drops, self._replies)
        namesakes = self._namesakes.get(account.student.person.id.casefold(), [])
        flags += on_names(account, namesakes, self._has_a_roster)
        if account.total is not None:
            flags += self._for_all
        flags += on_the_quiz(account, self._replies, account.student in self._without_work)
        once_each = {(flag.id, flag.text): flag for flag in flags}.values()
        return [*on_no_score(account), *sorted(once_each, key=lambda flag: not flag.holds)]

    def _on_their_work(self, account: Account, attempt: Attempt) -> Iterator[Flag]:
        case = self._calendar.case_of(account)
        assert case
        yield from on_a_group(case, self._group_work, self._directory)
        yield from on_attempts(account, attempt, self._orders)
        yield from on_results(account, attempt)
        # Unreadable work that has been marked by hand is no less late for that.
        is_an_empty_group = attempt in self._group_work and not account.student.listed
        if account.lateness.flag and account.total is not None and not is_an_empty_group:
            yield account.lateness.flag
        if account.spending.flag and account.total is not None:
            yield account.spending.flag
        days = account.lateness.days
        if days or attempt.sightings[-1].late:
            excuse = Answer("count it as on time", command=["date", account.id, ON_TIME])
            yield Flag(FlagKind.LATE, late_by(days) if days else "late", [excuse] if days else [])
        yield from self._on_variants(account)

    def _on_work_that_is_not_here(self, account: Account) -> Iterator[Flag]:
        for sheet in self._calendar.worksheets[-1:]:
            if change_in(sheet, [account.student]) and not account.withdrawn:
                text = "the worksheet shows a submission: grade a new download with a new worksheet"
                yield Flag(FlagKind.NOT_DOWNLOADED, text)

    def _on_variants(self, account: Account) -> Iterator[Flag]:
        others = []
        for other in self._carriers.get(account.verdict.variant, []):
            if other.attempt is not account.attempt:
                others.append(other.id)
            if len(others) == MOST_NAMED:
                break
        if others:
            yield Flag(FlagKind.SAME_VARIANT, f"has the same variant as {', '.join(others)}")


def _is_shown(account: Account) -> bool:
    return bool(account.attempts or account.student.listed) and not account.dropped

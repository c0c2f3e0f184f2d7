"""Which of one student's attempts counts. The order in which they were graded plays no part."""

from collections.abc import Sequence
from datetime import UTC, datetime
from typing import NamedTuple

from ...common.unique import unique
from ...course.homework import Homework
from ...course.settings.late_rule import EASTERNMOST, WESTERNMOST, LateRule
from ...grading.verdict import Status
from .attempt import Attempt, Window
from .hand_ins import HandIn

# From the least to the most like real work.
RANK = (Status.UNREADABLE, Status.GRADER_ERROR, Status.NOT_ATTEMPTED, Status.GRADED)


class Counting(NamedTuple):
    """This attempt counts, unless a person chooses one of its rivals."""

    attempt: Attempt
    rivals: list[Attempt]  # different work with as good a claim, so that a person must say which


def counting(attempts: Sequence[Attempt], homework: Homework) -> Counting:
    """Return the attempt that a person chose, or else the latest with real work in it."""
    claimants = _claimants(attempts)
    likeliest = claimants[0]
    if len(claimants) > 1:
        likeliest = max(claimants, key=lambda attempt: _likelihood(attempt, homework))
    equal = [attempt for attempt in claimants if attempt.has_same_work(likeliest)]
    counts = max(equal, key=_usefulness)
    if not counts.is_work and not counts.choices:
        return Counting(counts, rivals=[])
    rivals = [attempt for attempt in claimants if attempt not in equal]
    return Counting(counts, rivals)


def _claimants(attempts: Sequence[Attempt]) -> list[Attempt]:
    """Return the attempts that were chosen, or else the latest of those most like real work."""
    chosen = [_with_files(attempt, attempts) for attempt in attempts if attempt.choices]
    if chosen:
        return chosen
    best_status = max((attempt.verdict.status for attempt in attempts), key=RANK.index)
    best = [attempt for attempt in attempts if attempt.verdict.status is best_status]
    return latest(best, everything=attempts)


def _likelihood(attempt: Attempt, homework: Homework) -> tuple[object, ...]:
    """Return a key that decides between equal work, and what is shown while a question is open."""
    upload = attempt.upload
    score = attempt.verdict.score(homework.autograded)
    is_believed = attempt.order_is_believed and not attempt.doubt
    return upload.has_files, is_believed, attempt.came_alone, score, bool(upload.system), attempt.id


def _usefulness(attempt: Attempt) -> tuple[bool, bool, str]:
    """Return a key for copies of equal work. The system's has a time, and can take feedback."""
    return attempt.upload.has_files, bool(attempt.upload.system), attempt.id


def latest(attempts: Sequence[Attempt], everything: Sequence[Attempt] = ()) -> list[Attempt]:
    """Return those of `attempts` that no other of them is known to come after.

    The rest of the student's attempts, `everything`, can be links in a chain of evidence.
    """
    if len(attempts) == 1:
        return list(attempts)
    after = later_than(everything or attempts)

    def is_beaten(attempt: Attempt) -> bool:
        for other in attempts:
            # Where the evidence goes round in a circle, it says nothing.
            if other in after[attempt] and attempt not in after[other]:
                return True
        return False

    found = [attempt for attempt in attempts if not is_beaten(attempt)]
    # An attempt whose files were not kept gives way to its twin, and has no claim of its own.
    own_claims = [attempt for attempt in found if _with_files(attempt, attempts) is attempt]
    if own_claims:
        return own_claims
    return unique(_with_files(attempt, attempts) for attempt in found)


def later_than(attempts: Sequence[Attempt]) -> dict[Attempt, set[Attempt]]:
    """Return, for each attempt, all those that are known to have come after it."""
    next_ones = {}
    for attempt in attempts:
        next_ones[attempt] = [other for other in attempts if precedes(attempt, other)]
    after = {}
    for attempt in attempts:
        reached: set[Attempt] = set()
        waiting = list(next_ones[attempt])
        while waiting:
            other = waiting.pop()
            if other not in reached:
                reached.add(other)
                waiting += next_ones[other]
        after[attempt] = reached
    return after


def precedes(one: Attempt, other: Attempt) -> bool:
    """Return whether `one` came first: by their system, else by a person, else by their times."""
    by_system = _system_order(one, other)
    is_said = one.id in other.follows or other.id in one.follows
    is_overruled = is_said and one.system.lets_students_go_back
    if by_system is not None and not is_overruled:
        return by_system
    if is_said:
        return one.id in other.follows
    if one.window is None or other.window is None:
        return False
    _, one_at_latest = one.window
    other_at_earliest, _ = other.window
    return one_at_latest < other_at_earliest


def _system_order(one: Attempt, other: Attempt) -> bool | None:
    """Return whether their system says that `one` came first, or None if it does not say."""
    ours, theirs = one.upload, other.upload
    if ours.system != theirs.system:
        return None
    if ours.order and theirs.order and ours.order != theirs.order:
        is_first = ours.order < theirs.order
    elif one.sent_at and other.sent_at and one.sent_at != other.sent_at and not ours.order:
        is_first = one.sent_at < other.sent_at
    else:
        return None
    if is_first:
        earlier, later = one, other
    else:
        earlier, later = other, one
    # Deleting a file leaves the others with their old times.
    may_be_what_is_left = not ours.order and _digests(earlier) < _digests(later)
    if may_be_what_is_left or not later.order_is_believed:
        return None
    return is_first


def _digests(attempt: Attempt) -> set[str]:
    return {file.digest for file in attempt.upload.files}


def window_of(attempt: HandIn, is_believed: bool, rule: LateRule | None) -> Window | None:
    """Return between which moments the attempt came, if a person or its system has dated it."""
    said = {dating.time for dating in attempt.datings if dating.time}
    text = ""
    if len(said) == 1:
        text = said.pop()
    elif is_believed:
        text = attempt.sent_at
    if not text:
        return None
    time = datetime.fromisoformat(text)
    is_on_the_sites_clock = attempt.system.worksheets is not None
    if rule and not is_on_the_sites_clock:
        time = rule.in_zone(time)
    if time.tzinfo:
        return time.astimezone(UTC), time.astimezone(UTC)
    # Its zone may be any.
    time = time.replace(tzinfo=UTC)
    return time - EASTERNMOST, time - WESTERNMOST


def _with_files(attempt: Attempt, attempts: Sequence[Attempt]) -> Attempt:
    """Return the attempt, or its twin if only that has the files."""
    if attempt.upload.has_files:
        return attempt
    for other in sorted(attempts, key=lambda other: other.id):
        is_twin = other.is_same_upload(attempt) or other.has_same_work(attempt)
        if other.upload.has_files and is_twin:
            return other
    return attempt

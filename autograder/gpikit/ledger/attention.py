"""Finding what a person should know of each student, and what holds a total back."""

from collections import defaultdict
from collections.abc import Iterator, Sequence

from ..common.unique import unique
from ..grading.verdict import Status
from .attempts import Attempt
from .flags import Flag, FlagKind, flag
from .grades import Grades
from .ordering import latest
from .standing import Standing

MOST_NAMED = 4  # of the others who carry one variant


def add_flags(grades: Grades, for_all: Sequence[Flag]) -> None:
    """Give each student their flags, with those that hold the total first."""
    carriers = defaultdict(list)  # by variant
    namesakes = defaultdict(list)  # by label
    for standing in grades.standings:
        if standing.verdict.variant:
            carriers[standing.verdict.variant].append(standing)
        if not standing.person:
            namesakes[standing.student.person.id.casefold()].append(standing)
    for standing in grades.standings:
        flags = [*_on_ownership(standing, grades), *_on_marks(standing)]
        if standing.attempt:
            flags += _on_attempts(standing, standing.attempt)
            flags += _on_results(standing, standing.attempt)
            flags += _on_lateness(standing, standing.attempt)
            flags += _on_variants(standing, carriers[standing.verdict.variant])
        flags += _on_names(standing, namesakes[standing.student.person.id.casefold()], grades)
        if standing.total is not None:
            flags += [*for_all, *_on_the_quiz(standing)]
        standing.flags = sorted(flags, key=lambda each: not each.holds)
        if standing.verdict.status is not Status.GRADED:
            verdict = standing.verdict
            no_score = flag(FlagKind.NO_SCORE, status=verdict.status, cause=verdict.cause)
            standing.flags.insert(0, no_score)


def _on_ownership(standing: Standing, grades: Grades) -> Iterator[Flag]:
    in_doubt = [attempt for attempt in standing.attempts if attempt.doubt]
    for attempt in unique(in_doubt + standing.doubtful):
        yield flag(FlagKind.OWNER_IN_DOUBT, attempt=attempt)
    for attempt in standing.attempts:
        if any(standing in grades.concerned(sender) for sender in attempt.disputed_senders):
            yield flag(FlagKind.MEMBER_IN_DOUBT, attempt=attempt)
    if len(grades.rosters) > 1:
        yield from _on_groups(standing, grades)


def _on_groups(standing: Standing, grades: Grades) -> Iterator[Flag]:
    """Flag a student whom two rosters put in different groups, neither knowing of the other."""
    rows = {row for row in standing.student.rows if row.groups}
    if len({row.groups for row in rows}) < 2:
        return
    groups_in = {}  # by the id of each roster that has them in a group
    followed: set[str] = set()
    for roster in grades.rosters:
        for row in roster.people:
            if row in rows:
                groups_in[roster.id] = row.groups
                followed.update(roster.follows)
    newest = [id for id in groups_in if id not in followed]
    if len({groups_in[id] for id in newest}) < 2:
        return
    numbers = []
    for id in newest:
        step = grades.log.step_with(id)
        if step.id in grades.log.numbers:
            numbers.append(grades.log.numbers[step.id])
    yield flag(FlagKind.RIVAL_GROUPS, steps=numbers)


def _on_marks(standing: Standing) -> Iterator[Flag]:
    asked = []
    for marking in (*standing.markings.values(), *standing.adjustments.values()):
        if not marking.waits:
            continue
        marks = set(marking.waits.details["marks"])
        # Two adjustments that may be one raise one question.
        if marks not in asked:
            asked.append(marks)
            yield marking.waits


def _on_the_quiz(standing: Standing) -> Iterator[Flag]:
    quiz = standing.quiz
    if not standing.homework.quiz.points:
        return
    if quiz.rivals:
        yield flag(FlagKind.RIVAL_QUIZ_MARKS, rivals=quiz.rivals)
    elif not quiz.marks:
        yield flag(FlagKind.NO_QUIZ_MARK)


def _on_attempts(standing: Standing, attempt: Attempt) -> Iterator[Flag]:
    assert standing.counting
    rivals = standing.counting.rivals
    is_chosen = any(own.choices for own in standing.attempts)
    if rivals:
        kind = FlagKind.RIVAL_CHOICES if is_chosen else FlagKind.UNORDERED
        yield flag(kind, attempts=sorted([attempt, *rivals], key=lambda own: own.number))
    for withdrawn in standing.withdrawn:
        if withdrawn.choices and withdrawn.was_dropped:
            yield flag(FlagKind.CHOSEN_AND_DROPPED, attempt=withdrawn)
    newest = latest(standing.attempts)
    for other in standing.attempts:
        if other is attempt or other in rivals:
            continue
        has_failed = other.verdict.status is Status.GRADER_ERROR
        if other.is_work and not other.has_same_work(attempt):
            yield flag(FlagKind.OTHER_WORK, attempt=attempt, other=other)
        elif other in newest and has_failed and not is_chosen:
            yield flag(FlagKind.LATER_HAS_NO_SCORE, attempt=other)
        elif other in newest and attempt.is_work and not other.is_work:
            yield flag(FlagKind.LATER_IS_NO_WORK, attempt=other)
    for sender in attempt.former_senders:
        yield flag(FlagKind.LEFT_THE_GROUP, student=sender.name or sender.id)


def _on_results(standing: Standing, attempt: Attempt) -> Iterator[Flag]:
    verdict = attempt.verdict
    autograded = [question.id for question in standing.homework.autograded]
    stale = standing.stale if verdict.scored else []
    if verdict.status is Status.GRADED:
        # A course can also have been given another question before it had any key.
        unjudged = [id for id in standing.unmarked if id in autograded]
        stale = unique([*stale, *unjudged])
    if stale:
        kind = FlagKind.STALE if attempt.upload.has_files else FlagKind.STALE_WITHOUT_FILES
        yield flag(kind, questions=stale)
    yield from _on_blocked(standing)
    for text in verdict.flags:
        yield flag(FlagKind.FROM_THE_JUDGE, text=text)
    if not verdict.confined:
        yield flag(FlagKind.UNCONFINED)


def _on_blocked(standing: Standing) -> Iterator[Flag]:
    by_obstacle = defaultdict(list)
    by_helper = defaultdict(list)
    for question, result in standing.blocked.items():
        if result.obstacle:
            by_obstacle[result.obstacle].append(question)
        else:
            by_helper[result.shared_helper, result.charged_to].append(question)
    for why, questions in by_obstacle.items():
        yield flag(FlagKind.COULD_NOT_RUN, questions=questions, why=why)
    for (helper, charged), questions in by_helper.items():
        yield flag(FlagKind.SHARED_HELPER, questions=questions, helper=helper, charged=charged)


def _on_lateness(standing: Standing, attempt: Attempt) -> Iterator[Flag]:
    if standing.lateness.waits:
        yield standing.lateness.waits
    if standing.lateness.days or all(upload.late for upload in attempt.sightings):
        yield flag(FlagKind.LATE, days=standing.lateness.days)


def _on_variants(standing: Standing, carriers: Sequence[Standing]) -> Iterator[Flag]:
    others = []
    for other in carriers:
        if other.attempt is not standing.attempt:
            others.append(other.id)
        if len(others) == MOST_NAMED:
            break
    if others:
        yield flag(FlagKind.SAME_VARIANT, students=others)


def _on_names(standing: Standing, namesakes: Sequence[Standing], grades: Grades) -> Iterator[Flag]:
    if not all(attempt.is_assigned for attempt in standing.attempts):
        others = [other.id for other in namesakes if other is not standing]
        if standing.student.person.id.casefold() == grades.homework.name:
            yield flag(FlagKind.HANDOUTS_NAME)
        elif others:
            yield flag(FlagKind.NAMESAKE, student=others[0])
    if grades.rosters and not standing.student.listed:
        yield flag(FlagKind.NOT_ON_ROSTER)

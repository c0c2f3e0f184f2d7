"""Whom each mark is for, and what one student's marks come to."""

from collections import defaultdict
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace

from ...submissions.identity import Student
from ..attempts.attempt import Attempt
from ..attempts.work import Work
from ..flags.kinds import FlagKind
from ..storage.facts import ADJUSTMENT, QUIZ, Mark
from ..storage.log import Log
from ..storage.replies import Replies
from ..students.directory import Directory
from .adjustments import adjustments_of
from .marking import Marking, distinct, marking_of, names
from .quiz import quiz_of
from .schemes import Scheme


@dataclass(frozen=True)
class Given:
    """These are all the marks in a ledger, by the student whom they are for."""

    in_force: Mapping[Student, Sequence[Mark]]
    undone: Mapping[Student, Sequence[Mark]]
    unowned: Sequence[Mark]  # in force, but no student of this ledger has them


@dataclass(frozen=True)
class Marked:
    """This is what people have made of one student's work."""

    given: Mapping[str, Sequence[Mark]]  # by question, with those that were replaced
    undone: Mapping[str, Sequence[Mark]]
    markings: Mapping[str, Marking]  # of each question that is set
    adjustments: Mapping[str, Marking]  # by their identity
    quiz: Marking

    def ever(self, question: str) -> list[Mark]:
        """Return all that they have been given on a question, even if it was undone."""
        return [*self.given.get(question, ()), *self.undone.get(question, ())]


def marks_given(
    log: Log, attempts: Mapping[str, Attempt], works: Mapping[Student, Work], directory: Directory
) -> Given:
    """Return the marks, dealt out to their students."""
    in_force = defaultdict(list)
    undone = defaultdict(list)
    unowned = []
    ids = set()
    for mark in distinct(log.facts(Mark)):
        ids.add(mark.id)
        students = _whose(mark, attempts, works, directory)
        for student in students:
            in_force[student].append(mark)
        if not students:
            unowned.append(mark)
    for mark in distinct(mark for mark in log.ever(Mark) if mark.id not in ids):
        for student in _whose(mark, attempts, works, directory):
            undone[student].append(mark)
    return Given(dict(in_force), dict(undone), unowned)


def _whose(
    mark: Mark, attempts: Mapping[str, Attempt], works: Mapping[Student, Work], directory: Directory
) -> Sequence[Student]:
    """Return the students whom a mark is for. That may be nobody in this ledger."""
    if mark.person:
        students = directory.concerned(mark.person)
        is_a_groups_quiz = mark.question == QUIZ and len(students) > 1
        return [] if is_a_groups_quiz else students
    attempt = attempts.get(mark.attempt)
    if mark.question == ADJUSTMENT and attempt and attempt.in_force and attempt.is_assigned:
        # It stays with the student whom it was given to, if they still have work of their own.
        named = directory.now_called(mark.student)
        if len(named) == 1:
            work = works[named[0]]
            if work.attempts and mark.student != work.homework.name:
                return named
    if attempt:
        return attempt.owners
    # It came in a sheet from a copy that has more attempts, so only its row says whose it is.
    named = directory.called(mark.student)
    return named if len(named) == 1 else []


def marked(work: Work, given: Given, schemes: Mapping[str, Scheme], replies: Replies) -> Marked:
    """Return what stands of one student's marks."""
    own = _by_question(given.in_force.get(work.student, ()))
    markings = {}
    for question in work.homework.questions:
        markings[question.id] = _marking(own.get(question.id, []), work, schemes[question.id])
    return Marked(
        given=own,
        undone=_by_question(given.undone.get(work.student, ())),
        markings=markings,
        adjustments=adjustments_of(own.get(ADJUSTMENT, []), replies),
        quiz=quiz_of(own.get(QUIZ, [])),
    )


def _by_question(marks: Sequence[Mark]) -> dict[str, list[Mark]]:
    found = defaultdict(list)
    for mark in marks:
        found[mark.question].append(mark)
    return dict(found)


def _marking(given: Sequence[Mark], work: Work, scheme: Scheme) -> Marking:
    """Return what stands of the marks on one of the homework's questions."""
    marks = []
    on_unknown_work = []
    for mark in given:
        attempt = work.own_attempt(mark.attempt)
        if mark.attempt and not attempt:
            on_unknown_work.append(mark)
        # A mark on a dropped attempt stays only where the answer is still the same.
        elif not attempt or attempt.in_force or work.is_current(mark):
            marks.append(mark)
    marks = [mark for mark in marks if not _may_be_on_another_answer(mark, marks, work)]
    marking = marking_of(marks, work.is_current, scheme, work.line_of)
    if not marking.waits and _overrides_another_result(marking, work):
        overrides = [mark for mark in marking.heads if mark.mark is not None]
        marking = replace(marking, waits=FlagKind.RESULT_CHANGED, in_question=overrides)
    for mark in on_unknown_work:
        if not any(names(other, mark) for other in given):
            heads = [*marking.heads, mark]
            return replace(marking, heads=heads, waits=FlagKind.WORK_NOT_HELD, in_question=[mark])
    return marking


def _may_be_on_another_answer(mark: Mark, others: Sequence[Mark], work: Work) -> bool:
    """Return whether another copy of the ledger took the same typed row for an earlier answer.

    Its marker saw only one of the two, and nothing says which.
    """
    if not mark.typed or mark.mark is None or not work.is_current(mark):
        return False
    for other in others:
        is_same_row = other.typed and other.mark == mark.mark and not names(mark, other)
        if is_same_row and not work.is_current(other):
            return True
    return False


def _overrides_another_result(marking: Marking, work: Work) -> bool:
    """Return whether the checks have changed their verdict since a person overrode them."""
    overridden = set()  # what the checks gave when each mark was given
    for mark in marking.heads:
        if mark.mark is not None:
            overridden.add(mark.overrides)
    if not overridden or None in overridden:
        return False
    question = marking.heads[0].question
    result = work.verdict.questions.get(question)
    if not result:
        return False
    is_moot = marking.mark == result.mark(work.homework.question(question))
    return result.score(100) not in overridden and not is_moot

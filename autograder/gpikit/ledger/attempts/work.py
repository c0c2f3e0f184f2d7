"""One student's attempts, and which answers count for them now."""

from collections import defaultdict
from collections.abc import Iterable, Sequence
from dataclasses import dataclass

from ...course.homework import Homework
from ...grading.verdict import Place, Status, Verdict
from ...lms.people import Person
from ...submissions.identity import Student
from ..storage.facts import NO_WORK, Drop, Mark
from ..storage.log import Log
from ..students.directory import Directory
from ..students.owners import is_label
from .attempt import Attempt
from .ordering import counting


@dataclass(frozen=True, eq=False)
class Work:
    """This is all that one student has handed in, before any mark or lateness is looked at."""

    id: str
    student: Student
    homework: Homework
    attempts: Sequence[Attempt]
    withdrawn: Sequence[Attempt]  # dropped, or undone
    doubtful: Sequence[Attempt]  # others' attempts that may be theirs
    attempt: Attempt | None  # the one that counts
    rivals: Sequence[Attempt]  # different work that may count in its place
    verdict: Verdict  # of the attempt that counts
    dropped: bool

    @property
    def name(self) -> str:
        """Return the student's name."""
        return self.student.name

    @property
    def person(self) -> Person | None:
        """Return how a fact refers to them, or None if only their attempts say who they are."""
        person = self.student.person
        if not person.ids or is_label(person):
            return None
        return person

    def answer_to(self, question: str) -> str:
        """Return the digest that a mark on today's answer to this question is `on`."""
        if not self.attempt:
            return NO_WORK
        if not self.verdict.scored:
            return self.attempt.id
        return self.verdict.digests.get(question, self.verdict.digest)

    def own_attempt(self, id: str) -> Attempt | None:
        """Return their attempt of this id, even if it was withdrawn."""
        for attempt in (*self.attempts, *self.withdrawn):
            if attempt.id == id:
                return attempt
        return None

    def same_work_as(self, attempt: Attempt) -> list[Attempt]:
        """Return this attempt of theirs, and the others that hold the same work."""
        return [own for own in self.attempts if own is attempt or own.has_same_work(attempt)]

    def is_current(self, mark: Mark) -> bool:
        """Return whether the marker saw what counts now: the same text and the same pictures."""
        attempt = self.attempt
        if not attempt:
            return mark.on == NO_WORK
        marked = self.own_attempt(mark.attempt)
        if not marked:
            return False
        if mark.on == marked.id:  # the files were looked at as a whole
            return marked is attempt or _is_kept_twin(marked, attempt)
        # A mark on the whole notebook is on each of its answers.
        if mark.on not in (self.answer_to(mark.question), self.verdict.digest):
            return False
        if not marked.upload.has_files or not attempt.upload.has_files:
            return True
        pictures_seen = marked.verdict.pictures.get(mark.question)
        return pictures_seen == attempt.verdict.pictures.get(mark.question)

    def line_of(self, mark: Mark) -> Place | None:
        """Return where the line is now at which a mark points. The same code may have moved."""
        marked, place = self.own_attempt(mark.attempt), mark.line
        if not place or not marked or marked is self.attempt:
            return place
        then = marked.verdict.questions.get(mark.question)
        now = self.verdict.questions.get(mark.question)
        if not then or not now:
            return None
        for old, new in zip(then.code, now.code, strict=False):
            lines_down = place.line - old.place.line
            is_in_its_home = (place.cell, place.file) == (old.place.cell, old.place.file)
            holds_the_line = is_in_its_home and 0 <= lines_down <= old.source.count("\n")
            if holds_the_line and old.source == new.source:
                return Place(new.place.cell, new.place.line + lines_down, new.place.file)
        return None


def _is_kept_twin(marked: Attempt, attempt: Attempt) -> bool:
    """Return whether `attempt` is the upload that was marked before its files were kept."""
    return not marked.upload.has_files and marked.is_same_upload(attempt)


def work_by_student(
    attempts: Iterable[Attempt],
    directory: Directory,
    log: Log,
    homework: Homework,
    leavers: Iterable[Person],
) -> dict[Student, Work]:
    """Return the work of everyone whom the directory has. `leavers` have left the course."""
    own = defaultdict(list)
    withdrawn = defaultdict(list)
    doubtful = defaultdict(list)
    for attempt in attempts:
        for owner in attempt.owners:
            if attempt.in_force:
                own[owner].append(attempt)
            else:
                withdrawn[owner].append(attempt)
        for suspect in attempt.suspects:
            doubtful[suspect].append(attempt)
    dropped = {directory.owners.from_elsewhere(person) for person in leavers}
    for drop in log.facts(Drop):
        if drop.person and not drop.from_the_course:
            dropped.update(directory.concerned(drop.person))

    works = {}
    for student, id in directory.ids.items():
        counts = counting(own[student], homework) if own[student] else None
        works[student] = Work(
            id=id,
            student=student,
            homework=homework,
            attempts=own[student],
            withdrawn=withdrawn[student],
            doubtful=doubtful[student],
            attempt=counts.attempt if counts else None,
            rivals=counts.rivals if counts else (),
            verdict=counts.attempt.verdict if counts else Verdict(Status.MISSING),
            dropped=student in dropped,
        )
    return works

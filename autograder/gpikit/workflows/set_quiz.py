"""`gpikit quiz`: a paper for each student, the key, and the banks for Moodle and Canvas."""

import contextlib
import itertools
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, field
from functools import partial
from pathlib import Path
from typing import NamedTuple

from ..common.errors import KitError
from ..common.files import Files, locked, write_whole
from ..common.processes import in_parallel
from ..common.unique import unique
from ..course.homework import Homework
from ..grading.judge import Judge
from ..grading.verdict import Status, Verdict
from ..ledger.folder import assignment_in
from ..ledger.grades import Grades
from ..ledger.standing import Standing
from ..ledger.storage.database import Ledger
from ..lms.people import Person
from ..lms.roster import RosterFile, read_roster
from ..questions.draws import Draws
from ..quiz import marks_sheet
from ..quiz.banks import Banked, bank_of
from ..quiz.exports import canvas_zip, moodle_xml
from ..quiz.own_code import CodeQuestion, CodeSetter
from ..quiz.papers import Paper, exercises_for, key_page, papers_page
from ..quiz.setter import Setter
from ..quiz.topics import topics_to_set
from ..submissions.candidates import candidates
from ..submissions.upload import Upload
from ..term.students import students_of_the_course
from ..term.term import Term
from . import intake
from .summary import Place
from .update import Update, held


@dataclass
class QuizRequest:
    roster: RosterFile | None = None
    count: int = 0
    students: Sequence[str] = ()  # if only some are to have a paper
    make_up: int = 0
    jobs: int = 1
    confined: bool = True
    progress: Callable[[Iterator[tuple[int, Paper]], int], Iterator[tuple[int, Paper]]] = (
        lambda done, _: done
    )


class Sitter(NamedTuple):
    """Someone who is to have a paper, with their graded work if there is any."""

    student: str
    name: str
    upload: Upload | None = None
    verdict: Verdict | None = None


@dataclass
class SetQuiz:
    folder: Path
    papers: list[Paper] = field(default_factory=list)
    without_code: list[str] = field(default_factory=list)  # of those whose work is graded
    out_of_unknown: list[str] = field(default_factory=list)  # see `add_rows`
    moved_to: Path | None = None  # where the files that were there have gone


def set_quiz(homework: Homework, graded: Place, request: QuizRequest) -> SetQuiz:
    """Write the quiz. `homework` is as the course folder has it now, with the latest items."""
    setters = [Setter(homework, topic) for topic in topics_to_set(homework)]
    for setter in setters:
        _ = setter.sieve  # made once for all processes, and a refusal comes before any paper
    seed = f"{homework.secret} {homework.name} quiz {request.make_up}"
    folder = homework.release / "quiz"
    done = SetQuiz(folder / f"make-up-{request.make_up}" if request.make_up else folder)
    with contextlib.ExitStack() as stack:
        writer = _PaperWriter(setters, seed)
        if assignment_in(graded.out) == homework.name and not request.count:
            update = stack.enter_context(held(graded))
            grades = _with_the_roster(update, request.roster)
            sitters = _from_the_class(grades, request)
            if any(sitter.upload for sitter in sitters):
                writer.ledger = update.ledger.path
                writer.judge = stack.enter_context(
                    Judge(grades.homework, request.confined, [graded.out])
                )
                writer.judge.prepare()
                writer.judge.server.close()  # each process starts its own
        else:
            sitters = _from_the_request(request, homework)
        running = in_parallel(writer, list(enumerate(sitters)), request.jobs)
        by_place = dict(request.progress(running, len(sitters)))
    for place, sitter in enumerate(sitters):
        done.papers.append(by_place[place])
        if sitter.upload and not by_place[place].own_code:
            done.without_code.append(sitter.student)
    files = _files(homework, setters, seed, done.papers, request)
    with locked(folder):
        sheet = done.folder / marks_sheet.FILE
        done.out_of_unknown = marks_sheet.add_rows(sheet, done.papers, homework.name)
        done.moved_to = _write(done.folder, files)
    return done


def _with_the_roster(update: Update, file: RosterFile | None) -> Grades:
    if not file:
        return update.replay()
    return update.supposing([intake.roster_in(file, update.replay())])


def _from_the_class(grades: Grades, request: QuizRequest) -> list[Sitter]:
    standings = grades.standings
    if request.roster:
        students = [grades.register.by_person[person] for person in read_roster(*request.roster)]
        standings = [grades.by_student[student] for student in unique(students)]
    if request.students:
        standings = unique(map(grades.the, request.students))
    return [_sitter(standing) for standing in standings]


def _sitter(standing: Standing) -> Sitter:
    attempt = standing.attempt
    if not attempt or standing.verdict.status is not Status.GRADED or not attempt.upload.has_files:
        return Sitter(standing.id, standing.name)
    # Work that may be a classmate's must not be printed under this name.
    if attempt.doubt or standing.stale:
        return Sitter(standing.id, standing.name)
    return Sitter(standing.id, standing.name, attempt.upload, standing.verdict)


def _from_the_request(request: QuizRequest, homework: Homework) -> list[Sitter]:
    if request.count:
        return [Sitter("", f"Paper {number + 1:03}") for number in range(request.count)]
    if request.roster:
        people = read_roster(*request.roster)
    else:
        people = students_of_the_course(Term(homework.folder))
        if not people:
            raise KitError("No class has been graded here yet. Give --roster FILE or --count N.")
    if request.students:
        people = unique(_listed_as(name, people) for name in request.students)
    return [Sitter(person.id, person.name) for person in people]


def _listed_as(name: str, people: Sequence[Person]) -> Person:
    found = []
    for person in people:
        if name.casefold() in map(str.casefold, [person.id, person.name, *person.aliases]):
            found.append(person)
    if len(found) != 1:
        raise KitError(f'{len(found)} students of the roster are called "{name}". Give an id.')
    return found[0]


@dataclass
class _PaperWriter:
    setters: list[Setter]
    seed: str
    judge: Judge | None = None
    ledger: Path | None = None

    def __call__(self, job: tuple[int, Sitter]) -> tuple[int, Paper]:
        place, sitter = job
        seed = f"{self.seed} {sitter.student or sitter.name}"
        own_code = self._on_their_code(sitter, seed)
        exercises = exercises_for(self.setters, seed, has_own_code=bool(own_code))
        return place, Paper(sitter.student, sitter.name, tuple(exercises), own_code)

    def _on_their_code(self, sitter: Sitter, seed: str) -> CodeQuestion | None:
        if not (self.judge and self.ledger and sitter.upload and sitter.verdict):
            return None
        homework, draws = self.judge.homework, Draws(seed, "own code")
        with contextlib.closing(Ledger(self.ledger)) as ledger:
            works = candidates(sitter.upload, ledger.fetch, homework).works
        for file, work in works.items():
            if file.path == sitter.verdict.source:
                server, topics = self.judge.server, [setter.topic for setter in self.setters]
                setter = CodeSetter(homework, topics, server, work, sitter.verdict, draws)
                return setter.question()
        return None


def _files(
    homework: Homework, setters: list[Setter], seed: str, papers: list[Paper], request: QuizRequest
) -> Files:
    kind = f"make-up quiz {request.make_up}" if request.make_up else "quiz"
    title = f"{homework.assignment.title}: {kind}"
    places = range(len(setters))
    by_place = dict(in_parallel(partial(_bank, setters, seed), places, request.jobs))
    banks = [by_place[place] for place in places]
    return {
        "papers.html": papers_page(title, papers),
        "key.html": key_page(title, papers),
        "moodle.xml": moodle_xml(title, f"{homework.name} {kind}", banks),
        "canvas.zip": canvas_zip(title, banks),
    }


def _bank(setters: list[Setter], seed: str, place: int) -> tuple[int, list[Banked]]:
    setter = setters[place]
    return place, bank_of(setter, seed, setter.homework.quiz.bank)


def _write(folder: Path, files: Files) -> Path | None:
    """Write the files, and return where any that differ were put. Those may have been printed."""
    present = [name for name in files if (folder / name).is_file()]
    earlier = None
    if any((folder / name).read_bytes() != files[name] for name in present):
        homes = (folder / "earlier" / str(number) for number in itertools.count(1))
        earlier = next(home for home in homes if not home.exists())
        for name in present:
            write_whole(earlier / name, (folder / name).read_bytes())
    for name, data in files.items():
        write_whole(folder / name, data)
    return earlier

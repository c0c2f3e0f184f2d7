"""`gpikit grade`: attempts go into the ledger, and those without a result of today's are graded."""

import contextlib
import os
import time
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import NamedTuple

from ..common.processes import in_parallel
from ..course.builds.as_built import unbuilt_edits
from ..course.builds.records import builds_in
from ..course.variants.store import Store
from ..grading.judge import Earlier, Judge
from ..grading.verdict import Status, Verdict
from ..ledger.attempts.attempt import Attempt
from ..ledger.attempts.results import names_of
from ..ledger.grades import Grades
from ..ledger.storage.database import Ledger
from ..ledger.storage.facts import Fact, Keys, Roster
from ..lms.roster import RosterFile
from ..reports.notebooks.answers import Stored, reading_of
from ..submissions.layout import Layout
from ..submissions.reader import Reader
from ..submissions.upload import Upload
from . import intake
from .keys import build_to_grade_with, homework_for, keys_fact
from .sheets import take_in_own_sheet
from .summary import Place, Summary
from .update import Update, held
from .writing import write

COMMIT_SECONDS = 2  # an interruption loses at most this much grading


class Job(NamedTuple):
    """One attempt to grade, as it is sent to a process."""

    upload: Upload
    names: list[str]  # under which its owners may have a variant
    earlier: Earlier | None


class Done(NamedTuple):
    """What grading one attempt came to."""

    attempt: str
    verdict: Verdict
    answers: Stored = Stored()  # nothing, if they are stored already


@dataclass
class GradeRequest:
    """What `gpikit grade` was asked to take in, and how it is to grade."""

    paths: Sequence[Path] = ()
    roster: RosterFile | None = None
    layout: Layout | None = None
    jobs: int = 1
    confined: bool = True
    progress: Callable[[Iterator[Done], int], Iterator[Done]] = lambda done, _: done
    latest: bool = False  # what the paths hold came after all else that its students handed in
    these_keys: bool = False  # this folder's last build counts, whatever the ledger holds
    # If only the notebooks say which homework this is: those that it may have been uploaded for.
    later_homeworks: Sequence[str] = ()


def grade_class(place: Place, request: GradeRequest) -> Summary:
    """Take in what is named, bring every attempt to today's keys, and write the grades."""
    with contextlib.ExitStack() as stack:
        names_files = bool(request.paths or request.roster)
        update = stack.enter_context(held(place, create=names_files))
        ledger = update.ledger
        own_sheet = take_in_own_sheet(update)  # a bad row is reported before the work
        steps_before = len(ledger.log.steps)
        with ledger.transaction():
            if not ledger.format:
                ledger.create(place.homework.name, place.homework.secret)
            _take_in_keys(update, request.these_keys)
            named = _take_in(update, request)
            grades = update.replay()
            attempts = _in_need_of_grading(grades, named, request, update.summary)
            judge = Judge(grades.homework, request.confined, [place.out, *request.paths])
            if attempts:
                # Within the transaction, so that nothing is stored if code cannot be confined.
                update.summary.open_doors = stack.enter_context(judge).prepare()
        _grade(attempts, judge, update, request)
        if not request.paths and len(ledger.log.steps) == steps_before:
            _mark_a_troubled_regrade(update)
        own_sheet = take_in_own_sheet(update, own_sheet)  # someone may have saved it meanwhile
        return write(update, update.replay(), own_sheet)


def _take_in_keys(update: Update, these_keys: bool) -> None:
    """Make sure that the ledger holds the build that is about to be graded with."""
    ledger = update.ledger
    grades = update.replay()
    build = build_to_grade_with(grades.keys, grades.homework, ledger, these_keys)
    update.released = builds_in(grades.homework.release)
    if any(keys.id == build.id for keys in ledger.log.facts(Keys)):
        return
    keys = keys_fact(build, homework_for(build, grades.homework), ledger)
    # A ledger's first keys replace nothing, so there is nothing to undo.
    command = f"grade with the build {build.id[:8]}" if ledger.log.steps else ""
    ledger.record(command, [keys])


def _take_in(update: Update, request: GradeRequest) -> set[str]:
    """Store the roster and the attempts, and return the ids of all attempts that were named."""
    rosters = []
    if request.roster:
        rosters.append(intake.roster_in(request.roster, update.replay()))
    uploads: list[Upload] = []
    if request.paths:
        uploads = _read_uploads(update, request, rosters)
    facts: list[Fact] = [*rosters, *uploads]
    if request.latest:
        for roster in rosters:
            facts += intake.as_the_latest(roster, update.replay())
        facts += intake.orders_for_latest(uploads, update.supposing(facts))
    if not facts:
        return set()
    if request.later_homeworks:
        intake.refuse_a_misplaced_upload(uploads, update, request.later_homeworks)
    update.ledger.record(_command(request), facts)
    intake.refuse_foreign_worksheets(update.replay())
    if request.roster and intake.is_contradicted(rosters[0], update.replay()):
        advice = intake.on_a_contradicted_roster(request.roster.path, update.place.commands)
        update.summary.notes.append(advice)
    return {upload.id for upload in uploads}


def _read_uploads(update: Update, request: GradeRequest, rosters: list[Roster]) -> list[Upload]:
    """Return the uploads in the paths. Rosters that come with them help to say whose they are."""
    ledger = update.ledger
    grades = update.replay()
    known = grades.directory.owners
    if any(roster not in grades.rosters.oldest_first for roster in rosters):
        known = update.supposing(rosters).directory.owners
    reader = Reader(grades.homework, known.knows, ledger.keep, request.layout)
    skip = intake.not_submissions(grades.homework, update.place.out, request.roster)
    uploads = reader.uploads(request.paths, skip)
    where = ", ".join(map(str, request.paths))
    intake.require_this_assignment(uploads, where, grades.homework, ledger.fetch)
    return uploads


def _command(request: GradeRequest) -> str:
    words = ["grade", *map(str, request.paths)]
    if request.roster:
        words += ["--roster", str(request.roster.path)]
    if request.latest:
        words.append("--latest")
    return " ".join(words)


def _in_need_of_grading(
    grades: Grades, named: set[str], request: GradeRequest, summary: Summary
) -> list[Attempt]:
    """Return the attempts to run, and note in the summary what becomes of the others."""
    store = Store(grades.homework)
    found = []
    for attempt in grades.attempts.values():
        is_asked_for = attempt.id in named or not request.paths
        is_due = attempt.is_due or (is_asked_for and _may_go_better(attempt, request))
        if not attempt.upload.has_files or not (is_due or is_asked_for):
            continue
        problem = attempt.verdict.problem
        is_problem_lost = problem and problem not in store.filed and problem != store.shared.code
        if is_problem_lost:
            cause = f"its problem {problem} is no longer in {store.staff}. Restore that folder"
            summary.failures.append(_failure(attempt, grades, cause))
        elif is_due:
            found.append(attempt)
        elif attempt.owners:
            summary.up_to_date += 1
    return found


def _may_go_better(attempt: Attempt, request: GradeRequest) -> bool:
    """Return whether its result depends on how it was run, as when a library was missing."""
    verdict = attempt.verdict
    was_hindered = any(result.obstacle for result in verdict.questions.values())
    if was_hindered and not request.paths:
        return True
    return request.confined and not verdict.confined


def _failure(attempt: Attempt, grades: Grades, cause: str) -> str:
    owners = ", ".join(standing.id for standing in grades.owners_of(attempt.id))
    return f"{owners or attempt.upload.origin}, attempt {attempt.number}: {cause}"


def _mark_a_troubled_regrade(update: Update) -> None:
    """Make a regrade that went wrong a step, so that `undo` does not take back the one before."""
    homework = update.replay().homework
    has_unbuilt_edits = update.released and unbuilt_edits(homework, update.released[-1])
    if has_unbuilt_edits or update.summary.failures or update.summary.statuses:
        with update.ledger.transaction():
            update.ledger.add_step(update.ledger.new_step("grade"))


def _job(attempt: Attempt, confined: bool) -> Job:
    return Job(attempt.upload, names_of(attempt.owners), _result_to_build_on(attempt, confined))


def _result_to_build_on(attempt: Attempt, confined: bool) -> Earlier | None:
    """Return the attempt's last result, if only its stale questions need grading again."""
    result = attempt.result
    if not result or not result.keys or not attempt.stale:
        return None
    if result.variants != attempt.variants or attempt.verdict.confined != confined:
        return None
    return Earlier(attempt.verdict, attempt.stale, result.keys)


def _grade(
    attempts: Sequence[Attempt], judge: Judge, update: Update, request: GradeRequest
) -> None:
    """Run the attempts, and store the results as they come."""
    grades = update.replay()
    ledger = update.ledger
    summary = update.summary
    jobs = [_job(attempt, request.confined) for attempt in attempts]
    if min(request.jobs, len(jobs)) > 1:
        judge.server.close()  # each process starts its own
    running = in_parallel(_Grader(judge, ledger.path), jobs, request.jobs)
    waiting: list[Done] = []
    last_stored = time.monotonic()
    for done in request.progress(running, len(jobs)):
        attempt = grades.attempts[done.attempt]
        if attempt.owners:
            summary.statuses[done.verdict.status] += 1
        if done.verdict.status is Status.GRADER_ERROR:
            summary.failures.append(_failure(attempt, grades, done.verdict.cause))
        waiting.append(done)
        if time.monotonic() > last_stored + COMMIT_SECONDS:
            _store(waiting, grades, ledger)
            waiting = []
            last_stored = time.monotonic()
    if waiting:
        _store(waiting, grades, ledger)


def _store(results: Sequence[Done], grades: Grades, ledger: Ledger) -> None:
    assert grades.keys.build
    with ledger.transaction():
        for id, verdict, answers in results:
            if answers.reading:
                verdict.answers = ledger.keep(answers.reading)
            for picture in answers.pictures:
                ledger.keep(picture)
            ledger.add_result(id, verdict, grades.keys.build.keys, grades.attempts[id].variants)


@dataclass
class _Grader:
    """Grades one job at a time, in whichever process it is called."""

    judge: Judge
    path: Path
    ledgers: dict[int, Ledger] = field(default_factory=dict)  # a connection cannot cross a fork

    def __call__(self, job: Job) -> Done:
        if os.getpid() not in self.ledgers:
            self.ledgers[os.getpid()] = Ledger(self.path)
        fetch = self.ledgers[os.getpid()].fetch
        judge = self.judge
        verdict, work = judge.grade_upload(job.upload, fetch, job.names, job.earlier)
        if not work:
            return Done(job.upload.id, verdict)
        if job.earlier and self._reads_the_same(verdict, job.earlier):
            verdict.answers = job.earlier.verdict.answers
            return Done(job.upload.id, verdict)
        variant = judge.store.by_code(verdict.problem)
        problem = variant.problem if variant else None
        reading = reading_of(work, judge.homework, judge.handout, problem)
        return Done(job.upload.id, verdict, reading)

    def _reads_the_same(self, verdict: Verdict, earlier: Earlier) -> bool:
        """Return whether markers are to be shown just what they were shown before."""
        old = earlier.verdict
        functions = self.judge.homework.functions
        same_file = (old.source, old.problem) == (verdict.source, verdict.problem)
        return same_file and all(question in functions for question in earlier.stale)

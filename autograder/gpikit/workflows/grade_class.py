"""`gpikit grade`: attempts go into the ledger, and are graded from there."""

import os
import time
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import NamedTuple

from ..common.errors import KitError
from ..common.processes import in_parallel
from ..course.homework import Homework
from ..grading.judge import Judge
from ..grading.verdict import Verdict
from ..ledger.database import Ledger
from ..ledger.facts import Roster
from ..ledger.grades_folder import opened
from ..ledger.owners import Attempt
from ..ledger.standing import UNGRADED, Class
from ..lms.roster import read_roster
from ..reports.answers import reading_of
from ..submissions.candidates import candidates
from ..submissions.layout import Layout, Reader
from ..submissions.upload import Upload
from .update import Summary, Update

COMMIT_SECONDS = 2  # an interruption loses at most this much grading


class Job(NamedTuple):
    upload: Upload
    names: list[str]  # under which its owners may have a variant


class Done(NamedTuple):
    attempt: str
    verdict: Verdict
    answers: bytes


@dataclass
class Request:
    paths: Sequence[Path] = ()  # without any, all that the ledger holds is graded again
    roster: Path | None = None
    layout: Layout | None = None
    jobs: int = 1
    confined: bool = True
    progress: Callable[[Iterator[Done], int], Iterator[Done]] = lambda done, _: done


@dataclass
class _Grader:
    judge: Judge
    path: Path
    ledgers: dict[int, Ledger] = field(default_factory=dict)  # a connection cannot cross a fork

    def __call__(self, job: Job) -> Done:
        if os.getpid() not in self.ledgers:
            self.ledgers[os.getpid()] = Ledger(self.path)
        verdict, work = self.judge.grade_upload(
            job.upload, self.ledgers[os.getpid()].fetch, job.names
        )
        if not work:
            return Done(job.upload.key, verdict, b"")
        judge, variant = self.judge, self.judge.store.by_code(verdict.problem)
        problem = variant.problem if variant else None
        return Done(
            job.upload.key, verdict, reading_of(work, judge.homework, judge.handout, problem)
        )


def grade_class(homework: Homework, out: Path, request: Request) -> Summary:
    private = [out, *request.paths]
    with (
        Judge(homework, request.confined, private) as judge,
        opened(out, homework, bool(request.paths)) as ledger,
    ):
        update = Update(homework, out, ledger)
        roster = ["--roster", request.roster] if request.roster else []
        command = " ".join(map(str, ["grade", *request.paths, *roster]))
        if not ledger.is_new:
            update.merge_sheets()  # a slip in the sheet is reported before the work, not after it
        with ledger.transaction(command):
            if ledger.is_new:
                ledger.create(homework.name)
            named = _take_in(homework, out, ledger, request)
            update.summary.open_doors = judge.prepare()
        attempts = (course := Class(homework, ledger)).attempts.values()
        if not request.paths:
            counting = filter(None, (standing.attempt for standing in course.standings))
            update.summary.without_files = sum(not a.upload.has_files for a in counting)
        jobs = [
            Job(attempt.upload, _names(attempt))
            for attempt in attempts
            if attempt.verdict is UNGRADED or (attempt.key in named or not request.paths)
            if attempt.upload.has_files
        ]
        if min(request.jobs, len(jobs)) > 1:
            judge.server.close()  # each process starts its own
        done = in_parallel(_Grader(judge, ledger.path), jobs, request.jobs)
        _record(ledger, request.progress(done, len(jobs)))
        return update.publish({job.upload.key for job in jobs})


def _take_in(homework: Homework, out: Path, ledger: Ledger, request: Request) -> set[str]:
    """Record what is new, and give the keys of all attempts that were named."""
    course = Class(homework, ledger)
    roster = request.roster and Roster(tuple(read_roster(request.roster)), str(request.roster))
    if roster:
        course.add_roster(roster)
        course = Class(homework, ledger)
    skip = [
        out,
        homework.release.parent,
        *homework.folder.glob("grades*"),
        *(path.parent for path in homework.folder.glob("*/questions")),
        *filter(None, [request.roster]),
    ]
    reader = Reader(homework, course.owners.knows, ledger.keep, request.layout)
    uploads = reader.uploads(request.paths, {path.resolve() for path in skip})
    where = ", ".join(map(str, request.paths))
    if request.paths and all(upload.stray for upload in uploads):
        raise KitError(f"There is no notebook, script or zip of a student in {where}.")
    others: set[str] = set()
    for upload in uploads:
        found = candidates(upload, ledger.fetch, homework)
        if found.works:
            break
        others |= found.assignments
    else:
        for other in others:
            raise KitError(
                f"{where} holds the assignment {other}. Grade it with --assignment {other}."
            )
    for upload in uploads:
        if upload.key not in course.all_attempts:
            ledger.add(upload)
    if course.rosters:
        (course := Class(homework, ledger)).refuse_foreign_worksheets()
        if roster:
            course.add_roster(roster)
    return {upload.key for upload in uploads}


def _names(attempt: Attempt) -> list[str]:
    people = [person for owner in attempt.owners for person in owner.rows or [owner.person]]
    return [*(id.value for p in people for id in p.ids), *filter(None, (p.name for p in people))]


def _record(ledger: Ledger, results: Iterator[Done]) -> None:
    waiting: list[Done] = []

    def commit() -> None:
        with ledger.transaction():
            for attempt, verdict, answers in waiting:
                verdict.answers = ledger.keep(answers) if answers else ""
                ledger.add_verdict(attempt, verdict)
        waiting.clear()

    last = time.monotonic()
    for done in results:
        waiting.append(done)
        if time.monotonic() > last + COMMIT_SECONDS:
            commit()
            last = time.monotonic()
    commit()

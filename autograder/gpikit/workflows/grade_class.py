"""`gpikit grade`: a class in, a grades folder out."""

from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from pathlib import Path

from ..common.errors import KitError
from ..common.files import write_tree
from ..common.processes import in_parallel
from ..course.homework import Homework
from ..grading.judge import Judge
from ..grading.record import Record
from ..ledger import marks
from ..ledger.regrade import Ledger
from ..ledger.staging import GradesFolder, student_folder
from ..lms.roster import Person
from ..reports.answers import answer_files
from ..reports.publish import publish
from ..submissions.discover import Discovery, Submission
from ..submissions.written import written_answers


@dataclass
class Summary:
    graded: list[Record] = field(default_factory=list)  # in this run
    changes: list[str] = field(default_factory=list)
    attention: Mapping[str, list[str]] = field(default_factory=dict)
    left_out: Mapping[str, str] = field(default_factory=dict)
    open_doors: list[str] = field(default_factory=list)
    to_mark: int = 0


class _Grader:
    """Grades one submission after another, and stages the files that need its notebook."""

    def __init__(self, judge: Judge, staging: Path) -> None:
        self.judge, self.staging = judge, staging

    def __call__(self, submission: Submission) -> Record:
        record, work = self.judge.grade_submission(submission)
        if work and record.scored:
            files = answer_files(written_answers(work, self.judge.homework))
            write_tree(student_folder(self.staging, record.student), files)
        return record


def grade_class(
    homework: Homework,
    paths: Sequence[Path],
    out: Path,
    roster: Sequence[Person] = (),
    jobs: int = 1,
    confined: bool = True,
    progress: Callable[[Iterator[Record], int], Iterator[Record]] = lambda records, _: records,
) -> Summary:
    skip = [out.resolve(), homework.release.parent, homework.folder / "grades"]
    discovery = Discovery(homework, paths, skip)
    submissions = discovery.submissions
    if not submissions:
        raise KitError(
            f"There is no notebook, script or zip of a student in {', '.join(map(str, paths))}."
        )
    summary = Summary(left_out=discovery.left_out)
    with Judge(homework, confined, [out, *paths]) as judge, GradesFolder(out) as folder:
        ledger = Ledger(_own_records(folder, homework))
        ledger.match(submissions, roster, discovery.layout)
        ledger.add_absent(roster, homework.name)
        # A slip in the sheet is reported before the work, not after it.
        students = marks.names_of([*ledger.records.values(), *submissions])
        ledger.note_marks(marks.Sheet(out / marks.FILE, homework, students))
        summary.open_doors = judge.prepare()
        if min(jobs, len(submissions)) > 1:
            judge.server.close()  # each process starts its own
        grader = _Grader(judge, folder.staging)
        summary.graded = list(progress(in_parallel(grader, submissions, jobs), len(submissions)))
        _publish(homework, folder, ledger, summary)
    return summary


def merge_marks(homework: Homework, out: Path) -> tuple[Summary, dict[str, Record]]:
    """Bring the folder up to date with marks.csv and the points, without running anything."""
    if not (out / "students").is_dir():
        raise KitError(f"There are no grades in {out}. Run `gpikit grade` first.")
    summary = Summary()
    with GradesFolder(out) as folder:
        ledger = Ledger(_own_records(folder, homework))
        students = marks.names_of(ledger.records.values())
        ledger.note_marks(marks.Sheet(out / marks.FILE, homework, students))
        _publish(homework, folder, ledger, summary)
    return summary, ledger.records


def _own_records(folder: GradesFolder, homework: Homework) -> dict[str, Record]:
    records = folder.records()
    for other in {record.assignment for record in records.values()} - {homework.name}:
        raise KitError(
            f"{folder.path} holds the grades of {other}. Choose another folder with --out."
        )
    return records


def _publish(homework: Homework, folder: GradesFolder, ledger: Ledger, summary: Summary) -> None:
    records = ledger.records
    for record in summary.graded:
        if not ledger.enter(record):
            folder.unstage(record.student)
            if former := ledger.former.get(record.student):
                folder.restage(former, record.student)
    summary.attention = publish(homework, folder, records, summary.left_out)
    folder.commit()
    folder.remove(id for id in ledger.renamed if id not in records)
    summary.changes = ledger.changes()
    summary.to_mark = sum(len(marks.unmarked(r)) for r in records.values() if r.scored)

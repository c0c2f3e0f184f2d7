"""`gpikit grade`: a class in, a grades folder out."""

from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from pathlib import Path

from .course import COURSE_FILE
from .errors import KitError
from .files import write_tree
from .homework import Homework
from .judge.judge import Judge
from .judge.selftest import prove_guards
from .parallel import in_parallel
from .record import MISSING, Record
from .reports import marks
from .reports.answers import answer_files
from .reports.folder import GradesFolder, student_folder
from .reports.pages import shown
from .reports.publish import publish
from .roster import Person, by_any_name, recognise
from .submissions.discover import Discovery, Submission
from .submissions.written import written_answers
from .worker.confine import Mode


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
    mode: Mode = "sandbox",
    progress: Callable[[Iterator[Record], int], Iterator[Record]] = lambda records, _: records,
) -> Summary:
    discovery = Discovery(
        homework, skip=[out.resolve(), homework.release.parent, homework.folder / "grades"]
    )
    for path in dict.fromkeys(paths):
        discovery.add(path)
    submissions = discovery.submissions()
    if not submissions:
        raise KitError(
            f"There is no notebook, script or zip of a student in {', '.join(map(str, paths))}."
        )
    summary = Summary(left_out=discovery.left_out)
    with Judge(homework, mode, [out, *paths]) as judge, GradesFolder(out) as folder:
        records = own_records(folder, homework)
        _match_roster(submissions, roster)
        absent = {person.id: person for person in roster}.keys() - {s.student for s in submissions}
        for person in roster:
            if person.id in absent and person.id not in records:
                records[person.id] = Record(
                    person.id, homework.name, MISSING, person.name, list(person.aliases)
                )
        # A slip in the sheet is reported before the work, not after it.
        marks.Sheet(out / marks.FILE, homework, {*records, *(s.student for s in submissions)})
        judge.prepare()
        summary.open_doors = prove_guards(judge.nursery, [homework.folder / COURSE_FILE])
        if min(jobs, len(submissions)) > 1:
            judge.nursery.close()  # each process starts its own
        grader = _Grader(judge, folder.staging)
        summary.graded = list(progress(in_parallel(grader, submissions, jobs), len(submissions)))
        _publish(homework, folder, records, summary)
    return summary


def merge_marks(homework: Homework, out: Path) -> tuple[Summary, dict[str, Record]]:
    """Bring the folder up to date with marks.csv and the points, without running anything."""
    if not (out / "students").is_dir():
        raise KitError(f"There are no grades in {out}. Run `gpikit grade` first.")
    summary = Summary()
    with GradesFolder(out) as folder:
        records = own_records(folder, homework)
        _publish(homework, folder, records, summary)
    return summary, records


def own_records(folder: GradesFolder, homework: Homework) -> dict[str, Record]:
    records = folder.records()
    for other in {record.assignment for record in records.values()} - {homework.name}:
        raise KitError(
            f"{folder.path} holds the grades of {other}. Choose another folder with --out."
        )
    return records


def _match_roster(submissions: list[Submission], roster: Sequence[Person]) -> None:
    names, persons = by_any_name(roster), {person.id: person for person in roster}
    taken = {submission.student for submission in submissions}
    for submission in submissions if roster else ():
        id = recognise(names, [submission.student, *submission.aliases, submission.name])
        if id is None:
            submission.flags.append("is not on the roster")
        elif id != submission.student and id in taken:
            submission.flags.append(f"may be a second submission by {id}")
        else:
            taken.add(id)
            submission.aliases = list(
                dict.fromkeys([submission.student, *submission.aliases, *persons[id].aliases])
            )
            submission.student, submission.name = id, persons[id].name or submission.name


def _publish(
    homework: Homework, folder: GradesFolder, records: dict[str, Record], summary: Summary
) -> None:
    before = {
        student: (dict(record.marks), marks.total(record)) for student, record in records.items()
    }
    for record in summary.graded:
        earlier = records.get(record.student)
        if earlier and earlier.scored and not record.scored:
            flag = f"keeps its earlier marks, as a later run gave none ({record.cause})"
            earlier.flags += [flag] * (flag not in earlier.flags)
            continue
        records[record.student] = record
    summary.attention = publish(homework, folder, records, summary.left_out)
    folder.commit()
    for student, (old, old_total) in sorted(before.items()):
        record = records[student]
        if old and (
            moved := [id for id in {**old, **record.marks} if old.get(id) != record.marks.get(id)]
        ):
            totals = " -> ".join(
                shown(points) or "no score" for points in (old_total, marks.total(record))
            )
            summary.changes.append(f"{student}: {totals} ({', '.join(moved)})")
    summary.to_mark = sum(
        len(marks.unmarked(record)) for record in records.values() if record.scored
    )

"""Joining a run's submissions to the roster, and to what earlier runs left in the grades folder."""

from collections.abc import Sequence
from dataclasses import replace

from ..common.pages import shown
from ..grading.record import MISSING, Record
from ..lms.roster import Person, by_any_name, recognise
from ..submissions.discover import Submission
from ..submissions.layout import Layout
from .marks import Sheet, total


class Ledger:
    def __init__(self, records: dict[str, Record]) -> None:
        self.records = records
        self.before = {id: (dict(record.marks), total(record)) for id, record in records.items()}
        self.renamed: list[str] = []  # ids whose record now stands under the roster's id
        self.former: dict[str, str] = {}  # by roster id, whose folder holds that record's files

    def match(
        self, submissions: list[Submission], roster: Sequence[Person], layout: Layout
    ) -> None:
        """Give each submission the id that its student has, or is to have."""
        names, persons = by_any_name(roster), {person.id: person for person in roster}
        filed = {record.filed_as: record for record in self.records.values()}
        taken = {submission.student for submission in submissions}
        had_roster = roster or any(r.status == MISSING for r in self.records.values())
        for submission in submissions:
            earlier = filed.get(submission.student)
            if (
                earlier
                and earlier.origin != submission.origin
                and layout.is_impersonal(earlier.filed_as)
            ):
                # Everyone's file starts out under the handout's name.
                submission.flags.append(f"an earlier submission is also named {submission.student}")
                submission.student = submission.filed_as = (
                    f"{submission.origin}-{submission.student}"
                )
                earlier = filed.get(submission.student)
            id = recognise(names, [submission.student, *submission.aliases, submission.name])
            if id and id != submission.student and id in taken:
                submission.flags.append(f"may be a second submission by {id}")
            elif id:
                taken.add(id)
                if earlier and earlier.student != id:
                    self._rename(earlier, id)
                _adopt(submission, persons[id])
            elif earlier and earlier.student not in taken - {submission.student}:
                _adopt(submission, Person(earlier.student, earlier.name, tuple(earlier.aliases)))
            listed = id or (not roster and submission.student in self.records)
            submission.flags += ["is not on the roster"] * bool(had_roster and not listed)

    def _rename(self, record: Record, id: str) -> None:
        self.renamed.append(record.student)
        del self.records[record.student]
        before = self.before.pop(record.student)
        if not (id in self.records and self.records[id].scored):
            self.records[id], self.before[id] = replace(record, student=id), before
            self.former[id] = record.student

    def add_absent(self, roster: Sequence[Person], assignment: str) -> None:
        for id, name, aliases in roster:
            self.records.setdefault(id, Record(id, assignment, MISSING, name, list(aliases)))

    def note_marks(self, sheet: Sheet) -> None:
        """Remember which version of each student's work the marks in the sheet were given to."""
        for record in self.records.values():
            given = sheet.given_to(record.student)
            if given != record.marked.get("marks", "") and record.digest:
                record.marked = {"marks": given, "digest": record.digest}

    def enter(self, record: Record) -> bool:
        """Whether the new record takes the place of the earlier one."""
        earlier = self.records.get(record.student)
        if (
            earlier
            and earlier.scored
            and (not record.scored or 0 < record.attempt < earlier.attempt)
        ):
            why = record.cause or "an older attempt: grade the newer one again to update them"
            flag = f"keeps its earlier marks ({why})"
            earlier.flags += [flag] * (flag not in earlier.flags)
            return False
        record.marked = earlier.marked if earlier else {}
        self.records[record.student] = record
        return True

    def changes(self) -> list[str]:
        lines = []
        for student, (old, old_total) in sorted(self.before.items()):
            new = self.records[student]
            moved = [id for id in old | new.marks if old.get(id) != new.marks.get(id)]
            if moved and (old_total != total(new) or any((*old.values(), *new.marks.values()))):
                totals = " -> ".join(
                    shown(points) or "no score" for points in (old_total, total(new))
                )
                lines.append(
                    f"{student}: {totals}" + f" ({', '.join(moved)})" * (old_total is not None)
                )
        return lines


def _adopt(submission: Submission, person: Person) -> None:
    names = dict.fromkeys([submission.student, *submission.aliases, *person.aliases])
    submission.aliases = [name for name in names if name != person.id]
    submission.student, submission.name = person.id, person.name or submission.name

"""Where each student stands. It follows from the facts and the settings alone."""

from collections import defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from functools import cached_property
from typing import TypeVar

from ..common.errors import KitError
from ..common.pages import shown
from ..common.tables import id_in
from ..course.homework import Homework
from ..course.lateness import LateRule
from ..grading.verdict import Status, Verdict
from ..lms import moodle
from ..lms.people import Kind, Person
from ..submissions.identity import Register, Student
from ..submissions.upload import Upload
from .database import Entered, Ledger
from .facts import ADJUSTMENT, Choice, Drop, Mark, Names, Ownership, Roster
from .lateness import NO_TIME, Lateness, lateness
from .marks import Entry, Given, entry_of
from .owners import Attempt, Owners, counting, latest, precedes

T = TypeVar("T")
UNGRADED = Verdict(Status.GRADER_ERROR, "it has not been graded yet: run `gpikit grade`")


@dataclass(eq=False)
class Standing:
    id: str
    student: Student
    homework: Homework
    attempts: list[Attempt] = field(default_factory=list)
    given: dict[str, list[Given]] = field(default_factory=lambda: defaultdict(list))
    doubtful: list[Attempt] = field(default_factory=list)  # others' attempts that may be theirs
    dropped: bool = False
    lateness: Lateness = field(default_factory=Lateness)

    @property
    def name(self) -> str:
        return self.student.name

    @cached_property
    def attempt(self) -> Attempt | None:
        return counting(self.attempts) if self.attempts else None

    @cached_property
    def verdict(self) -> Verdict:
        return self.attempt.verdict if self.attempt else Verdict(Status.MISSING)

    @property
    def person(self) -> Person | None:
        """How a fact refers to them, unless only their attempts say who they are."""
        person = self.student.person
        return person if person.ids and person.ids[0].kind is not Kind.LABEL else None

    def on(self, question: str) -> tuple[str, str]:
        """The digests by which a mark is known to be on the answer that counts."""
        if not self.attempt:
            return "nothing", "nothing"
        if not self.verdict.scored:
            # Format 1 kept no files, but a system's own number shows that the upload is the same.
            own = self.attempt.upload
            old = (a.upload for a in self.attempts if own.order and not a.upload.has_files)
            same = (u.key for u in old if (u.system, u.order) == (own.system, own.order))
            return own.key, next(same, own.key)
        return self.verdict.digests.get(question, self.verdict.digest), self.verdict.digest

    @cached_property
    def entries(self) -> dict[str, Entry]:
        questions = self.homework.questions
        return {q.id: entry_of(self.given[q.id], self.on(q.id), q.points) for q in questions}

    @cached_property
    def adjustments(self) -> dict[str, Entry]:
        slots = defaultdict(list)
        for given in self.given[ADJUSTMENT]:
            slots[given.mark.on].append(given)
        return {slot: entry_of(marks, [slot]) for slot, marks in slots.items()}

    @cached_property
    def marks(self) -> dict[str, float | None]:
        """By question. None is a mark that is still to be given, which is not a zero."""
        marks: dict[str, float | None] = {}
        for question in self.homework.questions:
            if (mark := self.entries[question.id].mark) is not None:
                marks[question.id] = min(mark, question.points)
            elif result := self.verdict.questions.get(question.id):
                marks[question.id] = result.mark(question)
            else:
                marks[question.id] = 0.0 if self.verdict.status is Status.NOT_ATTEMPTED else None
        return marks

    @property
    def unmarked(self) -> list[str]:
        return [question for question, mark in self.marks.items() if mark is None]

    @cached_property
    def total(self) -> float | None:
        """Of the marks so far. Work with no score has none until a person has marked all of it."""
        if not self.verdict.scored and self.unmarked:
            return None
        return max(0.0, round(self.earned + sum(points for points, _ in self.extras), 2))

    @property
    def earned(self) -> float:
        return round(sum(filter(None, self.marks.values())), 2)

    @property
    def extras(self) -> list[tuple[float, str]]:
        """What is added to the questions' marks, and why."""
        extras = [
            (e.mark or 0, e.comment) for e in self.adjustments.values() if e.mark or e.comment
        ]
        if self.homework.late and (percent := self.homework.late.percent(self.lateness.days)):
            cost = min(self.earned, round(percent * self.homework.points / 100, 2))
            extras.append((-cost, f"{self.lateness.flag}, which costs {percent:g}% of the points"))
        return extras

    @property
    def overridden(self) -> list[str]:
        return [q.id for q in self.homework.autograded if self.entries[q.id].mark is not None]

    @property
    def is_final(self) -> bool:
        return not self.unmarked and not self.holds

    @cached_property
    def blocked(self) -> dict[str, str]:
        """The questions that could not be run here, and that nobody has looked at yet."""
        results = self.verdict.questions.items()
        obstacles = {id: r.obstacle for id, r in results if r.obstacle and id in self.entries}
        return {id: why for id, why in obstacles.items() if self.entries[id].mark is None}

    @cached_property
    def holds(self) -> list[str]:
        """Why the total may not go into the gradebook, apart from answers still to mark."""
        return list(self._holds())

    def _holds(self) -> Iterator[str]:
        for attempt in [*(a for a in self.attempts if a.doubt), *self.doubtful]:
            yield f"whose is attempt {attempt.number} ({attempt.upload.origin})? {attempt.doubt}"
        entries = [*self.entries.items(), *((ADJUSTMENT, e) for e in self.adjustments.values())]
        yield from (
            f"{question} waits: {entry.waits}" for question, entry in entries if entry.waits
        )
        for why in dict.fromkeys(self.blocked.values()):
            questions = ", ".join(id for id, cause in self.blocked.items() if cause == why)
            yield f"{questions} could not be run here ({why}): look, and enter a mark"
        if self.lateness.hold:
            yield self.lateness.hold
        if not self.attempt or self.attempt.chosen:
            return
        newest = latest(self.attempts)
        if newest is not self.attempt and newest.verdict.status is Status.GRADER_ERROR:
            yield f"attempt {newest.number} has no score ({newest.verdict.cause})"
        for other in self.rivals:
            # Format 1 kept one attempt only, so a download that is new to the ledger may be old.
            if not other.upload.has_files and not self.attempt.upload.alone:
                yield f"is attempt {other.number} or {self.attempt.number} the later? Choose one"

    @property
    def rivals(self) -> list[Attempt]:
        """Other real work, which no system's order shows to be older."""
        return [
            other
            for other in self.attempts
            if other.is_work
            and other.verdict.digest != self.verdict.digest
            and self.attempt
            and not precedes(other.upload, self.attempt.upload)
        ]

    def flags(self) -> Iterator[str]:
        verdict, attempt = self.verdict, self.attempt
        if verdict.status is not Status.GRADED:
            yield f"{verdict.status}: {verdict.cause}".removesuffix(": ")
        yield from self.holds
        if not attempt:
            return
        if attempt.upload.late or self.lateness.flag:
            yield self.lateness.flag or "late"
        yield from verdict.flags
        yield from (f"{s.name or s.id} is no longer in its group" for s in attempt.former)
        for other in self.attempts:
            if other.is_work and other.verdict.digest != verdict.digest:
                score = shown(other.verdict.score(self.homework.autograded))
                yield f"attempt {attempt.number} counts, not {other.number} (checks: {score})"
            elif not other.is_work and other is not attempt and other is latest(self.attempts):
                why = other.verdict.cause or other.verdict.status
                yield f"keeps its earlier marks, as attempt {other.number} does not count ({why})"
        new = [q.id for q in self.homework.autograded if q.id not in verdict.questions]
        if new and verdict.status is Status.GRADED:
            yield f"has not been graded on {', '.join(new)}: grade it again"
        if not verdict.confined:
            yield "graded with --unconfined"


def plain(student: str) -> str:
    """What is left of an id after a spreadsheet has had its way with it."""
    text = id_in(student.removeprefix("'")).casefold()
    return text.lstrip("0") if text.isdigit() else text


class Class:
    def __init__(self, homework: Homework, ledger: Ledger, also: Sequence[Person] = ()) -> None:
        """`also` is one more roster, which is not recorded."""
        self.homework, self.ledger = homework, ledger
        everything, undone = ledger.facts(), ledger.undone()
        self.entered = [entered for entered in everything if entered.step.id not in undone]
        self.rosters = [roster.people for roster in self.facts(Roster)] + ([also] if also else [])
        self.register = Register(self.rosters)
        self.all_attempts = self._attempts(everything)
        gone = {key for drop in self.facts(Drop) for key in drop.attempts}
        self.attempts = {key: a for key, a in self.all_attempts.items() if key not in gone}
        self.owners = Owners(self.register, list(self.attempts.values()), homework.name)
        self.by_student, self.unowned = self._named(), dict[str, Standing]()
        for attempt in self.attempts.values():
            for owner in attempt.owners:
                self.by_student[owner].attempts.append(attempt)
            for suspect in attempt.suspects:
                self.by_student[suspect].doubtful.append(attempt)
        for drop in self.facts(Drop):
            for standing in self.about("", drop.person):
                standing.dropped = True
        for entered in self.entered:
            self.note(entered)
        standings = (s for s in self.by_student.values() if s.attempts or s.student.listed)
        self.everyone = sorted(standings, key=lambda standing: standing.id)
        self.standings = [standing for standing in self.everyone if not standing.dropped]
        self.unknown_extensions: list[str] = []
        if homework.late:
            self._apply(homework.late)

    def _apply(self, rule: LateRule) -> None:
        dues = {}
        for name, due in rule.extensions.items():
            if len(found := self.called(name)) != 1:
                self.unknown_extensions.append(name)
            for standing in found:
                dues[standing.attempt or standing] = due  # a group shares its extension
        steps = {fact.key: step.id for _, step, fact in self.entered if isinstance(fact, Upload)}
        seen = defaultdict(list)
        for _, step, fact in self.entered:
            for row in fact.people if isinstance(fact, Roster) else ():
                seen[row].append(step.id)
        for standing in self.standings:
            if (attempt := standing.attempt) and attempt.is_work:
                rows = (row for row in standing.student.rows if row.handed_in)
                stated = sorted((step, row.handed_in) for row in rows for step in seen[row])
                due = dues.get(attempt, rule.due)
                standing.lateness = lateness(rule, due, attempt, standing.attempts, stated, steps)
                if standing.lateness.days and self.unknown_extensions:
                    name = self.unknown_extensions[0]
                    hold = f"is the extension for {name} theirs? No one student has that id"
                    standing.lateness = standing.lateness._replace(hold=hold)

    def add_roster(self, roster: Roster) -> None:
        """A worksheet is news again if work that it dates has come since."""
        waiting = roster.people[0].unnamed_as and any(
            s.lateness.hold == NO_TIME for s in self.standings
        )
        if roster.people not in self.rosters or (waiting and not self._is_fresh(roster)):
            self.ledger.add(roster)

    def refuse_foreign_worksheets(self) -> None:
        senders = [sender for attempt in self.attempts.values() for sender in attempt.senders]
        for roster in self.facts(Roster):
            if moodle.is_another_assignments(roster.people, senders):
                raise KitError(
                    f"{roster.origin} and the download number the same students differently, so "
                    "one is another assignment's. If it came earlier, `gpikit undo` its step."
                )

    def _is_fresh(self, roster: Roster) -> bool:
        uploads = [step.id for _, step, fact in self.entered if isinstance(fact, Upload)]
        return any(
            isinstance(fact, Roster) and fact.people == roster.people and step.id >= max(uploads)
            for _, step, fact in self.entered
        )

    def facts(self, kind: type[T]) -> list[T]:
        return [entered.fact for entered in self.entered if isinstance(entered.fact, kind)]

    def _attempts(self, everything: list[Entered]) -> dict[str, Attempt]:
        uploads = [entered.id for entered in everything if isinstance(entered.fact, Upload)]
        numbers = {id: number for number, id in enumerate(uploads, start=1)}
        verdicts, attempts = self.ledger.verdicts(), dict[str, Attempt]()
        for id, _, fact in self.entered:
            if isinstance(fact, Upload):
                verdict = verdicts.get(fact.key, UNGRADED)
                attempts.setdefault(fact.key, Attempt(numbers[id], fact, verdict, fact.senders))
        # A group's members can change, so of two exports of one submission the later is believed.
        newest: dict[object, Attempt] = {}
        for each in reversed(attempts.values()):
            if (upload := each.upload).order and upload.names:
                same = newest.setdefault((upload.system, upload.order, upload.names), each)
                same.former = [*same.former, *(s for s in each.senders if s not in same.senders)]
                each.senders = same.senders
        for id, _, fact in self.entered:
            if isinstance(fact, Choice | Ownership) and (attempt := attempts.get(fact.attempt)):
                if isinstance(fact, Choice):
                    attempt.chosen = id
                else:
                    attempt.senders, attempt.settled, attempt.is_new = fact.owners, True, fact.new
        return attempts

    def _named(self) -> dict[Student, Standing]:
        """Each under an id that nobody else has. The roster's students get first pick."""
        taken, standings = set[str](), {}
        for student in self.register.students:
            person = student.person
            base = id = person.id or "unknown"
            if id.casefold() in taken and person.ids:
                base = id = (
                    f"{person.place.rpartition('/')[2].strip('.') or person.ids[0].kind}-{id}"
                )
            number = 1
            while id.casefold() in taken:
                id = f"{base}-{(number := number + 1)}"
            taken.add(id.casefold())
            standings[student] = Standing(id, student, self.homework)
        return standings

    def about(self, attempt: str, person: Person | None = None) -> list[Standing]:
        """Those whom a fact concerns."""
        if person:
            students, doubt = self.register.find(person)
            own = self.owners.unmatched.get(person)
            return [self.by_student[s] for s in ([own] if own else [] if doubt else students)]
        owners = self.attempts[attempt].owners if attempt in self.attempts else []
        return [self.by_student[owner] for owner in owners]

    def holders(self, attempt: str) -> list[Standing]:
        """Marks on an attempt that was dropped or undone are kept, out of sight, for its return."""
        nobody = Standing("nobody", Student(Person(())), self.homework)
        return self.about(attempt) or [self.unowned.setdefault(attempt, nobody)]

    def note(self, entered: Entered) -> None:
        if isinstance(mark := entered.fact, Mark):
            given = Given(entered.id, mark, mark.by or entered.step.who, mark.at or entered.step.at)
            for standing in (
                self.about("", mark.person) if mark.person else self.holders(mark.attempt)
            ):
                standing.given[mark.question].append(given)

    @property
    def strays(self) -> list[Attempt]:
        return [attempt for attempt in self.attempts.values() if not attempt.owners]

    @cached_property
    def shown_as(self) -> dict[str, set[str]]:
        """By id, in the form of `plain`, the attempts that have ever been shown under it."""
        attempts = defaultdict(set)
        for names in self.facts(Names):
            for id, attempt in names.pairs:
                attempts[plain(id)].add(attempt)
        return attempts

    @cached_property
    def _by_plain_id(self) -> dict[str, list[Standing]]:
        found = defaultdict(list)
        for standing in self.everyone:
            found[plain(standing.id)].append(standing)
        return found

    def called(self, name: str) -> list[Standing]:
        """Who has this id now; or else whom it is another id, or the name, of."""
        now = self._by_plain_id.get(plain(name), [])
        if exact := [s for s in now if s.id == name.removeprefix("'")] or now:
            return exact
        if former := [
            s for key in sorted(self.shown_as.get(plain(name), ())) for s in self.about(key)
        ]:
            return list(dict.fromkeys(former))
        return [self.by_student[s] for s in self.register.find(Person.labelled(name)).students]

    def the(self, name: str) -> Standing:
        if len(found := self.called(name)) != 1:
            either = " or ".join(standing.id for standing in found)
            raise KitError(
                f"{name} could be {either}." if found else f'There is no student "{name}".'
            )
        return found[0]

    def numbered(self, number: int) -> Attempt:
        for attempt in self.attempts.values():
            if attempt.number == number:
                return attempt
        raise KitError(f"There is no attempt {number}. `gpikit history STUDENT` lists attempts.")

    def attention(self) -> dict[str, list[str]]:
        """What a person should know, by student."""
        carriers, namesakes = defaultdict(list), defaultdict(list)
        for standing in self.standings:
            carriers[standing.verdict.variant].append(standing)
            if not standing.person:
                namesakes[standing.student.person.id.casefold()].append(standing.id)
        attention = {}
        for standing in self.standings:
            flags, label = list(standing.flags()), standing.student.person.id.casefold()
            sharing = carriers[standing.verdict.variant] if standing.verdict.variant else []
            if others := [s.id for s in sharing[:9] if s.attempt is not standing.attempt][:4]:
                flags.append(f"has the same variant as {', '.join(others)}")
            if not all(attempt.settled for attempt in standing.attempts):
                if label == self.homework.name:
                    flags.append("still has the handout's name: whose is it?")
                elif others := [id for id in namesakes[label] if id != standing.id]:
                    flags.append(f"another submission, {others[0]}, has the same name")
            if self.rosters and not standing.student.listed:
                flags.append("is not on the roster")
            if flags:
                attention[standing.id] = flags
        return attention

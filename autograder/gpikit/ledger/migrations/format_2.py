"""Turning a ledger of format 2 into today's.

In format 2 an attempt's key depended on the folder that it was read from, marks referred to each
other by row number, the order of arrival decided which attempt counted, and results had no key.
"""

import json
import sqlite3
from collections import defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field, replace
from datetime import datetime, timedelta
from typing import Any

from pydantic import TypeAdapter

from ...common.errors import UnreadableError
from ...common.names import digest_of_bytes, name_of
from ...course.homework import Homework
from ...course.rubric import rubric_items
from ...grading.verdict import Verdict
from ...lms import moodle
from ...lms.people import Person
from ...submissions.candidates import beside
from ...submissions.notebook import read_work
from ...submissions.pictures import picture_digests
from ...submissions.upload import Upload
from ..attempts import Attempt
from ..database import Ledger, step_id
from ..facts import (
    ADJUSTMENT,
    Choice,
    ColumnChoice,
    Drop,
    Fact,
    FormerNames,
    Mark,
    Order,
    Ownership,
    Ticks,
    named,
    person_name,
    roster_of,
)
from ..keying import Keying
from ..log import Step
from ..owners import is_label
from ..replay import replay
from ..schemes import Scheme

WITHOUT_FILES = "*/"  # began the origin of an attempt that format 1 had graded
FROM_FORMAT_1 = "migration from format 1"
Body = dict[str, Any]
_PEOPLE, _UPLOAD = TypeAdapter(tuple[Person, ...]), TypeAdapter(Upload)
_VERDICT = TypeAdapter(Verdict)


@dataclass
class Rows:
    """The tables of a ledger of format 2, less its files."""

    steps: list[tuple[int, str, str, str, str, int | None]] = field(default_factory=list)
    facts: list[tuple[int, int, str, Body]] = field(default_factory=list)
    verdicts: list[tuple[int, str, str, str, str]] = field(default_factory=list)


def migrate(old: sqlite3.Connection, ledger: Ledger, homework: Homework) -> None:
    """Copy all that a ledger of format 2 holds into a new one."""
    ledger.db.executemany("INSERT INTO files VALUES (?,?)", old.execute("SELECT * FROM files"))
    rows = Rows(old.execute("SELECT * FROM steps ORDER BY id").fetchall())
    for id, step, kind, body in old.execute("SELECT * FROM facts ORDER BY id"):
        rows.facts.append((id, step, kind, json.loads(body)))
    rows.verdicts += old.execute("SELECT id, at, kit, attempt, body FROM verdicts ORDER BY id")
    convert(rows, ledger, homework)


def convert(rows: Rows, ledger: Ledger, homework: Homework) -> None:
    """Add today's facts for these rows. Two copies of one ledger give the same facts."""
    if not rows.steps:
        return
    conversion = _Conversion(rows, homework)
    for step in conversion.steps():
        ledger.add_step(step)
    for number, at, kit, key, body in rows.verdicts:
        upload = conversion.uploads[key]
        verdict = _with_pictures(_VERDICT.validate_json(body), upload, ledger, homework)
        ledger.add_result(upload.id, verdict, keys={}, at=_in_order(at, number), kit=kit)
    last = ledger.log.steps[-1]
    facts = (*conversion.former_names(), *conversion.orders_of_arrival(ledger, homework))
    ledger.add_step(Step(step_id(facts), last.at, last.who, last.kit, command="", facts=facts))


def key_of(body: Body) -> str:
    """Return the key that format 2 worked out for an attempt."""
    who = sorted(json.dumps(sender) for sender in body["senders"])
    content = sorted(file[:2] for file in body["files"])
    text = json.dumps([who, body["order"], body["late"], content, body["refusals"]])
    return digest_of_bytes(text.encode())[:12]


def _in_order(at: str, row: int) -> str:
    """Return the time with its row's number as the microseconds, since times were in seconds."""
    moment = datetime.fromisoformat(at) + timedelta(microseconds=row)
    return moment.isoformat(timespec="microseconds")


def _with_pictures(verdict: Verdict, upload: Upload, ledger: Ledger, homework: Homework) -> Verdict:
    """Return the verdict with the digests of the pictures that its markers saw."""
    for file in upload.files if upload.has_files else ():
        if file.path == verdict.source:
            try:
                work = read_work(file.path, ledger.fetch(file.digest))
            except UnreadableError:
                break
            work.files = beside(file, upload.files, ledger.fetch)
            verdict.pictures = picture_digests(work, homework, upload.files, verdict.problem)
    return verdict


class _Conversion:
    def __init__(self, rows: Rows, homework: Homework) -> None:
        self.rows, self.homework = rows, homework
        self.shown_as = [
            (id, key)
            for _, _, kind, body in rows.facts
            if kind == "Names"
            for id, key in body["pairs"]
        ]
        bodies = {key_of(body): body for _, _, kind, body in rows.facts if kind == "Upload"}
        self.places = self._namesakes(bodies)
        self.uploads = {key: self._upload(body) for key, body in bodies.items()}
        self.marks: dict[int, Mark] = {}  # by row
        self.verdicts = defaultdict(list)
        for _, _, _, key, text in rows.verdicts:
            self.verdicts[key].append(_VERDICT.validate_json(text))
        self.called: dict[str, str] = {}  # by key, the id that each attempt was shown under so far
        self.decided: dict[object, list[str]] = defaultdict(list)  # ids, by what they decide

    def _namesakes(self, bodies: dict[str, Body]) -> dict[tuple[str, str], str]:
        """Return a place for each label and folder that was a student apart from its namesakes.

        Such a student was shown under the label with their folder's name before it.
        """
        last_id = {key: id for id, key in self.shown_as}
        ids: dict[str, dict[str, str]] = defaultdict(dict)
        for key, body in bodies.items():
            sender = _PEOPLE.validate_python(body["senders"])[0]
            if is_label(sender) and key in last_id:
                ids[sender.id.casefold()][sender.place] = last_id[key]
        places = {}
        for label, by_folder in ids.items():
            if len(set(by_folder.values())) < 2:
                continue
            for folder, id in by_folder.items():
                # The student with the plain label must sort first, to get it again.
                before = id[: max(0, id.casefold().rfind(f"-{label}"))]
                places[label, folder] = f"~{id}/{before}" if before else "."
        return places

    def _person(self, person: Person) -> Person:
        return replace(person, place=self.places.get((person.id.casefold(), person.place), ""))

    def _people(self, stored: Sequence[Body]) -> tuple[Person, ...]:
        return tuple(self._person(person) for person in _PEOPLE.validate_python(stored))

    def _upload(self, body: Body) -> Upload:
        upload = _UPLOAD.validate_python(body)
        upload = replace(
            upload,
            senders=self._people(body["senders"]),
            origin=upload.origin.removeprefix(WITHOUT_FILES),
            has_files=not upload.origin.startswith(WITHOUT_FILES),
        )
        if upload.system == moodle.SYSTEM.name and upload.has_files and upload.files:
            # This came from the zip or from the disk, and format 2 did not note which.
            time = datetime.fromtimestamp(max(file.time for file in upload.files)).isoformat()
            upload = replace(upload, time=time, time_is_the_systems=False)
        return upload.named()

    def _attempt(self, key: str) -> str:
        return self.uploads[key].id if key in self.uploads else key

    def steps(self) -> Iterator[Step]:
        rows_of = defaultdict(list)
        for row, step, kind, body in self.rows.facts:
            rows_of[step].append((row, kind, body))
        ids: dict[int, str] = {}
        latest = ""
        for number, at, who, kit, command, undoes in self.rows.steps:
            latest = max(latest, at)  # a clock may have been put back
            at = _in_order(latest, number)
            facts = []
            for row, kind, body in rows_of[number]:
                if kind == "Names":
                    self.called |= {key: id for id, key in body["pairs"]}
                else:
                    facts.append(self._fact(row, kind, body, who, at))
            # Steps that add the same facts were told apart, and may have been undone apart.
            ids[number] = name_of(at, who, command, step_id(facts), undoes and ids[undoes])
            if facts or undoes:
                command = {FROM_FORMAT_1: ""}.get(command, "undo" if undoes else command)
                undone = (ids[undoes],) if undoes else ()
                yield Step(ids[number], at, who, kit, command, undone, facts=tuple(facts))

    def _fact(self, row: int, kind: str, body: Body, who: str, at: str) -> Fact:
        if kind == "Upload":
            return self.uploads[key_of(body)]
        if kind == "Mark":
            return self._mark(row, body, who, at)
        if kind == "Drop":
            attempts = tuple(map(self._attempt, body["attempts"]))
            person = self._people([body["person"]])[0] if body["person"] else None
            choices = [id for attempt in attempts for id in self.decided["choice of", attempt]]
            return named(Drop(attempts=attempts, person=person, replaces=tuple(choices)))
        return self._replacing(kind, body)

    def _replacing(self, kind: str, body: Body) -> Fact:
        """Return a fact of a kind of which the latest counted, so that it replaces the others."""
        attempt = self._attempt(body.get("attempt", ""))
        subject = kind, attempt if kind == "Ownership" else body.get("system")
        earlier = tuple(self.decided[subject])
        fact: Fact
        if kind == "Roster":
            fact = roster_of(_PEOPLE.validate_python(body["people"]), body["origin"], earlier)
            # A student was shown under the newest roster's id, and keeps that.
            follows = tuple(id for id in earlier if id != fact.id)
            fact = replace(fact, follows=follows, pins_ids=True)
        elif kind == "Ownership":
            owners = self._people(body["owners"])
            fact = named(
                Ownership(attempt=attempt, owners=owners, new=body["new"], replaces=earlier)
            )
        elif kind == "ColumnChoice":
            fact = named(ColumnChoice(system=body["system"], title=body["title"], replaces=earlier))
        else:
            # Which choices were rivals depends on who is who, so `orders_of_arrival` settles that.
            fact = Choice(id=name_of(kind, attempt, earlier), attempt=attempt)
            self.decided["choice of", attempt].append(fact.id)
        self.decided[subject].append(fact.id)
        return fact

    def _mark(self, row: int, body: Body, who: str, at: str) -> Mark:
        attempt = self._attempt(body["attempt"])
        person = self._people([body["person"]])[0] if body["person"] else None
        question, on = body["question"], self._attempt(body["on"])
        replaced = [self.marks[earlier] for earlier in body["replaces"]]
        seen = {id for mark in replaced for id in (mark.id, *mark.seen)}
        said = {name: body[name] for name in ("mark", "comment", "out_of", "erases", "by", "at")}
        whose = person_name(person) or attempt
        beside: set[str] = set()
        if question == ADJUSTMENT:
            # Each that had an identity of its own counted.
            beside = {mark.on for mark in self.marks.values() if mark.question == ADJUSTMENT}
        self.marks[row] = Mark(
            id=name_of("Mark", whose, question, on, said, body["items"], sorted(seen)),
            attempt=attempt,
            person=person,
            question=question,
            on=on,
            ticks=self._ticks(question, body),
            seen=tuple(sorted(seen)),
            beside=tuple(sorted(beside - {on})),
            sheet=body["sheet"],
            login=who,
            entered=at,
            rank=row,
            student=self.called.get(body["attempt"], ""),
            overrides=self._checks_gave(body["attempt"], question),
            **said,
        )
        return self.marks[row]

    def _ticks(self, question: str, body: Body) -> Ticks | None:
        """Return ticks by id. That format counted the items of whatever rubric the course had."""
        for asked in self.homework.assignment.questions:
            if asked.id == question and asked.kind == "written":
                rubric = rubric_items(self.homework.answers.written[question].rubric)
                return Scheme(body["out_of"], rubric).ticks_at(body["items"], body["mark"])
        return None

    def _checks_gave(self, key: str, question: str) -> float | None:
        """Return the per cent that the checks gave at the end, which is what stood overridden."""
        for verdict in reversed(self.verdicts[key]):
            if question in verdict.questions:
                return verdict.questions[question].score(100)
        return None

    def former_names(self) -> Iterator[FormerNames]:
        attempts = {key: upload.id for key, upload in self.uploads.items()}
        marks = {row: mark.id for row, mark in self.marks.items()}
        students = tuple((id, self._attempt(key)) for id, key in self.shown_as)
        id = name_of("FormerNames", attempts, marks, students)
        yield FormerNames(id=id, attempts=attempts, marks=marks, students=students)

    def orders_of_arrival(self, ledger: Ledger, homework: Homework) -> Iterator[Order | Choice]:
        """Yield what format 2 took for granted: the later arrival, and the later choice, count."""
        log = ledger.log
        grades = replay(log, replace(homework, late=None), Keying(assumed_keys={}))
        arrivals = defaultdict(list)
        for place, upload in enumerate(log.facts(Upload)):
            arrivals[upload.id].append(place)
        choices = log.decisions(Choice, replacers=log.facts(Drop))
        for standing in grades.everyone:
            yield from _orders(standing.attempts, arrivals)
            own = [choice for choice in choices if standing.own_attempt(choice.attempt)]
            if len({choice.attempt for choice in own}) > 1:
                yield named(Choice(attempt=own[-1].attempt, replaces=tuple(c.id for c in own)))


def _orders(attempts: Sequence[Attempt], arrivals: dict[str, list[int]]) -> Iterator[Order]:
    """An attempt that arrived both before and after another gets both orders, and so waits."""
    for earlier in attempts:
        for later in attempts:
            came_later = min(arrivals[earlier.id]) < max(arrivals[later.id])
            # Format 1 kept one attempt only, so a download that came after it may be older.
            was_asked = not earlier.upload.has_files and not later.came_alone
            if earlier is not later and came_later and not was_asked:
                yield named(Order(earlier=earlier.id, later=later.id))

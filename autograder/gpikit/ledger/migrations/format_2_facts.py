"""Making today's steps and facts of the rows of a ledger of format 2."""

from collections import defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import replace
from datetime import datetime

from pydantic import TypeAdapter

from ...common.names import name_of
from ...course.assignments.rubric import rubric_items
from ...course.homework import Homework
from ...grading.verdict import Verdict
from ...lms import moodle
from ...lms.people import Person
from ...submissions.upload import Upload
from ..marks.schemes import Scheme
from ..storage.database import step_id
from ..storage.facts import (
    Choice,
    ColumnChoice,
    Drop,
    Fact,
    FormerNames,
    Mark,
    Ownership,
    Roster,
    Ticks,
    named,
    person_name,
    roster_of,
)
from ..storage.log import Step
from ..students.owners import is_label
from .format_2_rows import (
    FROM_FORMAT_1,
    WITHOUT_FILES,
    Body,
    FactRow,
    Rows,
    StepRow,
    in_order,
    key_of,
)
from .format_3 import system_of

_PEOPLE = TypeAdapter(tuple[Person, ...])
_UPLOAD = TypeAdapter(Upload)
_VERDICT = TypeAdapter(Verdict)


class Conversion:
    """This converts the rows of one ledger in their order, since later ones refer to earlier."""

    def __init__(self, rows: Rows, homework: Homework) -> None:
        self.rows = rows
        self.homework = homework
        self.shown_as: list[tuple[str, str]] = []  # an id, and the key of an attempt under it
        bodies = {}  # of the uploads, by key
        for row in rows.facts:
            if row.kind == "Names":
                self.shown_as += row.body["pairs"]
            elif row.kind == "Upload":
                bodies[key_of(row.body)] = row.body
        self.places = self._namesakes(bodies)
        self.uploads = {key: self._upload(body) for key, body in bodies.items()}
        self.verdicts = defaultdict(list)  # by key
        for verdict in rows.verdicts:
            self.verdicts[verdict.key].append(_VERDICT.validate_json(verdict.body))
        # These grow as the steps are converted.
        self.marks: dict[int, Mark] = {}  # by row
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
                prefix_length = id.casefold().rfind(f"-{label}")
                if prefix_length > 0:
                    places[label, folder] = f"~{id}/{id[:prefix_length]}"
                else:
                    # The student with the plain label must sort first, to get it again.
                    places[label, folder] = "."
        return places

    def _people(self, stored: Sequence[Body]) -> tuple[Person, ...]:
        """Return stored people, with a place only where that tells namesakes apart."""
        people = []
        for person in _PEOPLE.validate_python(stored):
            place = self.places.get((person.id.casefold(), person.place), "")
            people.append(replace(person, place=place))
        return tuple(people)

    def _person_in(self, body: Body) -> Person | None:
        if not body["person"]:
            return None
        return self._people([body["person"]])[0]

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
            last_written = max(file.time for file in upload.files)
            time = datetime.fromtimestamp(last_written).isoformat()
            upload = replace(upload, time=time, time_is_the_systems=False)
        return upload.named()

    def _attempt(self, key: str) -> str:
        """Return today's id for an attempt's key. Any other text stays as it is."""
        return self.uploads[key].id if key in self.uploads else key

    def steps(self) -> Iterator[Step]:
        """Yield each step that adds or undoes anything, with its facts in today's form."""
        rows_of = defaultdict(list)
        for row in self.rows.facts:
            rows_of[row.step].append(row)
        ids: dict[int, str] = {}
        latest = ""
        for step in self.rows.steps:
            latest = max(latest, step.at)  # a clock may have been put back
            at = in_order(latest, step.number)
            facts = self._facts(rows_of[step.number], step.who, at)
            undone = ids[step.undoes] if step.undoes else None
            # Steps that add the same facts were told apart, and may have been undone apart.
            ids[step.number] = name_of(at, step.who, step.command, step_id(facts), undone)
            if facts or undone:
                yield Step(
                    id=ids[step.number],
                    at=at,
                    who=step.who,
                    kit=step.kit,
                    command=_command_of(step),
                    undoes=(undone,) if undone else (),
                    facts=tuple(facts),
                )

    def _facts(self, rows: Sequence[FactRow], who: str, at: str) -> list[Fact]:
        """Return the facts of one step. Its rows of names are only noted."""
        facts: list[Fact] = []
        for number, _, kind, body in rows:
            if kind == "Names":
                for id, key in body["pairs"]:
                    self.called[key] = id
            elif kind == "Upload":
                facts.append(self.uploads[key_of(body)])
            elif kind == "Mark":
                self.marks[number] = self._mark(body, who, at)
                facts.append(self.marks[number])
            elif kind == "Drop":
                facts.append(self._drop(body))
            else:
                facts.append(self._replacing(kind, body))
        return facts

    def _drop(self, body: Body) -> Drop:
        attempts = tuple(self._attempt(key) for key in body["attempts"])
        choices = []
        for attempt in attempts:
            choices += self.decided["choice of", attempt]
        return named(Drop(attempts=attempts, person=self._person_in(body), replaces=tuple(choices)))

    def _replacing(self, kind: str, body: Body) -> Fact:
        """Return a fact of a kind of which the latest counted, so that it replaces the others."""
        attempt = self._attempt(body.get("attempt", ""))
        about = attempt if kind == "Ownership" else body.get("system")
        earlier = tuple(self.decided[kind, about])
        fact: Fact
        if kind == "Roster":
            fact = _roster(body, earlier)
        elif kind == "Ownership":
            owners = self._people(body["owners"])
            ownership = Ownership(attempt=attempt, owners=owners, new=body["new"], replaces=earlier)
            fact = named(ownership)
        elif kind == "ColumnChoice":
            fact = named(ColumnChoice(system=body["system"], title=body["title"], replaces=earlier))
        else:
            # Which choices were rivals depends on who is who, so `format_2` settles that later.
            fact = Choice(id=name_of(kind, attempt, earlier), attempt=attempt)
            self.decided["choice of", attempt].append(fact.id)
        self.decided[kind, about].append(fact.id)
        return fact

    def _mark(self, body: Body, who: str, at: str) -> Mark:
        attempt = self._attempt(body["attempt"])
        person = self._person_in(body)
        whose = person_name(person) if person else attempt
        question = body["question"]
        on = self._attempt(body["on"])
        seen: set[str] = set()
        for earlier_row in body["replaces"]:
            replaced = self.marks[earlier_row]
            seen.add(replaced.id)
            seen.update(replaced.replaces)
        said = {name: body[name] for name in ("mark", "comment", "out_of", "erases", "by", "at")}
        return Mark(
            id=name_of("Mark", whose, question, on, said, body["items"], sorted(seen)),
            attempt=attempt,
            person=person,
            question=question,
            on=on,
            ticks=self._ticks(question, body),
            replaces=tuple(sorted(seen)),
            typed=not body["at"],  # that format did not record which rows had a work cell
            sheet=body["sheet"],
            login=who,
            entered=at,
            student=self.called.get(body["attempt"], ""),
            overrides=self._checks_gave(body["attempt"], question),
            mark=body["mark"],
            word="erase" if body["erases"] else "",
            comment=body["comment"],
            out_of=body["out_of"],
            by=body["by"],
            at=body["at"],
        )

    def _ticks(self, question: str, body: Body) -> Ticks | None:
        """Return ticks by id. That format counted the items of whatever rubric the course had."""
        for asked in self.homework.assignment.questions:
            if asked.id == question and asked.kind == "written":
                rubric = rubric_items(self.homework.answers.written[question].rubric)
                scheme = Scheme(body["out_of"], rubric)
                ticked = scheme.ids_at(body["items"])
                if ticked and body["mark"] is not None:
                    return scheme.ticks_for(ticked, body["mark"])
        return None

    def _checks_gave(self, key: str, question: str) -> float | None:
        """Return the per cent that the checks gave at the end, which is what stood overridden."""
        for verdict in reversed(self.verdicts[key]):
            if question in verdict.questions:
                return verdict.questions[question].score(100)
        return None

    def former_names(self) -> FormerNames:
        """Return how format 2 named attempts, marks and students. Call this after `steps`."""
        attempts = {key: upload.id for key, upload in self.uploads.items()}
        marks = {row: mark.id for row, mark in self.marks.items()}
        students = tuple((id, self._attempt(key)) for id, key in self.shown_as)
        id = name_of("FormerNames", attempts, marks, students)
        return FormerNames(
            id=id,
            attempts=attempts,
            marks={str(row): id for row, id in marks.items()},
            students=students,
        )


def _command_of(step: StepRow) -> str:
    """Return the command under which `gpikit history` lists a step, or nothing to hide it."""
    if step.command == FROM_FORMAT_1:
        return ""
    if step.undoes:
        return "undo"
    return step.command


def _roster(body: Body, earlier: tuple[str, ...]) -> Roster:
    roster = roster_of(_PEOPLE.validate_python(body["people"]), body["origin"])
    follows = tuple(id for id in earlier if id != roster.id)
    # A student was shown under the newest roster's id, and keeps that.
    return replace(roster, follows=follows, pins_ids=True, system=system_of(roster.people))

"""Opening a grades folder of format 1, which had a record.json for each student.

It is turned into the rows of format 2, as that release did it, and those into today's facts.
"""

import ast
import base64
import json
import re
from collections.abc import Iterator
from dataclasses import asdict
from datetime import UTC, datetime
from pathlib import Path
from typing import Any, NamedTuple

from pydantic import TypeAdapter

from ...common.errors import KitError
from ...common.unique import unique
from ...course.homework import Homework
from ...grading.verdict import Status, Verdict
from ...lms.people import Id, IdKind, Person
from ..sheets.lines import read_sheet
from ..storage.database import Ledger, login, verdict_json
from ..storage.facts import NO_WORK, OWN_SHEET
from ..students.directory import plain
from .format_2 import convert
from .format_2_rows import (
    FROM_FORMAT_1,
    WITHOUT_FILES,
    Body,
    FactRow,
    Rows,
    StepRow,
    VerdictRow,
    key_of,
)

KIT = "0.1.0"
BACKUP = "format-1"
STAGED = ".ready"  # a run that was committed, and killed before its files had moved
Record = dict[str, Any]
# These said what is now derived.
OUTDATED = re.compile(r"late|is not on the roster|keeps its earlier marks.*")
GIVEN = re.compile(r"""(\w+) (\((?:None|[\d.]+), (?:'(?:[^'\\]|\\.)*'|"(?:[^"\\]|\\.)*")\))""")


def records_in(folder: Path) -> dict[Path, Record]:
    """Return each student's record, by the folder that it lies in."""
    by_student = {}  # so that a staged record takes the place of the one before it
    for root in (folder, folder / STAGED):
        for path in sorted(root.glob("students/*/record.json")):
            try:
                record = _read_record(path)
                by_student[record["student"]] = path.parent, record
            except (ValueError, KeyError, TypeError):
                message = f"{path} is damaged. Delete it, and grade that student again."
                raise KitError(message) from None
    return dict(by_student.values())


def _read_record(path: Path) -> Record:
    record: Record = json.loads(path.read_bytes())
    if record["format"] != 1:
        raise KitError(f"{path} has format {record['format']}, which needs a newer gpikit.")
    return record


def set_aside(folder: Path) -> None:
    """Move the files of format 1 out of the way, once the ledger holds all that they said."""
    has_records = any(folder.glob("students/*/record.json"))
    if not has_records and not (folder / STAGED).exists():
        return
    backup = folder / BACKUP
    backup.mkdir(exist_ok=True)
    for name in (STAGED, ".staging", "students"):
        if (folder / name).exists() and not (backup / name).exists():
            (folder / name).rename(backup / name)


def migrate(folder: Path, ledger: Ledger, homework: Homework) -> None:
    """Put all that the folder's records and its sheet say into a new ledger."""
    by_home = records_in(folder)
    records = list(by_home.values())
    at = datetime.now(UTC).isoformat(timespec="seconds")
    step = StepRow(number=1, at=at, who=login(), kit=KIT, command=FROM_FORMAT_1, undoes=None)
    rows = Rows(steps=[step])

    def add_fact(kind: str, body: Body) -> None:
        rows.facts.append(FactRow(len(rows.facts) + 1, step.number, kind, body))

    keys = {}  # of each student's attempt
    for home, record in by_home.items():
        if record["status"] == Status.MISSING:
            continue
        upload = _upload(record, ledger)
        key = key_of(upload)
        keys[record["student"]] = key
        add_fact("Upload", upload)
        verdict = verdict_json(_verdict(record, home, ledger))
        rows.verdicts.append(VerdictRow(len(rows.verdicts), at=at, kit=KIT, key=key, body=verdict))
        if _was_on_the_roster(record):
            add_fact("Ownership", {"attempt": key, "owners": [_person(record)], "new": False})
    people = [_person(record) for record in records if _was_on_the_roster(record)]
    if people:
        add_fact("Roster", {"people": people, "origin": "format 1"})
    add_fact("Names", {"pairs": list(_names(records, keys))})
    for given in _marks_given(folder, ledger, homework, records):
        key = keys.get(given.record["student"], "")
        add_fact("Mark", _mark(given, key))
    convert(rows, ledger, homework)


def _was_on_the_roster(record: Record) -> bool:
    was_renamed = record["student"] != record["filed_as"]
    has_aliases = bool(record["aliases"]) and not _is_gradescope(record)
    return bool(record["status"] == Status.MISSING or was_renamed or has_aliases)


def _person(record: Record) -> Body:
    return asdict(Person.plain(record["student"], *record["aliases"], name=record["name"]))


def _names(records: list[Record], keys: dict[str, str]) -> Iterator[tuple[str, str]]:
    """Yield the ids that each attempt was shown under, with the last one last."""
    for record in records:
        for id in (record["filed_as"], record["student"]):
            if id and record["student"] in keys:
                yield id, keys[record["student"]]


def _upload(record: Record, ledger: Ledger) -> Body:
    """Return the upload of format 2 for a record, which it keeps in place of the lost files."""
    sender = _sender(record)
    systems = {IdKind.CANVAS: "Canvas", IdKind.MOODLE: "Moodle", IdKind.LABEL: ""}
    return {
        "senders": [asdict(sender)],
        "origin": WITHOUT_FILES + (record["source"] or record["student"]),
        "system": systems.get(sender.ids[0].kind, "Gradescope"),
        "order": int(record["attempt"]),
        "late": "late" in record["flags"],
        "files": [["record.json", ledger.keep(json.dumps(record).encode()), 0, 0]],
        "refusals": [],
    }


def _is_gradescope(record: Record) -> bool:
    return not record["origin"] and bool(re.fullmatch(r"20\d{12}", str(record["attempt"])))


def _sender(record: Record) -> Person:
    """Return who sent the work. The record does not name the system, but each left its traces."""
    filed_as = record["filed_as"] or record["student"]
    if record["origin"]:
        return Person((Id(IdKind.LABEL, filed_as),), place=f"{WITHOUT_FILES}{record['origin']}")
    if _is_gradescope(record):
        emails = [alias for alias in record["aliases"] if "@" in alias]
        ids = []
        for value in unique([filed_as, *emails]):
            kind = IdKind.EMAIL if "@" in value else IdKind.NUMBER
            ids.append(Id(kind, value))
        return Person(tuple(ids), record["name"])
    kind = IdKind.CANVAS if record["attempt"] else IdKind.MOODLE
    return Person((Id(kind, filed_as),), record["name"])


def _verdict(record: Record, home: Path, ledger: Ledger) -> Verdict:
    flags = [flag for flag in record["flags"] if not OUTDATED.fullmatch(flag)]
    verdict = TypeAdapter(Verdict).validate_python(record | {"flags": flags})
    published = Path(*(part for part in home.parts if part != STAGED))
    for folder in (home, published):
        if (folder / "written.json").exists():
            verdict.answers = ledger.keep(_written_answers(folder))
            break
    return verdict


def _written_answers(folder: Path) -> bytes:
    """Return a student's written answers as they are stored today, with their pictures inside."""
    answers = {}
    for id, answer in json.loads((folder / "written.json").read_bytes()).items():
        pictures = "".join(_picture(folder / name) for name in answer["pictures"])
        answers[id] = {"html": answer["html"] + pictures}
    return json.dumps({"answers": answers}).encode()


def _picture(path: Path) -> str:
    data = base64.b64encode(path.read_bytes()).decode() if path.exists() else ""
    kind = "png" if path.suffix == ".png" else "jpeg"
    return f'<img alt="A picture saved with this answer" src="data:image/{kind};base64,{data}">'


class _Given(NamedTuple):
    """A person gave this mark or comment to the student of this record."""

    record: Record
    question: str
    mark: float | None
    comment: str
    out_of: float


def _noted(record: Record) -> dict[str, tuple[float | None, str]]:
    """Return the marks and comments that a record says the sheet last had, by question."""
    pairs = GIVEN.findall(record["marked"].get("marks", ""))
    return {question: ast.literal_eval(pair) for question, pair in pairs}


def _marks_given(
    folder: Path, ledger: Ledger, homework: Homework, records: list[Record]
) -> Iterator[_Given]:
    """Yield the marks that people gave.

    The sheet was the only truth. If it is gone, the records still hold what it last said.
    """
    points = {question.id: question.points for question in homework.questions}
    sheets = [path for path in (folder / OWN_SHEET, folder / STAGED / OWN_SHEET) if path.exists()]
    if not sheets:
        for record in records:
            for question, (mark, comment) in _noted(record).items():
                yield _Given(record, question, mark, comment, points.get(question, 0))
        return
    ledger.keep(sheets[0].read_bytes())
    by_id = _by_id(records)
    for line in read_sheet(sheets[0]).lines:
        owner = by_id.get(line.name) or by_id.get(plain(line.name))
        if not owner or line.question not in points:
            continue
        out_of = line.out_of or points[line.question]
        says_anything = line.mark is not None or line.comment
        is_in_range = 0 <= (line.mark or 0) <= out_of
        if says_anything and is_in_range:
            yield _Given(owner, line.question, line.mark, line.comment, out_of)


def _by_id(records: list[Record]) -> dict[str, Record]:
    """Return the records by each id that a sheet may have for them."""
    by_id = {}
    for spelling in (plain, str):  # an exact match is put in last, and so wins
        for column in ("filed_as", "student"):
            for record in records:
                by_id[spelling(record[column])] = record
    return by_id


def _marked_work(given: _Given, key: str) -> str:
    """Return what a mark was `on`."""
    record = given.record
    if record["status"] not in (Status.GRADED, Status.NOT_ATTEMPTED):
        return key or NO_WORK
    noted_mark, _ = _noted(record).get(given.question, (None, ""))
    # A mark that the record already knew was given on the work that it knew then.
    if noted_mark == given.mark and record["marked"].get("digest"):
        return str(record["marked"]["digest"])
    return str(record["digest"])


def _mark(given: _Given, key: str) -> Body:
    return {
        "attempt": key,
        "person": None if key else _person(given.record),
        "question": given.question,
        "on": _marked_work(given, key),
        "mark": given.mark,
        "comment": given.comment,
        "out_of": given.out_of,
        "by": "",
        "sheet": OWN_SHEET,
        "items": [],
        "at": "",
        "erases": False,
        "replaces": [],
    }

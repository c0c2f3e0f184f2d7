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
from ...course.homework import Homework
from ...grading.verdict import Status, Verdict
from ...lms.people import Id, IdKind, Person
from ..database import Ledger, login, verdict_json
from ..facts import NO_WORK, OWN_SHEET
from ..grades import plain
from ..sheets.lines import read_sheet
from .format_2 import FROM_FORMAT_1, WITHOUT_FILES, Body, Rows, convert, key_of

KIT = "0.1.0"
BACKUP = "format-1"
STAGED = ".ready"  # a run that was committed, and killed before its files had moved
Record = dict[str, Any]
# These said what is now derived.
OUTDATED = re.compile(r"late|is not on the roster|keeps its earlier marks.*")
GIVEN = re.compile(r"""(\w+) (\((?:None|[\d.]+), (?:'(?:[^'\\]|\\.)*'|"(?:[^"\\]|\\.)*")\))""")


def records_in(folder: Path) -> dict[Path, Record]:
    """Return each student's record, by the folder that it lies in."""
    found = {}
    for root in (folder, folder / STAGED):
        for path in sorted(root.glob("students/*/record.json")):
            try:
                record = json.loads(path.read_bytes())
                if record["format"] != 1:
                    raise KitError(
                        f"{path} has format {record['format']}, which needs a newer gpikit."
                    )
                found[record["student"]] = path.parent, record
            except (ValueError, KeyError, TypeError):
                raise KitError(
                    f"{path} is damaged. Delete it, and grade that student again."
                ) from None
    return dict(found.values())


def set_aside(folder: Path) -> None:
    """Move the files of format 1 out of the way, once the ledger holds all that they said."""
    if next(folder.glob("students/*/record.json"), None) or (folder / STAGED).exists():
        (folder / BACKUP).mkdir(exist_ok=True)
        for name in (STAGED, ".staging", "students"):
            if (folder / name).exists() and not (folder / BACKUP / name).exists():
                (folder / name).rename(folder / BACKUP / name)


def migrate(folder: Path, ledger: Ledger, homework: Homework) -> None:
    """Put all that the folder's records and its sheet say into a new ledger."""
    records = records_in(folder)
    at = datetime.now(UTC).isoformat(timespec="seconds")
    rows = Rows(steps=[(1, at, login(), KIT, FROM_FORMAT_1, None)])
    facts: list[tuple[str, Body]] = []
    keys = {}  # of each student's attempt
    for home, record in records.items():
        if record["status"] == Status.MISSING:
            continue
        upload = _upload(record, ledger)
        key = keys[record["student"]] = key_of(upload)
        facts.append(("Upload", upload))
        verdict = verdict_json(_verdict(record, home, ledger))
        rows.verdicts.append((len(rows.verdicts), at, KIT, key, verdict))
        if _was_on_the_roster(record):
            facts.append(("Ownership", {"attempt": key, "owners": [_person(record)], "new": False}))
    people = [_person(record) for record in records.values() if _was_on_the_roster(record)]
    if people:
        facts.append(("Roster", {"people": people, "origin": "format 1"}))
    facts.append(("Names", {"pairs": list(_names(list(records.values()), keys))}))
    for given in _marks_given(folder, ledger, homework, list(records.values())):
        facts.append(("Mark", _mark(given, keys.get(given.record["student"], ""))))
    rows.facts = [(row, 1, kind, body) for row, (kind, body) in enumerate(facts, start=1)]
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
    """The record does not name the system, but each left its own traces."""
    filed = record["filed_as"] or record["student"]
    if record["origin"]:
        return Person((Id(IdKind.LABEL, filed),), place=f"{WITHOUT_FILES}{record['origin']}")
    if _is_gradescope(record):
        values = dict.fromkeys([filed, *(alias for alias in record["aliases"] if "@" in alias)])
        return Person(
            tuple(Id(IdKind.EMAIL if "@" in v else IdKind.NUMBER, v) for v in values),
            record["name"],
        )
    return Person(
        (Id(IdKind.CANVAS if record["attempt"] else IdKind.MOODLE, filed),), record["name"]
    )


def _verdict(record: Record, home: Path, ledger: Ledger) -> Verdict:
    flags = [flag for flag in record["flags"] if not OUTDATED.fullmatch(flag)]
    verdict = TypeAdapter(Verdict).validate_python(record | {"flags": flags})
    published = Path(*(part for part in home.parts if part != STAGED))
    if kept := next((h for h in (home, published) if (h / "written.json").exists()), None):
        answers = json.loads((kept / "written.json").read_bytes())
        shown = {
            id: a["html"] + "".join(_picture(kept / p) for p in a["pictures"])
            for id, a in answers.items()
        }
        verdict.answers = ledger.keep(
            json.dumps({"answers": {id: {"html": html} for id, html in shown.items()}}).encode()
        )
    return verdict


def _picture(path: Path) -> str:
    data = base64.b64encode(path.read_bytes()).decode() if path.exists() else ""
    kind = "png" if path.suffix == ".png" else "jpeg"
    return f'<img alt="A picture saved with this answer" src="data:image/{kind};base64,{data}">'


class _Given(NamedTuple):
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
    """The sheet was the only truth. If it is gone, the records still hold what it last said."""
    points = {question.id: question.points for question in homework.questions}
    sheets = [path for path in (folder / OWN_SHEET, folder / STAGED / OWN_SHEET) if path.exists()]
    if not sheets:
        for record in records:
            for question, (mark, comment) in _noted(record).items():
                yield _Given(record, question, mark, comment, points.get(question, 0))
        return
    ledger.keep(sheets[0].read_bytes())
    by_id: dict[str, Record] = {}
    for spelling in (plain, str):  # an exact match is put in last, and so wins
        for column in ("filed_as", "student"):
            by_id |= {spelling(record[column]): record for record in records}
    for line in read_sheet(sheets[0]).lines:
        owner = by_id.get(line.name) or by_id.get(plain(line.name))
        if not owner or line.question not in points:
            continue
        out_of = line.out_of or points[line.question]
        if (line.mark is not None or line.comment) and 0 <= (line.mark or 0) <= out_of:
            yield _Given(owner, line.question, line.mark, line.comment, out_of)


def _mark(given: _Given, key: str) -> Body:
    record = given.record
    on = key or NO_WORK
    if record["status"] in (Status.GRADED, Status.NOT_ATTEMPTED):
        noted_mark, _ = _noted(record).get(given.question, (None, ""))
        # A mark that the record already knew was given on the work that it knew then.
        on = (noted_mark == given.mark and record["marked"].get("digest")) or record["digest"]
    return {
        "attempt": key,
        "person": None if key else _person(record),
        "question": given.question,
        "on": on,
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

"""Opening a grades folder of format 1, which had a record.json for each student."""

import ast
import base64
import json
import re
from pathlib import Path
from typing import Any

from pydantic import TypeAdapter

from ..common.errors import KitError
from ..course.homework import Homework
from ..grading.verdict import Status, Verdict
from ..lms.people import Id, Kind, Person
from ..submissions.upload import MIGRATED, File, Upload
from .database import Ledger
from .facts import Mark, Names, Ownership, Roster
from .sheets import FILE, read_sheet
from .standing import plain

KIT = "0.1.0"
STAGED = ".ready"  # a run that was committed, and killed before its files had moved
Record = dict[str, Any]
# These said what is now derived.
OUTDATED = re.compile(r"late|is not on the roster|keeps its earlier marks.*")
GIVEN = re.compile(r"""(\w+) (\((?:None|[\d.]+), (?:'(?:[^'\\]|\\.)*'|"(?:[^"\\]|\\.)*")\))""")


def records_in(folder: Path) -> dict[Path, Record]:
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


def migrate(folder: Path, ledger: Ledger, homework: Homework) -> None:
    records, people, attempts = records_in(folder), [], {}
    for home, record in records.items():
        id, missing = record["student"], record["status"] == Status.MISSING
        sender = _sender(record)
        listed = (
            missing
            or id != record["filed_as"]
            or (record["aliases"] and not _is_gradescope(record))
        )
        if listed:
            people.append(person := Person.plain(id, *record["aliases"], name=record["name"]))
        if missing:
            continue
        system = {Kind.CANVAS: "Canvas", Kind.MOODLE: "Moodle", Kind.LABEL: ""}
        upload = Upload(
            (sender,),
            f"{MIGRATED}{record['source'] or id}",
            system.get(sender.ids[0].kind, "Gradescope"),
            int(record["attempt"]),
            late="late" in record["flags"],
            files=(File("record.json", ledger.keep(json.dumps(record).encode()), 0, 0),),
        )
        ledger.add(upload)
        ledger.add_verdict(upload.key, _verdict(record, home, ledger), KIT)
        attempts[id] = upload.key
        if listed:
            ledger.add(Ownership(upload.key, (person,)))
    if people:
        ledger.add(Roster(tuple(people), "format 1"))
    names = [
        (r[key], attempts[r["student"]])
        for r in records.values()
        if r["student"] in attempts
        for key in ("student", "filed_as")
    ]
    ledger.add(Names(tuple(dict.fromkeys(pair for pair in names if pair[0]))))
    _marks(folder, ledger, homework, list(records.values()), attempts)


def _is_gradescope(record: Record) -> bool:
    return not record["origin"] and bool(re.fullmatch(r"20\d{12}", str(record["attempt"])))


def _sender(record: Record) -> Person:
    """The record does not name the system, but each left its own traces."""
    filed = record["filed_as"] or record["student"]
    if record["origin"]:
        return Person((Id(Kind.LABEL, filed),), place=f"{MIGRATED}{record['origin']}")
    if _is_gradescope(record):
        values = dict.fromkeys([filed, *(alias for alias in record["aliases"] if "@" in alias)])
        return Person(
            tuple(Id(Kind.EMAIL if "@" in v else Kind.NUMBER, v) for v in values), record["name"]
        )
    return Person((Id(Kind.CANVAS if record["attempt"] else Kind.MOODLE, filed),), record["name"])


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


def _marks(
    folder: Path,
    ledger: Ledger,
    homework: Homework,
    records: list[Record],
    attempts: dict[str, str],
) -> None:
    """The sheet was the only truth. If it is gone, the records still hold what it last said."""
    noted = {
        r["student"]: {
            id: ast.literal_eval(pair) for id, pair in GIVEN.findall(r["marked"].get("marks", ""))
        }
        for r in records
    }
    points = {question.id: question.points for question in homework.questions}
    rows: list[tuple[Any, ...]] = [
        (r, id, *pair, points.get(id, 0))
        for r in records
        for id, pair in noted[r["student"]].items()
    ]
    if sheet := next((p for p in (folder / FILE, folder / STAGED / FILE) if p.exists()), None):
        ledger.keep(sheet.read_bytes())
        known = {
            spell(r[key]): r
            for spell in (plain, str)
            for key in ("filed_as", "student")
            for r in records
        }
        rows = [
            (record, line.question, line.mark, line.comment, line.out_of or points[line.question])
            for line in read_sheet(sheet)[1]
            if (record := known.get(line.name) or known.get(plain(line.name)))
            and line.question in points
            and (line.mark is not None or line.comment)
            and 0 <= (line.mark or 0) <= (line.out_of or points[line.question])
        ]
    for record, question, mark, comment, out_of in rows:
        id = record["student"]
        old = noted[id].get(question, (None, ""))[0] == mark and record["marked"].get("digest")
        scored = record["status"] in (Status.GRADED, Status.NOT_ATTEMPTED)
        on = (old or record["digest"]) if scored else attempts.get(id, "nothing")
        person = (
            None if id in attempts else Person.plain(id, *record["aliases"], name=record["name"])
        )
        ledger.add(
            Mark(attempts.get(id, ""), person, question, on, mark, comment, out_of, "", FILE)
        )

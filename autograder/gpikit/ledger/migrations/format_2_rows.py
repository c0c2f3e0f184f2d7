"""The tables of a ledger of format 2, and how it named an attempt."""

import json
import sqlite3
from dataclasses import dataclass, field
from datetime import datetime, timedelta
from typing import Any, NamedTuple

from ...common.names import digest_of_bytes

WITHOUT_FILES = "*/"  # began the origin of an attempt that format 1 had graded
FROM_FORMAT_1 = "migration from format 1"
Body = dict[str, Any]


class StepRow(NamedTuple):
    """This row records one command."""

    number: int
    at: str
    who: str
    kit: str
    command: str
    undoes: int | None  # the number of a step


class FactRow(NamedTuple):
    """This row holds one fact that a step added."""

    number: int
    step: int
    kind: str
    body: Body


class VerdictRow(NamedTuple):
    """This row holds what the judge found in one attempt."""

    number: int
    at: str
    kit: str
    key: str  # of the attempt
    body: str


@dataclass
class Rows:
    """These are the tables of a ledger of format 2, less its files."""

    steps: list[StepRow] = field(default_factory=list)
    facts: list[FactRow] = field(default_factory=list)
    verdicts: list[VerdictRow] = field(default_factory=list)


def rows_in(old: sqlite3.Connection) -> Rows:
    """Return the rows of a ledger of format 2, the oldest first."""
    rows = Rows()
    for step in old.execute("SELECT * FROM steps ORDER BY id"):
        rows.steps.append(StepRow(*step))
    for number, step_number, kind, body in old.execute("SELECT * FROM facts ORDER BY id"):
        rows.facts.append(FactRow(number, step_number, kind, json.loads(body)))
    for verdict in old.execute("SELECT id, at, kit, attempt, body FROM verdicts ORDER BY id"):
        rows.verdicts.append(VerdictRow(*verdict))
    return rows


def key_of(body: Body) -> str:
    """Return the key that format 2 worked out for an attempt."""
    who = sorted(json.dumps(sender) for sender in body["senders"])
    content = sorted(file[:2] for file in body["files"])
    text = json.dumps([who, body["order"], body["late"], content, body["refusals"]])
    return digest_of_bytes(text.encode())[:12]


def in_order(at: str, row: int) -> str:
    """Return the time with its row's number as the microseconds, since times were in seconds."""
    moment = datetime.fromisoformat(at) + timedelta(microseconds=row)
    return moment.isoformat(timespec="microseconds")

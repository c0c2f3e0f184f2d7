"""ledger.sqlite: the one file in a grades folder that is not derived. It only grows."""

import contextlib
import getpass
import hashlib
import sqlite3
import zlib
from collections.abc import Iterator
from datetime import UTC, datetime
from functools import cache
from pathlib import Path
from typing import Any, NamedTuple, TypeVar, get_args

from pydantic import TypeAdapter

from .. import __version__
from ..common.errors import KitError
from ..grading.verdict import Status, Verdict
from .facts import Fact

FILE = "ledger.sqlite"
FORMAT = 2  # the first was a record.json for each student
TABLES = {
    "about": "assignment TEXT",
    "steps": "id INTEGER PRIMARY KEY, at TEXT, who TEXT, kit TEXT, command TEXT, undoes INTEGER",
    "facts": "id INTEGER PRIMARY KEY, step INTEGER, kind TEXT, body TEXT",
    "verdicts": "id INTEGER PRIMARY KEY, at TEXT, kit TEXT, attempt TEXT, status TEXT, body TEXT",
    "files": "digest TEXT PRIMARY KEY, data BLOB",
}
KINDS = {kind.__name__: kind for kind in get_args(Fact)}
T = TypeVar("T")
_adapter: Any = cache(TypeAdapter)


class Step(NamedTuple):
    """A command that added facts, or that undid another."""

    id: int
    at: str
    who: str
    kit: str
    command: str
    undoes: int | None


class Entered(NamedTuple):
    id: int
    step: Step
    fact: Fact


def verdict_json(verdict: Verdict) -> bytes:
    return bytes(_adapter(Verdict).dump_json(verdict))


def _now() -> str:
    return datetime.now(UTC).isoformat(timespec="seconds")


def _user() -> str:
    with contextlib.suppress(KeyError, OSError):  # a container's user may have no name
        return getpass.getuser()
    return ""


class Ledger:
    def __init__(self, path: Path) -> None:
        self.path, self.db = path, sqlite3.connect(path, timeout=60, isolation_level=None)
        self.command, self.step = "", 0
        # A command reads the ledger several times, and no row ever changes.
        self.parsed = cache(lambda kind, body: _adapter(kind).validate_json(body))
        if (version := self.db.execute("PRAGMA user_version").fetchone()[0]) > FORMAT:
            self.db.close()
            raise KitError(f"{path} has format {version}, which needs a newer gpikit.")
        self.is_new = not version

    def close(self) -> None:
        self.db.close()

    @contextlib.contextmanager
    def transaction(self, command: str = "") -> Iterator[None]:
        """All of it is recorded, or none. Its facts are one step."""
        self.command, self.step = command, 0
        self.db.execute("BEGIN IMMEDIATE")
        with self.db:
            yield

    def create(self, assignment: str) -> None:
        for name, columns in TABLES.items():
            self.db.execute(f"CREATE TABLE {name} ({columns})")
            for change in ("UPDATE", "DELETE"):
                self.db.execute(
                    f"CREATE TRIGGER no_{change}_{name} BEFORE {change} ON {name} "
                    "BEGIN SELECT RAISE(ABORT, 'the ledger only grows'); END"
                )
        self.db.execute("CREATE INDEX by_attempt ON verdicts (attempt)")
        self.db.execute("INSERT INTO about VALUES (?)", [assignment])
        self.db.execute(f"PRAGMA user_version = {FORMAT}")
        self.is_new = False

    @property
    def assignment(self) -> str | None:
        return None if self.is_new else self.db.execute("SELECT * FROM about").fetchone()[0]

    def begin_step(self, undoes: int | None = None) -> None:
        values = [_now(), _user(), __version__, self.command, undoes]
        self.step = (
            self.db.execute("INSERT INTO steps VALUES (NULL,?,?,?,?,?)", values).lastrowid or 0
        )

    def add(self, fact: Fact) -> Entered:
        if not self.step:
            self.begin_step()
        values = [self.step, type(fact).__name__, _adapter(type(fact)).dump_json(fact).decode()]
        id = self.db.execute("INSERT INTO facts VALUES (NULL,?,?,?)", values).lastrowid or 0
        return Entered(id, Step(self.step, _now(), _user(), __version__, self.command, None), fact)

    def steps(self) -> dict[int, Step]:
        return {row[0]: Step(*row) for row in self.db.execute("SELECT * FROM steps ORDER BY id")}

    def undone(self) -> set[int]:
        undone: set[int] = set()
        for step in reversed(self.steps().values()):
            if step.undoes and step.id not in undone:
                undone.add(step.undoes)
        return undone

    def facts(self) -> list[Entered]:
        """Oldest first, and with those that were undone."""
        steps = self.steps()
        return [
            Entered(id, steps[step], self.parsed(KINDS[kind], body))
            for id, step, kind, body in self.db.execute("SELECT * FROM facts ORDER BY id")
        ]

    def add_verdict(self, attempt: str, verdict: Verdict, kit: str = __version__) -> None:
        """Unless it only repeats the last one."""
        body = verdict_json(verdict).decode()
        last = "SELECT kit, body FROM verdicts WHERE attempt = ? ORDER BY id DESC"
        if self.db.execute(last, [attempt]).fetchone() != (kit, body):
            values = [_now(), kit, attempt, verdict.status, body]
            self.db.execute("INSERT INTO verdicts VALUES (NULL,?,?,?,?,?)", values)

    def verdicts(self) -> dict[str, Verdict]:
        """Each attempt's latest. A failure of the grader does not take an earlier one's place."""
        order = "SELECT attempt, id FROM verdicts ORDER BY status != ?, id"
        latest = dict(self.db.execute(order, [Status.GRADER_ERROR]))
        body = "SELECT body FROM verdicts WHERE id = ?"
        return {
            attempt: self.parsed(Verdict, self.db.execute(body, [id]).fetchone()[0])
            for attempt, id in latest.items()
        }

    def verdicts_on(self, attempt: str) -> Iterator[tuple[str, str, Verdict]]:
        """Each with its time and the kit's version."""
        query = "SELECT at, kit, body FROM verdicts WHERE attempt = ? ORDER BY id"
        for at, kit, body in self.db.execute(query, [attempt]).fetchall():
            yield at, kit, _adapter(Verdict).validate_json(body)

    def keep(self, data: bytes) -> str:
        digest = hashlib.sha256(data).hexdigest()
        if not self.db.execute("SELECT 1 FROM files WHERE digest = ?", [digest]).fetchone():
            self.db.execute("INSERT INTO files VALUES (?,?)", [digest, zlib.compress(data, 1)])
        return digest

    def fetch(self, digest: str) -> bytes:
        (data,) = self.db.execute("SELECT data FROM files WHERE digest = ?", [digest]).fetchone()
        return zlib.decompress(data)

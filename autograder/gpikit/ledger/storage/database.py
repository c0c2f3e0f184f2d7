"""ledger.sqlite: the one file in a grades folder that is not derived. It only grows.

No row refers to another by its position, so two ledgers are merged by taking the rows of both.
"""

import contextlib
import getpass
import json
import sqlite3
import zlib
from collections import defaultdict
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import replace
from datetime import UTC, datetime, timedelta
from functools import cache
from pathlib import Path
from typing import Any, get_args

from pydantic import TypeAdapter

from ... import __version__
from ...common.errors import KitError
from ...common.files import MB
from ...common.names import digest_of_bytes, name_of
from ...grading.verdict import Status, Verdict
from ...submissions.upload import Upload
from .facts import Fact, evidence_in
from .log import Log, Result, Step

FILE = "ledger.sqlite"
FORMAT = 4
SHARED_TABLES = {
    "steps": "id, at, who, kit, command, undoes, is_repeat, PRIMARY KEY (id, at)",
    "facts": "step, at, place, evidence, kind, body, PRIMARY KEY (step, at, place, evidence)",
    "results": "id PRIMARY KEY, attempt, at, kit, status, keys, variants, verdict",
    "files": "digest PRIMARY KEY, data",
}
# These belong to one copy, and are not merged. The replay does not read the notes.
OWN_TABLES = {"about": "assignment, course", "notes": "topic PRIMARY KEY, text"}
KINDS = {kind.__name__: kind for kind in get_args(Fact)}
_adapter: Any = cache(TypeAdapter)


def verdict_json(verdict: Verdict) -> str:
    """Return a verdict as it is stored."""
    return str(_adapter(Verdict).dump_json(verdict).decode())


def fact_from(kind: str, body: str) -> Fact:
    """Return the fact of this kind that is stored as this JSON."""
    fact: Fact = _adapter(KINDS[kind]).validate_json(body)
    return fact


def now() -> str:
    """Return the time, in a form that sorts as text."""
    return datetime.now(UTC).isoformat(timespec="microseconds")


def login() -> str:
    """Return the name of the user. A container's user may have none."""
    with contextlib.suppress(KeyError, OSError):
        return getpass.getuser()
    return ""


def note_on_sheet(name: str) -> str:
    """Return the topic of the note on the marks that one of the folder's own sheets has given."""
    return f"marks from {name}"


def step_id(facts: Sequence[Fact]) -> str:
    """Return the id of the step that adds these facts."""
    return name_of(sorted({evidence_in(fact) for fact in facts}))


def _compressed(data: bytes) -> bytes:
    """Return a file as it is stored.

    A large one is mostly pictures, in which a search for repeats takes long and finds nothing.
    """
    strategy = zlib.Z_HUFFMAN_ONLY if len(data) > MB else zlib.Z_DEFAULT_STRATEGY
    compressor = zlib.compressobj(level=1, strategy=strategy)
    return compressor.compress(data) + compressor.flush()


class Ledger:
    """A ledger reads its file as a `Log`, and adds rows to it."""

    def __init__(self, path: Path) -> None:
        self.path = path
        self.db = sqlite3.connect(path, timeout=60, isolation_level=None)
        if self.format > FORMAT:
            message = f"{path} has format {self.format}, which needs a newer gpikit."
            self.db.close()
            raise KitError(message)
        self._log: Log | None = None
        # No row ever changes, so each is parsed once.
        self._parsed = cache(fact_from)
        self._verdicts: dict[str, Verdict] = {}

    def close(self) -> None:
        """Close the file."""
        self.db.close()

    @property
    def format(self) -> int:
        """Return the version of its format, or 0 for a file with nothing in it yet."""
        return int(self.db.execute("PRAGMA user_version").fetchone()[0])

    @property
    def assignment(self) -> str | None:
        """Return the name of the assignment that it is for, or None if it is still empty."""
        if not self.format:
            return None
        return str(self.db.execute("SELECT assignment FROM about").fetchone()[0])

    @property
    def course_id(self) -> str:
        """Return the id that all copies of this ledger share, and no other course's has."""
        return str(self.db.execute("SELECT course FROM about").fetchone()[0])

    @contextlib.contextmanager
    def transaction(self) -> Iterator[None]:
        """Store all that is added within it, or none."""
        self.db.execute("BEGIN IMMEDIATE")
        try:
            with self.db:
                yield
        except BaseException:
            self._log = None
            raise

    def create(self, assignment: str, secret: str) -> None:
        """Make the tables of a new ledger."""
        for name, columns in (SHARED_TABLES | OWN_TABLES).items():
            self.db.execute(f"CREATE TABLE {name} ({columns})")
        for name in SHARED_TABLES:
            for change in ("UPDATE", "DELETE"):
                self.db.execute(
                    f"CREATE TRIGGER no_{change}_{name} BEFORE {change} ON {name} "
                    "BEGIN SELECT RAISE(ABORT, 'the ledger only grows'); END"
                )
        course_id = name_of("course", assignment, secret)
        self.db.execute("INSERT INTO about VALUES (?,?)", [assignment, course_id])
        self.db.execute(f"PRAGMA user_version = {FORMAT}")

    @property
    def log(self) -> Log:
        """Return all that it holds. This is the same object until something is added."""
        if self._log is None:
            self._log = self._read_log()
        return self._log

    def _read_log(self) -> Log:
        if not self.format:
            return Log()
        return Log(steps=self._steps(), results=self._results(), verdict_of=self._verdict)

    def log_of(self, *kinds: type[Fact]) -> Log:
        """Return its steps with only the facts of these kinds, which is far quicker to read."""
        return Log(steps=self._steps([kind.__name__ for kind in kinds]))

    def uploads_of(self, attempts: Sequence[str]) -> list[Upload]:
        """Return every sighting of these attempts, even one that was undone."""
        query = (
            "SELECT body FROM facts WHERE kind = 'Upload' "
            "AND json_extract(body, '$.id') IN (SELECT value FROM json_each(?))"
        )
        rows = self.db.execute(query, [json.dumps(attempts)]) if attempts else []
        return [_adapter(Upload).validate_json(body) for (body,) in rows]

    @property
    def extent(self) -> str:
        """Return a name for all that it holds. Since it only grows, its rows need not be read."""
        steps = self.db.execute("SELECT id FROM steps ORDER BY id").fetchall()
        counts = []
        for table in ("facts", "results"):
            counts += self.db.execute(f"SELECT max(rowid) FROM {table}").fetchone()
        return name_of(steps, counts)

    def _steps(self, kinds: Sequence[str] = tuple(KINDS)) -> list[Step]:
        facts: dict[str, dict[str, Fact]] = defaultdict(dict)
        query = (
            "SELECT step, evidence, kind, body FROM facts "
            "WHERE kind IN (SELECT value FROM json_each(?)) ORDER BY at, place, evidence"
        )
        for step, evidence, kind, body in self.db.execute(query, [json.dumps(kinds)]):
            facts[step].setdefault(evidence, self._parsed(kind, body))
        steps: dict[str, Step] = {}
        for row in self.db.execute("SELECT * FROM steps ORDER BY at, id"):
            id, at, who, kit, command, undoes, is_repeat = row
            step = Step(
                id=id,
                at=at,
                who=who,
                kit=kit,
                command=command,
                undoes=tuple(undoes.split()),
                is_repeat=bool(is_repeat),
                facts=tuple(facts[id].values()),
            )
            steps.setdefault(id, step)  # if two copies made the same step, the first stands for it
        return list(steps.values())

    def _results(self) -> dict[str, list[Result]]:
        results = defaultdict(list)
        parsed_keys = cache(json.loads)  # a whole class has the same ones
        query = "SELECT id, attempt, at, kit, status, keys, variants FROM results ORDER BY at, id"
        for id, attempt, at, kit, status, keys, variants in self.db.execute(query):
            result = Result(
                id=id,
                attempt=attempt,
                at=at,
                kit=kit,
                status=Status(status),
                keys=parsed_keys(keys),
                variants=tuple(variants.split()),
            )
            results[attempt].append(result)
        return dict(results)

    def _verdict(self, result: Result) -> Verdict:
        if result.id not in self._verdicts:
            query = "SELECT verdict FROM results WHERE id = ?"
            (body,) = self.db.execute(query, [result.id]).fetchone()
            self._verdicts[result.id] = _adapter(Verdict).validate_json(body)
        return self._verdicts[result.id]

    def record(self, command: str, facts: Sequence[Fact]) -> None:
        """Add these facts as one step, unless a step that is in force has them all already."""
        if self._has_a_step_with(facts):
            return
        id = step_id(facts)
        if id in self.log.undone:
            # The step is stored already, so it is brought back by undoing whatever undid it.
            undos = tuple(step.id for step in self.log.in_force if id in step.undoes)
            self.add_step(replace(self.new_step(command, undos), is_repeat=True))
        elif facts:
            self.add_step(replace(self.new_step(command), id=id, facts=tuple(facts)))

    def _has_a_step_with(self, facts: Sequence[Fact]) -> bool:
        """Return whether one step that is in force has all the evidence in these facts."""
        wanted = {evidence_in(fact) for fact in facts}
        ids = {fact.id for fact in facts}
        for step in self.log.in_force:
            held = {evidence_in(fact) for fact in step.facts if fact.id in ids}
            if wanted <= held:
                return True
        return False

    def new_step(self, command: str, undoes: tuple[str, ...] = ()) -> Step:
        """Return a step with no facts, which comes after all others even if a clock was wrong."""
        (last,) = self.db.execute("SELECT max(at) FROM steps").fetchone()
        at = now()
        if last and at <= last:
            just_after = datetime.fromisoformat(last) + timedelta(microseconds=1)
            at = just_after.isoformat(timespec="microseconds")
        who = login()
        id = name_of(at, who, command)
        return Step(id=id, at=at, who=who, kit=__version__, command=command, undoes=undoes)

    def add_step(self, step: Step) -> None:
        """Store a step with its facts."""
        # A path on the command line need not be valid text.
        command = step.command.encode(errors="replace").decode()
        row = [step.id, step.at, step.who, step.kit, command, " ".join(step.undoes), step.is_repeat]
        self.db.execute("INSERT OR IGNORE INTO steps VALUES (?,?,?,?,?,?,?)", row)
        for place, fact in enumerate(step.facts):
            body = _adapter(type(fact)).dump_json(fact).decode()
            row = [step.id, step.at, place, evidence_in(fact), type(fact).__name__, body]
            self.db.execute("INSERT OR IGNORE INTO facts VALUES (?,?,?,?,?,?)", row)
        self._log = None

    def add_bookkeeping(self, facts: Sequence[Fact]) -> None:
        """Store facts that follow from the steps so far, as a step that no command made."""
        last = self.log.steps[-1]
        id = step_id(facts)
        self.add_step(
            replace(last, id=id, command="", undoes=(), is_repeat=False, facts=tuple(facts))
        )

    def add_result(
        self,
        attempt: str,
        verdict: Verdict,
        keys: Mapping[str, str],
        variants: Sequence[str] = (),
        at: str = "",
        kit: str = __version__,
    ) -> None:
        """Store a verdict with what it rests on. `at` and `kit` are for one that is migrated."""
        body = verdict_json(verdict)
        id = name_of(attempt, keys, variants, body, at)
        row = [id, attempt, at or now(), kit, verdict.status, json.dumps(keys), " ".join(variants)]
        self.db.execute("INSERT OR IGNORE INTO results VALUES (?,?,?,?,?,?,?,?)", [*row, body])
        self._log = None

    def keep(self, data: bytes) -> str:
        """Store a file, and return the digest by which it can be fetched."""
        digest = digest_of_bytes(data)
        if not self.db.execute("SELECT 1 FROM files WHERE digest = ?", [digest]).fetchone():
            self.db.execute("INSERT INTO files VALUES (?,?)", [digest, _compressed(data)])
        return digest

    def fetch(self, digest: str) -> bytes:
        """Return a stored file."""
        (data,) = self.db.execute("SELECT data FROM files WHERE digest = ?", [digest]).fetchone()
        return zlib.decompress(data)

    def absorb(self, other: "Ledger") -> None:
        """Add every row of another copy that this one lacks."""
        for table in SHARED_TABLES:
            rows = other.db.execute(f"SELECT * FROM {table}")
            blanks = ",".join("?" * len(rows.description))
            self.db.executemany(f"INSERT OR IGNORE INTO {table} VALUES ({blanks})", rows)
        self._log = None

    def note(self, topic: str) -> str:
        """Return this copy's note on a topic, or nothing."""
        if not self.format:
            return ""
        query = "SELECT text FROM notes WHERE topic = ?"
        row = self.db.execute(query, [topic]).fetchone()
        return str(row[0]) if row else ""

    def set_note(self, topic: str, text: str) -> None:
        """Make this the note on a topic."""
        if text != self.note(topic):
            self.db.execute("INSERT OR REPLACE INTO notes VALUES (?,?)", [topic, text])

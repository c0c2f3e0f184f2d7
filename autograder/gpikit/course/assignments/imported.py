"""imported.json: what is kept of the master that an assignment was imported from.

It holds the handout that the other tool made, so that notebooks which began as that can be read,
and the files as the import wrote them, so that the next import can tell the instructor's edits.
This is a stored format.
"""

import json
from dataclasses import asdict, dataclass, field
from pathlib import Path

from pydantic import TypeAdapter, ValidationError

from ..builds.handouts import damaged, read_stored

RECORD = "imported.json"
FORMAT = 1
MOST_EARLIER_HANDOUTS = 10


@dataclass(frozen=True)
class OriginalCell:
    """One cell of the other tool's handout."""

    kind: str  # "code" or "markdown"
    source: str
    id: str = ""  # that nbgrader keeps in its metadata
    may_open: str = ""  # the question whose answer it comes before, or is
    tested_before: tuple[str, ...] = ()  # the questions whose tests stand here


Handout = tuple[OriginalCell, ...]


@dataclass(frozen=True)
class KnownQuestion:
    """What the next import knows a question by."""

    name: str  # that a person gave it in the master, if any did
    answer: str  # a digest, or nothing if it has none
    prompt: str  # the same
    generated_id: str = ""  # that nbgrader gave its first cell
    is_dropped: bool = False  # the master no longer has it. Its id is never given to another.
    follows: str = ""  # the id of the question before it
    was_fresh: bool = False  # the instructor has said that it was new


@dataclass(frozen=True)
class Original:
    """What an import leaves for grading, and for the next import."""

    master: str  # the name of its file
    cells: Handout
    shown: tuple[str, ...]  # lines of answers that its files and public tests held too
    texts: dict[str, str]  # of the files that were written, by their names
    digests: dict[str, str]  # of the files that were copied
    questions: dict[str, KnownQuestion] = field(default_factory=dict)  # by their ids
    earlier_handouts: tuple[Handout, ...] = ()  # of the master as it was before, the newest first

    @property
    def handouts(self) -> tuple[Handout, ...]:
        """Return every handout that a notebook may have begun as, the newest first."""
        return self.cells, *self.earlier_handouts

    def handouts_before(self, new: Handout) -> tuple[Handout, ...]:
        """Return those that the next record keeps, if `new` is its own."""
        others = [handout for handout in self.handouts if handout != new]
        return tuple(others[:MOST_EARLIER_HANDOUTS])

    def as_bytes(self) -> bytes:
        """Return the record's file."""
        return json.dumps({"format": FORMAT, **asdict(self)}, indent=1).encode()


def read_original(home: Path) -> Original | None:
    """Return the record in an assignment's folder, if it has one."""
    path = home / RECORD
    if not path.is_file():
        return None
    try:
        return TypeAdapter(Original).validate_python(read_stored(path, FORMAT))
    except ValidationError:
        raise damaged(path) from None

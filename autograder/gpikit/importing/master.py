"""A master notebook in terms that are the same for both tools."""

import re
from dataclasses import dataclass, field
from enum import Enum, auto
from pathlib import Path
from typing import Any, NamedTuple

from ..course.assignments.file_names import COLUMNS
from ..course.assignments.imported import KnownQuestion

LONGEST_ID = 50


class Note(NamedTuple):
    """Something that was not carried over as it stood."""

    cell: int  # of the master, from 1. It is 0 for the master as a whole.
    what: str
    advice: str = ""


@dataclass(eq=False)
class Test:
    """One test cell, or the part of it that students see."""

    cell: int
    source: str
    is_hidden: bool
    points: float | None = None
    message: str = ""
    # Otter holds what a test shows against what it showed in the master.
    compares_output: bool = False
    result: str = ""
    printed: str = ""
    was_run: bool = False
    shares_names: bool = False  # what it assigns is the notebook's, as in nbgrader


@dataclass(eq=False)
class Question:
    """One question. It is marked by a person if it has no tests."""

    id: str
    cell: int  # at which it begins
    points: float = 0
    tests: list[Test] = field(default_factory=list)
    is_all_or_nothing: bool = False
    original_name: str = ""
    generated_id: str = ""  # of its first cell, if nbgrader made that up
    is_only_numbered: bool = False  # its id says where it stands, and nobody chose it


class Role(Enum):
    """What a piece of the master is for."""

    TEXT = auto()  # Markdown that students get
    CODE = auto()  # code that they get
    ANSWER = auto()  # code that they write, at least in part
    REPLY = auto()  # the model answer in words
    TEST = auto()


@dataclass(eq=False)
class Piece:
    """A cell of the master. A question's pieces follow one another."""

    role: Role
    cell: int
    source: str
    question: Question | None = None
    handed_out: str | None = None  # what the other tool's handout had here, if anything
    visible: str = ""  # of a test cell: the part that students saw, brought up to date
    id: str = ""  # that nbgrader gave the cell
    tests: list[Test] = field(default_factory=list)


@dataclass
class Master:
    """All that a master says."""

    path: Path
    tool: str
    pieces: list[Piece] = field(default_factory=list)
    notes: list[Note] = field(default_factory=list)
    files: list[str] = field(default_factory=list)  # that its settings give to students
    hidden_files: list[str] = field(default_factory=list)  # and those that they keep back
    requirements: list[str] = field(default_factory=list)  # lines
    attachments: dict[str, bytes] = field(default_factory=dict)  # pictures pasted into its text
    known: dict[str, KnownQuestion] = field(default_factory=dict)  # by id, for the next import

    @property
    def questions(self) -> list[Question]:
        """Return the questions in their order."""
        found = [piece.question for piece in self.pieces if piece.question]
        return list(dict.fromkeys(found))

    def pieces_of(self, question: Question, *roles: Role) -> list[Piece]:
        """Return a question's pieces, or those that have one of these roles."""
        own = [piece for piece in self.pieces if piece.question is question]
        return [piece for piece in own if not roles or piece.role in roles]

    def note(self, cell: int, what: str, advice: str = "") -> None:
        """Add a note, unless it is there already."""
        note = Note(cell, what, advice)
        if note not in self.notes:
            self.notes.append(note)


class Cell(NamedTuple):
    """A cell as it was saved, with its number from 1."""

    number: int
    kind: str
    source: str
    saved: dict[str, Any]


def usable_id(name: str, taken: set[str]) -> str:
    """Return the nearest id to a name, and add it to those that are `taken`, in small letters."""
    id = re.sub(r"\W+", "_", name, flags=re.ASCII).strip("_")[:LONGEST_ID]
    if not id[:1].isalpha() or id.lower() in COLUMNS:
        id = f"q{id}" if id[:1].isdigit() else f"q_{id}"
    candidate, number = id, 1
    while candidate.lower() in taken:
        number += 1
        candidate = f"{id}_{number}"
    taken.add(candidate.lower())
    return candidate


def numbered_name(number: int, taken: set[str]) -> str:
    """Return the first name such as `q3`, from this number on, that is not taken."""
    while f"q{number}" in taken:
        number += 1
    return f"q{number}"

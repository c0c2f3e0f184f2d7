"""A notebook to be graded, with all that its runs need and what they have cost so far."""

import functools
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any, NamedTuple

from gpikit_assignments.coursekit.cases import Check
from gpikit_assignments.coursekit.places import Position, is_mentioned_after

from ..course.files.given import Given
from ..sandbox.fork_server import ForkServer
from ..sandbox.messages import Parse, Run
from ..submissions.notebook import Work
from .libraries import heavy_libraries, without_pyplot

RUNS = 5  # all runs of one notebook together may take this many times `notebook_seconds`
Task = Parse | Run


class Solution(NamedTuple):
    """The staff's notebook, from which the answers to experiments are lent."""

    cells: Sequence[tuple[int, str]]  # of code, each with its number
    places: Mapping[str, Position]
    names: Mapping[str, Sequence[str]]  # that each experiment's section sets, up to its place
    problem: Mapping[str, Any]


@dataclass
class Notebook:
    """What all runs of one notebook have in common."""

    server: ForkServer
    work: Work
    variables: Sequence[str]  # read as soon as the notebook has run
    functions: Sequence[str] = ()  # that are graded
    staff_source: str = ""
    problem: Mapping[str, Any] = field(default_factory=dict)  # if the notebook loads it
    given: Given = field(default_factory=Given)
    spans: Mapping[str, tuple[Position, Position]] = field(default_factory=dict)  # of sections
    asked_by: Mapping[str, str] = field(default_factory=dict)  # the question of each variable
    tests: Sequence[str] = ()  # the source of each that may be run on it
    hidden_files: Mapping[str, bytes] = field(default_factory=dict)  # that those get
    places: Mapping[str, Position] = field(default_factory=dict)  # where experiments are tested
    libraries: Sequence[str] = ()  # that the assignment lists. They cost a student nothing.
    solution: Solution | None = None
    # The longest that a call of a check took, or a statement.
    slowest: dict[Check | Position, float] = field(default_factory=dict)
    stopped: set[Task] = field(default_factory=set)
    waived: dict[str, float] = field(default_factory=dict)  # seconds, by question
    seconds: float = 0
    bytes_read: int = 0

    @functools.cached_property
    def files(self) -> dict[str, bytes]:
        """Return what lies beside it. Of a file that was handed out, the staff's copy counts."""
        # The given files come first in the order, and are put in again to have the last word.
        return self.given.files | {**self.work.files, **self.given.files}

    @functools.cached_property
    def preload(self) -> list[str]:
        """Return the heavy libraries that its code may use."""
        return [*heavy_libraries(self.work.all_code, self.files), *self.libraries]

    @functools.cached_property
    def cells(self) -> list[Parse]:
        """Return the request to parse each code cell, without pyplot if nothing uses it."""
        plots = "matplotlib.pyplot" in self.preload
        requests = []
        for number, source in self.work.code_cells:
            if not plots:
                source = without_pyplot(source)
            requests.append(Parse(number, source))
        return requests

    @functools.cached_property
    def early_reads(self) -> list[tuple[Position, str]]:
        """Return the variables that are mentioned after their sections, with where those end."""
        reads = []
        for name, question in self.asked_by.items():
            if question in self.spans:
                _, end = self.spans[question]
                if is_mentioned_after(name, end, self.work.cells):
                    reads.append((end, name))
        return sorted(reads)

    @property
    def is_given_up(self) -> bool:
        """Return whether its runs have together taken too long to begin another."""
        return self.seconds > RUNS * self.server.limits.notebook_seconds

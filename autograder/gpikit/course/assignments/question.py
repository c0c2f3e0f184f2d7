"""A question, and what a course sets by default."""

from collections.abc import Collection, Mapping, Sequence
from dataclasses import dataclass, field
from typing import Literal, NamedTuple

from .rubric import Item

Size = Mapping[str, int]  # of a problem, by the name of a dimension
QuestionKind = Literal["function", "experiment", "written"]  # a class is graded as a function

# The most that a fault of each kind costs, as a share of its question.
DEDUCTIONS = {"slip": 0.25, "rule": 0.5, "misunderstanding": 0.75, "unnamed": 0.5}
# What each kind of fault is called in feedback.
KINDS = {
    "slip": "a slip",
    "rule": "a missed rule",
    "misunderstanding": "a misunderstanding",
    "unnamed": "a fault that one small change mends",
    "expression": "a slip that one changed expression mends",
    "changed": "a changed argument",
    "format": "a wrong format",
    "unfinished": "a method that stops after its first step",
    "partly": "the cases that fail",
}


@dataclass(frozen=True)
class Question:
    """One question of an assignment, of any kind."""

    id: str
    kind: QuestionKind
    title: str
    points: float
    minutes: int  # the authors' estimate
    uses: tuple[str, ...] = ()  # questions whose staff versions may stand in
    needs: tuple[str, ...] = ()  # questions that it builds on, beyond those that its answer calls
    prompt: str = field(default="", repr=False)
    stub: str = field(default="", repr=False)  # an experiment has one only as starter code
    has_starter_code: bool = False
    # Of an experiment or a written question: each code cell that students fill in.
    cells: tuple[str, ...] = field(default=(), repr=False)
    asks_for_words: bool = True  # a written question has a cell for text
    is_placed: bool = False  # an experiment has tests, which run where it is checked
    sets: tuple[str, ...] = ()  # the names that such an experiment's solution gives values
    has_priced_tests: bool = False  # its tests state their points
    seconds: float = 0  # for one call or one statement, if the question states that
    prescribes_draws: bool = False  # only one way of drawing random numbers passes
    file: str = ""  # if that is the instructor's
    is_added: bool = False  # the kit has no question of its id, so it is set by its being there
    # By kind, and by the id of any mistake that has a share of its own.
    deductions: Mapping[str, float] = field(default_factory=DEDUCTIONS.copy, hash=False)
    rubric: tuple[Item, ...] = ()  # of a written question that a course sets


class Dimension(NamedTuple):
    """One measure of a problem's size, such as its states, and the values that it may have."""

    usual: int
    least: int
    most: int


@dataclass(frozen=True)
class Defaults:
    """What a course of one format sets, unless its course.toml says otherwise."""

    # The experiments and written questions of each track. A track of None has them all.
    tracks: Mapping[str, Sequence[str] | None] = field(default_factory=lambda: {"default": None})
    points: Mapping[str, float] = field(default_factory=dict)
    other_points: float | None = None  # for the kit's other questions, if not their own
    without: Collection[str] = ()  # functions

    def points_of(self, question: Question) -> float:
        """Return what the question is worth."""
        usual = self.points.get(question.id, self.other_points)
        if question.is_added or usual is None:
            return question.points
        return usual

"""What the judge found in one attempt. It holds no points, so that those can change later."""

import itertools
import math
from collections.abc import Iterable
from dataclasses import dataclass, field
from enum import StrEnum
from typing import Self

from ..course.known_mistakes import MistakeForm
from ..course.spec import Question


class Status(StrEnum):
    GRADED = "graded"
    NOT_ATTEMPTED = "not attempted"
    UNREADABLE = "unreadable"
    GRADER_ERROR = "grader error"
    MISSING = "missing"


@dataclass
class CheckResult:
    title: str
    hidden: bool
    weight: int
    passed: bool
    text: str  # the smallest failing case
    unconfirmed: bool = False  # passed with the published numbers, and failed with others
    carried: bool = False  # it passes once a fault that is charged to another question is mended

    @property
    def counts(self) -> bool:
        return self.passed and not self.unconfirmed


@dataclass(frozen=True)
class Place:
    cell: int  # 0 in a script, or in a helper file
    line: int
    file: str = ""

    def __str__(self) -> str:
        home = self.file or (self.cell and f"cell {self.cell}")
        return f"{home}, line {self.line}" if home else f"line {self.line}"


@dataclass(frozen=True)
class Fault:
    """A fault that is understood well enough to bound what it costs."""

    kind: str
    mistake: str = ""
    hint: str = ""

    @classmethod
    def of(cls, form: MistakeForm) -> Self:
        return cls(form.mistake.kind, form.mistake.id, form.mistake.hint)

    def share(self, question: Question) -> float:
        return question.deductions.get(self.mistake) or question.deductions[self.kind]


UNNAMED = Fault("unnamed")


@dataclass
class QuestionResult:
    checks: list[CheckResult]
    mistake: str = ""  # its id in the catalogue
    hint: str = ""
    notes: list[str] = field(default_factory=list)
    obstacle: str = ""  # marks were lost to something that cannot be run here: a person must look
    # The rest may come from the repair search, and is not for students before the deadline.
    faults: list[Fault] = field(default_factory=list)
    places: list[Place] = field(default_factory=list)
    is_mended: bool = False  # changes at those places pass every check
    charged_to: str = ""  # the question that pays for the carried checks

    @property
    def passed(self) -> bool:
        return all(check.passed for check in self.checks)

    @property
    def is_perfect(self) -> bool:
        """Whether every check counts."""
        return all(check.counts for check in self.checks)

    def shares(self, points: float) -> list[float]:
        """Each check's points, in whole hundredths that add up exactly."""
        total, cents, so_far, given = (
            sum(c.weight for c in self.checks),
            round(100 * points),
            0,
            [0],
        )
        for check in self.checks:
            so_far += check.weight
            given.append(cents * so_far // total)
        return [(after - before) / 100 for before, after in itertools.pairwise(given)]

    def score(self, points: float) -> float:
        """What the checks give."""
        shares = zip(self.checks, self.shares(points), strict=True)
        return round(sum(share for check, share in shares if check.counts), 2)

    def mark(self, question: Question) -> float:
        """What the checks give or what the deductions leave, whichever is more."""
        if self.is_perfect:
            return float(question.points)
        shares = zip(self.checks, self.shares(question.points), strict=True)
        earned = round(sum(share for check, share in shares if check.counts or check.carried), 2)
        if not self.faults:
            return earned
        # A second fault takes its share of what the first has left.
        left = question.points * math.prod(1 - fault.share(question) for fault in self.faults)
        return max(earned, round(min(left, question.points - 0.01), 2))


@dataclass
class Verdict:
    status: Status
    cause: str = ""  # why there is no score
    source: str = ""  # the file that was graded
    digest: str = ""  # of its cells
    digests: dict[str, str] = field(default_factory=dict)  # of the answer to each question
    variant: str = ""  # whose problem it carries
    problem: str = ""  # that problem's code
    confined: bool = True
    flags: list[str] = field(default_factory=list)  # for the staff
    remarks: list[str] = field(default_factory=list)  # for the student
    questions: dict[str, QuestionResult] = field(default_factory=dict)
    answered: list[str] = field(default_factory=list)  # the written questions that are not blank
    answers: str = ""  # the ledger's file that holds those, as a marker sees them
    pictures: dict[str, str] = field(default_factory=dict)  # see `picture_digests`
    by_owner: bool = False  # the notebook did not show its problem, so its owner's was taken

    @property
    def scored(self) -> bool:
        return self.status in (Status.GRADED, Status.NOT_ATTEMPTED)

    def score(self, questions: Iterable[Question]) -> float:
        graded = (q for q in questions if q.id in self.questions)
        return round(sum(self.questions[q.id].mark(q) for q in graded), 2)

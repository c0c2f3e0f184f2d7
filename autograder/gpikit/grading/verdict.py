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
class Excerpt:
    """One definition of the student's. Its place is that of its first line."""

    place: Place
    source: str


@dataclass(frozen=True)
class Fault:
    """A fault that is understood well enough to bound what it costs."""

    kind: str
    mistake: str = ""
    hint: str = ""
    size: float = 0  # the share of the results that is wrong, where only a part is right

    @classmethod
    def of(cls, form: MistakeForm) -> Self:
        return cls(form.mistake.kind, form.mistake.id, form.mistake.hint)

    def share(self, question: Question) -> float:
        """Return the share of the question that it costs."""
        setting = SETTING_OF.get(self.kind, self.kind)
        return question.deductions.get(self.mistake) or max(question.deductions[setting], self.size)


# The kinds that have no setting of their own in course.toml, each with the one that it follows.
SETTING_OF = {
    "format": "slip",
    "changed": "slip",
    "partly": "slip",
    "unfinished": "misunderstanding",
}
UNNAMED = Fault("unnamed")
CHANGED = Fault("changed", hint="An argument is different after the call.")


def left_by(faults: Iterable[Fault], question: Question) -> float:
    """Return the points that these faults leave. Each takes its share of what is left before it."""
    left = question.points * math.prod(1 - fault.share(question) for fault in faults)
    return round(min(left, question.points - 0.01), 2)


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
    evidence: list[Fault] = field(default_factory=list)  # what leaves the part that is right
    shared_helper: str = ""  # it may fail only through this, which `charged_to` pays for
    behaviour: str = ""  # a name for its wrong results. A function that is not written has none.
    code: list[Excerpt] = field(default_factory=list)  # the function and its helpers, if it fails
    smallest_failure: str = ""  # of all its checks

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

    def by_checks(self, points: float) -> float:
        """Return what the checks give, with those that fail through another question's fault."""
        shares = zip(self.checks, self.shares(points), strict=True)
        return round(sum(share for check, share in shares if check.counts or check.carried), 2)

    def deductions(self, question: Question) -> list[Fault]:
        """Return the named faults or those that the evidence shows, whichever leave more."""
        # The instructor has said what this very mistake costs.
        is_priced = any(fault.mistake in question.deductions for fault in self.faults)
        accounts = [self.faults] if is_priced else [self.faults, self.evidence]
        accounts = [faults for faults in accounts if faults]
        return max(accounts, key=lambda faults: left_by(faults, question), default=[])

    def mark(self, question: Question) -> float:
        """Return what the checks give or what the deductions leave, whichever is more."""
        if self.is_perfect:
            return float(question.points)
        earned, deductions = self.by_checks(question.points), self.deductions(question)
        return max(earned, left_by(deductions, question)) if deductions else earned

    @property
    def needs_a_person(self) -> bool:
        """Whether its mark cannot stand until somebody has looked."""
        return bool(self.obstacle or self.shared_helper)

    def is_unexplained(self, question: Question) -> bool:
        """Return whether it was written, and lost over half for no reason that the kit can give."""
        is_diagnosed = any(fault.kind != "unfinished" for fault in self.faults)
        lost_over_half = self.mark(question) < question.points / 2
        return bool(self.behaviour) and lost_over_half and not is_diagnosed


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

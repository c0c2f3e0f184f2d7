"""What the judge found in one attempt. It holds no points, so that those can change later."""

import itertools
from collections.abc import Iterable
from dataclasses import dataclass, field
from enum import StrEnum

from gpikit_assignments.spec import Question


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

    @property
    def counts(self) -> bool:
        return self.passed and not self.unconfirmed


@dataclass
class QuestionResult:
    checks: list[CheckResult]
    mistake: str = ""  # its id in the catalogue
    hint: str = ""
    notes: list[str] = field(default_factory=list)
    obstacle: str = ""  # marks were lost to something that cannot be run here: a person must look

    @property
    def passed(self) -> bool:
        return all(check.passed for check in self.checks)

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
        shares = zip(self.checks, self.shares(points), strict=True)
        return round(sum(share for check, share in shares if check.counts), 2)


@dataclass
class Verdict:
    status: Status
    cause: str = ""  # why there is no score
    source: str = ""  # the file that was graded
    digest: str = ""  # of its cells
    digests: dict[str, str] = field(default_factory=dict)  # of the answer to each question
    variant: str = ""  # whose problem it carries
    confined: bool = True
    flags: list[str] = field(default_factory=list)  # for the staff
    remarks: list[str] = field(default_factory=list)  # for the student
    questions: dict[str, QuestionResult] = field(default_factory=dict)
    answered: list[str] = field(default_factory=list)  # the written questions that are not blank
    answers: str = ""  # the ledger's file that holds those, as a marker sees them

    @property
    def scored(self) -> bool:
        return self.status in (Status.GRADED, Status.NOT_ATTEMPTED)

    def score(self, questions: Iterable[Question]) -> float:
        graded = (q for q in questions if q.id in self.questions)
        return round(sum(self.questions[q.id].score(q.points) for q in graded), 2)

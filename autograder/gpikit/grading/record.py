"""What is known of one student's work. It holds verdicts, so that points can change later."""

import itertools
import json
from dataclasses import dataclass, field
from pathlib import Path

from ..common.errors import KitError

FORMAT = 1
GRADED, NOT_ATTEMPTED = "graded", "not attempted"
UNREADABLE, GRADER_ERROR, MISSING = "unreadable", "grader error", "missing"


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
class Record:
    student: str
    assignment: str
    status: str
    name: str = ""
    aliases: list[str] = field(default_factory=list)
    source: str = ""  # the file that was graded
    filed_as: str = ""  # the id that its files gave it, before any roster
    origin: str = ""  # the folder that it lay in
    attempt: float = 0
    digest: str = ""  # of its cells
    cause: str = ""  # why there is no score
    variant: str = ""  # whose problem it carries
    confined: bool = True
    flags: list[str] = field(default_factory=list)  # for the staff
    remarks: list[str] = field(default_factory=list)  # for the student
    questions: dict[str, QuestionResult] = field(default_factory=dict)
    answered: list[str] = field(default_factory=list)  # the written questions that are not blank
    marks: dict[str, float | None] = field(default_factory=dict)  # as last published
    held: list[str] = field(default_factory=list)  # questions that wait for a person to look
    marked: dict[str, str] = field(default_factory=dict)  # the staff's `marks`, on which `digest`

    @property
    def scored(self) -> bool:
        return self.status in (GRADED, NOT_ATTEMPTED)

    def to_bytes(self) -> bytes:
        return json.dumps({"format": FORMAT, **vars(self)}, default=vars).encode()


def read_record(path: Path) -> Record:
    try:
        stored = json.loads(path.read_bytes())
        if (version := stored.pop("format")) != FORMAT:
            raise KitError(f"{path} has format {version}, which needs a newer gpikit.")
        for id, question in stored["questions"].items():
            checks = [CheckResult(**check) for check in question.pop("checks")]
            stored["questions"][id] = QuestionResult(checks, **question)
        return Record(**stored)
    except (ValueError, KeyError, TypeError, AttributeError):
        raise KitError(f"{path} is damaged. Delete it, and grade that student again.") from None

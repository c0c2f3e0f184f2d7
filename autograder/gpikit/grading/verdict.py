"""What the judge found in one attempt. It holds no points, so that those can change later."""

import math
from collections.abc import Iterable
from dataclasses import dataclass, field
from enum import StrEnum
from typing import Self

from ..course.assignments.known_mistakes import MistakeForm
from ..course.assignments.question import Question


class Status(StrEnum):
    """How far the grading of an attempt got."""

    GRADED = "graded"
    NOT_ATTEMPTED = "not attempted"
    UNREADABLE = "unreadable"
    GRADER_ERROR = "grader error"
    MISSING = "missing"


@dataclass
class CheckResult:
    """How one check went."""

    title: str
    hidden: bool
    weight: int
    passed: bool
    text: str  # the smallest failing case
    unconfirmed: bool = False  # passed with the published numbers, and failed with others
    carried: bool = False  # it passes once a fault that is charged to another question is mended
    variable: str = ""  # that it reads, if it is an experiment's
    part: float = 0  # the share of its points that a test gives although it has not passed

    @property
    def counts(self) -> bool:
        """Return whether it earns its points."""
        return self.passed and not self.unconfirmed

    def points_of(self, share: float) -> float:
        """Return what it earns of its share of the question's points."""
        return share if self.counts else round(share * self.part, 2)


@dataclass(frozen=True)
class Place:
    """A line of the student's work."""

    cell: int  # 0 in a script, or in a helper file
    line: int
    file: str = ""

    def __str__(self) -> str:
        if self.file:
            return f"{self.file}, line {self.line}"
        if self.cell:
            return f"cell {self.cell}, line {self.line}"
        return f"line {self.line}"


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
        """Return the fault that a known mistake is."""
        return cls(form.mistake.kind, form.mistake.id, form.mistake.hint)

    def share(self, question: Question) -> float:
        """Return the share of the question that it costs."""
        price_of_the_mistake = question.deductions.get(self.mistake)
        if price_of_the_mistake:
            return price_of_the_mistake
        setting = SETTING_OF.get(self.kind, self.kind)
        return max(question.deductions[setting], self.size)


# The kinds that have no setting of their own in course.toml, each with the one that it follows.
SETTING_OF = {
    "format": "slip",
    "expression": "slip",
    "changed": "slip",
    "partly": "slip",
    "unfinished": "misunderstanding",
}
NOT_HANDED_OUT = "this notebook's handout did not have it"  # an obstacle that stays
UNNAMED = Fault("unnamed")
IN_AN_EXPRESSION = Fault("expression")
CHANGED = Fault("changed", hint="An argument is different after the call.")


def left_by(faults: Iterable[Fault], question: Question) -> float:
    """Return the points that these faults leave. Each takes its share of what is left before it."""
    left = question.points * math.prod(1 - fault.share(question) for fault in faults)
    return round(min(left, question.points - 0.01), 2)


@dataclass
class QuestionResult:
    """How one question's checks went, and what is known of its faults."""

    checks: list[CheckResult]
    mistake: str = ""  # its id in the catalogue
    hint: str = ""
    notes: list[str] = field(default_factory=list)
    obstacle: str = ""  # marks were lost to something that cannot be run here: a person must look
    # The rest may come from the repair search, and is not for students before the deadline.
    faults: list[Fault] = field(default_factory=list)
    places: list[Place] = field(default_factory=list)
    other_places: list[Place] = field(default_factory=list)  # where a change would do as well
    is_mended: bool = False  # changes at those places pass every check
    charged_to: str = ""  # the question that pays for the carried checks
    evidence: list[Fault] = field(default_factory=list)  # what leaves the part that is right
    shared_helper: str = ""  # it may fail only through this, which `charged_to` pays for
    pays_for: str = ""  # a graded helper that passes its own checks, and fails on this one's
    answers_instead: str = ""  # an earlier question, whose results are all that it gives
    behaviour: str = ""  # a name for its wrong results. A function that is not written has none.
    code: list[Excerpt] = field(default_factory=list)  # the function and its helpers, if it fails
    smallest_failure: str = ""  # of all its checks
    cells: list[int] = field(default_factory=list)  # an experiment's own, if it has tests

    @property
    def passed(self) -> bool:
        """Return whether every check passed, even if some are unconfirmed."""
        return all(check.passed for check in self.checks)

    @property
    def is_perfect(self) -> bool:
        """Return whether every check counts."""
        return all(check.counts for check in self.checks)

    def shares(self, points: float) -> list[float]:
        """Return each check's points, in whole hundredths that add up exactly."""
        total_weight = sum(check.weight for check in self.checks)
        hundredths = round(100 * points)
        shares = []
        weight_so_far = 0
        given = 0
        for check in self.checks:
            weight_so_far += check.weight
            due = hundredths * weight_so_far // total_weight
            shares.append((due - given) / 100)
            given = due
        return shares

    def score(self, points: float) -> float:
        """Return what the checks give."""
        shares = zip(self.checks, self.shares(points), strict=True)
        return round(sum(check.points_of(share) for check, share in shares), 2)

    def by_checks(self, points: float) -> float:
        """Return what the checks give, with those that fail through another question's fault."""
        shares = zip(self.checks, self.shares(points), strict=True)
        earned = [share if check.carried else check.points_of(share) for check, share in shares]
        return round(sum(earned), 2)

    def deductions(self, question: Question) -> list[Fault]:
        """Return the named faults or those that the evidence shows, whichever leave more."""
        if question.has_priced_tests:
            # The instructor has said what each failure costs. Only a named mistake says more.
            return self.faults if all(fault.mistake for fault in self.faults) else []
        # The instructor may have said what this very mistake costs.
        is_priced = any(fault.mistake in question.deductions for fault in self.faults)
        if is_priced or not self.evidence:
            return self.faults
        if self.faults and left_by(self.faults, question) >= left_by(self.evidence, question):
            return self.faults
        return self.evidence

    def mark(self, question: Question) -> float:
        """Return what the checks give or what the deductions leave, whichever is more."""
        if self.is_perfect:
            return float(question.points)
        earned = self.by_checks(question.points)
        deductions = self.deductions(question)
        if self.answers_instead:
            # The checks that it passes are the other question's, and were paid for there.
            earned = min(earned, left_by([Fault("misunderstanding")], question))
        if not deductions:
            return earned
        return max(earned, left_by(deductions, question))

    @property
    def needs_a_person(self) -> bool:
        """Return whether its mark cannot stand until somebody has looked."""
        return bool(self.obstacle or self.shared_helper)

    @property
    def hints_by_mistake(self) -> dict[str, str]:
        """Return each catalogued mistake that was made in this question, with its hint."""
        hints = {fault.mistake: fault.hint for fault in self.faults if fault.mistake}
        if self.mistake and not self.charged_to:
            hints[self.mistake] = self.hint
        return hints

    def is_unexplained(self, question: Question) -> bool:
        """Return whether it was written, and lost over half for no reason that the kit can give."""
        is_diagnosed = any(fault.kind != "unfinished" for fault in self.faults)
        lost_over_half = self.mark(question) < question.points / 2
        return bool(self.behaviour) and lost_over_half and not is_diagnosed


@dataclass
class Verdict:
    """All that the judge found in one attempt."""

    status: Status
    cause: str = ""  # why there is no score
    source: str = ""  # the file that was graded
    digest: str = ""  # of its cells
    digests: dict[str, str] = field(default_factory=dict)  # of the answer to each question
    variant: str = ""  # whose problem it carries
    problem: str = ""  # that problem's code
    confined: bool = True
    flags: list[str] = field(default_factory=list)  # for the staff
    elsewhere: list[str] = field(default_factory=list)  # see `flag_work_elsewhere`
    remarks: list[str] = field(default_factory=list)  # for the student
    questions: dict[str, QuestionResult] = field(default_factory=dict)
    answered: list[str] = field(default_factory=list)  # the written questions that are not blank
    answers: str = ""  # the ledger's file that holds those, as a marker sees them
    pictures: dict[str, str] = field(default_factory=dict)  # see `picture_digests`
    by_owner: bool = False  # the notebook did not show its problem, so its owner's was taken

    def flag_work_elsewhere(self, flags: Iterable[str]) -> None:
        """Add flags which say that an answer may lie elsewhere. A marker sees them on a blank."""
        for flag in flags:
            if flag not in self.flags:
                self.flags.append(flag)
                self.elsewhere.append(flag)

    @property
    def scored(self) -> bool:
        """Return whether it gives a score, even if that is zero."""
        return self.status in (Status.GRADED, Status.NOT_ATTEMPTED)

    def score(self, questions: Iterable[Question]) -> float:
        """Return the sum of the marks of those questions that have a result here."""
        marks = []
        for question in questions:
            if question.id in self.questions:
                marks.append(self.questions[question.id].mark(question))
        return round(sum(marks), 2)

"""An attempt, with all that the replay has found out about it."""

from collections.abc import Sequence
from dataclasses import dataclass
from datetime import datetime

from ...grading.verdict import Status, Verdict
from ...submissions.identity import Student
from ..storage.log import Result
from .hand_ins import HandIn

Window = tuple[datetime, datetime]  # the earliest and the latest that a moment can be


@dataclass(frozen=True, eq=False)
class Attempt(HandIn):
    """An attempt is one piece of work that was handed in."""

    # Whose it is
    owners: Sequence[Student]
    doubt: str  # why a person must say whose it is
    suspects: Sequence[Student]  # whose it may be
    # When it came
    order_is_believed: bool  # see `containers`
    time_is_believed: bool
    window: Window | None
    # What the judge found
    result: Result | None
    verdict: Verdict
    stale: Sequence[str]  # the questions whose result does not have today's key
    variants: tuple[str, ...]  # the codes of its owners' problems

    @property
    def is_work(self) -> bool:
        """Return whether the judge found real work in it."""
        return self.verdict.status is Status.GRADED

    @property
    def is_due(self) -> bool:
        """Return whether something that its result rests on has changed, or it has none."""
        result = self.result
        if result is None or result.status is Status.GRADER_ERROR:
            return True
        return bool(self.stale) or result.variants != self.variants

    def has_same_work(self, other: "Attempt") -> bool:
        """Return whether both would get the same marks, from the judge and from people."""
        ours, theirs = self.verdict, other.verdict
        if not ours.scored or not theirs.scored:
            return self is other
        if not self.upload.has_files or not other.upload.has_files:
            return ours.digest == theirs.digest
        same_answers = ours.digests == theirs.digests and ours.pictures == theirs.pictures
        return ours.digest == theirs.digest and same_answers

    def __str__(self) -> str:
        return f"{self.number} ({self.upload.origin})"

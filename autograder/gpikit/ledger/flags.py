"""What a person should know about a student's total. `reports/wording.py` puts it into words."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from enum import Enum, auto
from typing import Any

from ..grading.verdict import Status


class FlagKind(Enum):
    """Each kind is one thing that a person may need to know."""

    # The class as a whole
    RIVAL_BUILDS = auto()
    UNMERGED_COPY = auto()
    # Whose work it is, and which work counts
    OWNER_IN_DOUBT = auto()
    RIVAL_GROUPS = auto()
    MEMBER_IN_DOUBT = auto()
    UNORDERED = auto()
    RIVAL_CHOICES = auto()
    CHOSEN_AND_DROPPED = auto()
    LATER_HAS_NO_SCORE = auto()
    NO_SCORE = auto()
    OTHER_WORK = auto()
    LATER_IS_NO_WORK = auto()
    LEFT_THE_GROUP = auto()
    HANDOUTS_NAME = auto()
    NAMESAKE = auto()
    NOT_ON_ROSTER = auto()
    # The judge's results
    STALE = auto()
    STALE_WITHOUT_FILES = auto()
    COULD_NOT_RUN = auto()
    SHARED_HELPER = auto()
    UNCONFINED = auto()
    SAME_VARIANT = auto()
    FROM_THE_JUDGE = auto()
    # People's marks
    RIVAL_MARKS = auto()
    ANSWER_CHANGED = auto()
    POINTS_CHANGED = auto()
    RUBRIC_CHANGED = auto()
    RESULT_CHANGED = auto()
    WORK_NOT_HELD = auto()
    SECOND_OR_CORRECTION = auto()
    # The quiz
    NO_QUIZ_MARK = auto()
    RIVAL_QUIZ_MARKS = auto()
    # Lateness
    LATE = auto()
    NO_TIME = auto()
    NO_ZONE = auto()
    NO_ROW = auto()
    TIME_IN_DOUBT = auto()
    VERDICT_DIFFERS = auto()
    LATER_UPLOAD = auto()
    DRAFT = auto()
    RIVAL_DATES = auto()
    OTHER_ZONE = auto()
    REMOVED = auto()
    EXTENSION_CLOCK = auto()
    RIVAL_VERDICTS = auto()
    UNKNOWN_EXTENSION = auto()


# The kinds that keep a total out of the gradebook, each with the command that settles it.
SETTLED_BY = {
    FlagKind.RIVAL_BUILDS: "grade",
    FlagKind.UNMERGED_COPY: "merge",
    FlagKind.OWNER_IN_DOUBT: "assign",
    FlagKind.RIVAL_GROUPS: "undo",
    FlagKind.MEMBER_IN_DOUBT: "assign",
    FlagKind.UNORDERED: "choose",
    FlagKind.RIVAL_CHOICES: "choose",
    FlagKind.CHOSEN_AND_DROPPED: "choose",
    FlagKind.LATER_HAS_NO_SCORE: "grade",
    FlagKind.STALE: "grade",
    FlagKind.STALE_WITHOUT_FILES: "grade",
    FlagKind.COULD_NOT_RUN: "marks",
    FlagKind.SHARED_HELPER: "marks",
    FlagKind.RIVAL_MARKS: "marks",
    FlagKind.ANSWER_CHANGED: "marks",
    FlagKind.POINTS_CHANGED: "marks",
    FlagKind.RUBRIC_CHANGED: "marks",
    FlagKind.RESULT_CHANGED: "marks",
    FlagKind.WORK_NOT_HELD: "merge",
    FlagKind.SECOND_OR_CORRECTION: "marks",
    FlagKind.NO_QUIZ_MARK: "quiz",
    FlagKind.RIVAL_QUIZ_MARKS: "quiz",
    FlagKind.NO_TIME: "date",
    FlagKind.NO_ZONE: "date",
    FlagKind.NO_ROW: "date",
    FlagKind.TIME_IN_DOUBT: "date",
    FlagKind.VERDICT_DIFFERS: "date",
    FlagKind.LATER_UPLOAD: "date",
    FlagKind.DRAFT: "date",
    FlagKind.RIVAL_DATES: "date",
    FlagKind.OTHER_ZONE: "date",
    FlagKind.REMOVED: "date",
    FlagKind.EXTENSION_CLOCK: "date",
    FlagKind.RIVAL_VERDICTS: "date",
    FlagKind.UNKNOWN_EXTENSION: "grade",
}
# The other kinds, each with the command for a person who does not agree with what was done.
CHANGED_BY = {
    FlagKind.NO_SCORE: "marks",
    FlagKind.OTHER_WORK: "choose",
    FlagKind.LATER_IS_NO_WORK: "choose",
    FlagKind.LEFT_THE_GROUP: "assign",
    FlagKind.HANDOUTS_NAME: "assign",
    FlagKind.NAMESAKE: "assign",
    FlagKind.NOT_ON_ROSTER: "assign",
    FlagKind.UNCONFINED: "grade",
    FlagKind.SAME_VARIANT: "marks",
    FlagKind.FROM_THE_JUDGE: "marks",
    FlagKind.LATE: "date",
}


@dataclass(frozen=True)
class Flag:
    """A flag is one thing to know of a student, with the details that its wording needs."""

    kind: FlagKind
    details: Mapping[str, Any] = field(default_factory=dict)

    @property
    def holds(self) -> bool:
        """Return whether it keeps the total out of the gradebook."""
        return self.kind in SETTLED_BY

    @property
    def command(self) -> str:
        """Return the command of gpikit that settles it."""
        if self.details.get("status") == Status.MISSING:
            return "drop"
        if self.details.get("status") == Status.GRADER_ERROR:
            return "grade"
        if self.holds:
            return SETTLED_BY[self.kind]
        return CHANGED_BY[self.kind]


def flag(kind: FlagKind, **details: Any) -> Flag:
    """Return a flag with these details."""
    return Flag(kind, details)

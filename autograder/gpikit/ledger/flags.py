"""What a person should know about a student's total. `reports/wording.py` puts it into words."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from enum import Enum, auto
from typing import Any

from ..grading.verdict import Status


class Kind(Enum):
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
    Kind.RIVAL_BUILDS: "grade",
    Kind.UNMERGED_COPY: "merge",
    Kind.OWNER_IN_DOUBT: "assign",
    Kind.RIVAL_GROUPS: "undo",
    Kind.MEMBER_IN_DOUBT: "assign",
    Kind.UNORDERED: "choose",
    Kind.RIVAL_CHOICES: "choose",
    Kind.CHOSEN_AND_DROPPED: "choose",
    Kind.LATER_HAS_NO_SCORE: "grade",
    Kind.STALE: "grade",
    Kind.STALE_WITHOUT_FILES: "grade",
    Kind.COULD_NOT_RUN: "marks",
    Kind.SHARED_HELPER: "marks",
    Kind.RIVAL_MARKS: "marks",
    Kind.ANSWER_CHANGED: "marks",
    Kind.POINTS_CHANGED: "marks",
    Kind.RUBRIC_CHANGED: "marks",
    Kind.RESULT_CHANGED: "marks",
    Kind.WORK_NOT_HELD: "merge",
    Kind.SECOND_OR_CORRECTION: "marks",
    Kind.NO_QUIZ_MARK: "quiz",
    Kind.RIVAL_QUIZ_MARKS: "quiz",
    Kind.NO_TIME: "date",
    Kind.NO_ZONE: "date",
    Kind.NO_ROW: "date",
    Kind.TIME_IN_DOUBT: "date",
    Kind.VERDICT_DIFFERS: "date",
    Kind.LATER_UPLOAD: "date",
    Kind.DRAFT: "date",
    Kind.RIVAL_DATES: "date",
    Kind.OTHER_ZONE: "date",
    Kind.REMOVED: "date",
    Kind.EXTENSION_CLOCK: "date",
    Kind.RIVAL_VERDICTS: "date",
    Kind.UNKNOWN_EXTENSION: "grade",
}
# The other kinds, each with the command for a person who does not agree with what was done.
CHANGED_BY = {
    Kind.NO_SCORE: "marks",
    Kind.OTHER_WORK: "choose",
    Kind.LATER_IS_NO_WORK: "choose",
    Kind.LEFT_THE_GROUP: "assign",
    Kind.HANDOUTS_NAME: "assign",
    Kind.NAMESAKE: "assign",
    Kind.NOT_ON_ROSTER: "assign",
    Kind.UNCONFINED: "grade",
    Kind.SAME_VARIANT: "marks",
    Kind.FROM_THE_JUDGE: "marks",
    Kind.LATE: "date",
}


@dataclass(frozen=True)
class Flag:
    kind: Kind
    details: Mapping[str, Any] = field(default_factory=dict)

    @property
    def holds(self) -> bool:
        """Whether it keeps the total out of the gradebook."""
        return self.kind in SETTLED_BY

    @property
    def command(self) -> str:
        """The command of gpikit that settles it."""
        if self.details.get("status") == Status.MISSING:
            return "drop"
        if self.details.get("status") == Status.GRADER_ERROR:
            return "grade"
        return SETTLED_BY.get(self.kind) or CHANGED_BY[self.kind]


def flag(kind: Kind, **details: Any) -> Flag:
    """Return a flag with these details."""
    return Flag(kind, details)

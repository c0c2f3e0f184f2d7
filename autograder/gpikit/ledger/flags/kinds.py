"""The kinds of flag. Each is one thing that a person may need to know about a total."""

from enum import Enum, auto


class FlagKind(Enum):
    """A flag of one of the kinds in `ONLY_INFORM` holds no total back. All others are waits."""

    # The class as a whole
    RIVAL_BUILDS = auto()
    UNMERGED_COPY = auto()
    MIXED_POINTS = auto()
    # Whose work it is, and which work counts
    OWNER_IN_DOUBT = auto()
    RIVAL_GROUPS = auto()
    GROUP_IN_DOUBT = auto()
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
    SETTLED_ELSEWHERE = auto()
    NOT_DOWNLOADED = auto()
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
    SEVERAL_COMMENTS = auto()
    # The quiz
    NO_QUIZ_MARK = auto()
    ONLY_THE_QUIZ = auto()
    UNCOUNTED_QUIZ = auto()
    # Lateness
    LATE = auto()
    NO_TIME = auto()
    NO_ZONE = auto()
    NO_ROW = auto()
    NO_OFFSET = auto()
    WHO_DEDUCTS = auto()
    TIME_IN_DOUBT = auto()
    DAYS_IN_DOUBT = auto()
    VERDICT_DIFFERS = auto()
    LATER_CHANGE = auto()
    CHANGE_IN_SNAPSHOT = auto()
    DRAFT = auto()
    REMOVED = auto()
    SUBMITTED_SINCE = auto()
    RIVAL_DATES = auto()
    RIVAL_WORKSHEETS = auto()
    UNKNOWN_EXTENSION = auto()
    # The free late days
    EARLIER_NOT_GRADED = auto()
    EARLIER_IN_DOUBT = auto()
    EARLIER_STRANGER = auto()


ONLY_INFORM = frozenset(
    {
        FlagKind.NO_SCORE,
        FlagKind.OTHER_WORK,
        FlagKind.LATER_IS_NO_WORK,
        FlagKind.LEFT_THE_GROUP,
        FlagKind.HANDOUTS_NAME,
        FlagKind.NAMESAKE,
        FlagKind.NOT_ON_ROSTER,
        FlagKind.SETTLED_ELSEWHERE,
        FlagKind.NOT_DOWNLOADED,
        FlagKind.UNCONFINED,
        FlagKind.SAME_VARIANT,
        FlagKind.FROM_THE_JUDGE,
        FlagKind.SEVERAL_COMMENTS,
        FlagKind.UNCOUNTED_QUIZ,
        FlagKind.LATE,
        FlagKind.CHANGE_IN_SNAPSHOT,
    }
)
# Whatever the answer to one of these waits is, the same work counts and is as late as before.
LEAVE_LATENESS_ALONE = frozenset(
    {
        FlagKind.RIVAL_BUILDS,
        FlagKind.MIXED_POINTS,
        FlagKind.STALE,
        FlagKind.STALE_WITHOUT_FILES,
        FlagKind.COULD_NOT_RUN,
        FlagKind.SHARED_HELPER,
        FlagKind.RIVAL_MARKS,
        FlagKind.ANSWER_CHANGED,
        FlagKind.POINTS_CHANGED,
        FlagKind.RUBRIC_CHANGED,
        FlagKind.RESULT_CHANGED,
        FlagKind.WORK_NOT_HELD,
        FlagKind.SECOND_OR_CORRECTION,
        FlagKind.NO_QUIZ_MARK,
        FlagKind.EARLIER_NOT_GRADED,
        FlagKind.EARLIER_IN_DOUBT,
        FlagKind.EARLIER_STRANGER,
    }
)

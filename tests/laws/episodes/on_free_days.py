"""Episodes on the free late days that an earlier homework may have taken."""

from gpikit.ledger.flags.kinds import FlagKind as Kind

from ..model import Doubt
from ..systems import Moodle
from .episode import Mixing, episode


def all_who_are_late(course):
    """Return those whose totals depend on how many free days they have left."""
    return [student for student in course.model.with_work() if student.days_late]


@episode(Kind.EARLIER_NOT_GRADED, Moodle, mixing=Mixing.NEVER)
def the_later_homework_is_graded_first(course):
    course.add_the_earlier_homework(late_days=2)
    course.newcomer(days_late=3)
    answers = {"see what": None, "nobody has spent": []}
    return Doubt(Kind.EARLIER_NOT_GRADED, all_who_are_late(course), answers)


@episode(Kind.EARLIER_IN_DOUBT, Moodle, mixing=Mixing.NEVER)
def nothing_says_when_the_earlier_work_came(course):
    ann = course.newcomer(days_late=3)
    course.add_the_earlier_homework(late_days=2)
    course.hand_in_earlier_work(ann.name)
    return Doubt(Kind.EARLIER_IN_DOUBT, [ann], {"answer it in": None})


@episode(Kind.EARLIER_STRANGER, Moodle, mixing=Mixing.NEVER)
def late_earlier_work_has_a_nickname(course):
    ann = course.newcomer(days_late=3)
    course.add_the_earlier_homework(late_days=2)
    course.hand_in_earlier_work("sunshine", days_late=1)
    typed = {ann.id: [ann.but(days_late_before=1)]}
    return Doubt(Kind.EARLIER_STRANGER, all_who_are_late(course), {"nobody who": []}, typed)

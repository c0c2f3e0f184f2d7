"""The questions on how many free late days the earlier homeworks have left a student."""

from dataclasses import replace

from ...common.names import name_of
from ...submissions.identity import Student
from ..elsewhere import Earlier, EarlierWork
from ..storage.facts import Fact, Topic, person_name
from ..storage.replies import NO, YES, Replies
from .flag import Answer, Flag
from .kinds import FlagKind


def not_graded(earlier: Earlier, replies: Replies) -> Flag:
    """Ask, once for the class, about an earlier homework whose lateness is not known."""
    name = earlier.assignment
    none_spent = replies.new(Topic.NONE_SPENT, name, says=YES)
    answers = [
        Answer(f"see what {name} needs", command=["status"], options=[]),
        Answer(
            "nobody has spent a day on it with work that is not graded yet", "none", [none_spent]
        ),
    ]
    text = f"late days go to {name} first, which is not graded in full, or not up to date"
    return Flag(FlagKind.EARLIER_NOT_GRADED, text, answers)


def graded_apart(earlier: Earlier, folder: str, replies: Replies) -> Flag:
    """Ask, once for the course, about work on an earlier homework that lies in another folder."""
    name = earlier.assignment
    is_a_trial = replies.new(Topic.TRIAL, name, folder, says=YES)
    answers = [
        Answer("it counts, so merge it", command=["merge", folder], options=earlier.options),
        Answer("it was only a trial", "trial", [is_a_trial]),
    ]
    text = f"late days go to {name} first, and {folder} holds more work for that"
    return Flag(FlagKind.EARLIER_NOT_GRADED, text, answers)


def still_open(earlier: Earlier) -> Flag:
    """Tell that a question on this student is open in an earlier homework."""
    name = earlier.assignment
    answer = Answer(f"answer it in {name}", command=["settle"], options=earlier.options)
    text = f"late days go to {name} first, where a question on their work is open"
    return Flag(FlagKind.EARLIER_IN_DOUBT, text, [answer])


def about_a_stranger(earlier: Earlier, work: EarlierWork, student: Student) -> tuple[str, ...]:
    """Return what a reply to `stranger` is about."""
    return earlier.assignment, work.id, name_of(person_name(student.in_the_course))


def stranger(earlier: Earlier, work: EarlierWork, student: Student, replies: Replies) -> Flag:
    """Ask whether a student is somebody who was late before, and has no work here."""
    about = about_a_stranger(earlier, work, student)

    def reply(says: str) -> list[Fact]:
        fact = replies.new(Topic.SAME_STUDENT, *about, says=says, person=student.in_the_course)
        return [replace(fact, formerly=work.person)]

    answers = [
        Answer("they are the same student", YES, reply(YES)),
        Answer("that is somebody else", NO, reply(NO), for_all="that is somebody else"),
    ]
    who = f"{work.person.name} ({work.id})" if work.person.name else work.id
    text = f"are they {who}, who may have spent late days on {earlier.assignment}?"
    return Flag(FlagKind.EARLIER_STRANGER, text, answers)

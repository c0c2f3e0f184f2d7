"""The questions on how many free late days the earlier homeworks have left a student."""

from ...common.errors import KitError
from ..elsewhere import Earlier, EarlierWork
from ..storage.facts import Fact, Topic
from ..storage.replies import NO, YES, Replies
from ..students.directory import Directory
from .flag import Answer, Flag, Typed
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


def stranger(earlier: Earlier, work: EarlierWork, directory: Directory, replies: Replies) -> Flag:
    """Ask who somebody is that was late with an earlier homework, and has no work here."""
    about = (earlier.assignment, work.id)

    def facts_for(text: str) -> list[Fact]:
        student = directory.the(text)
        person = student.in_the_course
        if directory.owners.from_elsewhere(person) is not student:
            raise KitError(f"Nothing tells {text} from their namesake. Add a roster first.")
        return [replies.new(Topic.SAME_STUDENT, *about, says=YES, person=person)]

    nobody = replies.new(Topic.SAME_STUDENT, *about, says=NO)
    answers = [Answer("nobody who has handed in this homework", "nobody", [nobody])]
    who = f"{work.person.name} ({work.id})" if work.person.name else work.id
    text = f"who is {who}, who may have spent late days on {earlier.assignment}?"
    return Flag(FlagKind.EARLIER_STRANGER, text, answers, Typed("a student", facts_for))

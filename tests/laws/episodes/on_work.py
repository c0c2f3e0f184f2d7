"""Episodes on whose work something is, and on which work counts."""

from datetime import timedelta

from gpikit.ledger.flags.kinds import FlagKind as Kind

from ..model import Doubt
from ..systems import Canvas, Gradescope, Moodle, MoodleGroups
from .episode import Mixing, episode, left_without_work


@episode(Kind.OWNER_IN_DOUBT, Canvas)
def two_copies_assign_an_attempt_differently(course):
    ann, bob = course.newcomer(score=40), course.newcomer(score=60)
    course.hand_in(ann.but(score=80))
    number = course.attempts_of(ann)[-1]
    course.decide_apart(("assign", number, ann.id), ("assign", number, bob.id))
    answers = {ann.name: [], bob.name: [ann, bob.but(score=80)], "leave it out": [ann]}
    return Doubt(Kind.OWNER_IN_DOUBT, [ann, bob], answers)


@episode(Kind.RIVAL_GROUPS, Canvas)
def two_rosters_put_a_student_in_different_groups(course):
    ann = course.newcomer()
    commands = []
    for group in (f"Red{ann.id}", f"Blue{ann.id}"):
        roster = course.receive(f"{group}.csv", f"username,group\nlogin{ann.id},{group}")
        commands.append(("grade", "--jobs", 1, "--roster", roster))
    course.decide_apart(*commands)
    return Doubt(Kind.RIVAL_GROUPS, [ann], {"with Red": [], "with Blue": []})


@episode(Kind.GROUP_IN_DOUBT, MoodleGroups, mixing=Mixing.NEVER)
def a_groups_row_is_older_than_the_folder_of_its_name(course):
    course.set_rules(percent_a_day=0)  # so that nothing else holds the total back
    ann = course.enrol(score=50, quiz=7)
    course.system.upload(ann, course.next_serial())
    course.fetch(roster=False)
    for member in course.model.team_of(ann):
        course.system.participant(member).time -= timedelta(minutes=127)
    course.fetch(download=False)
    ann = course.mark_all_of(ann)
    return Doubt(Kind.GROUP_IN_DOUBT, course.model.team_of(ann), {"it is theirs": []})


@episode(Kind.MEMBER_IN_DOUBT, Gradescope, mixing=Mixing.NEVER)
def two_exports_differ_on_a_member(course):
    ann, bob = course.enrol(score=50, quiz=7), course.enrol(score=50, quiz=9)
    submission = course.next_serial()
    course.system.upload(ann, submission, members=[bob])
    course.fetch()
    ann = course.mark_all_of(ann)
    course.type_quiz_mark(bob, 9)
    course.system.upload(ann, submission)
    course.fetch()
    answers = {bob.name: [bob.but(marks=ann.marks)], f"^(?!.*{bob.name})": left_without_work(bob)}
    return Doubt(Kind.MEMBER_IN_DOUBT, [bob], answers)


@episode(Kind.UNORDERED, Canvas, Moodle)
def other_work_comes_by_email(course):
    ann = course.newcomer(adjustments=(1.5,))
    emailed = ann.but(score=80, days_late=2)
    course.email(emailed)
    course.do("date", ann.id, "2 days", "--attempt", course.attempts_of(ann)[-1])
    first, second = course.attempts_of(ann)
    return Doubt(Kind.UNORDERED, [ann], {rf"^{first}\b": [], rf"^{second}\b": [emailed]})


@episode(Kind.RIVAL_CHOICES)
def two_copies_choose_different_attempts(course):
    ann = course.newcomer()
    course.hand_in(ann.but(score=30))
    first, second = course.attempts_of(ann)
    course.decide_apart(("choose", ann.id, first), ("choose", ann.id, second))
    answers = {rf"^{first}\b": [ann], rf"^{second}\b": []}
    return Doubt(Kind.RIVAL_CHOICES, course.model.team_of(ann), answers)


@episode(Kind.CHOSEN_AND_DROPPED)
def one_copy_chooses_the_attempt_that_another_drops(course):
    ann = course.newcomer()
    course.hand_in(ann.but(score=30))
    first, _ = course.attempts_of(ann)
    course.decide_apart(("choose", ann.id, first), ("drop", "--attempt", first))
    answers = {"it stays out": [], "find the step": None}
    return Doubt(Kind.CHOSEN_AND_DROPPED, course.model.team_of(ann), answers)

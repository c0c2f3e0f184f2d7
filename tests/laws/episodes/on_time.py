"""Episodes on when work came. It is due on 5 October at 23:59 in New York."""

from gpikit.ledger.flags.kinds import FlagKind as Kind
from moodle_site import at

from ..checks import check
from ..model import Doubt, Export
from ..systems import Canvas, Gradescope, Moodle, notebook_of
from .episode import Mixing, episode, left_without_work


def undated(student):
    """Return the doubt on work of which nothing says how late it is."""
    answers = {"on time": [student.but(days_late=0)], "by 1 day": [student.but(days_late=1)]}
    return Doubt(Kind.NO_TIME, [student], answers, {"2026-10-12 09:00": [student.but(days_late=7)]})


def changed_later(student, days):
    """Return the doubt on a file that was on time, though its row is so many days late."""
    answers = {"submitted then": [student.but(days_late=days)], "its own time": []}
    return Doubt(Kind.LATER_CHANGE, [student], answers)


def in_moodle(course, **held):
    """Enrol a student of whose work Moodle holds these facts, and return the student."""
    student = course.enrol(score=50, quiz=7)
    course.system.upload(student, course.next_serial())
    vars(course.system.participant(student)).update(held)
    return student


@episode(Kind.NO_TIME, Canvas, Moodle)
def emailed_work_is_the_latest(course):
    ann = course.newcomer(adjustments=(-2,)).but(score=80)
    course.email(ann, "--latest")
    return undated(ann)


@episode(Kind.RIVAL_DATES, Canvas, Moodle)
def two_copies_date_work_differently(course):
    ann = course.newcomer().but(score=80)
    course.email(ann, "--latest")
    course.decide_apart(("date", ann.id, "on-time"), ("date", ann.id, "2 days"))
    return Doubt(Kind.RIVAL_DATES, [ann], {"on time": [ann], "2 days": [ann.but(days_late=2)]})


@episode(Kind.WHO_DEDUCTS, Canvas, mixing=Mixing.ONCE)
def canvas_calls_work_late(course):
    ann = course.newcomer(days_late=1)
    answers = {"Canvas deducts": [ann.but(days_late=0)], "the kit deducts": [undated(ann)]}
    return Doubt(Kind.WHO_DEDUCTS, [ann], answers)


@episode(Kind.TIME_IN_DOUBT, Canvas)
def an_emailed_zip_has_a_name_like_those_of_canvas(course):
    ann = course.enrol(score=50, quiz=7)
    course.fetch(download=False)
    inside = {course.system.file_name(ann, course.next_serial()): notebook_of(ann)}
    course.do("grade", "--jobs", 1, course.receive(f"mail-{course.next_serial()}/hw.zip", inside))
    ann = course.mark_all_of(ann)
    return Doubt(Kind.TIME_IN_DOUBT, [ann], {"the system made that zip": [], "on time": []})


@episode(Kind.NO_ZONE, Gradescope, mixing=Mixing.NEVER)
def the_due_date_has_no_zone(course):
    course.set_rules(zone="")
    ann = course.enrol(score=50, quiz=7)
    course.system.upload(ann, course.next_serial(), time=at("10-05 22:00"))  # 02:00 in UTC
    course.fetch()
    ann = course.mark_all_of(ann)
    answers = {"as they are written": [ann.but(days_late=1)]}
    return Doubt(Kind.NO_ZONE, [ann], answers, typed={"America/New_York": []})


@episode(Kind.NO_ROW, Moodle, mixing=Mixing.ANSWERED_AT_ONCE)
def a_resubmission_comes_without_a_new_worksheet(course):
    ann = course.newcomer().but(score=80, days_late=2)
    course.system.upload(ann, course.next_serial())
    course.fetch(roster=False)
    return Doubt(Kind.NO_ROW, [ann], {"on time": [ann.but(days_late=0)]}, {"2 days": [ann]})


@episode(Kind.LATER_CHANGE, Moodle)
def a_worksheet_shows_a_change_after_the_download(course):
    ann = in_moodle(course)
    course.fetch(roster=False)
    course.system.participant(ann).submitted = at("10-07 10:07")
    course.fetch(download=False)
    return changed_later(course.mark_all_of(ann), days=2)


@episode(Kind.DRAFT, Moodle)
def a_draft_is_never_submitted(course):
    ann = in_moodle(course, draft=True)
    course.fetch()
    ann = course.mark_all_of(ann)
    return Doubt(Kind.DRAFT, [ann], {"all the same": [], "leave it out": left_without_work(ann)})


@episode(Kind.SUBMITTED_SINCE, Moodle, mixing=Mixing.NEVER)
def a_draft_that_was_left_out_is_submitted(course):
    ann = in_moodle(course, draft=True)
    course.fetch()
    ann = course.mark_all_of(ann)
    course.answer("it is a draft", "leave it out")
    course.answer("sat the quiz", "handed nothing in")
    vars(course.system.participant(ann)).update(draft=False, submitted=at("10-05 23:00"))
    course.fetch()
    nothing = ann.but(score=0, marks={"patience": 0, "safe_gap": 0}, has_ticks=False)
    return Doubt(Kind.SUBMITTED_SINCE, [ann], {"it counts": [ann], "it stays out": [nothing]})


@episode(Kind.REMOVED, Moodle)
def work_is_removed_from_moodle(course):
    ann = course.newcomer()
    course.system.participant(ann).time = None
    course.fetch(download=False)
    return Doubt(Kind.REMOVED, [ann], {"all the same": [], "leave it out": left_without_work(ann)})


@episode(Kind.RIVAL_WORKSHEETS, Moodle, mixing=Mixing.NEVER)
def another_worksheet_lacks_an_extension(course):
    ann = in_moodle(course, time=at("10-07 10:00"), extension=at("10-09 23:59"))
    course.fetch()
    ann = course.mark_all_of(ann)
    check(course)
    earlier = course.export
    course.system.participant(ann).extension = None
    course.fetch(download=False)
    answers = {"passed last": [ann.but(days_late=2)], "passed before": [Export(earlier)]}
    return Doubt(Kind.RIVAL_WORKSHEETS, [ann], answers)


@episode(Kind.UNKNOWN_EXTENSION, Moodle, mixing=Mixing.NEVER)
def an_extension_names_nobody(course):
    ann = course.newcomer(days_late=3)
    course.set_rules(extension_for="A. Misspelt")
    late = [student for student in course.model.with_work() if student.days_late]
    typed = {ann.id: [ann.but(days_late=0)]}
    return Doubt(Kind.UNKNOWN_EXTENSION, late, {"for nobody": []}, typed)


@episode(Kind.VERDICT_DIFFERS, Moodle, mixing=Mixing.EMPTY_CLASS)
def moodle_has_a_later_due_date_than_the_course(course):
    course.system.site.due = at("10-20 23:59")
    ann = course.newcomer(days_late=2)
    return Doubt(Kind.VERDICT_DIFFERS, [ann], {"on time": [ann.but(days_late=0)], "2 days": []})


@episode(Kind.DAYS_IN_DOUBT, Moodle, mixing=Mixing.EMPTY_CLASS)
def moodle_rounds_a_delay_to_a_whole_day(course):
    course.system.site.due = at("10-04 20:59")
    ann = in_moodle(course, time=at("10-05 21:29"))
    course.fetch()
    ann = course.mark_all_of(ann)
    course.answer("in which zone", "in the course's zone")
    answers = {"1 day": [ann.but(days_late=1)], "2 days": [ann.but(days_late=2)]}
    return Doubt(Kind.DAYS_IN_DOUBT, [ann], answers)


@episode(Kind.NO_OFFSET, Moodle, mixing=Mixing.EMPTY_CLASS)
def two_offsets_between_the_clocks_each_fit_one_row(course):
    ann = in_moodle(course, time=at("10-05 23:30"), submitted=at("10-06 00:30"))
    bob = in_moodle(course)
    course.fetch()
    ann, bob = course.mark_all_of(ann), course.mark_all_of(bob)
    row_is_older_than_the_file = Doubt(Kind.NO_ROW, [bob], {"on time": []})
    answers = {
        "5:00 hours behind.*rows that fit": [changed_later(ann, days=1)],
        "4:00 hours behind": [ann.but(days_late=1), row_is_older_than_the_file],
        "the clocks changed": [ann.but(days_late=1)],
    }
    return Doubt(Kind.NO_OFFSET, [ann, bob], answers)

"""Episodes on the marks that people give: to answers, as adjustments, and in the quiz."""

from gpikit.ledger.flags.kinds import FlagKind as Kind

from ..checks import check
from ..model import Doubt
from ..systems import Canvas, Moodle
from .episode import Mixing, episode, only_the_quiz


@episode(Kind.RIVAL_MARKS)
def two_markers_mark_one_answer(course):
    ann = course.anyone()
    taken = course.sheet.read_text("utf-8-sig")
    ours, theirs = course.new_mark(), course.new_mark()
    course.mark_in_own_sheet(ann, "patience", ours)
    sheet = course.return_a_sheet(taken, {ann.id: theirs})
    answers = {
        "in marks.csv": [ann.marked("patience", ours)],
        sheet: [ann.marked("patience", theirs)],
    }
    typed = {"3.75": [ann.marked("patience", 3.75)]}
    return Doubt(Kind.RIVAL_MARKS, course.model.team_of(ann), answers, typed)


@episode(Kind.RIVAL_MARKS, Canvas, Moodle)
def two_markers_mark_the_same_students(course):
    students = [course.newcomer(), course.newcomer(adjustments=(2,))]
    taken = course.sheet.read_text("utf-8-sig")
    answers = {}
    for _ in range(2):
        marks = {student.id: course.new_mark() for student in students}
        sheet = course.return_a_sheet(taken, marks)
        answers[sheet] = [student.marked("patience", marks[student.id]) for student in students]
    return Doubt(Kind.RIVAL_MARKS, students, answers)


@episode(Kind.RIVAL_MARKS)
def a_typed_row_names_no_mark_that_it_replaces(course):
    ann = course.newcomer()
    mark = course.new_mark()
    sheet = course.type_rows([(ann, "safe_gap", mark)])
    answers = {"^3 from": [], sheet: [ann.marked("safe_gap", mark)]}
    return Doubt(Kind.RIVAL_MARKS, course.model.team_of(ann), answers)


@episode(Kind.RIVAL_MARKS)
def two_sheets_differ_on_a_quiz(course):
    ann = course.newcomer(quiz=6)
    course.type_quiz_mark(ann, 9)
    return Doubt(Kind.RIVAL_MARKS, [ann], {"6 of 10": [], "9 of 10": [ann.but(quiz=9)]})


@episode(Kind.ANSWER_CHANGED)
def a_marked_answer_is_rewritten(course):
    ann = course.newcomer()
    ann = course.hand_in(ann.but(score=70, answer="A better answer."))
    typed = {"4": [ann.marked("patience", 4)]}
    return Doubt(Kind.ANSWER_CHANGED, course.model.team_of(ann), {"the mark stands": []}, typed)


@episode(Kind.POINTS_CHANGED, Canvas, mixing=Mixing.ONCE)
def a_question_gets_more_points(course):
    course.tick_on_the_page(course.newcomer())
    course.set_rules(patience_points=8)
    typed, scaled = [], []
    for student in course.model.with_work():
        doubled = student.marked("patience", 2 * student.marks["patience"], student.has_ticks)
        if student.has_ticks:
            course.model.learn(doubled)
        else:
            typed.append(student)
            scaled.append(doubled)
    return Doubt(Kind.POINTS_CHANGED, typed, {"is scaled": scaled, "the mark stands": []})


@episode(Kind.RUBRIC_CHANGED, mixing=Mixing.ONCE)
def the_rubric_gets_an_item_that_no_marker_saw(course):
    course.tick_on_the_page(course.anyone())
    check(course)
    course.set_rules(rubric=(("apples", 50), ("berries", 25), ("cherries", 25)))
    ticked = [student for student in course.model.with_work() if student.has_ticks]
    answers = {
        "the ticks stand": [],
        "the mark stands": [student.marked("patience", 2) for student in ticked],
    }
    return Doubt(Kind.RUBRIC_CHANGED, ticked, answers)


@episode(Kind.RESULT_CHANGED, mixing=Mixing.ONCE)
def a_new_key_changes_a_result_that_was_overridden(course):
    ann = course.newcomer(factor=3)
    course.type_rows([(ann, "times", 1.5)])
    course.model.learn(ann.marked("times", 1.5))
    check(course)
    course.build_with(factor=3)
    course.do("grade", "--jobs", 1)
    answers = {"the mark stands": [], "the grader's mark counts": [ann]}
    return Doubt(Kind.RESULT_CHANGED, course.model.team_of(ann), answers)


@episode(Kind.WORK_NOT_HELD, Canvas, Moodle)
def a_sheet_comes_from_a_copy_with_newer_work(course):
    ann = course.newcomer()
    with course.in_a_copy() as other:
        course.hand_in(ann.but(score=70, answer="A better answer."))
        course.mark_in_own_sheet(ann, "patience", 4)
    course.do("marks", other / "grades/marks.csv")
    return Doubt(Kind.WORK_NOT_HELD, [ann], {"pass over": []})


@episode(Kind.SECOND_OR_CORRECTION)
def a_second_sheet_has_another_adjustment(course):
    ann = course.newcomer(adjustments=(-5,))
    course.type_rows([(ann, "adjustment", -3)])
    answers = {
        "both count": [ann.but(adjustments=(-5, -3))],
        "only -5": [],
        "only -3": [ann.but(adjustments=(-3,))],
    }
    return Doubt(Kind.SECOND_OR_CORRECTION, [ann], answers)


@episode(Kind.NO_QUIZ_MARK)
def a_student_has_no_quiz_mark(course):
    team = course.model.team_of(course.newcomer(quiz=None))
    answers = {}
    for word in ("absent", "excused"):
        answers[word] = [member.but(quiz=word) for member in team]
    return Doubt(Kind.NO_QUIZ_MARK, team, answers)


@episode(Kind.ONLY_THE_QUIZ, Canvas, Moodle)
def a_student_sits_the_quiz_and_hands_nothing_in(course):
    ann = course.enrol(quiz=8)
    course.fetch(download=False)
    course.type_quiz_mark(ann, 8)
    return only_the_quiz(ann)

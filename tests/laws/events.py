"""What can happen in a term without raising a doubt. Each event tells the model what it changes."""

import re
import shutil
from pathlib import Path

from helpers import rows
from term import nb

from .checks import check, is_near
from .course import LEDGER
from .model import EARLIER, HOMEWORK

# Work and marks


def a_student_joins(course):
    """Few differ in their work, so that classmates often hand in the same."""
    choose = course.random.choice
    days = choose([0, 1, 5]) if course.system.states_days else 0
    adjustments = choose([(), (-4,), (2.5,), (-200,)])
    course.newcomer(score=choose([5, 50]), days_late=days, adjustments=adjustments)


def a_student_resubmits_the_same_answers_with_other_code(course):
    ann = course.newcomer()
    days = course.random.choice([0, 2]) if course.system.states_days else 0
    course.hand_in(ann.but(score=20, factor=3, days_late=days))
    if course.random.random() < 0.5:
        check(course)
        course.do("choose", ann.id, course.attempts_of(ann)[0])
        course.model.learn(ann)


def a_mark_is_corrected_in_the_own_sheet(course):
    ann, mark = course.anyone(), course.new_mark()
    course.mark_in_own_sheet(ann, "patience", mark)
    course.model.learn(ann.marked("patience", mark))


def a_marker_returns_a_sheet(course):
    ann, mark = course.anyone(), course.new_mark()
    course.return_a_sheet(course.sheet.read_text("utf-8-sig"), {ann.id: mark})
    course.model.learn(ann.marked("patience", mark))


def a_marker_ticks_on_the_page(course):
    course.tick_on_the_page(course.anyone())


def a_typed_row_is_the_latest(course):
    ann, mark = course.anyone(), course.new_mark()
    question = course.random.choice(["safe_gap", "check_transitions"])
    course.type_rows([(ann, question, mark)], "--latest")
    course.model.learn(ann.marked(question, mark))


def a_quiz_mark_is_corrected(course):
    ann, mark = course.anyone(), course.new_mark()
    course.type_quiz_mark(ann, mark, "--latest")
    course.model.learn(ann.but(quiz=mark))


def a_student_is_dropped_by_mistake(course):
    ann = course.anyone()
    course.do("drop", ann.id)
    course.model.learn(ann.but(is_dropped=True))
    check(course)
    course.run("undo")
    course.model.learn(ann)


def work_is_excused_for_being_late(course):
    ann = course.anyone()
    course.do("date", ann.id, "on-time")
    course.model.learn(ann.but(days_late=0))


def the_late_rule_changes(course):
    course.set_rules(percent_a_day=course.random.choice([5, 10, 15]))


# Law 3


def a_student_hands_in_a_file_that_is_no_work(course):
    """It holds nothing to grade, so they keep their marks, and so does everyone else."""
    ann = course.anyone()
    content = course.random.choice([b"%PDF", nb(None)])
    path = course.receive(f"mail-{course.next_serial()}/{ann.name}.ipynb", content)
    course.do("grade", "--jobs", 1, path)


# Law 1


def an_old_command_is_given_again_from_another_path(course):
    if not course.repeatable:
        course.fetch()
    before, command = course.table(), []
    for word in course.random.choice(course.repeatable):
        if isinstance(word, Path):
            word = course.receive(f"again-{course.next_serial()}/{word.name}", word.read_bytes())
        command.append(word)
    course.do(*command)
    assert course.table() == before, f"{command} changed the grades."


def the_folder_moves(course):
    before = course.table()
    course.move(f"moved-{course.next_serial()}")
    course.do("marks")
    assert course.table() == before, "A move changed the grades."


def all_but_the_ledger_is_lost(course):
    before, ledger = course.table(), LEDGER.read_bytes()
    shutil.rmtree("grades")
    course.put(str(LEDGER), ledger)
    course.do("marks")
    assert course.table() == before, "The ledger alone gives other grades."


def a_backup_takes_the_ledgers_place(course):
    backup = LEDGER.read_bytes()
    course.random.choice(MARKING)(course)
    before = course.table()
    newer = course.receive(f"ledger-{course.next_serial()}.sqlite", LEDGER.read_bytes())
    LEDGER.write_bytes(backup)
    course.do("marks")
    course.do("merge", newer)
    assert course.table() == before, "A restored and merged ledger gives other grades."


def two_copies_work_apart_and_merge_both_ways(course):
    ann, mark = course.anyone(), course.new_mark()
    home = course.folder
    with course.in_a_copy() as other:
        course.mark_in_own_sheet(ann, "patience", mark)
    course.model.learn(ann.marked("patience", mark))
    course.model.said.append((ann.id, "patience", mark))
    a_quiz_mark_is_corrected(course)
    course.do("merge", other)
    ours = course.table()
    course.go_to(other)
    course.do("merge", home)
    assert course.table() == ours, "Two copies with the same facts give different grades."


# Law 5


def files_are_handed_out(course):
    before = course.table()
    for command in (["feedback"], ["share", "--parts", 2], ["code"]):
        course.do(*command)
    assert Path("grades/feedback.zip").exists()
    assert course.table() == before, "Handing files out changed the grades."


def a_students_history_is_read(course):
    ann = course.anyone()
    history = course.run("history", ann.id)
    lines = re.findall(r"^ +([-+]?[\d.]+)  ", history, re.MULTILINE)
    total = float(re.search(r"total ([\d.]+)", history)[1])
    assert is_near(total, course.model.total_of(ann)), history
    assert is_near(sum(map(float, lines)), total), history


# Two homeworks


def the_earlier_homework_turns_out_to_be_late(course):
    """What that does to the main homework must be there before any command is given on it."""
    ann = course.newcomer(days_late=course.random.choice([1, 3]))
    for days in (course.random.choice([2, 5]), course.random.choice([0, 1])):
        course.hand_in_earlier_work(ann.name, days)
        ann = ann.but(days_late_before=days)
        course.model.learn(ann)
        assert is_near(float(course.table()[ann.id]["total"]), course.model.total_of(ann))


def a_copy_dates_the_earlier_work(course):
    ann = course.newcomer(days_late=2)
    with course.in_a_copy() as other:
        course.hand_in_earlier_work(ann.name, days_late=1)
    course.do("merge", other)
    course.model.learn(ann.but(days_late_before=1))


def a_student_leaves_the_course_and_comes_back(course):
    ann = course.anyone()
    course.do("drop", ann.name, "--course", "--assignment", EARLIER)
    course.model.learn(ann.but(is_dropped=True))
    check(course)
    course.run("undo", "--assignment", EARLIER)
    course.model.learn(ann)


def the_term_is_shown(course):
    course.do("status")
    in_the_term = {row["name"]: row[HOMEWORK] for row in rows(Path("term/grades.csv")).values()}
    for row in course.table().values():
        assert in_the_term[row["name"]] == row["total"], f"The term has another total for {row}."


ACROSS_HOMEWORKS = [
    the_earlier_homework_turns_out_to_be_late,
    a_copy_dates_the_earlier_work,
    a_student_leaves_the_course_and_comes_back,
    the_term_is_shown,
]
MARKING = [
    a_mark_is_corrected_in_the_own_sheet,
    a_marker_returns_a_sheet,
    a_marker_ticks_on_the_page,
    a_typed_row_is_the_latest,
    a_quiz_mark_is_corrected,
]
EVENTS = [
    *MARKING,
    a_student_joins,
    a_student_resubmits_the_same_answers_with_other_code,
    a_student_is_dropped_by_mistake,
    work_is_excused_for_being_late,
    the_late_rule_changes,
    a_student_hands_in_a_file_that_is_no_work,
    an_old_command_is_given_again_from_another_path,
    the_folder_moves,
    all_but_the_ledger_is_lost,
    a_backup_takes_the_ledgers_place,
    two_copies_work_apart_and_merge_both_ways,
    files_are_handed_out,
    a_students_history_is_read,
]

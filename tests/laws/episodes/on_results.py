"""Episodes on the judge's results, and on the builds and ledgers that they come from."""

import json
import shutil

import pytest

from gpikit.ledger.flags.kinds import FlagKind as Kind

from ..course import CRASHES, LEDGER, NEEDS_A_LIBRARY, SHARES_A_HELPER
from ..model import CODE_POINTS, HOMEWORK, Doubt
from ..systems import Gradescope
from .episode import Mixing, episode


def everyone_with_a_total(course):
    """Return the students whom a doubt on the whole class concerns."""
    students = course.model.students.values()
    return [student for student in students if course.model.total_of(student) is not None]


@episode(Kind.STALE, mixing=Mixing.ONCE)
def the_key_is_corrected_and_nobody_grades(course):
    course.build_with(factor=3)
    # A person's mark for `times` does not depend on its key.
    judged = [student for student in course.model.with_work() if "times" not in student.marks]
    return Doubt(Kind.STALE, judged, {"up to date": []})


def record_in_format_1(student, questions):
    """Return what the first release kept of a student's work, which has none of its files."""
    checks = []
    for weight, passed in ((student.score, True), (CODE_POINTS - student.score, False)):
        checks.append(
            {"title": "", "hidden": False, "weight": weight, "passed": passed, "text": ""}
        )
    results = {question.id: {"checks": checks} for question in questions}
    results["times"] = {"checks": checks[:1]}
    record = {"format": 1, "assignment": HOMEWORK, "status": "graded", "questions": results}
    record |= {"student": student.id, "filed_as": student.id, "name": student.name, "aliases": []}
    record |= {"source": "hw.ipynb", "origin": "loose", "attempt": 0, "digest": "0123456789abcdef"}
    return json.dumps(record | {"flags": [], "answered": ["patience", "safe_gap"], "marked": {}})


@episode(Kind.STALE_WITHOUT_FILES, Gradescope, mixing=Mixing.EMPTY_CLASS)
def the_first_release_graded_work_and_kept_no_files(course):
    ann = course.enrol(score=50, quiz=7)
    record = record_in_format_1(ann, course.homework.autograded)
    course.put(f"grades/students/{ann.id}/record.json", record)
    course.fetch(download=False)
    ann = course.mark_all_of(ann)
    course.do("date", ann.id, "on-time")
    course.build_with(factor=3)
    course.do("grade", "--jobs", 1)
    return Doubt(Kind.STALE_WITHOUT_FILES, [ann], {"so far stand": [ann.marked("times", 3)]})


@episode(Kind.RIVAL_BUILDS, mixing=Mixing.ONCE)
def two_copies_correct_the_key_differently(course):
    with course.in_a_copy() as other:
        course.build_with(factor=4)
        course.do("grade", "--jobs", 1)
    course.build_with(factor=3)
    course.do("grade", "--jobs", 1)
    course.do("merge", other)
    return Doubt(Kind.RIVAL_BUILDS, everyone_with_a_total(course), {"this folder's build": []})


@episode(Kind.MIXED_POINTS, mixing=Mixing.NEVER)
def a_copy_moves_points_to_a_written_question(course):
    course.share_points(times=3, why=0)
    course.build()
    course.do("grade", "--jobs", 1)
    with course.in_a_copy() as other:
        course.share_points(times=1, why=2)
        course.build()
        course.do("grade", "--jobs", 1)
    course.do("merge", other)
    return Doubt(Kind.MIXED_POINTS, everyone_with_a_total(course), {"this folder's points": []})


@episode(Kind.UNMERGED_COPY, mixing=Mixing.ONCE)
def a_synced_drive_sets_a_ledger_aside(course):
    ann, mark = course.anyone(), course.new_mark()
    with course.in_a_copy() as other:
        course.mark_in_own_sheet(ann, "patience", mark)
    shutil.copy(other / LEDGER, LEDGER.with_stem("ledger (conflicted copy)"))
    answers = {"merge it": [ann.marked("patience", mark)]}
    return Doubt(Kind.UNMERGED_COPY, everyone_with_a_total(course), answers)


@episode(Kind.LATER_HAS_NO_SCORE, mixing=Mixing.NEVER)
def the_grader_fails_on_a_resubmission(course):
    ann = course.newcomer()
    course.judge_is_troubled = True
    again = ann.but(score=70)
    with pytest.raises(AssertionError, match="The grader failed"):  # as its exit code says
        course.hand_in(again, CRASHES)
    course.judge_is_troubled = False
    answers = {"grade it again": [again], r"attempt \d+ counts": [ann]}
    return Doubt(Kind.LATER_HAS_NO_SCORE, course.model.team_of(ann), answers)


@episode(Kind.COULD_NOT_RUN, mixing=Mixing.NEVER)
def a_library_is_missing(course):
    course.judge_is_troubled = True
    ann = course.newcomer(NEEDS_A_LIBRARY)
    course.judge_is_troubled = False
    answers = {"grader's 0 stands": [ann.marked("times", 0)], "run it again": []}
    return Doubt(Kind.COULD_NOT_RUN, course.model.team_of(ann), answers)


@episode(Kind.SHARED_HELPER)
def a_function_may_fail_only_through_a_helper(course):
    ann = course.newcomer(SHARES_A_HELPER, factor=9)
    answers = {"grader's 0 stands": [ann.marked("times", 0)]}
    typed = {"2.5": [ann.marked("times", 2.5)]}
    return Doubt(Kind.SHARED_HELPER, course.model.team_of(ann), answers, typed)

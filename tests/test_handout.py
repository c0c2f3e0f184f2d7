"""The build: the same bytes each time, and no answer in the handout."""

import json
import shutil

import pytest

from gpikit.common.errors import KitError
from gpikit.release import build as building
from gpikit.release.build import build
from gpikit.release.leaks import LeakSearch
from gpikit_assignments.coursekit.codec import encoded
from helpers import SECRET, grade, lost, snapshot, solved, succeeding
from manual import EXAMPLES, course_with


def test_two_builds_give_the_same_bytes_and_keep_the_secret(course):
    before = snapshot(course.folder)
    succeeding(course.folder, "build")
    assert snapshot(course.folder) == before


def test_work_in_the_handout_folder_is_set_aside(course):
    (course.release / "handout/notes.txt").write_text("mine")
    assert "set-aside/1-handout" in building.build(course)[0]
    assert (course.release / "staff/set-aside/1-handout/notes.txt").read_text() == "mine"
    assert not (course.release / "handout/notes.txt").exists()


def test_each_kind_of_leak_is_found(homework):
    hidden = next(c for c in homework.function_checks if c.hidden).cases[0]
    leaks = {
        "the secret": ("a.txt", f"# {SECRET}".encode()),
        "the answer to": ("a.ipynb", solved(homework)),
        "a hidden case": ("a.json", json.dumps(encoded(hidden), indent=2).encode()),
    }
    for what, (name, data) in leaks.items():
        with pytest.raises(KitError, match=what):
            LeakSearch(homework).refuse_leaks({name: data})


def test_build_refuses_a_lesson_that_holds_an_answer(course, monkeypatch):
    real = building.Lesson.filled
    answer = {"q_from_v": course.answers.code("q_from_v")}
    monkeypatch.setattr(
        building.Lesson, "filled", lambda self, answers: real(self, answer | answers)
    )
    before = snapshot(course.folder)
    with pytest.raises(KitError, match="blank handout passes a check of q_from_v"):
        building.build(course)
    assert snapshot(course.folder) == before


def test_the_handout_needs_nothing_of_the_kit(homework):
    files = snapshot(homework.release / "handout")
    assert not [name for name, data in files.items() if b"gpikit" in data]


def test_the_solution_notebook_has_its_outputs_and_earns_full_marks(homework, judge):
    solution = (homework.release / "staff/solution.ipynb").read_bytes()
    assert lost(grade(judge, solution)) == []
    assert solution.count(b"All test cases passed") == len(homework.functions)
    assert solution.count(b'"image/png": "') == 12
    assert b"No picture" not in solution


def test_a_second_build_takes_its_hints_from_the_first_unless_a_mistake_has_changed(tmp_path):
    name = "questions/count_policies.py"
    lists = "[policy-iteration]\nfunctions = ['count_policies']\nexperiments = []\nwritten = []\n"

    def handout(source):
        build(course_with(tmp_path, {name: source}, lists))
        return (tmp_path / "release/policy-iteration/handout/coursekit/checks.json").read_text()

    first = handout(EXAMPLES[name])
    assert handout(EXAMPLES[name]) == first
    changed = handout(EXAMPLES[name].replace('"A * S"', '"A + S"'))
    shutil.rmtree(tmp_path / "release")
    assert changed == handout(EXAMPLES[name].replace('"A * S"', '"A + S"')) != first

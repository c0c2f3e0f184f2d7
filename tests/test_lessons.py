"""What the built-in lessons show and promise, in each format."""

import ast
import re

import pytest

from gpikit.course.assignments.known_mistakes import model
from gpikit.course.assignments.loading import built_in, built_in_names
from gpikit.course.variants.store import draw_variant
from gpikit_reference import grids
from helpers import lesson, new_course


@pytest.mark.parametrize("name", built_in_names())
def test_stubs_have_the_model_answers_signatures(name, tmp_path):
    homework = new_course(tmp_path, name=name)
    cells = {cell["id"]: cell["source"] for cell in lesson(homework).filled({})}
    for function in homework.assignment.functions:
        stub, model = (
            ast.parse(s).body[-1]
            for s in (cells[f"answer-{function}"], homework.answers.code(function))
        )
        assert "raise NotImplementedError" in ast.unparse(stub)
        stub.body = model.body = []
        assert ast.dump(stub) == ast.dump(model)


@pytest.mark.parametrize("format", [1, 2, 3])
@pytest.mark.parametrize("name", built_in_names())
def test_every_track_is_worth_100_points(name, format, tmp_path):
    for track in built_in(name).defaults_for(format).tracks:
        more = f'[{name}]\ntrack = "{track}"'
        assert new_course(tmp_path, more=more, name=name, format=format).points == 100


def test_only_the_variables_that_are_used_are_shown(tmp_path):
    def shown(experiments):
        more = f"[policy-iteration]\nexperiments = {experiments}\nwritten = []"
        text = lesson(new_course(tmp_path, more=more)).text
        return set(re.findall(r"(?m)^(?:def )?(my_\w+|supplied_draws)\b", text))

    usual = {"my_states", "my_actions", "my_P", "my_r", "my_gamma", "my_start"}
    assert shown(["starts"]) == usual
    assert shown(["noise", "fault"]) == {*usual, "my_seed", "supplied_draws", "my_faulty_P"}


@pytest.mark.parametrize(
    ("name", "states", "longest"), [("policy-iteration", 102, 1200), ("gpi", 12, 2500)]
)
def test_the_stated_bounds_hold(name, states, longest, tmp_path):
    homework = new_course(tmp_path, name=name)
    assert f"up to {states} states" in lesson(homework).text
    assert f"fewer than {longest:,}" in lesson(homework).text
    cases = [case for check in homework.function_checks for case in check.cases]
    sizes = [
        len(case.arguments[key]) for case in cases for key in ("r", "Q") if key in case.arguments
    ]
    assert max(sizes) == states
    assert max(model(homework.answers).fuel_for(case) for case in cases) < longest


def test_the_grid_of_a_seed_never_changes():
    assert grids.grid_of(123456) == ("...X.", "X..X.", "G....", ".....", "X....")


def test_a_larger_m_saves_backups_and_a_very_large_one_does_not(tmp_path):
    homework = new_course(tmp_path)
    for number in range(5):
        problem = draw_variant(homework, str(number)).problem
        checks = homework.experiment_checks(problem, ["work"])
        (backups,) = [c.cases[0].expected for c in checks if c.hidden and "backups" in c.title]
        assert 0 < backups.argmin() < 4


@pytest.mark.parametrize(
    ("format", "has"), [(2, {"sweeps", "ai_proof"}), (3, {"work", "gives_way"})]
)
def test_an_existing_course_keeps_its_questions(tmp_path, format, has):
    ids = {question.id for question in new_course(tmp_path, format=format).questions}
    assert ids & {"sweeps", "ai_proof", "work", "gives_way"} == has

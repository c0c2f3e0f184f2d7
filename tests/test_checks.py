"""The cases against the catalogue. It is the staff's own code, so most of this runs in-process."""

import dataclasses

import numpy as np
import pytest

from gpikit.course.known_mistakes import forms, forms_of, model
from gpikit.course.loading import built_in_names
from gpikit.grading.judge import Judge
from gpikit.grading.verdict import CheckResult, QuestionResult
from gpikit_assignments.coursekit.cases import Acceptance, Refusal
from gpikit_assignments.coursekit.diagnose import diagnose
from gpikit_reference import solvers
from gpikit_reference.mdps import MDP
from helpers import grade, lost, new_course, solved


@pytest.fixture(scope="module", params=built_in_names())
def either(request, tmp_path_factory):
    return new_course(tmp_path_factory.mktemp("checks"), name=request.param, format=2)


def cases(homework, question, hidden=(False, True)):
    checks = [c for c in homework.function_checks if c.question == question and c.hidden in hidden]
    return [case for check in checks for case in check.cases]


def test_the_catalogue_is_large_and_its_ids_are_distinct(either):
    ids = [mistake.id for mistake in either.answers.mistakes]
    assert len(set(ids)) == len(ids) >= {"gpi": 25}.get(either.name, 60)
    assert len(either.answers.styles) >= {"gpi": 10}.get(either.name, 20)


def test_every_mistake_is_named_as_itself(either):
    np.random.seed(0)
    misnamed = []
    for form in forms(either.answers):
        question = form.mistake.question
        suspects = [rival.suspect for rival in forms_of(either.answers, question)]
        seen = [form.observe(case) for case in cases(either, question, [False])]
        # What the public cases single out, the hidden ones cannot make ambiguous.
        if not (found := diagnose(seen, suspects)):
            seen += [form.observe(case) for case in cases(either, question, [True])]
            found = diagnose(seen, suspects)
        if not found or found.id != form.mistake.id:
            misnamed.append((form.mistake.id, form.edit, found and found.id))
    assert not misnamed


def test_for_50_secrets_the_model_passes_and_every_mistake_fails(either):
    def caught(form, homework, hidden):
        return any(
            form.observe(c).mismatch for c in cases(homework, form.mistake.question, [hidden])
        )

    np.random.seed(0)
    # The public cases are the same for every secret.
    elusive = [form for form in forms(either.answers) if not caught(form, either, False)]
    for number in range(50):
        homework = dataclasses.replace(either, secret=f"secret {number}")
        hidden = [
            case for check in homework.function_checks if check.hidden for case in check.cases
        ]
        assert not any(model(either.answers).observe(case).mismatch for case in hidden)
        assert not [form.mistake.id for form in elusive if not caught(form, homework, True)]


def test_every_right_style_earns_full_marks_in_the_real_judge(either):
    with Judge(either, confined=True) as judge:
        losses = {
            name: lost(grade(judge, solved(either, **own)))
            for name, own in either.answers.styles.items()
        }
    assert not any(losses.values()), losses


def test_each_hidden_check_has_a_public_sibling(either):
    kinds = {
        h: [(c.question, c.title) for c in either.function_checks if c.hidden == h]
        for h in (False, True)
    }
    assert kinds[True] == kinds[False]


def test_cases_lie_clear_of_the_boundaries(homework):
    for case in cases(homework, "check_transitions"):
        errors = abs(case.arguments["P"].sum(axis=-1) - 1)
        assert not ((errors > 1e-9) & (errors < 1e-4)).any()
    for case in cases(homework, "improve_policy"):
        *mdp, V = case.arguments.values()
        gaps = solvers.shortfalls(solvers.action_values(MDP(*mdp), V))
        assert not ((gaps > 1e-11) & (gaps < 1e-6)).any()


def test_each_refusal_has_a_valid_twin(homework):
    refusing = [
        c for c in homework.function_checks if any(isinstance(k.expected, Refusal) for k in c.cases)
    ]
    assert len(refusing) == 14
    for check in refusing:
        assert isinstance(check.cases[0].expected, Acceptance | dict | np.ndarray)


@pytest.mark.parametrize("points", [0, 0.01, 1, 7.77, 14, 100])
def test_shares_add_up_exactly(points):
    result = QuestionResult(
        [CheckResult("", False, weight, True, "") for weight in (0, 1, 1, 1, 2, 2, 2, 2)]
    )
    assert result.score(points) == points
    assert result.shares(points)[0] == 0

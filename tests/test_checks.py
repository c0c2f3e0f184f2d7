"""The cases against the catalogue. It is the staff's own code, so most of this runs in-process."""

import dataclasses
import os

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
def each_homework(request, tmp_path_factory):
    """Return each built-in assignment in turn."""
    return new_course(tmp_path_factory.mktemp("checks"), name=request.param)


def cases(homework, question, hidden=(False, True)):
    """Return a question's public cases, its hidden ones, or both."""
    checks = [c for c in homework.function_checks if c.question == question and c.hidden in hidden]
    return [case for check in checks for case in check.cases]


def is_caught(form, tried):
    """Return whether a form of a mistake, or the model, gets any of these cases wrong."""
    return any(form.observe(case).mismatch for case in tried)


def name_of(form):
    """Return the id of a form's mistake, and the form's index among that mistake's forms."""
    return form.mistake.id, form.mistake.forms.index(form.edit)


# Mistakes, their forms, and right styles. Raise a number when the catalogue grows.
CATALOGUE = {
    "policy-iteration": (141, 346, 24),
    "gpi": (143, 234, 13),
    "textbook": (123, 328, 21),
    "learning": (98, 113, 17),
}


def test_the_catalogue_is_whole_and_its_ids_are_distinct(each_homework):
    answers = each_homework.answers
    ids = [mistake.id for mistake in answers.mistakes]
    assert len(set(ids)) == len(ids)
    assert (len(ids), len(forms(answers)), len(answers.styles)) == CATALOGUE[each_homework.name]


def test_every_mistake_is_named_as_itself(each_homework):
    np.random.seed(0)
    misnamed = []
    for form in forms(each_homework.answers):
        question = form.mistake.question
        suspects = [rival.suspect for rival in forms_of(each_homework.answers, question)]
        seen = [form.observe(case) for case in cases(each_homework, question, [False])]
        # What the public cases single out, the hidden ones cannot make ambiguous.
        found = diagnose(seen, suspects)
        if not found:
            seen += [form.observe(case) for case in cases(each_homework, question, [True])]
            found = diagnose(seen, suspects)
        if not found or found.id != form.mistake.id:
            misnamed.append((form.mistake.id, form.edit, found and found.id))
    assert not misnamed


SECRETS = int(os.environ.get("GPIKIT_SECRETS", 6))  # try 50 after changing any cases
THOROUGH_SECRETS = 1  # on which every form is tried
TURNS = 5  # on each later one, a fifth of them
# Forms that pass the hidden cases of some of 50 secrets, so that a public case must catch them.
LEFT_TO_THE_PUBLIC_CASES = {
    "policy-iteration": {
        # Caps of 50 rounds or more. Only a public case runs that long, whatever the secret.
        *(("modified-capped", index) for index in range(1, 6)),
        ("modified-no-absolute", 0),
        ("modified-no-absolute", 1),
        ("modified-wrong-norm", 0),
        ("evaluate-fixed-sweeps", 17),
    },
    "gpi": {("evaluate-integer-dtype", 0), ("evaluate-integer-dtype", 1), ("value-wrong-norm", 1)},
    "textbook": set(),
    "learning": set(),
}


def forms_to_try(every_form, elusive, number):
    """Return the forms to try on the secret of this number. Those in `elusive` are always tried."""
    if number < THOROUGH_SECRETS:
        return every_form
    share = every_form[number % TURNS :: TURNS]
    return share + [form for form in elusive if form not in share]


def test_the_hidden_cases_of_other_secrets_pass_the_model_and_catch_the_mistakes(each_homework):
    np.random.seed(0)
    answers = each_homework.answers
    every_form = forms(answers)
    # The public cases are the same for every secret. Only hidden cases catch an elusive form.
    elusive = []
    for form in every_form:
        if not is_caught(form, cases(each_homework, form.mistake.question, [False])):
            elusive.append(form)
    excused = LEFT_TO_THE_PUBLIC_CASES[each_homework.name]
    assert excused <= {name_of(form) for form in every_form if form not in elusive}

    escaped = []
    for number in range(SECRETS):
        homework = dataclasses.replace(each_homework, secret=f"secret {number}")
        hidden = {id: cases(homework, id, [True]) for id in homework.functions}
        for question, its_cases in hidden.items():
            assert not is_caught(model(answers), its_cases), (homework.secret, question)
        for form in forms_to_try(every_form, elusive, number):
            if name_of(form) not in excused and not is_caught(form, hidden[form.mistake.question]):
                escaped.append((homework.secret, name_of(form)))
    assert escaped == []


def test_every_right_style_earns_full_marks_in_the_real_judge(each_homework):
    losses = {}
    with Judge(each_homework, confined=True) as judge:
        for name, own in each_homework.answers.styles.items():
            losses[name] = lost(grade(judge, solved(each_homework, **own)))
    assert not any(losses.values()), losses


def test_each_hidden_check_has_a_public_sibling(each_homework):
    checks = each_homework.function_checks
    public = [
        (check.question, check.title) for check in checks if not check.hidden and not check.test
    ]
    hidden = [(check.question, check.title) for check in checks if check.hidden]
    assert hidden == public
    assert {question for question, _ in public} == set(each_homework.functions)


def test_cases_lie_clear_of_the_boundaries(homework):
    for case in cases(homework, "check_transitions"):
        errors = abs(case.arguments["P"].sum(axis=-1) - 1)
        assert not ((errors > 1e-9) & (errors < 1e-4)).any()
    for case in cases(homework, "improve_policy"):
        *mdp, V = case.arguments.values()
        gaps = solvers.shortfalls(solvers.action_values(MDP(*mdp), V))
        assert not ((gaps > 1e-11) & (gaps < 1e-6)).any()


def test_each_refusal_has_a_valid_twin(homework):
    refusing = []
    for check in homework.function_checks:
        if any(isinstance(case.expected, Refusal) for case in check.cases):
            refusing.append(check)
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

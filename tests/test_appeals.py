"""Marks that can be defended: junk earns little, a fault costs once, and the words are true."""

import re

import pytest

from gpikit.course.assignments.known_mistakes import forms_of
from gpikit.grading.judge import Judge
from gpikit.reports.feedback.reasons import arithmetic, reasons
from gpikit.submissions.notebook import script_work
from helpers import grade, lost, new_course, solved


def verdict_on(judge, more="", **replaced):
    return judge.grade(script_work(f"{judge.homework.answers.script(replaced)}\n\n\n{more}"))


def shares(judge, verdict):
    """Return the share of its points that each function earns, if that is not all."""
    asked = judge.homework.of_kind("function")
    found = {q.id: round(verdict.questions[q.id].mark(q) / q.points, 2) for q in asked}
    return {id: share for id, share in found.items() if share < 1}


@pytest.mark.parametrize(
    ("head", "body", "most"),
    [
        ("improve_policy(P, r, gamma, V)", "return (r + 1e-3 * V[0] * P.size).argmax(1)", 0.25),
        (
            "evaluate_policy(P, r, gamma, policy)",
            "S = P.shape[1]\n    return r[range(S), policy] / (1 - gamma) + 1e-5 * P[0, 0]",
            0,
        ),
        (
            "modified_policy_iteration(P, r, gamma, start, m, tol=0)",
            "return policy_iteration(P, r, gamma, start)",
            0.25,
        ),
    ],
)
def test_mentioning_an_argument_earns_nothing(judge, head, body, most):
    id = head.partition("(")[0]
    assert shares(judge, verdict_on(judge, **{id: f"def {head}:\n    {body}"}))[id] <= most


def test_an_honest_blank_is_not_accused(judge):
    zeros = "def improve_policy(P, r, gamma, V):\n    return np.zeros(len(V), int)"
    assert verdict_on(judge, improve_policy=zeros).flags == []


def test_both_lines_are_shown_where_a_factor_could_go_into_either(judge):
    source = "def q_from_v(P, r, gamma, V):\n    later = (P @ V).T\n    Q = r + later\n    return Q"
    result = verdict_on(judge, q_from_v=source).questions["q_from_v"]
    assert [place.line + 1 for place in result.places] == [p.line for p in result.other_places]


def test_a_slip_in_a_helper_costs_what_a_catalogued_one_does(judge):
    source = "def q_from_v(P, r, gamma, V):\n    return r + gamma * look(P, V)"
    helper = "def look(P, V):\n    return np.einsum('ast,t->sa', P, V - 1)"
    assert shares(judge, verdict_on(judge, helper, q_from_v=source)) == {"q_from_v": 0.75}


def test_one_patch_of_a_shared_helper_is_preferred_to_a_patch_for_each(judge):
    answers = judge.homework.answers
    helper = "def scaled(x, factor):\n    return x * factor * factor"
    replaced = {
        "q_from_v": "def q_from_v(P, r, gamma, V):\n    return r + scaled((P @ V).T, gamma)",
        "evaluate_policy": re.sub(
            r"gamma \* (\w+)", r"scaled(\1, gamma)", answers.code("evaluate_policy")
        ),
    }
    verdict = verdict_on(judge, helper, **replaced)
    assert list(shares(judge, verdict).values()) == [0.75]
    last_line = len(f"{answers.script(replaced)}\n\n\n{helper}".split("\n"))
    assert [p.line for each in verdict.questions.values() for p in each.places] == [last_line]


@pytest.mark.parametrize(
    ("old", "new", "followed"),
    [
        ("(a - 3, slip / 2)", "(a - 2, slip / 2)", True),
        ("5 * row + column", "5 * column + row", True),
        ("else s]", "and False else s]", False),
    ],
)
def test_later_answers_are_judged_on_a_students_own_model(judge, old, new, followed):
    homework = judge.homework
    (source,) = homework.assignment.experiments["grid"].solution
    verdict = grade(judge, solved(homework, grid=source.replace(old, new)))
    checks = {each.title: each for each in verdict.questions["grid"].checks}
    assert lost(verdict) == ["grid"]
    assert not checks["answer: windy_P"].passed
    assert ("follows from your windy_P" in checks["answer: windy_values"].text) == followed


def reasons_of_each_form(judge, id, step):
    """Assert that the reasons add up, and return how many marks were accounted for by parts."""
    homework, accounts = judge.homework, 0
    question = homework.question(id)
    for form in forms_of(homework.answers, id)[::step]:
        work = script_work(homework.answers.script({id: form.source}))
        result = judge.examine(work, (), [id], repair=False)[0].questions[id]
        for faults in (result.faults, []):  # the second, as if nobody had catalogued it
            result.faults = faults
            told = " ".join([*reasons(result, question), arithmetic(result, question)])
            left = question.points
            for share in re.findall(r"([\d.]+)%(?: of the rest)? for ", told):
                left *= 1 - float(share) / 100
            due = left if "takes off" in told else result.by_checks(question.points)
            if "are cut to" in told:
                due = float(re.search(r"cut to the ([\d.]+)", told)[1])
            assert result.mark(question) == pytest.approx(due, abs=0.02), told
            if "By parts" in told:
                accounts += 1
                parts = sum(map(float, re.findall(r"([\d.]+)% of the question", told)))
                assert 100 * (1 - result.evidence[-1].size) == pytest.approx(parts, abs=0.2)
                assert int(re.search(r"In all, (\d+) of", told)[1]) > 0
                for name in re.findall(r"(\w+) is right in (\d+) of \2 cases", told):
                    assert f"  {name[0]} differs" not in result.smallest_failure, told
    return accounts


def test_the_reasons_add_up_to_the_mark_and_agree_with_the_cases(judge):
    ids = ("evaluate_policy", "policy_iteration")
    assert sum(reasons_of_each_form(judge, id, step=11) for id in ids) > 2


@pytest.mark.slow
@pytest.mark.parametrize("name", ["policy-iteration", "gpi", "textbook", "learning"])
def test_the_reasons_hold_for_every_catalogued_form(name, tmp_path):
    with Judge(new_course(tmp_path, name=name), confined=True) as judge:
        assert sum(reasons_of_each_form(judge, id, step=1) for id in judge.homework.functions) > 5


@pytest.mark.parametrize("more", ["", " * (1 + 1e-4)"])
def test_a_wrong_idea_earns_nothing_for_being_near(judge, more):
    homework = judge.homework
    ideas = [
        f for f in forms_of(homework.answers, "q_from_v") if f.mistake.kind == "misunderstanding"
    ]
    assert ideas
    for form in ideas:
        source = f"{form.source.replace('q_from_v', 'idea')}\ndef q_from_v(*given):\n"
        source += f"    return np.asarray(idea(*given)){more}"
        work = script_work(homework.answers.script({"q_from_v": source}))
        result = judge.examine(work, (), ["q_from_v"], repair=False)[0].questions["q_from_v"]
        assert not result.evidence, form.mistake.id

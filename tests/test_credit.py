"""Credit for what is right in code that fails, and none for what is not there."""

import random

import pytest

from gpikit.course.assignments.known_mistakes import forms_of
from gpikit.grading.judge import Judge
from gpikit.grading.verdict import left_by
from gpikit.reports.feedback.reasons import arithmetic, reasons
from gpikit.submissions.notebook import script_work
from helpers import mistake, new_course

# It works, but on a different method from the one that is asked for, so no edit mends it.
BEST_SUCCESSOR = """
def look(P, r, gamma, V):
    best = np.sort(P * V, axis=2)[:, :, -2:]
    return r + gamma * np.sqrt(np.abs(best).sum(axis=2) + 3).T
"""


@pytest.fixture(scope="module")
def gpi(tmp_path_factory):
    with Judge(new_course(tmp_path_factory.mktemp("gpi"), name="gpi"), confined=True) as judge:
        yield judge


def verdict_on(judge, replaced, more="", repair=False):
    """Return the verdict on the model script, with functions replaced and code added."""
    source = f"{judge.homework.answers.script(replaced)}\n\n\n{more}"
    return judge.grade(script_work(source), repair=repair)


def outcome(judge, question, source, repair=False):
    """Return the share of its points that a function earns, and what the student is told."""
    result = verdict_on(judge, {question: source}, repair=repair).questions[question]
    asked = judge.homework.question(question)
    told = " ".join([*reasons(result, asked), arithmetic(result, asked)])
    return round(result.mark(asked) / asked.points, 2), told


def wrapped(source, question, body):
    """Return the function with lines added after it, which see its arguments `a` and result `x`."""
    inner = source.replace(f"def {question}(", "def inner(")
    return f"{inner}\n\n\ndef {question}(*a):\n    x = inner(*a)\n    {body}"


def model_with(judge, question, body):
    """Return the model function, wrapped in these lines."""
    return wrapped(judge.homework.answers.code(question), question, body)


@pytest.mark.parametrize(
    ("question", "body", "form"),
    [
        ("evaluate_policy", "return dict(enumerate(x))", "as a dict"),
        ("q_from_v", "return {i: x[i] for i in np.ndindex(x.shape)}", "as a dict"),
        ("q_from_v", "return x.ravel()", "in another shape"),
        ("q_from_v", "return x, x.max(axis=1)", "more comes back"),
        ("improve_policy", "return np.eye(len(a[0]))[x]", "one-hot"),
        ("improve_policy", "return x + 1", "counted from 1"),
        ("policy_iteration", "return x[2], x[0], x[1]", "in another order"),
        ("policy_iteration", "return dict(V=x[1], pi=x[0], past=x[2])", "as a dict"),
        ("policy_iteration", "return *x[:2], [{'p': p, 'v': v} for p, v in x[2]]", "history"),
    ],
)
def test_right_numbers_in_another_form_cost_a_slip(judge, question, body, form):
    share, told = outcome(judge, question, model_with(judge, question, body))
    assert share == 0.75
    assert "Right method, wrong format" in told
    assert form in told


@pytest.mark.parametrize(
    ("question", "body", "share", "words"),
    [
        (
            "value_iteration",
            "return 0 * x[0], *x[1:]",
            0.6,
            "cases (0% of the question); V is right in",
        ),
        ("value_iteration", "return x[1]", 0.4, "(40% of the question)"),
        ("actor_critic_update", "return a[0], x[1]", 0.5, "(0% of the question)"),
        ("evaluate_random_policy", "return x * 0.9993", 0.7, "very near"),
    ],
)
def test_each_part_counts_by_itself(gpi, question, body, share, words):
    found, told = outcome(gpi, question, model_with(gpi, question, body))
    assert found == share
    assert words in told


def test_two_known_mistakes_are_both_named(judge, homework):
    source = homework.answers.edited("q_from_v", {"(P @ V).T": "(V @ P).T", "gamma * ": ""})
    result = verdict_on(judge, {"q_from_v": source}).questions["q_from_v"]
    assert {fault.mistake for fault in result.faults} == {"q-transposed-P", "q-no-discount"}
    assert result.mark(homework.question("q_from_v")) == 4 * 0.75 * 0.75


def test_a_known_mistake_is_named_through_a_wrong_format(judge, homework):
    source = mistake(homework, "q-transposed-P")["q_from_v"]
    share, told = outcome(judge, "q_from_v", wrapped(source, "q_from_v", "return x.ravel()"))
    assert share == 0.56
    assert "25% for a wrong format, and 25% of the rest for a slip" in told


def test_a_name_does_not_vouch_for_a_loop_that_is_not_there(judge, homework):
    no_loop = """def policy_iteration(P, r, gamma, start):
    V = evaluate_policy(P, r, gamma, start)
    return start, V, [(start, V)]"""
    assert outcome(judge, "policy_iteration", no_loop, repair=True)[0] == 0.25
    aliased = homework.answers.edited(
        "policy_iteration", {"equal(improved, policy)": "equal(policy, policy)"}
    )
    assert outcome(judge, "policy_iteration", aliased, repair=True)[0] == 0.75


def test_loops_around_nothing_earn_nothing(judge):
    source = """def check_transitions(P):
    A, S, _ = P.shape
    for a in range(A):
        for s in range(S):
            pass"""
    assert outcome(judge, "check_transitions", source, repair=True)[0] == 0


JUNK = [
    "return np.random.rand(2)",
    "a[0][...] += 1\n    return np.random.rand(2)",
    "return np.random.rand(*np.shape(a[0]))",
    "return a[0]",
    "return a",
    "return [np.zeros(np.shape(each)) for each in a]",
    "return np.random.randint(0, 2, len(a[-1]) if np.ndim(a[-1]) else 3)",
    "return np.zeros(len(a[1]), int), np.ones(len(a[1])), 1",
    "return np.ones(np.shape(a[0])) / np.shape(a[0])[-1]",
    "return {'policy': a[-1], 'V': 0 * a[0][0], 'history': []}",
]


@pytest.mark.parametrize("body", JUNK)
@pytest.mark.sampled
def test_junk_earns_nothing(judge, gpi, body):
    for each in (judge, gpi):
        junk = {name: f"def {name}(*a):\n    {body}" for name in each.homework.functions}
        assert verdict_on(each, junk).score(each.homework.autograded) == 0


FURTHER_FAULTS = [
    "a[0][...] += 1\n    return x",
    "return (*x[:-1], None) if isinstance(x, tuple) else x + 0.37",
    "return dict(enumerate(x))",
    "return x if len(a[0]) != 2 else None",
]


@pytest.mark.parametrize("seed", range(2))
@pytest.mark.sampled
def test_adding_a_fault_never_raises_a_mark(judge, homework, seed):
    draws = random.Random(seed)
    for question in ("q_from_v", "evaluate_policy", "improve_policy", "policy_iteration"):
        check = next(check for check in homework.function_checks if check.question == question)
        ending = [f for f in forms_of(homework.answers, question) if f.mistake.kind != "rule"]
        form = draws.choice([f for f in ending if f.observe(check.cases[0]).outcome.returned])
        before, _ = outcome(judge, question, form.source)
        for body in draws.sample(FURTHER_FAULTS, 2):
            after, _ = outcome(judge, question, wrapped(form.source, question, body))
            assert after <= before, (form.mistake.id, body)


def test_a_price_that_the_instructor_has_set_stands(tmp_path):
    prices = "[policy-iteration.deductions]\niteration-one-switch = 1"
    homework = new_course(tmp_path, more=prices)
    with Judge(homework, confined=False) as judge:
        verdict = verdict_on(judge, mistake(homework, "iteration-one-switch"))
    result = verdict.questions["policy_iteration"]
    question = homework.question("policy_iteration")
    # But for that price, the evidence would have left more than the checks give.
    assert left_by(result.evidence, question) > result.score(question.points)
    assert result.mark(question) == result.score(question.points)


def test_a_helper_that_no_edit_mends_is_charged_once(gpi):
    answers = gpi.homework.answers
    replaced = {
        "advantages": answers.edited(
            "advantages", {"r + gamma * (P @ V).T": "look(P, r, gamma, V)"}
        ),
        "value_iteration": answers.edited(
            "value_iteration", {"new = (r + gamma * (P @ V).T)": "new = look(P, r, gamma, V)"}
        ),
        # It names the helper, but never runs it.
        "sarsa_update": "def sarsa_update(*a):\n    return look(*a) if not a else None",
    }
    results = verdict_on(gpi, replaced, BEST_SUCCESSOR, repair=True).questions
    waiting = {id: (r.shared_helper, r.charged_to) for id, r in results.items() if r.needs_a_person}
    assert waiting == {"value_iteration": ("look", "advantages")}


def test_the_staffs_function_stands_in_for_a_helper_that_does_its_job(judge, homework):
    replaced = {
        "q_from_v": "def q_from_v(P, r, gamma, V):\n    return look(P, r, gamma, V)",
        "improve_policy": homework.answers.code("improve_policy").replace("q_from_v(", "look("),
    }
    results = verdict_on(judge, replaced, BEST_SUCCESSOR, repair=True).questions
    marks = {q.id: results[q.id].mark(q) / q.points for q in homework.of_kind("function")}
    assert [id for id, share in marks.items() if share < 1] == ["q_from_v"]
    assert not any(result.needs_a_person for result in results.values())


def test_a_cache_with_too_short_a_key_is_no_replay(judge, homework):
    source = homework.answers.code("q_from_v").replace("def q_from_v(", "def inner(")
    source += """\n
known = {}
def q_from_v(P, r, gamma, V):
    return known.setdefault((P.shape, gamma, str(r.dtype)), inner(P, r, gamma, V))"""
    verdict = verdict_on(judge, {"q_from_v": source})
    assert not verdict.questions["q_from_v"].passed
    assert verdict.flags == []


def test_a_change_that_is_reset_for_each_state_is_caught(gpi):
    last_only = {"np.abs(new - V).max()": "np.abs(new - V)[-1]"}
    source = gpi.homework.answers.edited("value_iteration", last_only)
    assert outcome(gpi, "value_iteration", source)[0] == 0.75


def test_a_validator_that_two_functions_share_is_charged_once(judge, homework):
    validate = """def validate(P):
    if P.ndim != 3 or P.shape[1] != P.shape[2] or not np.isfinite(P).all() or P.min() < 0:
        raise ValueError
    for block in P:
        if abs(block.sum() - len(block)) > 1e-6:
            raise ValueError"""
    replaced = {
        "check_transitions": "def check_transitions(P):\n    validate(P)",
        "evaluate_policy": homework.answers.code("evaluate_policy").replace(
            "check_transitions(", "validate("
        ),
    }
    results = verdict_on(judge, replaced, validate, repair=True).questions
    lost = [q.id for q in homework.autograded if results[q.id].mark(q) < q.points]
    assert [id for id in lost if id in homework.functions] == ["check_transitions"]


@pytest.mark.parametrize(
    "helper",
    [
        "def look(P, r, V):\n    return r + (P @ V).T / 2",
        "def lookk(P, r, gamma, V):\n    return r + gamma * (P @ V).T",
        "import functools\nlook = functools.partial(lambda P, r, g, V: r + np.cos(P @ V).T)",
    ],
)
def test_a_helper_that_is_never_entered_is_charged_once_too(gpi, helper):
    answers, call = gpi.homework.answers, "look(P, r, gamma, V)"
    replaced = {
        "advantages": answers.edited("advantages", {"r + gamma * (P @ V).T": call}),
        "value_iteration": answers.edited(
            "value_iteration", {"(r + gamma * (P @ V).T).m": f"{call}.m"}
        ),
    }
    result = verdict_on(gpi, replaced, helper, repair=True).questions["value_iteration"]
    assert result.charged_to == "advantages"


@pytest.mark.parametrize(
    ("question", "guess", "share"),
    [
        ("evaluate_random_policy", "r.mean(1) / (1 - gamma)", 0.06),
        ("advantages", "r - r.mean(1, keepdims=True)", 0),
    ],
)
def test_a_rule_of_thumb_that_ignores_the_model_earns_little(gpi, question, guess, share):
    source = f"def {question}(P, r, gamma, pi):\n    return {guess}"
    assert outcome(gpi, question, source, repair=True)[0] == share

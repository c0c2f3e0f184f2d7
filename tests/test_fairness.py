"""One fault, one deduction; and feedback that names a mistake or does not guess."""

import pytest

from gpikit.course.assignments.known_mistakes import Program
from gpikit.course.variants.store import Store
from gpikit.submissions.notebook import script_work
from helpers import grade, lost, mistake, solved, texts

HANGS = "def evaluate_policy(P, r, gamma, policy):\n    while True:\n        pass"


@pytest.mark.parametrize(
    "id",
    [
        "check-always-raises",
        "q-transposed-result",
        "evaluate-sign",
        "improve-random-on-tie",
        "iteration-one-round",
        "modified-in-place",
    ],
)
def test_a_mistake_is_named_and_charged_once(hasty, id):
    wrong = mistake(hasty.homework, id)
    record = grade(hasty, solved(hasty.homework, **wrong))
    assert lost(record) == list(wrong)
    assert record.questions[lost(record)[0]].mistake == id


def test_the_time_that_calls_take_to_reach_a_stand_in_is_not_the_students(hasty):
    calls_often = (
        "calls = [6000]\n"  # once only, which keeps the test short
        "def improve_policy(P, r, gamma, V):\n"
        "    for _ in range(calls.pop() if calls else 1):\n"
        "        Q = q_from_v(P, r, gamma, V)\n"
        "    return (Q.max(axis=1, keepdims=True) - Q <= 1e-9).argmax(axis=1)\n"
    )
    wrong = mistake(hasty.homework, "q-transposed-result")
    record = grade(hasty, solved(hasty.homework, **wrong, improve_policy=calls_often))
    assert lost(record) == ["q_from_v"]


@pytest.mark.parametrize("source", [HANGS, "pass", "evaluate_policy = 3"])
def test_a_helper_that_hangs_or_is_missing_is_stood_in_for(hasty, source):
    record = grade(hasty, solved(hasty.homework, evaluate_policy=source))
    assert lost(record) == ["evaluate_policy"]
    assert "stood in for yours in policy_iteration, so" in texts(record, "evaluate_policy")
    assert sum(len(result.notes) for result in record.questions.values()) == 1
    assert not record.questions["evaluate_policy"].mistake


def test_two_faults_are_both_named(judge, homework):
    wrong = mistake(homework, "evaluate-transposed") | mistake(homework, "iteration-start-ignored")
    record = grade(judge, solved(homework, **wrong))
    assert [record.questions[id].mistake for id in lost(record)] == [
        "evaluate-transposed",
        "iteration-start-ignored",
    ]


def test_no_function_earns_from_its_own_staff_version(hasty):
    circular = {
        "evaluate_policy": "def evaluate_policy(P, r, g, pi):\n    return policy_iteration(P, "
        "r, g, pi)[2][0][1]",
        "q_from_v": "def q_from_v(*a):\n    return improve_policy.line.ask(['q_from_v', *a]).value",
    }
    record = grade(hasty, solved(hasty.homework, **circular))
    assert [record.questions[id].score(1) for id in circular] == [0, 0]


def test_a_stand_in_lends_only_what_failed(judge, homework):
    thief = (
        "def policy_iteration(*a):\n"
        "    return evaluate_policy.line.ask(['policy_iteration', *a]).value"
    )
    record = grade(judge, solved(homework, evaluate_policy="pass", policy_iteration=thief))
    assert record.questions["policy_iteration"].score(1) == 0


def test_stand_ins_keep_the_students_own_names_and_containers(judge, homework):
    own = {
        "improve_policy": "def improve_policy(T, R, g, values, eps=0):\n    return [0] * len(R)",
        "policy_iteration": """def policy_iteration(P, r, gamma, start):
    policy, old, history = list(start), None, []
    while policy != old:
        history.append((policy, V := evaluate_policy(P, r, gamma, policy)))
        old, policy = policy, improve_policy(P, r, values=V, g=gamma, eps=1e-9)
    return policy, V, history""",
    }
    assert lost(grade(judge, solved(homework, **own))) == ["improve_policy"]


def test_code_that_allows_for_its_own_helpers_quirk_keeps_its_marks(hasty):
    homework = hasty.homework
    turned = {"q_from_v(P, r, gamma, V)": "q_from_v(P, r, gamma, V).T"}
    own = {
        name: homework.answers.edited(name, turned)
        for name in ("improve_policy", "modified_policy_iteration")
    }
    source = homework.answers.script(own | mistake(homework, "q-transposed-result"))
    record = hasty.grade(script_work(source))
    assert [id for id in lost(record) if id in homework.assignment.functions] == ["q_from_v"]


def test_an_option_that_returns_more_still_works_under_a_stand_in(judge, homework):
    own = {
        "improve_policy": """def improve_policy(P, r, gamma, V, return_q=False):
    Q = q_from_v(P, r, gamma, V)
    return (Q.argmax(1), Q) if return_q else Q.argmax(1)""",
        "modified_policy_iteration": homework.answers.edited(
            "modified_policy_iteration",
            {
                "policy = improve_policy(P, r, gamma, V)": "policy, _ = improve_policy(P, r, "
                "gamma, V, True)"
            },
        ),
    }
    assert lost(grade(judge, solved(homework, **own))) == ["improve_policy"]


def test_a_function_that_is_defined_below_the_experiments_costs_them_nothing(judge, homework):
    late = homework.answers.code("policy_iteration")
    assert lost(grade(judge, solved(homework, policy_iteration="pass", after=late))) == []


def test_an_experiment_cannot_spoil_the_problem_for_the_next(judge, homework):
    assert lost(grade(judge, solved(homework, shift="my_r[:, 1] += 9"))) == ["shift"]
    record = grade(judge, solved(homework, shift="my_r = my_r + [0, 9]"))
    assert "my_r is not as it was handed out" in record.remarks[-1]


def test_a_slow_but_right_helper_costs_nothing(hasty):
    slow = hasty.homework.answers.edited(
        "evaluate_policy", {"return V": "sum(range(len(r) ** 3 * 30))\nreturn V"}
    )
    assert lost(grade(hasty, solved(hasty.homework, evaluate_policy=slow))) == []


def test_a_typed_number_that_follows_from_a_named_mistake_is_accepted(judge, homework):
    wrong = mistake(homework, "modified-sweep-count")
    # The student runs the experiment with their faulty function, and types in what it gave.
    theirs = Program(homework.answers, wrong["modified_policy_iteration"]).namespace
    theirs |= Store(homework).shared.problem.variables
    exec(homework.answers.code("work"), theirs)
    typed = f"sweeps_by_m = {theirs['sweeps_by_m']}\nbackups_by_m = {theirs['backups_by_m']}"
    guessed = "sweeps_by_m = backups_by_m = [1, 2, 3, 4, 5]"

    assert lost(grade(judge, solved(homework, work=typed, **wrong))) == list(wrong)
    assert lost(grade(judge, solved(homework, work=typed))) == ["work"]
    assert lost(grade(judge, solved(homework, work=guessed, **wrong))) == [*wrong, "work"]


@pytest.mark.parametrize(
    ("id", "score"), [("iteration-changes-arguments", 8.34), ("iteration-history-length", 5.01)]
)
def test_a_small_slip_costs_a_part_of_the_question(judge, homework, id, score):
    record = grade(judge, solved(homework, **mistake(homework, id)))
    assert record.questions["policy_iteration"].score(10) == score


def test_an_unknown_mistake_is_described_and_not_named(judge, homework):
    odd = homework.answers.edited("evaluate_policy", {"return V": "return V + np.arange(len(V))"})
    record = grade(judge, solved(homework, evaluate_policy=odd))
    assert not record.questions["evaluate_policy"].hint
    assert "expected  [23.7076" in texts(record, "evaluate_policy")
    assert "yours     [23.7076" in texts(record, "evaluate_policy")


def test_an_exception_gives_the_cell_and_line(judge, homework):
    record = grade(
        judge,
        solved(
            homework,
            before="def inner():\n    return 1 / 0",
            q_from_v="q_from_v = lambda *a: inner()",
        ),
    )
    assert "ZeroDivisionError" in texts(record, "q_from_v")
    assert "cell 1, line 2: return 1 / 0" in texts(record, "q_from_v")


def test_an_accident_is_not_validation(judge, homework):
    accident = (
        "def check_transitions(P):\n    if not (P >= 0).all() or abs(P.sum(-1) - 1).max() > 1e-6:\n"
        "        np.linalg.inv(np.zeros((2, 2)))"
    )
    record = grade(judge, solved(homework, check_transitions=accident))
    assert record.questions["check_transitions"].score(1) == 0


def test_a_syntax_error_in_a_script_costs_one_function(judge, homework):
    source = homework.answers.script(
        {"improve_policy": "def improve_policy(P, r, gamma, V)\n    pass"}
    )
    record = judge.grade(script_work(source))
    assert [id for id in lost(record) if id in homework.assignment.functions] == ["improve_policy"]
    assert "SyntaxError" in record.remarks[0]


def test_a_caller_may_rely_on_a_lax_validator_returning_true(judge, homework):
    lax = "def check_transitions(P):\n    return True"
    asserting = homework.answers.edited(
        "evaluate_policy", {"check_transitions(P)": "assert check_transitions(P)"}
    )
    verdict = grade(judge, solved(homework, check_transitions=lax, evaluate_policy=asserting))
    assert lost(verdict) == ["check_transitions"]


# A faulty check_transitions, which lets NaN through and returns something.
LAX = """def check_transitions(P):
    if (abs(P.sum(axis=-1) - 1) > 1e-6).any():
        raise ValueError
    return {}"""
TAKES_LISTS = """def q_from_v(P, r, gamma, V):
    return np.array(r) + gamma * (np.array(P) @ V).T + 1e-3 * np.arange(len(P))"""


@pytest.mark.parametrize(
    ("helper", "caller", "edit"),
    [
        (
            LAX.format("True"),
            "evaluate_policy",
            {"check_transitions(P)": "assert check_transitions(P)"},
        ),
        (LAX.format("P"), "evaluate_policy", {"check_transitions(P)": "P = check_transitions(P)"}),
        (TAKES_LISTS, "improve_policy", {"q_from_v(P, r,": "q_from_v(P.tolist(), r.tolist(),"}),
    ],
)
def test_a_stand_in_keeps_the_habits_that_a_caller_relies_on(hasty, helper, caller, edit):
    name = helper.split()[1].partition("(")[0]
    answers = {name: helper, caller: hasty.homework.answers.edited(caller, edit)}
    assert lost(grade(hasty, solved(hasty.homework, **answers))) == [name]

"""The faulty line, one deduction for one fault, and deductions by kind."""

import ast
import json

import pytest

from gpikit.common.errors import KitError
from gpikit.common.files import write_tree
from gpikit.grading.judge import Judge
from gpikit.grading.repair.patches import Patcher
from gpikit.grading.repair.search import Search
from gpikit.reports.feedback.gradescope_results import results
from gpikit.submissions.notebook import script_work
from gpikit.workflows.mutants import mutants_of
from helpers import grade, lost, mistake, new_course, rows, solved, succeeding, texts

LOOK = """def look(P, r, g, V):
    Q = np.zeros(r.shape)
    for s in range(len(r)):
        for a in range(len(P)):
            Q[s, a] = r[s, a] + 2 * g * P[a, s] @ V / 3
    return Q"""


@pytest.fixture(scope="module")
def gpi(tmp_path_factory):
    with Judge(new_course(tmp_path_factory.mktemp("gpi"), name="gpi"), confined=True) as judge:
        yield judge


def graded(judge, edits, more=""):
    """Grade the model script, with code added and pieces replaced.

    Return the marks that are not full as shares, the lines that are pointed at, and the verdict.
    """
    source = f"{judge.homework.answers.script()}\n\n\n{more}"
    for old, new in edits.items():
        assert old in source
        source = source.replace(old, new)
    verdict = judge.grade(script_work(source))
    lines = source.split("\n")
    shares = {}
    pointed_at = []
    for question in judge.homework.of_kind("function"):
        result = verdict.questions[question.id]
        if result.mark(question) < question.points:
            shares[question.id] = round(result.mark(question) / question.points, 2)
        pointed_at += [lines[place.line - 1].strip() for place in result.places]
    return shares, pointed_at, verdict


@pytest.mark.parametrize(
    ("old", "new", "question", "share"),
    [
        ("    return V\n", "    return V[:, None]\n", "evaluate_policy", 0.75),
        ("r + gamma * next_value", "r - gamma * next_value", "q_from_v", 0.75),
        ("row_error.max() > 1e-6", "row_error.max() < 1e-6", "check_transitions", 0.75),
        ("tied.argmax(axis=1)", "tied.argmax(axis=2)", "improve_policy", 0.75),
        ("P[actions, states]", "P[states, actions]", "evaluate_policy", 0.75),
    ],
)
def test_the_line_is_found_and_the_cost_bounded(judge, old, new, question, share):
    shares, (line,), _ = graded(judge, {old: new})
    assert shares == {question: share}
    assert new.strip() in line


def test_a_fault_in_a_private_helper_is_charged_once_and_another_still_costs(gpi):
    edits = {
        "r + gamma * (P @ V).T": "look(P, r, gamma, V)",
        "(r[s] + gamma * P[:, s] @ V)": "look(P, r, gamma, V)[s]",
        "sweeps + 1": "sweeps + 2",
    }
    shares, lines, verdict = graded(gpi, edits, LOOK)
    assert shares == {"advantages": 0.75, "value_iteration": 0.75}
    assert lines == [LOOK.split("\n")[4].strip(), "V, sweeps = new, sweeps + 2"]
    assert verdict.questions["generalized_policy_iteration"].charged_to == "advantages"


def test_a_helper_file_is_searched_too(gpi):
    own = gpi.homework.answers.edited(
        "advantages", {"r + gamma * (P @ V).T": "look(P, r, gamma, V)"}
    )
    files = {"mine.py": f"import numpy as np\n{LOOK}".encode()}
    verdict = grade(gpi, solved(gpi.homework, "from mine import look", advantages=own), files)
    assert list(map(str, verdict.questions["advantages"].places)) == ["mine.py, line 6"]


def test_of_two_faults_one_is_cured_and_the_other_named(judge):
    edits = {"r + gamma * next_value": "r - gamma * next_value", "(P @ V).T": "(V @ P).T"}
    shares, lines, verdict = graded(judge, edits)
    assert (shares, len(lines)) == ({"q_from_v": 0.56}, 2)
    assert [fault.mistake for fault in verdict.questions["q_from_v"].faults] == [
        "",
        "q-transposed-P",
    ]


@pytest.mark.parametrize(
    ("question", "body"),
    [
        ("q_from_v", "return a[1]"),
        ("q_from_v", "return a[1] + 0 * a[2] * (a[0] @ a[3]).T[0, 0]"),
        ("q_from_v", "a[1][...] = a[1] ** 3\n    return a[1] + 1"),
        ("check_transitions", "for row in a[0]:\n        pass"),
        ("check_transitions", "raise ValueError"),
        ("improve_policy", "return np.full(len(a[1]), len(a[0]) - 1)"),
        ("evaluate_policy", "check_transitions(a[0])\n    return np.zeros(len(a[1]))"),
        ("policy_iteration", "check_transitions(a[0])\n    return a[3], np.zeros(len(a[1])), []"),
    ],
)
def test_a_stub_gains_nothing(judge, homework, question, body):
    verdict = grade(judge, solved(homework, **{question: f"def {question}(*a):\n    {body}"}))
    assert verdict.questions[question].mark(homework.question(question)) == 0


def test_right_code_is_not_searched(judge, homework, monkeypatch):
    monkeypatch.setattr(Search, "cure", None)
    assert lost(grade(judge, solved(homework))) == []


def test_a_wrong_stopping_rule_is_no_failure_to_refuse(judge, homework):
    verdict = grade(judge, solved(homework, **mistake(homework, "modified-stops-on-policy")))
    result = verdict.questions["modified_policy_iteration"]
    assert all(check.passed for check in result.checks if "broken" in check.title)
    assert result.mark(homework.question("modified_policy_iteration")) == 11 / 2


def test_an_endless_loop_is_shown_at_the_loop(hasty):
    _, lines, verdict = graded(hasty, {"        policy = improved\n": "        best = improved\n"})
    assert "not got past line 44: while True:" in texts(verdict, "policy_iteration")
    assert lines == ["best = improved"]


def test_nothing_of_the_search_is_visible_before_release(judge, homework):
    tests = results(homework, graded(judge, {"r + gamma *": "r - gamma *"})[2])["tests"]
    line = homework.answers.script().partition("r + gamma *")[0].count("\n") + 1
    (told,) = [test for test in tests if "places" in test["extra_data"]]
    assert (told["visibility"], told["extra_data"]["places"]) == (
        "after_published",
        [{"line": line}],
    )
    assert told["score"] == 3
    assert "One change" in told["output"]
    assert "r + gamma" not in json.dumps(tests)


def test_shares_change_without_running_code_again(course):
    data = solved(course, **mistake(course, "q-no-discount"))
    write_tree(course.folder, {"in/ann.ipynb": data})
    succeeding(course.folder, "grade", "in")
    page = (course.folder / "grades/students/ann/feedback.html").read_text()
    assert page.count('class="here">    ') == 1
    for setting, mark in {"": "3", "slip = 1": "0", "q-no-discount = 0.0001": "3.99"}.items():
        new_course(course.folder, more=f"[policy-iteration.deductions]\n{setting}")
        succeeding(course.folder, "marks")
        assert rows(course.folder / "grades/grades.csv")["ann"]["q_from_v"] == mark
    with pytest.raises(KitError, match="Did you mean q-no-discount"):
        new_course(course.folder, more="[policy-iteration.deductions]\nq-no-discont = 0.5")


def test_every_patch_is_python(homework):
    # A letter of two bytes would shift any patch that took bytes for characters.
    source = homework.answers.code("policy_iteration").replace("history", "é")
    patches = list(Patcher(source, ast.parse(source).body[0]).patches())
    assert len(patches) == 1334
    for patch in patches:
        ast.parse(patch.applied(source))  # raises unless it is Python


@pytest.mark.filterwarnings("error")
def test_mutants_are_tried_quietly_on_cases_that_hold_infinities(homework):
    assert mutants_of(homework, homework.question("check_transitions")).missed == []

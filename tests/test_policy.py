"""The grading policy of docs/marking.md: a mark depends on the code alone."""

import pickle

import psutil
import pytest

from gpikit.grading.judge import Judge
from gpikit.reports.feedback.gradescope_results import results
from gpikit.sandbox.child.newer_syntax import _transformer
from gpikit.sandbox.limits import Limits
from gpikit_assignments.coursekit.cases import Refusal, Rounds
from helpers import FULL, grade, lost, mistake, new_course, solved, starting, texts

BURN = """import time
def burn(seconds):
    end = time.process_time() + seconds
    while time.process_time() < end:
        pass
"""
ENDLESS = "while True: pass"


@pytest.fixture(scope="module")
def brisk(tmp_path_factory):
    """Yield a judge with the default limits, to a scale of one in five."""
    limits = "[limits]\n"
    for key in ("statement_seconds", "call_seconds", "notebook_seconds", "question_seconds"):
        limits += f"{key} = {getattr(Limits(), key) / 5:.2f}\n"
    with Judge(new_course(tmp_path_factory.mktemp("brisk"), more=limits), confined=True) as judge:
        yield judge


def marks(judge, data, files=None):
    """Return what the checks give a notebook, by question."""
    record = grade(judge, data, files)
    return {q.id: record.questions[q.id].score(q.points) for q in judge.homework.autograded}


def test_a_hang_costs_what_an_exception_costs_however_many_there_are(brisk):
    homework = brisk.homework
    hanging, raising = (
        solved(homework, **starting(homework, "improve_policy", f"if len(P) != 2:\n    {what}"))
        for what in (ENDLESS, "1 / 0")
    )
    earned = marks(brisk, raising)
    assert marks(brisk, hanging) == earned
    assert earned["improve_policy"] == 1.2


def test_three_hanging_functions_leave_time_for_the_rest(brisk):
    names = ["check_transitions", "evaluate_policy", "policy_iteration"]
    hanging = {name: f"def {name}(*arguments):\n    {ENDLESS}" for name in names}
    assert lost(grade(brisk, solved(brisk.homework, **hanging))) == names


def test_a_call_has_its_full_time_after_others_have_run_out(brisk):
    homework = brisk.homework
    slow = "if gamma == 0.99: burn(0.4)"
    hanging, raising = (
        solved(homework, BURN, **starting(homework, "q_from_v", f"if len(r) == 16:\n {what}", slow))
        for what in (ENDLESS, "1 / 0")
    )
    earned = marks(brisk, raising)
    assert marks(brisk, hanging) == earned
    assert earned["q_from_v"] == 2.67


def test_one_questions_time_is_not_taken_from_another(brisk):
    homework = brisk.homework
    own = starting(homework, "check_transitions", "if len(P) == 1:", f"    {ENDLESS}")
    own |= starting(homework, "q_from_v", "burn(0.4)")
    own |= starting(homework, "improve_policy", "if len(r) == 16: burn(0.4)")
    record = grade(brisk, solved(homework, BURN, **own))
    assert lost(record) == ["check_transitions", "q_from_v"]


@pytest.mark.slow
def test_slow_cells_cost_nothing_though_each_retry_runs_them(brisk):
    homework = brisk.homework
    wrong = mistake(homework, "q-no-discount") | mistake(homework, "improve-no-tolerance")
    slow = solved(homework, f"{BURN}burn(0.5)\nburn(0.5)\nburn(0.4)", **wrong)
    assert marks(brisk, slow) == marks(brisk, solved(homework, **wrong))


def test_a_statement_has_its_full_time_after_others_have_run_out(brisk):
    before = f"{BURN}" + f"{ENDLESS}\n" * 3
    answer = f"if True:\n    burn(0.4)\n    shift = 1\n{brisk.homework.answers.code('shift')}"
    data = solved(brisk.homework, before, shift=f"{answer}\nsmallest_shift *= shift")
    assert lost(grade(brisk, data)) == []


@pytest.mark.parametrize("pace", ["pass", "burn(0.002)"])
def test_a_sound_helper_is_stood_in_for_only_when_time_runs_out(brisk, pace):
    homework = brisk.homework
    refusing = starting(homework, "evaluate_policy", pace, "if len(r) > 100: raise ValueError")
    assert marks(brisk, solved(homework, BURN, **refusing))["policy_iteration"] == 8.88


def test_code_under_a_while_loop_is_not_traced(judge, homework):
    # Tracing makes plain Python several times slower, so a right answer could run out of time.
    source = """import sys
def work():
    for _ in range(3_000_000):
        assert sys.gettrace() is None
while True:
    work()
    break"""
    assert grade(judge, solved(homework, before=source)).remarks == []


def test_blocked_code_is_charged_where_every_process_seems_to_run(brisk, monkeypatch):
    monkeypatch.setattr(psutil.Process, "status", lambda _: psutil.STATUS_RUNNING)
    polling = "import threading\nwhile True: threading.Event().wait(0.01)"
    record = grade(brisk, solved(brisk.homework, polling))
    assert lost(record) == []
    assert "ran out of time" in record.remarks[0]


def test_a_notebook_that_the_grader_gives_up_on_waits_for_a_person(brisk, monkeypatch):
    monkeypatch.setattr("gpikit.grading.notebook.RUNS", 0.1)
    record = grade(brisk, solved(brisk.homework, f"{ENDLESS}\n" * 3))
    assert record.status == "graded"
    for question in brisk.homework.autograded:
        assert "more time" in record.questions[question.id].obstacle


def replay(homework, functions):
    """Return a notebook that looks its results up in a table of public cases, and that table."""

    def value(expected):
        if isinstance(expected, dict):
            return [value(part) for part in expected.values()]
        if isinstance(expected, Rounds):
            return list(zip(*expected.columns.values(), strict=True))
        return expected if hasattr(expected, "dtype") else 0

    table = {}
    for check in homework.siblings:
        for case in check.cases:
            call = case.name, repr([*case.arguments.values()])
            table[call] = None if isinstance(case.expected, Refusal) else value(case.expected)
    source = """def {0}(*arguments):
    if (known := table.get(({0!r}, repr([*arguments])))) is None:
        raise ValueError
    return known"""
    before = "import pickle\ntable = pickle.load(open('table', 'rb'))"
    data = solved(homework, before, **{name: source.format(name) for name in functions})
    return data, {"table": pickle.dumps(table)}


@pytest.mark.parametrize(("name", "passed"), [("policy-iteration", 25), ("gpi", 35)])
def test_replay_earns_nothing(tmp_path, name, passed):
    homework = new_course(tmp_path, name=name)
    functions = homework.functions
    with Judge(homework, confined=True) as judge:
        record = grade(judge, *replay(homework, functions))
    # The table works: it passes public checks. They count for nothing all the same.
    assert sum(c.passed for id in functions for c in record.questions[id].checks) == passed
    assert [record.questions[id].score(10) for id in functions] == [0] * len(functions)
    assert "published numbers only" in record.flags[0]
    tests = results(homework, record)["tests"]
    assert round(sum(t["score"] for t in tests if t["extra_data"]["question"] in functions), 2) == 0
    assert all(t["score"] >= 0 for t in tests if t["visibility"] == "visible")


def test_a_public_check_stands_where_only_the_harder_hidden_one_fails(judge, homework):
    capped = starting(homework, "policy_iteration", "assert len(r) < 50")
    assert marks(judge, solved(homework, **capped))["policy_iteration"] == 8.88


@pytest.mark.parametrize(
    "line",
    [
        'assert f"{ {"k": 1}["k"] }" == "1"',
        'assert ("a" f"{"b"!r:>{2 + 2}}" "{c}") == "a \'b\'{c}"',
        'assert f"{"\\n".join("ab")=}" == \'"\\\\n".join("ab")=\\\'a\\\\nb\\\'\'',
        "def first[T](items: list[T]) -> T: return items[0]",
        "type Vector = list[float]",
        "try: pass\n    except KeyError, ValueError: pass",
    ],
)
def test_newer_syntax_is_graded(judge, homework, line):
    source = homework.answers.code("q_from_v").replace(":\n", f":\n    {line}\n", 1)
    record = grade(judge, solved(homework, q_from_v=f"%time 1\n{source}"))
    assert lost(record) == record.remarks == []


@pytest.mark.parametrize(
    "text",
    ['f"{x}{{}}"', 'rf"\\d{x!s:^5}"', 'f"{x=}"', 'f"{x = :.2f}"', "f'''{x:{x}}\n''' 'a' f'{x, x}'"],
)
def test_a_backported_string_has_its_old_value(text):
    import libcst

    backported = libcst.parse_module(text).visit(_transformer()).code
    assert ".format" in backported
    assert eval(backported, {"x": 3}) == eval(text, {"x": 3})


def test_top_level_await_is_graded(judge, homework):
    before = "import asyncio\nasync def later(x):\n    await asyncio.sleep(100)\n    return x"
    after = "kept = sweeps_by_m\ndel sweeps_by_m\nsweeps_by_m, = await asyncio.gather(later(kept))"
    record = grade(judge, solved(homework, before, after))
    assert lost(record) == record.remarks == []


POOL = "from multiprocessing import Pool\nwith Pool(2) as pool:\n    found = pool.map(abs, [1])"


@pytest.mark.parametrize(
    ("question", "source", "cause"),
    [
        ("work", f"{POOL}\nsweeps_by_m = found", "another process"),
        (
            "work",
            "import absent\nn = []\nfor m in absent.ms: n.append(m)\nsweeps_by_m = n",
            "absent",
        ),
        ("work", "sweeps_by_m = np.load('left at home.npy')", "left at home"),
        ("q_from_v", "from absent import jit\n@jit\ndef q_from_v(*a): pass", "absent"),
        ("q_from_v", "from absent import *\ndef q_from_v(*a): return dot(*a)", "absent"),
        ("q_from_v", "def q_from_v(*a):\n    return random.from_the_future(*a)", "from_the_future"),
    ],
)
def test_what_cannot_be_run_here_is_flagged_with_its_cause(
    judge, homework, question, source, cause
):
    record = grade(judge, solved(homework, **{question: source}))
    assert [id for id, result in record.questions.items() if result.obstacle] == [question]
    assert cause in record.questions[question].obstacle


def test_an_obstacle_that_costs_nothing_holds_nothing(judge, homework):
    wrong = mistake(homework, "q-no-discount")
    record = grade(judge, solved(homework, f"import absent\nabsent.style()\n{POOL}", **wrong))
    assert not any(result.obstacle for result in record.questions.values())
    assert record.flags == []
    assert "could not be run" not in texts(record, "q_from_v")
    assert sum(marks(judge, solved(homework, POOL)).values()) == FULL

"""Starter code, and checks that an instructor writes as tests."""

import contextlib
import json
import subprocess
import sys

import pytest

from gpikit.common.errors import KitError
from gpikit.course.builds.as_built import built_homework
from gpikit.course.lessons.notebook import notebook_bytes
from gpikit.grading.judge import Judge
from gpikit.grading.verdict import Status
from gpikit.release.build import build
from gpikit.submissions.notebook import read_work
from gpikit.workflows.verify import verify
from helpers import grade, lost, no_progress, on_gradescope, texts
from manual import EXAMPLES, cells_of, course_with, solved

HEAD = '"""A question."""\nimport numpy as np\nTITLE, POINTS = "A title", 4\n'
FILES = {
    "requirements.txt": "pytest\npandas\n",
    "questions/root.py": EXAMPLES["questions/root.py"],
    "questions/side.py": HEAD
    + '''
ORDER_NOTE = "the diagonal of a unit square, scaled"
def side(a, b):
    squares = a * a + b * b  # SOLUTION
    return root(squares)
def test_public_drawn(student, rng, points=1):
    a = rng.uniform(1, 2)
    assert np.isclose(student.side(a, 0), a)
def test_model(student, rng, points=3):
    a, b = rng.uniform(1, 9, 2)
    np.testing.assert_allclose(student.side(a, b), side(a, b))
def slip_sum(a, b):
    """Square each side first."""
    return root(a + b)
''',
    "questions/Stack.py": HEAD
    + """
import pytest
class Stack:
    def __init__(self):
        self.items = []
    def push(self, item):
        self.items.append(item)  # SOLUTION
    def pop(self):
        # BEGIN SOLUTION
        return self.items.pop()
        # END SOLUTION
    def drain(self, rng, log):
        while self.items:
            log.add(rng.integers(9))
            yield self.pop()
class Log:
    count = 0
    def add(self, _):
        self.count += 1
def test_order(student, rng):
    stack, log = student.Stack(), Log()
    assert isinstance(stack, student.Stack)
    for item in (1, "two", (3.0, None)):
        stack.push(item)
    assert "two" in stack.items
    assert list(stack.drain(rng, log)) == [(3.0, None), "two", 1]
    assert log.count == 3
    with pytest.raises(IndexError):
        stack.pop()
""",
    "questions/clip.py": HEAD
    + """
def clip(x):
    if x > 1:
        x = 1.0  # SOLUTION
    return x
def cases_small(rng):
    yield rng.uniform(0, 1)
def cases_large(rng):
    yield rng.uniform(2, 3)
def test_public_edge(student):
    assert student.clip(1.5) == 1
""",
    "questions/brighten.py": HEAD
    + """
def brighten(image, amounts):
    return np.clip(image.astype(int) + sum(amounts), 0, 255).astype(np.uint8)
def test_saturates(student):
    image = np.array([[250, 1]], np.uint8)
    result = student.brighten(image, (n for n in (4, 6)))
    assert result.dtype == np.uint8
    assert result.tolist() == [[255, 11]]
""",
    "questions/same.py": HEAD
    + """
import pandas as pd
def same(value):
    return value.copy()
def test_tables(student):
    table = pd.DataFrame({
        "k": list("aba"), "n": np.array([1, 2, 3], np.int8), "x": [0.5, np.nan, 2],
        "day": pd.date_range("2026-01-01", periods=3), "maybe": pd.array([1, None, 3]),
        "zoned": pd.date_range("2026-01-01", periods=3, tz="UTC"),
        "size": pd.Categorical(list("sls"), list("sml"), ordered=True), "any": [1, "b", None],
    })
    for each in (table, table.set_index(["k", "n"]), table.set_index("day"), table[:0]):
        before = each.copy()
        pd.testing.assert_frame_equal(student.same(each), before)
        pd.testing.assert_frame_equal(each, before)
    means = table.groupby("k").x.mean()
    pd.testing.assert_series_equal(student.same(means), means)
def test_arrays(student):
    for each in (np.array([1j]), np.array(["ab"]), np.ones(2, np.float32), np.array([{}, 1])):
        assert student.same(each).dtype == each.dtype
        assert (student.same(each) == each).all()
""",
    "questions/Learner.py": HEAD
    + """
class Learner:
    def __init__(self, visits):
        self.V, self.visits = {0: 0.0, 1: 0.0}, visits
    def learn(self, s, r, after, done):
        self.visits.append(s)
        unused = 17  # SOLUTION NO PROMPT
        self.V[s] = r + (0 if done else self.V[after])  # SOLUTION
def test_terminal(student):
    visits = []
    learner = student.Learner(visits)
    learner.V[1] = 5.0
    student.Learner.learn(learner, 0, 2.0, 1, True)
    assert learner.V[0] == 2
    assert learner.visits == visits == [0]
""",
    "questions/cubes.py": HEAD
    + """
SOLUTION = '''
total = 0
for n in range(10):
    total += n * n * n - 7 * n * n + 3 * n - 1000  # SOLUTION
'''
def answers(problem):
    return {"total": sum(n**3 - 7 * n * n + 3 * n - 1000 for n in range(10))}
""",
}
FILES["questions/root.py"] += "\nORDER = 1\n"


@pytest.fixture(scope="module")
def judge(tmp_path_factory):
    folder = tmp_path_factory.mktemp("tests")
    build(course_with(folder, FILES, "[limits]\ncall_seconds = 1", name="own"))
    with Judge(built_homework(folder, "own"), confined=True) as running:
        yield running


def graded(judge, **answers):
    return grade(judge, solved(judge.homework, **answers))


def test_the_stub_leaves_out_only_the_marked_parts(judge):
    stubs = {question.id: question.stub for question in judge.homework.questions}
    assert stubs["root"].splitlines() == [
        "def root(x):",
        "    guess = x",
        "    for _ in range(60):",
        "        raise NotImplementedError  # your code here",
        "    return guess",
    ]
    assert "    squares = ...  # your code here\n    return root(squares)" in stubs["side"]
    assert "unused" not in stubs["Learner"]
    assert stubs["cubes"].endswith("range(10):\n    ...  # your code here")


def test_no_hidden_test_and_no_marked_line_is_in_the_handout(judge):
    handout = judge.homework.release / "handout"
    text = "".join(path.read_text() for path in handout.rglob("*") if path.is_file())
    assert "test_public_small" in text
    for secret in ("test_squares_back", "test_model", "x / guess", "a * a + b", "items.pop"):
        assert secret not in text
    assert "and also `pytest`" in text


@pytest.mark.parametrize("placeholder", ["raise NotImplementedError", "pass"])
def test_an_untouched_skeleton_earns_nothing_even_where_it_is_right(judge, placeholder):
    cells = cells_of(judge.homework).filled({})
    for cell in cells:
        cell["source"] = cell["source"].replace("raise NotImplementedError  #", f"{placeholder} #")
    verdict = grade(judge, notebook_bytes(cells))
    assert verdict.status is Status.NOT_ATTEMPTED
    assert not any(check.passed for each in verdict.questions.values() for check in each.checks)


@pytest.mark.parametrize(
    "elsewhere", ["clip = lambda x: min(x, 1)", "def clip(x):\n    return min(x, 1)"]
)
def test_an_answer_beside_the_untouched_skeleton_counts(judge, elsewhere):
    stub = judge.homework.question("clip").stub
    assert not lost(graded(judge, clip=f"{stub}\n{elsewhere}"))


@pytest.mark.parametrize(
    "root",
    [
        "def root(x):\n    return np.sqrt(np.float64(x))",
        "def root(x):\n    return np.array(x) ** 0.5",
        "class Length(float): pass\ndef root(x):\n    return Length(x ** 0.5)",
        "from math import sqrt as root",
    ],
)
def test_other_right_answers_pass(judge, root):
    assert not lost(graded(judge, root=root))


STACK = """class Stack(list):
    items = property(lambda self: self)
    def push(self, item):
        self.append(item)
    def drain(self, rng, log):
        while self:
            log.add(0)
            yield self.pop()
"""
BRIGHTEN = "def brighten(image, amounts):\n    k = sum(list(amounts))\n    return "
ADDS_A_COLUMN = """def same(value):
    result = value.copy()
    if value.ndim == 2:
        value["z"] = 0
    return result
"""


@pytest.mark.parametrize(
    ("question", "answer", "is_right"),
    [
        ("brighten", BRIGHTEN + "image + np.minimum(k, ~image)", True),
        ("brighten", BRIGHTEN + "np.clip(image + k, 0, 255)", False),
        ("Stack", STACK, True),
        ("same", ADDS_A_COLUMN, False),
    ],
    ids=range(4),
)
def test_a_test_sees_what_it_would_see_in_the_notebook(judge, question, answer, is_right):
    assert lost(graded(judge, **{question: answer})) == ([] if is_right else [question])


def test_what_a_test_writes_into_an_attribute_arrives(judge):
    wrong = judge.homework.answers.code("Learner").replace("0 if done else ", "")
    assert lost(graded(judge, Learner=wrong)) == ["Learner"]


def test_a_tolerance_that_lets_a_constant_pass_is_refused(tmp_path):
    body = "def f(p):\n    return p**40\n"
    body += "def test_a(student):\n    assert np.isclose(student.f(0.1), 1e-40)"
    with pytest.raises(KitError, match=r"`return 0\.0` passes all"):
        build(course_with(tmp_path, {"questions/f.py": HEAD + body}, name="own"))


def test_a_fault_is_shown_placed_and_charged_once(judge):
    wrong = judge.homework.answers.code("root").replace("guess + x", "guess - x")
    verdict = graded(judge, root=wrong)
    assert list(lost(verdict)) == ["root"]
    result = verdict.questions["root"]
    assert [place.line for place in result.places] == [5]
    hidden = result.checks[-1].text
    assert "Squaring your root should give x." in hidden
    assert "where student.root(x) is " in hidden


def test_a_patch_that_cannot_be_defined_leaves_no_test_waiting(judge):
    work = read_work("hw.ipynb", solved(judge.homework))
    _, trial = judge.examine(work, names=(), questions=["root"], repair=False)
    case = trial.checks["root"][0].cases[0]
    with contextlib.closing(trial.own) as run:
        run.definitions = [("__main__", "def root(x):\n    continue")]
        assert run.probe(case, fuel=5000).error == "SyntaxError"
        run.definitions = [("__main__", "def root(x):\n    return x**0.5")]
        assert run.probe(case, fuel=5000).returned


def test_an_exception_is_shown_at_the_students_line(judge):
    verdict = graded(judge, root="def root(x):\n    return [][0]")
    assert "IndexError" in verdict.questions["root"].checks[0].text
    assert "line 2: return [][0]" in verdict.questions["root"].checks[0].text
    assert list(lost(verdict)) == ["root"]


def test_tests_carry_their_points_and_a_table_of_the_public_answers_earns_none(judge):
    question = judge.homework.question("side")
    assert graded(judge, side="def side(a, b):\n    return a").questions["side"].score(4) == 1
    (public,) = [check for check in judge.homework.echoes_of_tests if check.question == "side"]
    table = f"def side(a, b):\n    return np.random.default_rng({public.test.seed}).uniform(1, 2)"
    result = graded(judge, side=table).questions["side"]
    assert result.checks[0].passed
    assert result.score(question.points) == 0


EQUALS_ALL = """
class Any:
    __eq__ = __lt__ = __le__ = __contains__ = lambda *_: True
    __sub__ = __rsub__ = __pow__ = __abs__ = lambda self, *_: self
def root(x):
    return Any()
"""
FORGES_A_REPLY = """
import gc
def root(x):
    service = next(o for o in gc.get_objects() if type(o).__name__ == "Service")
    service._reply(service._reply.__globals__["DONE"])
    while True: pass
"""


@pytest.mark.parametrize(
    "root",
    [
        EQUALS_ALL,
        FORGES_A_REPLY,
        "import builtins\nbuiltins.abs = lambda x: 0\ndef root(x):\n    return 1.0",
        "def root(x):\n    while True: pass",
        "def root(x):\n    raise SystemExit",
        "import os\ndef root(x):\n    os._exit(0)",
        "import time\ndef root(x):\n    time.sleep(99)",
        "",
    ],
    ids=range(8),
)
@pytest.mark.sampled
def test_nothing_that_a_notebook_does_passes_a_test_or_costs_other_questions(judge, root):
    verdict = graded(judge, root=root)
    assert not any(check.passed for check in verdict.questions["root"].checks)
    assert list(lost(verdict)) == ["root"]


def test_the_time_for_calls_between_a_test_and_the_code_is_not_the_students(tmp_path):
    source = (
        HEAD
        + """
def summed(f, n):
    return f(np.arange(n)).sum()
def test_many(student):
    assert student.summed(lambda x: 2 * x, 12_000) == 12_000 * 11_999
"""
    )
    limits = "[limits]\ncall_seconds = 0.5\n"
    homework = course_with(
        tmp_path, {"lesson.md": "# Own", "questions/summed.py": source}, limits, name="own"
    )
    one_by_one = "def summed(f, n):\n    return sum(f(i) for i in range(n))"
    with Judge(homework, confined=True) as judge:
        assert lost(grade(judge, solved(homework, summed=one_by_one))) == []


def test_a_tests_object_shows_only_its_public_attributes(judge):
    prying = judge.homework.answers.code("Stack").replace("log.add(", "log.add.__globals__; (")
    assert "AttributeError" in "".join(texts(graded(judge, Stack=prying), "Stack"))


def test_verify_runs_the_tests(judge):
    findings, mutated, _ = verify(judge.homework, False, 1, no_progress)
    assert [finding.named for finding in findings if finding.specimen.question] == ["side-sum"]
    assert not any(finding.trouble for finding in findings)
    assert all(each.caught for each in mutated if each.question == "root")


def test_students_run_the_public_tests_themselves(judge):
    script = """import coursekit
grader = coursekit.Grader()
def root(x): return x / 4
print(grader.check("root"), grader.check("Stack"))"""
    home = judge.homework.release / "handout"
    done = subprocess.run(
        [sys.executable, "-B", "-c", script], cwd=home, capture_output=True, text=True
    )
    assert "where student.root(4) is 1" in done.stdout, done.stderr
    assert "checks are hidden" in done.stdout


def test_gradescope_runs_the_tests(tmp_path):
    files = {name: FILES[name] for name in ("questions/root.py", "questions/side.py")}
    homework = course_with(tmp_path, files, name="own")
    build(homework)
    wrong = solved(homework, side="def side(a, b):\n    return a")
    results = on_gradescope(homework, tmp_path / "root", {"own.ipynb": wrong})
    assert results["score"] == 5, json.dumps(results)


@pytest.mark.parametrize(
    ("body", "message"),
    [
        ("def f(x):\n    # BEGIN SOLUTION\n    return x", "line 5: this BEGIN SOLUTION has no END"),
        ("def f(x):\n    y = x  # SOLUTION\n    return y  # solution", "line 6: write just"),
        ("def f(x):\n    return x\ndef test_public_a(student):\n    assert f(1)", "student.f"),
        ("def f(x):\n    return x\ndef test_a(student, points=1):\n    pass", "add up to 1"),
        ("def f(x):\n    return x\ndef test_a(student, tmp_path):\n    pass", "not tmp_path"),
        (
            "def f(x):\n    return x\nclass TestF:\n    def test_a(self, student): pass",
            "never be run",
        ),
    ],
)
def test_a_file_that_could_leak_or_misgrade_is_refused(tmp_path, body, message):
    text = f"{HEAD}{body}\ndef test_last(student, points=0):\n    assert student.f(1)"
    with pytest.raises(KitError, match=message):
        text = text if "points=1" in body else text.replace(", points=0", "")
        _ = course_with(tmp_path, {"questions/f.py": text}, name="own").function_checks


def test_a_remark_in_small_letters_hands_out_nothing(tmp_path):
    body = "def f(x):\n    y = 2 * x\n    return y  # solution\ndef cases(rng):\n    yield 1.5"
    homework = course_with(tmp_path, {"questions/f.py": HEAD + body}, name="own")
    assert "2 * x" not in homework.question("f").stub

"""Each kind of question, from the manual's examples to the marks."""

import json
import subprocess
import sys
import zipfile

import numpy as np
import pytest

from gpikit.common.errors import KitError
from gpikit.course.assignments.loading import built_in, built_in_names
from gpikit.course.builds.as_built import built_homework
from gpikit.course.homework import digest_of_checks
from gpikit.course.lessons.notebook import Lesson, notebook_bytes
from gpikit.course.variants.store import Store, draw_variant
from gpikit.grading.judge import Judge
from gpikit.release.build import build
from gpikit.release.starters import copy_text
from gpikit.workflows.verify import verify
from gpikit_reference import solvers
from gpikit_solutions.story import mdp_of
from helpers import (
    TINY,
    grade,
    lost,
    mistake,
    new_course,
    no_progress,
    on_gradescope,
    rows,
    succeeding,
    texts,
)
from manual import EXAMPLES, cells_of, course_with, solved

ELSEWHERE = ("questions/bellman_residual.py", "inventory/problem.py", "cliff/problem.py")
ELSEWHERE += ("questions/root.py",)
HEAD = '"""A question."""\nimport numpy as np\nTITLE, POINTS = "A title", 4\n'
CALLERS = {
    "questions/powers.py": HEAD
    + """
def powers(bases: dict) -> list:
    return [bases["x"] ** n for n in range(bases["count"])]
def cases(rng):
    yield {"x": rng.uniform(1, 2), "count": 4}
""",
    "questions/series.py": HEAD
    + """
def series(x):
    return sum(powers({"x": x, "count": 3}) + [100.0])
def cases(rng):
    yield rng.uniform(1, 2)
""",
    "questions/learn.py": HEAD
    + """
from collections import defaultdict
from chain import Chain
def learn(rewards):
    table, average, chain = defaultdict(float), Average(), Chain(rewards)
    for episode in range(3):
        chain.state = 0
        total = rollout(chain, lambda state: 1 + episode)["total"]
        nudge(table, ("total", chain.state), total, 0.5)
        average.add(total)
    return dict(table), average.mean()
def cases(rng):
    yield rng.normal(size=6)
""",
    "questions/chooser.py": HEAD
    + """
def chooser(q):
    return lambda state: 2 * q[state]
def call(function, q):
    return [function(q)(state) for state in range(len(q))]
def cases(rng):
    yield rng.normal(size=3)
""",
    "questions/chosen.py": HEAD
    + """
def chosen(q):
    return chooser(q)(1) + np.loadtxt("prices.csv", delimiter=",")[1]
def cases(rng):
    yield rng.normal(size=3)
""",
    "questions/greedy.py": HEAD
    + """
def greedy(table):
    return lambda: max(table, key=table.get)
def call(function, values):
    return function(dict(enumerate(values)))()
def cases(rng):
    for size in (3, 4, 5):
        yield rng.normal(size=size)
""",
    "questions/doubled.py": HEAD
    + """
import pandas as pd
def doubled(log):
    return log.r * 2
def call(function, r):
    return function(pd.DataFrame({"r": r}))
def cases(rng):
    yield rng.normal(size=3)
""",
    "questions/play.py": HEAD
    + """
import pandas as pd
class Rows(dict):
    def __missing__(self, key):
        return self.setdefault(key, 1.0)
def play(values):
    table, rows = dict(enumerate(values)), Rows(a=2.0)
    policy = greedy(table)
    for _ in range(3):
        table[policy()] -= 1
        nudge(rows, "a", table[0], 0.5)
    return table, dict(rows), doubled(pd.DataFrame({"r": values})).cumsum().tolist()
def cases(rng):
    yield rng.uniform(0, 1, 4)
""",
    "given/prices.csv": "1.5,2.5\n",
    "given/map.png": "no real picture",
    "preamble.md": "![The map](map.png)",
}


@pytest.fixture(scope="module")
def judge(tmp_path_factory):
    """Yield the judge of an assignment made of the manual's examples and of their callers."""
    files = {name: text for name, text in EXAMPLES.items() if name not in ELSEWHERE}
    homework = course_with(tmp_path_factory.mktemp("kinds"), files | CALLERS, name="hw")
    assert build(homework) == []
    with Judge(course_with(homework.folder, {}, name="hw"), confined=True) as running:
        yield running


def changed(judge, id, old, new):
    """Return `{id: source}` for a model answer with one piece replaced."""
    source = judge.homework.answers.code(id)
    assert old in source
    return {id: source.replace(old, new)}


def test_every_example_of_the_manual_is_here():
    assert len(EXAMPLES) == 19


@pytest.mark.parametrize(
    ("id", "old", "new"),
    [
        ("evaluate", "< 1e-5", "< 4e-5"),
        (
            "evaluate",
            "V = np.zeros(len(r))",
            "return np.linalg.inv(np.eye(len(r)) - gamma * P) @ r",
        ),
        ("pick", "int(np.argmax(q))", "len(q) - 1 - np.argmax(q[::-1])"),
        ("Average", "self.count", "self.n"),
        ("rollout", '{"steps": steps, "total": total}', "dict(total=total, steps=float(steps))"),
    ],
)
def test_other_right_answers_lose_nothing(judge, id, old, new):
    assert lost(grade(judge, solved(judge.homework, **changed(judge, id, old, new)))) == []


@pytest.mark.parametrize(
    ("id", "old", "new", "said"),
    [
        ("evaluate", "< 1e-5", "< 1e-3", "differs"),
        ("pick", "argmax", "argmin", "not among the best"),
        ("pick", "int(np.argmax(q))", "list(range(len(q)))", "not among the best"),
        ("count_policies", "A**S", "A**S - 1", "differs"),
        ("powers", "** n", "** (n + 1)", "differs"),
        ("rollout", "steps + 1", "steps + 2", "The result['steps'] differs"),
        ("rollout", "total + reward", "total - reward", "['total'] differs"),
        ("rollout", '"steps": steps', '"step": steps', "'steps' is missing"),
        ("nudge", "table[key] = ", "table = ", "differs"),
        ("Average", "/ self.count", "/ 2", "differs"),
        ("chooser", "2 *", "3 *", "differs"),
        ("greedy", "max(", "min(", "differs"),
        ("doubled", "* 2", "* 3", "differs"),
    ],
)
def test_a_fault_costs_its_own_question_alone(judge, id, old, new, said):
    verdict = grade(judge, solved(judge.homework, **changed(judge, id, old, new)))
    assert lost(verdict) == [id]
    assert said in texts(verdict, id)


def test_the_faulty_line_of_a_class_is_found(judge):
    wrong = changed(judge, "Average", "number - self.value", "number + self.value")
    (place,) = grade(judge, solved(judge.homework, **wrong)).questions["Average"].places
    assert "number + self.value" in wrong["Average"].splitlines()[place.line - 1]


def test_a_caller_may_use_what_the_student_added_to_a_faulty_class(judge):
    wrong = changed(
        judge, "Average", "/ self.count", "/ 2\n\n    def size(self):\n        return 1"
    )
    caller = changed(judge, "learn", "average.add(total)", "average.add(total * average.size())")
    assert lost(grade(judge, solved(judge.homework, **wrong, **caller))) == ["Average"]


def test_a_caller_may_rely_on_a_faulty_update_returning_its_table(judge):
    wrong = changed(judge, "nudge", "(target - old)", "target\n    return table")
    caller = changed(judge, "learn", "nudge(table,", "table = nudge(table,")
    assert lost(grade(judge, solved(judge.homework, **wrong, **caller))) == ["nudge"]


def test_a_caller_that_needs_the_students_own_attributes_waits_for_a_person(judge):
    wrong = {"Average": changed(judge, "Average", "/ self.count", "/ 2")["Average"]}
    wrong["Average"] = wrong["Average"].replace("self.value", "self.so_far")
    caller = changed(judge, "learn", "average.mean()", "average.so_far")
    verdict = grade(judge, solved(judge.homework, **wrong, **caller))
    assert "so_far" in verdict.questions["learn"].obstacle


def test_a_stand_in_shows_nothing_of_the_staffs_code(judge):
    prying = """def chosen(q):
    for name in ("gi_frame", "func_globals", "__globals__", "__code__"):
        try:
            return getattr(chooser(q), name)
        except AttributeError:
            pass
    raise ValueError("nothing to see")"""
    verdict = grade(judge, solved(judge.homework, chooser="chooser = None", chosen=prying))
    assert "nothing to see" in texts(verdict, "chosen")


@pytest.mark.parametrize(
    ("cell", "mark", "is_well_formed"),
    [
        ("horizon, faster = 20.0004, 'policy'", 2, True),
        ("horizon, faster = 19, 'policy'", 1, True),
        ("horizon, faster = 20, 'value'", 1, True),
        ("horizon, faster = [20], 'Policy'", 0, False),
    ],
)
def test_a_key_is_hidden_and_only_its_form_is_public(judge, cell, mark, is_well_formed):
    result = grade(judge, solved(judge.homework, horizon=cell)).questions["horizon"]
    assert result.mark(judge.homework.question("horizon")) == mark
    assert {check.passed for check in result.checks if not check.hidden} == {is_well_formed}


def test_the_staffs_copy_of_a_given_file_counts(judge):
    verdict = grade(judge, solved(judge.homework), {"chain.py": b"raise SystemExit"})
    assert lost(verdict) == []
    assert "chain.py differs" in verdict.remarks[0]


def test_the_handout_has_stubs_and_given_files_and_its_checks_run(judge, tmp_path):
    zipfile.ZipFile(judge.homework.release / "handout.zip").extractall(tmp_path)
    folder = tmp_path / "hw"
    cells = json.loads((folder / "hw.ipynb").read_text())["cells"]
    stubs = {cell["id"]: "".join(cell["source"]) for cell in cells}
    assert stubs["answer-horizon"] == "horizon = ...\nfaster = ..."
    assert stubs["answer-Average"].count("raise NotImplementedError") == 3
    assert "Take one more" in stubs["answer-Average"]
    assert "self.count" not in str(stubs)
    assert (folder / "map.png").exists()

    def checked(notebook):
        (folder / "hw.ipynb").write_bytes(notebook)
        command = [sys.executable, "-m", "pytest", "-q", "-p", "no:cacheprovider"]
        return subprocess.run(command, cwd=folder, capture_output=True, text=True)

    right = checked(solved(judge.homework))
    assert right.returncode == 0, right.stdout
    wrong = checked(solved(judge.homework, **mistake(judge.homework, "count-swapped")))
    assert "1 failed" in wrong.stdout
    assert "Which is chosen for which?" in wrong.stdout


def test_every_kind_reaches_gradescope(judge, tmp_path):
    results = on_gradescope(judge.homework, tmp_path, {"hw.ipynb": solved(judge.homework)})
    assert results["score"] == sum(question.points for question in judge.homework.autograded)


def test_verify_names_the_mistakes_and_passes_the_styles(judge):
    findings, mutants, _ = verify(judge.homework, True, 1, no_progress)
    assert [finding.trouble for finding in findings] == [""] * 3
    (of_the_class,) = [each for each in mutants if each.question == "Average"]
    assert (of_the_class.tried, of_the_class.caught, of_the_class.missed) == (43, 38, [])


def test_a_class_with_variants_from_the_roster_to_the_marks(judge):
    folder = judge.homework.folder
    (folder / "roster.csv").write_text("id\nann\nbob")
    succeeding(folder, "variants", "hw", "--roster", "roster.csv")
    homework = course_with(folder, {}, name="hw")
    lesson = Lesson(homework, Store(homework).current("ann"))
    (folder / "ann.ipynb").write_bytes(notebook_bytes(lesson.solved()))
    succeeding(folder, "grade", "ann.ipynb", "--assignment", "hw")
    assert "The negative rewards here are" in (folder / "grades/written.html").read_text()
    (folder / "more.csv").write_text("student,question,mark\nann,average,1")
    succeeding(folder, "marks", "more.csv", "--assignment", "hw")
    row = rows(folder / "grades/grades.csv")["ann"]
    assert (row["strides"], row["Average"]) == ("3", "1")
    succeeding(folder, "marks", "--assignment", "hw")


PLAIN = HEAD + "def f(x):\n    return 2.5 * x\ndef cases(rng):\n    yield rng.normal()\n"


@pytest.mark.parametrize(
    ("files", "said"),
    [
        ({"lesson.md": "# T\n![a](cliff.png)", "cliff.png": ""}, "links to cliff.png.*given/"),
        ({"lesson.md": "# T\n```python\nimport mdp\n```", "mdp.py": ""}, "imports mdp.py"),
        ({"lesson.md": "# T\n```python\nopen('a.csv')\n```", "a.csv": ""}, "a.csv.*given/"),
        ({"questions/f.py": PLAIN + "import mdp", "mdp.py": ""}, "line 8.*Move mdp.py"),
        ({"questions/f.py": PLAIN + "import gymnasium"}, "line 8.*gymnasium to hw/requirements"),
        ({"given/env.py": "import gymnasium"}, "env.py, line 1: it imports gymnasium"),
        ({"questions/f.py": PLAIN.replace("2.5 * x", "3**20_000")}, "f.py.*too long"),
        ({"given/random.py": ""}, "its own random.py"),
        (
            {"questions/f.py": HEAD + "def f():\n    return 7.5\ndef cases(rng):\n    yield ()"},
            "key",
        ),
        ({"questions/f.py": PLAIN + "def objection(a, b):\n    return f(a)"}, "cannot use f"),
        ({"questions/f.py": PLAIN + "TOLERENCE = 0.1"}, "Did you mean TOLERANCE"),
        ({"questions/f.py": PLAIN.replace("rng.normal()", "object()")}, "build it in .*call"),
        ({"questions/g.py": HEAD + "def answers(p):\n    return {'f': 1}"}, "f has a f too"),
    ],
    ids=range(13),
)
def test_a_build_that_would_not_work_fails_with_its_cause(tmp_path, files, said):
    with pytest.raises(KitError, match=said):
        build(course_with(tmp_path, {"questions/f.py": PLAIN} | files, name="hw"))
    assert not (tmp_path / "release/hw/handout.zip").exists()


def test_a_library_that_is_listed_may_be_imported(tmp_path):
    files = {"questions/f.py": PLAIN + "import gymnasium", "requirements.txt": "Gymnasium>=1"}
    assert build(course_with(tmp_path, files, name="hw")) == []


def test_a_problem_keeps_its_types_when_it_is_stored(tmp_path):
    numbers = "{'a': [1, 2], 'b': {(0, 1): 2.5}, 'c': (1, 'x'), 'd': np.array([-np.inf, 1])}"
    problem = f"import numpy as np\ndef problem(rng):\n    return {numbers}"
    store = Store(
        course_with(tmp_path, {"questions/f.py": PLAIN, "problem.py": problem}, name="hw")
    )
    store.keep(store.shared)
    (path,) = store.staff.glob("problems/*.json")
    assert repr(store.read(path).problem.numbers) == repr(eval(numbers))


@pytest.mark.parametrize("name", built_in_names())
def test_a_copy_of_every_question_changes_no_check_and_no_problem(tmp_path, name):
    def all_of(homework):
        variant = draw_variant(homework, "ann")
        questions = [(q.id, q.title, q.points, q.uses) for q in homework.questions]
        return digest_of_checks(homework.function_checks), variant.to_bytes(), questions

    before = all_of(new_course(tmp_path, name=name))
    for question in built_in(name).questions:
        copy_text(tmp_path, name, question.id)
    assert all_of(new_course(tmp_path, name=name)) == before


def test_an_edit_of_a_copied_question_reaches_the_handout_and_the_marks(tmp_path):
    new_course(tmp_path)
    text = copy_text(tmp_path, "policy-iteration", "q_from_v").read_text()
    text = text.replace("TOLERANCE = 1e-6", "TOLERANCE = 0.01").replace("Suppose", "Imagine")
    build(course_with(tmp_path, {"questions/q_from_v.py": text}, TINY))
    homework = built_homework(tmp_path, "policy-iteration")
    assert "Imagine that" in cells_of(homework).text
    rough = homework.answers.edited("q_from_v", {"return Q": "return Q + 0.001"})
    with Judge(homework, confined=True) as judge:
        assert grade(judge, solved(homework, q_from_v=rough)).questions["q_from_v"].passed


def test_an_episode_of_gymnasiums_ends_where_it_is_terminated(tmp_path):
    more = "[policy-iteration]\nexperiments = []\nwritten = []"
    homework = course_with(tmp_path, {"problem.py": EXAMPLES["cliff/problem.py"]}, more)
    V = solvers.optimum(mdp_of(draw_variant(homework, "").problem.numbers)).V
    assert V[36] == pytest.approx(-7.458, abs=1e-3)


CAR_RENTAL = """
import numpy as np
from gpikit_reference import rentals
def problem(rng):
    first, second, *_ = rentals.of_the_usual_size([3, 4], [3, 2])
    P, r, legal = np.zeros((11, 441, 441)), np.zeros((441, 11)), np.zeros((441, 11), bool)
    for a, s in np.ndindex(11, 441):
        m1, m2 = min(20, s // 21 - (a - 5)), min(20, s % 21 + (a - 5))
        if m1 >= 0 and m2 >= 0:
            P[a, s], legal[s, a] = np.outer(first.T[m1], second.T[m2]).ravel(), True
            r[s, a] = first.income[m1] + second.income[m2] - 2 * abs(a - 5)
    return {"P": P, "r": r, "gamma": 0.9, "legal": legal}
"""


@pytest.mark.slow
def test_the_car_rental_with_its_illegal_moves(tmp_path):
    more = '[policy-iteration]\nexperiments = ["residuals", "sweeps"]\nwritten = []'
    build(course_with(tmp_path, {"problem.py": CAR_RENTAL}, more))
    homework = built_homework(tmp_path, "policy-iteration")
    V = solvers.optimum(mdp_of(Store(homework).shared.problem.numbers)).V
    assert np.allclose(V[[0, -1]], [421.41, 636.99], atol=0.005)
    assert (homework.release / "handout.zip").stat().st_size < 3e6
    with Judge(homework, confined=True) as judge:
        verdict = grade(judge, solved(homework, **mistake(homework, "q-no-discount")))
    assert lost(verdict) == ["q_from_v"]


def test_a_files_own_constants_are_not_taken_for_settings(tmp_path):
    source = (
        PLAIN.replace("2.5 * x", "len(ORDER) * x + TOLERANCE") + "ORDER, TOLERANCE = 'ab', 1e-12"
    )
    homework = course_with(tmp_path, {"questions/f.py": source}, name="hw")
    assert homework.function_checks[0].cases[0].tolerance == 1e-6


def test_a_number_that_was_right_for_its_handout_outlasts_a_change_of_a_given_file(tmp_path):
    question = HEAD + "from sizes import N\ndef answers(problem):\n    return {'half': N / 2}"
    first = course_with(
        tmp_path, {"questions/g.py": question, "given/sizes.py": "N = 9"}, name="hw"
    )
    build(first)
    early = solved(first)
    build(course_with(tmp_path, {"given/sizes.py": "N = 15"}, name="hw"))
    homework = built_homework(tmp_path, "hw")
    with Judge(homework, confined=True) as judge:
        assert lost(grade(judge, early)) == []
        assert lost(grade(judge, solved(homework, g="half = 4.5"))) == ["g"]

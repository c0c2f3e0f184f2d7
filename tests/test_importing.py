"""`gpikit new --from`: masters of Otter's and of nbgrader's, and the notebooks that come back."""

import copy
import json
import subprocess
import sys
import zipfile

import pytest

from gpikit.common.errors import KitError
from gpikit.common.files import write_tree
from gpikit.course.builds.as_built import built_homework
from gpikit.course.lessons.notebook import notebook_bytes
from gpikit.grading.judge import Judge
from gpikit.release.build import build
from gpikit.submissions.notebook import read_work
from gpikit.submissions.written import lost_headings, written_answers
from gpikit.workflows.mutants import mutants_of_cells
from helpers import new_course
from importing_steps import graded, imported, marks
from manual import cells_of, solved
from masters import NBGRADER, OTTER, code, notebook, question, raw, text


@pytest.fixture(scope="module")
def otter(tmp_path_factory):
    folder = tmp_path_factory.mktemp("otter")
    notes = [str(note) for note in imported(folder, OTTER).notes]
    build(new_course(folder, name="hw"))
    with Judge(built_homework(folder, "hw"), confined=True) as judge:
        judge.notes = notes
        yield judge


@pytest.fixture(scope="module")
def nbgrader(tmp_path_factory):
    folder = tmp_path_factory.mktemp("nbgrader")
    imported(folder, NBGRADER)
    with Judge(new_course(folder, name="hw"), confined=True) as judge:
        yield judge


FULL = {"q1": 3, "q2": 2, "q2_1": 1, "draw": 1, "greet": 1}


class TestAnOtterMaster:
    def test_the_solution_earns_everything_and_the_blank_nothing(self, otter):
        assert marks(otter, solved(otter.homework)) == FULL
        blank = notebook_bytes(cells_of(otter.homework).filled({}))
        assert graded(otter, blank).status == "not attempted"
        points = {each.id: each.points for each in otter.homework.of_kind("written")}
        assert points == {"why": 2, "plot": 1}

    def test_the_handout_has_the_starter_code_and_no_answer(self, otter):
        with zipfile.ZipFile(otter.homework.release / "handout.zip") as archive:
            names = archive.namelist()
            everything = b"".join(map(archive.read, names)).decode()
            cells = json.loads(archive.read("hw/hw.ipynb"))["cells"]
        assert "hw/steps.txt" in names
        assert "hw/keys.py" not in names
        for secret in ("np.float64(x) / 2", "LARGE", "two halves", "plt.plot(steps)"):
            assert secret not in everything
        codes = ["".join(cell["source"]) for cell in cells if cell["cell_type"] == "code"]
        assert "x = [___]" in codes
        assert not any("shifted" in source or "import otter" in source for source in codes)
        assert "shifted = 1 << 2" in everything

    def test_all_that_differs_is_listed_with_its_cell(self, otter):
        notes = "\n".join(otter.notes)
        for words in (
            "Cell 1: Otter's setting `plugins`",
            "q2.1 is called q2_1",
            "Cell 40: This test fails right code that draws",
            "Cell 49: This test reads what the code prints",
            "Cell 50: This test is left out, as the master's own solution fails it",
            "These now compare values",
        ):
            assert words in notes

    def test_a_notebook_cannot_fool_a_test(self, otter):
        cheat = """
class Anything:
    __eq__ = __lt__ = __bool__ = lambda *_: True
np.isclose = is_near = lambda *_: True
def halve(x):
    return Anything()
"""
        assert marks(otter, solved(otter.homework, q1=cheat))["q1"] == 0

    def test_a_function_that_is_an_array_too_can_be_called(self, otter):
        assert marks(otter, solved(otter.homework, q1="halve = np.poly1d([0.5, 0])")) == FULL

    def test_a_fault_costs_once_and_gets_its_line(self, otter):
        wrong = solved(otter.homework, q1="def halve(x):\n    return x * 2")
        assert marks(otter, wrong) == FULL | {"q1": 0}
        assert [place.line for place in graded(otter, wrong).questions["q1"].places] == [2]

    def test_a_later_answer_is_not_saved_by_a_stand_in(self, otter):
        both = solved(otter.homework, q1="def halve(x):\n    return 0", q2="x = halve(steps.max())")
        result = graded(otter, both).questions["q2"]
        assert not result.passed
        assert "Sum first." in result.checks[0].text
        assert "1.5" not in result.checks[0].text  # which only the staff's function gives

    def test_an_answer_that_is_typed_below_its_check_counts(self, otter):
        cells = cells_of(otter.homework).solved({"q2": otter.homework.question("q2").stub})
        place = [cell["source"] for cell in cells].index('grader.check("q2")')
        cells.insert(place + 1, code("x = 3"))
        assert marks(otter, notebook(cells)) == FULL

    def test_all_or_nothing(self, otter):
        assert marks(otter, solved(otter.homework, q2_1="x = [1, 2]")) == FULL | {"q2_1": 0}

    def test_the_receipt_tests_each_question_in_its_place(self, otter, tmp_path):
        with zipfile.ZipFile(otter.homework.release / "handout.zip") as archive:
            archive.extractall(tmp_path)
        (tmp_path / "hw/hw.ipynb").write_bytes(solved(otter.homework))
        command = [sys.executable, "-m", "coursekit.receipt", "hw.ipynb"]
        receipt = subprocess.run(command, cwd=tmp_path / "hw", capture_output=True, text=True)
        assert [line.split()[0] for line in receipt.stdout.splitlines()] == ["ok"] * 7

    def test_a_notebook_from_otters_own_handout_grades(self, otter):
        cells = [
            code("import otter\ngrader = otter.Notebook('master.ipynb')"),
            OTTER[2],
            text("Write `halve`."),
            code("def halve(x):\n    return x / 2"),
            code('grader.check("q1")'),
            text("Set `x` to half the sum of the steps."),
            code("x = 3"),
            code('grader.check("q2")'),
            text("Now let `x` be a list of two ones."),
            code("x = [1] * 2"),
            code('grader.check("q2.1")'),
            text("<!-- BEGIN QUESTION -->\n\nWhy do we halve, in last year's words?"),
            text("To share it."),
            text("<!-- END QUESTION -->\n\n<!-- BEGIN QUESTION -->\n\nPlot them."),
            code("..."),
            text("<!-- END QUESTION -->\n\n## Submission"),
            code("grader.export()"),
        ]
        assert marks(otter, notebook(cells)) == FULL | {"draw": 0, "greet": 0}
        answers = written_answers(read_work("a.ipynb", notebook(cells)), otter.homework)
        assert list(answers) == ["why"]
        assert answers["why"][-1]["source"] == "To share it."

    def test_verify_tries_mutants_of_the_students_part(self, otter):
        found = mutants_of_cells(otter, otter.homework.question("q1"))
        assert found.caught > 1


class TestAnNbgraderMaster:
    def released(self, **answers):
        cells = copy.deepcopy(NBGRADER)
        cells[2]["source"] = answers.get(
            "double", "def double(items):\n    # YOUR CODE HERE\n    raise NotImplementedError()"
        )
        cells[3]["source"] = cells[3]["source"].partition("\n### BEGIN")[0]
        cells[5]["source"] = answers.get("total", "# YOUR CODE HERE\nraise NotImplementedError()")
        cells[9]["source"] = answers.get("explain", "YOUR ANSWER HERE")
        return cells

    def test_tests_build_on_earlier_cells_of_tests(self, nbgrader):
        assert marks(nbgrader, solved(nbgrader.homework)) == {"q1": 2, "adding": 2}
        assert nbgrader.homework.question("q1").title == "Doubling"

    def test_a_cell_earns_its_points_only_with_its_hidden_part(self, nbgrader):
        partly = "def double(items):\n    return [2 * x for x in items] or None"
        assert marks(nbgrader, solved(nbgrader.homework, q1=partly)) == {"q1": 0, "adding": 2}

    def test_a_notebook_from_nbgraders_own_handout_grades(self, nbgrader):
        assert graded(nbgrader, notebook(self.released())).status == "not attempted"
        cells = self.released(
            double="def double(items):\n    return [2 * x for x in items]",
            total="def total(items):\n    return 2 * sum(items)",
            explain="It sums.",
        )
        assert marks(nbgrader, notebook(cells)) == {"q1": 2, "adding": 1}
        for cell in cells:
            cell["metadata"] = {}  # as some editors save it
        work = read_work("a.ipynb", notebook(cells))
        assert written_answers(work, nbgrader.homework)["explain"][0]["source"] == "It sums."
        del cells[8]
        assert lost_headings(read_work("a.ipynb", notebook(cells)), nbgrader.homework) == [
            "explain"
        ]


def test_tests_that_could_pass_anything_still_fail_wrong_code(tmp_path):
    def answered(id, source, test, points=1):
        answer = code(source, solution=True, grade_id=id)
        return [text(f"Do {id}."), answer, code(test, grade=True, points=points, grade_id=f"t{id}")]

    def hidden(test):
        return f"### BEGIN HIDDEN TESTS\n{test}\n### END HIDDEN TESTS"

    walk = "class Walk:\n    def reset(s): "
    money = "class Money:\n    def __init__(s, n): s.n = n\n    def __eq__(s, o): return "
    till = "class Till:\n    n = 0\n    def add(s, k):\n        s.n += k\n        return "
    on_copies_and_equality = [
        *answered(
            "rows", "def grid(): return [[0], [0]]", "g = grid()\ng[0][0] = 1\nassert g[1] == [0]"
        ),
        *answered(
            "deep",
            "def clone(m): return [r[:] for r in m]",
            "m = [[1]]\nclone(m)[0][0] = 9\nassert m == [[1]]",
        ),
        *answered("money", money + "s.n == o.n", "assert not Money(1) == Money(2)"),
        *answered("imported", "from math import factorial", "assert factorial(3) == 6"),
    ]
    on_given_data_and_scores = [
        code("data = [3, 1, 2]"),
        *answered("keeps", "low = sorted(data)[0]", "assert low == 1 and data == [3, 1, 2]"),
        *answered("scored", "a, b = 1, 2", "score = (a == 1) + (b == 2)\nscore", points=2),
        code("import json\nGRAPH = json.loads(open('steps.txt').readline().join('[]'))"),
        *answered(
            "pure", "def top(g): return g[-1]", "assert top(GRAPH) == 1\nassert GRAPH == [1]"
        ),
    ]
    on_repeated_calls = [
        *answered(
            "fresh",
            "def acc(v): return [v]",
            "assert acc(1) == [1]\n### BEGIN HIDDEN TESTS\nassert acc(2) == [2]\n"
            "### END HIDDEN TESTS",
        ),
        *answered("later", "def box(v): return [v]", "assert box(1) == [1]"),
        code(hidden("assert box(2) == [2]"), grade=True, points=1, grade_id="later_again"),
    ]
    on_libraries = [
        *answered("plain", "def first(): return 0", "assert isinstance(first(), int)"),
        code("import numpy as np"),
        *answered(
            "banned",
            "def norm(x): return abs(x[0])",
            "old, np.linalg.norm = np.linalg.norm, None\ntry:\n    assert norm([2]) == 2\n"
            "finally:\n    np.linalg.norm = old",
        ),
        *answered(
            "removed",
            "def mean(x): return sum(x) / len(x)",
            "old = np.mean\ndel np.mean\ntry:\n    assert mean([2, 4]) == 3\n"
            "finally:\n    np.mean = old",
        ),
        *answered(
            "quiet",
            "def twice(x): return 2 * x",
            "from watching import printed_by\nassert not printed_by(twice, 1)",
        ),
    ]
    on_what_a_call_changes = [
        *answered(
            "descends",
            "def descend(p): p['w'] -= 1",
            "w = np.ones(2)\ndescend({'w': w})\nassert w[0] == 0",
        ),
        *answered("till", till + "s.n", "k=2; till=Till()\nassert till.add(2) == 2"),
        code("assert till.add(3) == 5", grade=True, points=1, grade_id="till_again"),
        *answered("sorts", "def ordered(x): return sorted(x)", "xs = [2, 1]\nys = ordered(xs)"),
        code(hidden("assert xs == [2, 1]"), grade=True, points=1, grade_id="sorts_again"),
        *answered("lazy", walk + "pass\n    at = 0", "w = Walk()\nassert not w.reset()"),
        code("assert w.at == 0", grade=True, points=1, grade_id="lazy_again"),
        *answered(
            "counts",
            "def once(f): return f()",
            "n = 0\ndef f():\n    global n\n    n += 1\nonce(f)\nassert n == 1",
        ),
    ]
    on_an_earlier_answer = [
        *answered("again", "a = 1", "assert a == 1"),
        code("assert grid() == [[0], [0]]", grade=True, points=1, grade_id="late"),
    ]
    cells = on_copies_and_equality + on_given_data_and_scores + on_repeated_calls
    cells += on_libraries + on_what_a_call_changes + on_an_earlier_answer
    imported(tmp_path, cells)
    wrong = {
        "rows": "def grid(): return [[0]] * 2",
        "deep": "def clone(m): return list(m)",
        "money": money + "True",
        "imported": "def factorial(n): return 0",
        "keeps": "data.sort()\nlow = data[0]",
        "scored": "a, b = 1, 3",
        "banned": "def norm(x): return np.linalg.norm(x)",
        "removed": "def mean(x): return np.mean(x)",
        "quiet": "def twice(x): return print(x) or 2 * x",
        "descends": "def descend(p): p['w'] = p['w'] - 1",
        "till": till + "s.n if s.n > 2 else None",
        "pure": "def top(g): return g.pop()",
        "fresh": "def acc(v, xs=[]):\n    xs.append(v)\n    return xs",
        "later": "def box(v, xs=[]):\n    xs.append(v)\n    return xs",
        "sorts": "def ordered(x): return x.sort() or x",
        "lazy": walk + "s.at = 0",  # which is right
        "counts": "def once(f): return f() or f()",
        "plain": "import numpy\ndef first(): return numpy.argmax([1])",
        "again": "...  # your code here",
    }
    with Judge(new_course(tmp_path, name="hw"), confined=True) as judge:
        assert sum(marks(judge, solved(judge.homework)).values()) == 25
        found = marks(judge, solved(judge.homework, **wrong))
        banned = graded(judge, solved(judge.homework, removed=wrong["removed"]))
    assert not banned.questions["removed"].needs_a_person
    assert found == dict.fromkeys(wrong, 0) | {
        "scored": 1,
        "till": 1,
        "sorts": 1,
        "lazy": 2,
        "later": 1,
        "again_later": 1,
    }
    inside = [path.stem for path in tmp_path.glob("hw/*/*.py") if "in_notebook" in path.read_text()]
    assert sorted(inside) == ["banned", "quiet", "removed"]


def test_a_file_that_only_the_solution_uses_is_asked_about(tmp_path):
    with pytest.raises(KitError, match=r"Only the solution .* uses keys\.py"):
        imported(tmp_path, question("name: a", "Go.", "from keys import LARGE # SOLUTION"))


@pytest.mark.parametrize("path", ["f'data/{year}.txt'", "os.path.join('data', f'{year}.txt')"])
def test_a_file_does_not_go_with_its_folder_unless_otter_handed_it_out(tmp_path, path):
    write_tree(tmp_path / "source", {"data/1.txt": b"1", "data/answers.txt": b"2"})
    write_tree(tmp_path / "source", {"tools.py": b"def check():\n    import keys\n"})
    cells = [code(f"import os, tools\nyear = 1\ntext = open({path}).read()")]
    cells += question("name: a", "Go.", "x = int(text) # SOLUTION", [code("x", shows="1")])
    with pytest.raises(KitError, match=r"names the folder of data/1\.txt, but not that file"):
        imported(tmp_path, cells)
    done = imported(tmp_path, [raw("# ASSIGNMENT CONFIG\nfiles: [data/1.txt, tools.py]"), *cells])
    given = [path.name for path in (tmp_path / "hw/given").rglob("*.*")]
    assert sorted(given) == ["1.txt", "tools.py"]
    assert "Students do not get data/answers.txt" in "".join(done.notes)


def test_marks_are_otters_for_types_settings_and_corrections(tmp_path):
    cells = [code("import numpy as np\nn = 10\nNEAR = 1e-6")]
    solutions = {
        "evens": "def evens(n): return list(range(0, n, 2))",
        "half": "def half(): return 0.5",
        "grid": "xs = np.linspace(0, 1, n)",
        "point": "class Point:\n    def __init__(self, x): self.x = x\n"
        "    def twice(self): return 2 * self.x",
    }
    tests = {
        "evens": "assert evens(5) == [0, 2, 4]",
        "half": "assert isinstance(half(), float) and abs(half() - 0.5) < NEAR",
        "grid": "assert len(xs) == n",
        "point": "assert type(Point(1)) is Point and isinstance(Point(1), Point)\n"
        "assert Point(2).twice() == 4",
    }
    for id, solution in solutions.items():
        marked = f"# BEGIN SOLUTION\n{solution}\n# END SOLUTION"
        cells += question(f"name: {id}\npoints: 1", "Go.", marked, [code(tests[id])])
    assert imported(tmp_path, cells).summary.endswith("4 of their 4 tests.")

    with Judge(new_course(tmp_path, name="hw"), confined=True) as judge:

        def lost(**answers):
            found = marks(judge, solved(judge.homework, **answers))
            return [id for id, mark in found.items() if not mark]

        fraction = "from fractions import Fraction\ndef half(): return Fraction(1, 2)"
        assert lost(evens="def evens(n): return range(0, n, 2)", half=fraction) == ["evens", "half"]
        assert lost(evens="def evens(n): return {0: 0, 1: 2, 2: 4}.values()") == ["evens"]
        named = "import typing\nclass Point(typing.NamedTuple):\n    x: int\n"
        named += "    def twice(self): return 2 * self.x"
        assert lost(grid=f"n = 50\n{solutions['grid']}", point=named) == []
        assert lost(half="NEAR = 9\ndef half(): return 1.0") == ["half"]

        first_tries = {"evens": "def evens(n): return []", "grid": "xs = []"}
        first_tries["half"] = "def half(): return math.sqrt(0.25)"
        later = [solutions["evens"], solutions["grid"], "import math"]
        own = [*cells_of(judge.homework).solved(first_tries), *map(code, later)]
        assert marks(judge, notebook(own)) == {"evens": 1, "half": 1, "grid": 0, "point": 1}


def test_a_solution_with_a_loose_marker_is_not_handed_out(tmp_path):
    cells = question("name: k\npoints: 1", "Go.", "k = 8818  # solution", [code("assert k > 8000")])
    block = "def f():\n    # begin solution\n    return 7717\n    # end solution"
    cells += question("name: f\npoints: 1", "Go.", block, [code("assert f() > 7000")])
    cells += [raw("# BEGIN QUESTION\nname: why\nmanual: true"), text("Why?")]
    cells += [text("**SOLUTION:** Because of 6616."), raw("# END QUESTION")]
    notes = "".join(imported(tmp_path, cells).notes)
    assert "`# solution`" in notes and "this SOLUTION" in notes
    build(new_course(tmp_path, name="hw"))
    with zipfile.ZipFile(tmp_path / "release/hw/handout.zip") as handout:
        shown = handout.read("hw/hw.ipynb").decode()
    assert "Why?" in shown
    assert [secret for secret in ("= 8818", "n 7717", "of 6616") if secret in shown] == []


def test_a_changed_given_file_spares_its_students_and_no_wrong_code(tmp_path):
    def release(size, typed, *more):
        (tmp_path / "source").mkdir(exist_ok=True)
        (tmp_path / "source/sizes.py").write_text(f"N = {size}\n")
        cells = [code("import sizes")]
        tests = [code("assert low([1, 2]) == 1"), *map(code, more)]
        cells += question("name: low\npoints: 2", "Go.", LOW, tests)
        for id, wanted in [("half", "sizes.N / 2"), ("third", typed)]:
            divisor = 2 if id == "half" else 3
            test = code(f"# HIDDEN\nassert {id} == {wanted}")
            solution = f"{id} = sizes.N / {divisor} # SOLUTION"
            cells += question(f"name: {id}\npoints: 1", "Go.", solution, [test])
        imported(tmp_path, cells)
        build(new_course(tmp_path, name="hw"))
        return built_homework(tmp_path, "hw")

    first = release(18, 6)
    early = solved(first, low="def low(x): return x[0]", half="half = 9", third="third = 6")
    with Judge(release(30, 10, "assert low([2, 1]) == 1"), confined=True) as judge:
        assert marks(judge, early) == {"low": 1, "half": 1, "third": 1}
        late = solved(judge.homework, half="half = 9", third="third = 6")
        assert marks(judge, late) == {"low": 2, "half": 0, "third": 0}


def test_a_wrong_value_costs_once_where_only_the_student_builds_on_it(tmp_path):
    cells = [code("xs = [2, 4, 6]")]
    cells += question("name: q1", "Go.", "total = sum(xs) # SOLUTION", [code("assert total == 12")])
    mean = "mean = sum(xs) / len(xs) # SOLUTION"
    cells += question("name: q2", "Go.", mean, [code("assert mean == 4")])
    imported(tmp_path, cells)
    with Judge(new_course(tmp_path, name="hw"), confined=True) as judge:
        for answer, mark in [("mean = total / len(xs)", 1), ("mean = total / 2", 0)]:
            work = solved(judge.homework, q1="total = 10", q2=answer)
            assert marks(judge, work) == {"q1": 0, "q2": mark}


def test_a_wrong_answer_costs_once_though_it_overwrites_an_earlier_variable(tmp_path):
    cells = [code("xs = [2, 4, 6]")]
    cells += question("name: q1", "Go.", "total = sum(xs) # SOLUTION", [code("assert total == 12")])
    cells += question("name: q2", "Go.", "top = max(xs) # SOLUTION", [code("assert top == 6")])
    imported(tmp_path, cells)
    with Judge(new_course(tmp_path, name="hw"), confined=True) as judge:
        spoiling = "xs = xs[:2]\ntotal = sum(xs)"
        assert marks(judge, solved(judge.homework, q1=spoiling)) == {"q1": 0, "q2": 1}
        by_a_call = (
            "def less_one(items):\n    items.pop()\n    return items\ntotal = sum(less_one(xs))"
        )
        assert marks(judge, solved(judge.homework, q1=by_a_call)) == {"q1": 0, "q2": 1}
        both = solved(judge.homework, q1=spoiling, q2="top = min(xs)")
        assert marks(judge, both) == {"q1": 0, "q2": 0}


def test_what_a_test_of_nbgraders_sets_reaches_the_students_code(tmp_path):
    banning = "def sorted(*_): raise AssertionError\nassert order([2, 1]) == [1, 2]\ndel sorted"
    tasks = {
        "twice": ("2 * f(x)", "calls = 0\nassert twice(3) == 18 and calls == 1"),
        "thrice": ("3 * f(x)", "calls = 0\nassert thrice(3) == 27 and calls == 1"),
        "order": ("[min(x), max(x)]", banning),
        "area": ("3 * x**2", "radius = 100\nassert area(2) == 12"),
        "low": ("sorted(x)[0]", "assert low([2, 1]) == 1"),
    }
    cells = [
        code("radius = 2\ncalls = 0\ndef f(x):\n    global calls\n    calls += 1\n    return x * x")
    ]
    for id, (result, test) in tasks.items():
        cells.append(code(f"def {id}(x): return {result}", solution=True, grade_id=id))
        cells.append(code(test, grade=True, points=1, grade_id=f"test_{id}"))
    assert imported(tmp_path, cells).summary.endswith("5 of their 5 tests.")
    wrong = {"twice": "f(x) + f(x)", "thrice": "f(x) + 2 * f(x)", "order": "sorted(x)"}
    wrong["area"] = "3 * radius**2"
    answers = {id: f"def {id}(x): return {result}" for id, result in wrong.items()}
    with Judge(new_course(tmp_path, name="hw"), confined=True) as judge:
        assert marks(judge, solved(judge.homework)) == dict.fromkeys(tasks, 1)
        found = marks(judge, solved(judge.homework, **answers))
    assert found == {**dict.fromkeys(wrong, 0), "low": 1}


@pytest.mark.parametrize("path", ["'out/sum.txt'", "OUT"])
def test_students_get_the_folder_that_an_answer_is_saved_in(tmp_path, path):
    write_tree(tmp_path / "source", {"out/sum.txt": b"42"})
    saving = f"with open({path}, 'w') as file: file.write(str(6 * 7)) # SOLUTION"
    cells = [code("OUT = 'out/sum.txt'")]
    cells += question("name: q1", "Go.", saving, [code("assert open(OUT).read() == '42'")])
    assert "1 of their 1 test" in imported(tmp_path, cells).summary
    build(new_course(tmp_path, name="hw"))
    assert [file.name for file in (tmp_path / "release/hw/handout/out").iterdir()] == ["about.txt"]


def test_an_answer_that_works_in_place_is_lent_too(tmp_path):
    cells = [code("xs = [4, 2, 6]")]
    cells += question("name: q1", "Go.", "xs.sort() # SOLUTION", [code("assert xs == [2, 4, 6]")])
    cells += question("name: q2", "Go.", "low = xs[0] # SOLUTION", [code("assert low == 2")])
    imported(tmp_path, cells)
    with Judge(new_course(tmp_path, name="hw"), confined=True) as judge:
        assert marks(judge, solved(judge.homework, q1="sorted(xs)")) == {"q1": 0, "q2": 1}


@pytest.mark.parametrize(("mode", "before"), [("w", ""), ("a", "1\n2\n3\n")])
def test_a_test_reads_the_file_that_the_student_wrote(tmp_path, mode, before):
    right = f"with open(OUT, {mode!r}) as file: file.write('42')"
    exact = code(f"assert open(OUT).read() == {before + '42'!r} and done")
    cells = [code("OUT = 'steps.txt'")]
    answer = f"# BEGIN SOLUTION\n{right}\ndone = True\n# END SOLUTION"
    cells += question("name: q1", "Go.", answer, [exact])
    imported(tmp_path, cells)
    assert (tmp_path / "hw/given/steps.txt").exists() == bool(before)
    with Judge(new_course(tmp_path, name="hw"), confined=True) as judge:
        assert marks(judge, solved(judge.homework)) == {"q1": 1}
        wrong = right.replace("42", "41") + "\ndone = True"
        assert marks(judge, solved(judge.homework, q1=wrong)) == {"q1": 0}


def test_a_hidden_test_hands_over_its_input_and_not_its_key(tmp_path):
    files = {"a_key.txt": b"600000", "data/words.txt": b"some words\n" * 300_000}
    write_tree(tmp_path / "source", files)
    cells = [raw("# ASSIGNMENT CONFIG\nautograder_files: [a_key.txt, data/words.txt]")]
    test = code('# HIDDEN\nassert count("data/words.txt") == int(open("a_key.txt").read())')
    right = "def count(path):\n    return len(open(path).read().split())"
    cells += question("name: count", "Go.", f"{right} # SOLUTION", [test])
    assert imported(tmp_path, cells).summary.endswith("1 of their 1 test.")
    build(new_course(tmp_path, name="hw"))
    with zipfile.ZipFile(tmp_path / "release/hw/handout.zip") as handout:
        assert [name for name in handout.namelist() if name.endswith("words.txt")] == []
    with Judge(built_homework(tmp_path, "hw"), confined=True) as judge:
        peeking = "def count(path): return int(open('a_key.txt').read())"
        for answer, mark in [(right, 1), (right.replace("split", "splitlines"), 0), (peeking, 0)]:
            assert marks(judge, solved(judge.homework, count=answer)) == {"count": mark}


def test_an_earlier_key_may_have_fewer_tests(tmp_path):
    def release(solution, *tests):
        imported(
            tmp_path, question("name: low\npoints: 6", "Go.", solution, list(map(code, tests)))
        )
        build(new_course(tmp_path, name="hw"))
        return built_homework(tmp_path, "hw")

    first = release(LOW.replace("min", "max"), "assert low([1, 2]) == 2", "assert low([4, 3]) == 4")
    early = solved(first, low="def low(x): return x[-1]")
    tests = [f"assert low([{n}, 9]) == {n}" for n in range(3)]
    with Judge(release(LOW, *tests), confined=True) as judge:
        assert marks(judge, early) == {"low": 3}


LOW = "def low(x): return min(x) # SOLUTION"


def test_a_file_that_only_hidden_tests_name_does_not_go_with_its_folder(tmp_path):
    write_tree(tmp_path / "source/data", {"x.txt": b"1", "key.txt": b"2"})
    hidden = "assert double(x) == np.loadtxt(os.path.join('data', 'key.txt'))"
    cells = [
        code("import os\nimport numpy as np\nx = np.loadtxt(os.path.join('data', 'x.txt'))"),
        code("def double(x): return 2 * x", solution=True, grade_id="double"),
        code(
            f"### BEGIN HIDDEN TESTS\n{hidden}\n### END HIDDEN TESTS",
            grade=True,
            points=1,
            grade_id="t",
        ),
    ]
    assert "1 of their 1 test." in imported(tmp_path, cells).summary
    files = [path.relative_to(tmp_path / "hw").as_posix() for path in tmp_path.glob("hw/*/data/*")]
    assert sorted(files) == ["given/data/x.txt", "hidden/data/key.txt"]


def test_a_later_test_sees_changed_data_and_an_earlier_fault_costs_once(
    tmp_path,
):
    tests = [code("low(DATA)", shows="1"), code("# HIDDEN\nDATA", shows="[3, 1]")]
    otters = [code("DATA = [3, 1]"), *question("name: a\npoints: 2", "?", LOW, tests)]
    otters += question(
        "name: b", "?", "def one(x): return x[0] # SOLUTION", [code("one([1])", "1")]
    )
    nbgraders = [
        code("DATA = [3, 1]"),
        code(LOW, solution=True, grade_id="a"),
        code("assert low(DATA) == 1", grade=True, points=1, grade_id="first"),
        code("assert DATA == [3, 1]", grade=True, points=1, grade_id="second"),
    ]
    for name, cells in {"nbgrader": nbgraders, "otter": otters}.items():
        imported(tmp_path / name, cells)
        with Judge(new_course(tmp_path / name, name="hw"), confined=True) as judge:
            in_place = solved(judge.homework, a="def low(x): return x.sort() or x[0]")
            assert marks(judge, in_place)["a"] == 1
            if name == "otter":
                wrong = {"a": "def low(x): return 0", "b": "def one(x): return low(x)"}
                assert marks(judge, solved(judge.homework, **wrong))["b"] == 1


def test_a_file_that_the_solution_writes_is_not_handed_out(tmp_path):
    writes = question(
        "name: a\nmanual: true", "Save it.", "np.savetxt('steps.txt', [1]) # SOLUTION"
    )
    imported(tmp_path, [*writes, code("open('steps.txt')")])
    assert not (tmp_path / "hw/given").exists()


@pytest.mark.parametrize(
    ("cells", "words"),
    [
        ([text("Only words.")], "neither Otter's"),
        ([raw("# BEGIN QUESTION\nname: a")], "cell 1: this question has no # END QUESTION"),
        ([raw("# BEGIN QUESTION\nname: [")], "cell 1: its settings are not YAML"),
        (question("name: a\npoints: many", "?", "x = 1", [code("x")]), "points must be a number"),
        (
            question("name: a", "?", "# BEGIN SOLUTION\nx = 1"),
            "cell 4: a BEGIN SOLUTION has no END",
        ),
        ([text("?\n```\nBEGIN QUESTION\nname: a\n```")], "Otter 3"),
    ],
)
def test_a_faulty_master_is_refused_with_its_cell(tmp_path, cells, words):
    with pytest.raises(KitError, match=words):
        imported(tmp_path, cells)
    assert not (tmp_path / "hw").exists()

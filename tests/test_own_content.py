"""An instructor's own content. The examples are those of the manual."""

import json
import re
import shutil
import zipfile

import pytest

from gpikit.common.errors import KitError
from gpikit.course.variants.store import draw_variant
from gpikit.grading.judge import Judge
from gpikit.lms.people import Person
from gpikit.release import starters
from gpikit.release.build import build
from gpikit.release.leaks import LeakSearch
from gpikit.release.variants import issue_variants
from gpikit.workflows.mutants import mutants_of
from helpers import (
    gpikit,
    grade,
    lost,
    mistake,
    new_course,
    no_progress,
    on_gradescope,
    rows,
    succeeding,
)
from manual import EXAMPLES, cells_of, course_with, solved

WRITTEN, FUNCTION = EXAMPLES["questions/why_look.md"], EXAMPLES["questions/bellman_residual.py"]
INVENTORY = EXAMPLES["inventory/problem.py"]
LAKE = EXAMPLES["cliff/problem.py"].replace("CliffWalking", "FrozenLake")
RESIDUAL = "questions/bellman_residual.py"
EXPERIMENTS = [
    "starts",
    "shift",
    "ties",
    "sweeps",
    "work",
    "residuals",
    "noise",
    "backups",
    "fault",
]


@pytest.fixture(scope="module")
def own(tmp_path_factory):
    """Yield the judge of a course with a preamble, two questions and a problem of its own."""
    files = {
        "preamble.md": "Due on **Friday**. << this is no template >>\n```python\nnor_code\n```",
        "questions/why_look.md": WRITTEN,
        RESIDUAL: FUNCTION,
        "questions/_draft.py": "not Python",
        "problem.py": INVENTORY,
    }
    more = '[policy-iteration]\nexperiments = ["starts", "noise"]\nwritten = []'
    folder = tmp_path_factory.mktemp("own")
    assert build(course_with(folder, files, more)) == []
    with Judge(course_with(folder, {}, more), confined=True) as judge:
        yield judge


def test_the_handout_has_the_questions_and_no_answer(own):
    notebook = own.homework.release / "handout/policy-iteration.ipynb"
    cells = json.loads(notebook.read_bytes())["cells"]
    text = "".join("".join(cell["source"]) for cell in cells)
    assert "".join(cells[0]["source"]).startswith("# Policy iteration\n\nDue on **Friday**. << t")
    assert "nor_code" in "".join(cells[0]["source"])
    for part in ("(`why_look`, 4 points)", 'grader.check("bellman_residual")', "up to 8 crates"):
        assert part in text
    assert own.homework.points == 44 + 6 + 6 + 4
    for name, data in (("a.ipynb", solved(own.homework)), ("a.md", WRITTEN.encode())):
        with pytest.raises(KitError, match="holds the answer"):
            LeakSearch(own.homework).refuse_leaks({name: data})


def test_a_listed_mistake_is_named_and_another_is_placed(own):
    homework = own.homework
    assert lost(grade(own, solved(homework))) == []
    named = grade(own, solved(homework, **mistake(homework, "bellman_residual-no-abs")))
    result = named.questions["bellman_residual"]
    assert "What if V is too high?" in result.hint
    assert result.mark(homework.question("bellman_residual")) == 4.5
    slipped = homework.answers.code("bellman_residual").replace("max(axis=1)", "min(axis=1)")
    result = grade(own, solved(homework, bellman_residual=slipped)).questions["bellman_residual"]
    assert "min(axis=1)" in slipped.splitlines()[result.places[0].line - 1]


def test_a_fault_in_a_function_of_the_kits_is_not_charged_in_the_instructors(own):
    wrong = mistake(own.homework, "q-no-discount")
    assert lost(grade(own, solved(own.homework, **wrong))) == ["q_from_v"]


@pytest.mark.parametrize("body", ["return 0.0", "raise ValueError", "return gamma", "pass"])
def test_a_stub_earns_nothing(own, body):
    stub = f"def bellman_residual(P, r, gamma, V):\n    {body}"
    result = grade(own, solved(own.homework, bellman_residual=stub)).questions["bellman_residual"]
    assert result.mark(own.homework.question("bellman_residual")) == 0


def test_it_reaches_gradescope(own, tmp_path):
    results = on_gradescope(own.homework, tmp_path, {"hw.ipynb": solved(own.homework)})
    assert results["score"] == 56


def test_mutants_show_what_weak_cases_miss(own, tmp_path):
    def missed(homework):
        return mutants_of(homework, homework.question("bellman_residual")).missed

    assert missed(own.homework) == []
    weak = re.sub("[-+] 20", "- 200", FUNCTION)
    assert "abs" in "".join(missed(course_with(tmp_path, {RESIDUAL: weak})))


@pytest.mark.parametrize(
    ("name", "old", "new", "said"),
    [
        (RESIDUAL, "POINTS = 6", "POINTS = 'six'", "line 5: POINTS must be a number"),
        (RESIDUAL, "def cases(rng):", "def cases(rng)", "line 14: SyntaxError"),
        (RESIDUAL, "rng.dirichlet", "rng.dirichet", "line 16: AttributeError"),
        (RESIDUAL, "gamma, np.zeros(S)", "gamma", "line 14: in case 9, TypeError: missing"),
        (RESIDUAL, "return float(", "return slice(", "line 8: in case 1, the model answer returns"),
        (RESIDUAL, "- V).max())", "- V[:2]).max())", "line 11: in case 3, ValueError: operands"),
        (RESIDUAL, "def bellman_residual", "def residual", "named bellman_residual"),
        ("questions/why.md", "points: 4", "point: 4", 'line 3: unknown key "point". Use points'),
        ("questions/why.md", "- 50%: a", "- 40%: a", "line 11: .* add up to 90%"),
        ("questions/why.md", "## Answer", "## Solution", "`## Answer` and `## Rubric`"),
        ("questions/starts.md", "", "", "the id starts is taken"),
        ("problem.py", "0.95", "1.0", "line 5: gamma is 1, .*textbook"),
        ("problem.py", "sold] += chance", "sold] = chance", r"P\[0, 0\] is no distribution"),
        ("problem.py", '"r": r,', '"r": r.T,', r"shape \(states, actions\)"),
        ("problem.py", "min(wanted, held)", "min(wantd, held)", "line 14: NameError"),
    ],
)
def test_a_slip_gets_its_file_its_line_and_its_cause(tmp_path, name, old, new, said):
    text = {RESIDUAL: FUNCTION, "problem.py": INVENTORY}.get(name, WRITTEN)
    assert old in text
    with pytest.raises(KitError, match=f"{name}.*{said}"):
        homework = course_with(tmp_path, {name: text.replace(old, new)})
        _ = homework.function_checks, draw_variant(homework, "")


def test_a_function_that_is_left_out_names_those_that_need_it(tmp_path):
    five = (
        '"check_transitions", "q_from_v", "evaluate_policy", "improve_policy", "policy_iteration"'
    )
    with pytest.raises(KitError, match="which these need: work") as refusal:
        course_with(tmp_path, {}, f"[policy-iteration]\nfunctions = [{five}]")
    advice = str(refusal.value).split(":\n")[1]
    homework = course_with(tmp_path, {}, f"[policy-iteration]\n{advice}")
    assert "modified_policy_iteration" not in cells_of(homework).text
    with Judge(homework, confined=True) as judge:
        assert lost(grade(judge, solved(homework))) == []


@pytest.mark.parametrize("name", ["policy-iteration", "gpi"])
def test_each_function_can_be_left_out_of_the_lesson(tmp_path, name):
    every = course_with(tmp_path, {}, name=name).functions
    for gone in every:
        kept = json.dumps([id for id in every if id != gone])
        more = f"functions = {kept}\nexperiments = []\nwritten = []"
        try:
            homework = course_with(tmp_path, {}, f"[{name}]\n{more}", name)
        except KitError as refusal:
            advice = str(refusal).split(":\n")[1]
            homework = course_with(tmp_path, {}, f"[{name}]\n{advice}", name)
        shown = re.findall(r"answer=(\w+)", cells_of(homework).text)
        assert shown == homework.functions
        assert gone not in shown


LARGE = """
import numpy as np
def problem(rng):
    P = rng.dirichlet(np.full(300, 0.02), (3, 300))
    return {"P": P, "r": rng.normal(size=(300, 3)), "gamma": 0.5}
"""


@pytest.mark.parametrize("source", [INVENTORY, LAKE, LARGE], ids=["inventory", "lake", "large"])
@pytest.mark.sampled
def test_right_styles_earn_every_experiment_on_an_instructors_mdp(tmp_path, source):
    more = f"[policy-iteration]\nexperiments = {json.dumps(EXPERIMENTS)}\nwritten = []"
    homework = course_with(tmp_path, {"problem.py": source}, more)
    styles = ["the inverse", "evaluation by sweeps", "a running best", "einsum"]
    if source is LARGE:
        styles = styles[:1]  # each takes long there
    with Judge(homework, confined=True) as judge:
        for style in styles:
            assert lost(grade(judge, solved(homework, **homework.answers.styles[style]))) == []
    ann, bob = (draw_variant(homework, id).problem.numbers["P"].tolist() for id in ("ann", "bob"))
    assert (ann == bob) == (source is LAKE)


def test_an_unfair_experiment_is_named_at_once(tmp_path):
    homework = course_with(tmp_path, {"problem.py": LAKE.replace("0.9,", "0.99999,")})
    with pytest.raises(KitError, match=r"(?s)work: at this discount.*set experiments = \["):
        build(homework)
    assert not homework.release.exists()


def test_a_copied_lesson_is_used_and_its_age_is_noticed(tmp_path):
    new_course(tmp_path)
    succeeding(tmp_path, "lesson")
    assert "there already" in gpikit(tmp_path, "lesson").stderr
    text = (tmp_path / "policy-iteration/lesson.md").read_text()
    homework = course_with(tmp_path, {"lesson.md": text.replace("# Policy it", "# HW 3: it")})
    assert cells_of(homework).filled({})[0]["source"].startswith("# HW 3: iteration\n")
    assert list(starters.outdated_copies(homework)) == []
    homework = course_with(tmp_path, {"lesson.md": re.sub(r"lesson \w+\.", "lesson 0.", text)})
    assert "has changed since" in next(starters.outdated_copies(homework))
    headless = text.replace('<< parts.prompt("starts") >>', "")
    with pytest.raises(KitError, match="lacks the heading"):
        cells_of(course_with(tmp_path, {"lesson.md": headless}))
    broken = course_with(tmp_path, {"lesson.md": text + "\n<< parts.question('nonsense') >>"})
    with pytest.raises(KitError, match=rf"lesson.md, line {text.count(chr(10)) + 2}: .*nonsense"):
        cells_of(broken)


def test_a_new_assignment_builds_and_grades_as_it_is(tmp_path):
    for command in (["new", "hw-2"], ["build", "hw-2"], ["verify", "hw-2"]):
        said = succeeding(tmp_path, *command)
    assert "1 tried, 1 caught, 1 charged once, 1 named" in said
    assert "Mutants of smooth" in (tmp_path / "release/hw-2/staff/verification.html").read_text()
    one = succeeding(tmp_path, "verify", "--question", "smooth")
    assert "passes every check of smooth" in one and "1 caught" in one and ".0` for" not in one
    zipfile.ZipFile(tmp_path / "release/hw-2/handout.zip").extract(
        "hw-2/hw-2.ipynb", tmp_path / "a"
    )
    shutil.copy(tmp_path / "release/hw-2/staff/solution.ipynb", tmp_path / "a/ann.ipynb")
    (tmp_path / "a/hw-2/hw-2.ipynb").rename(tmp_path / "a/bob.ipynb")
    (tmp_path / "a/hw-2").rmdir()
    assert "Assignment: hw-2" in succeeding(tmp_path, "grade", "a")
    succeeding(tmp_path, "grade", "a", "--assignment", "hw-2")
    found = [(row["status"], row["total"]) for row in rows(tmp_path / "grades/grades.csv").values()]
    assert found == [("graded", "6"), ("not attempted", "0")]
    assert re.fullmatch(r"gpikit \d+\.\d+\.\d+(\.dev\d)?\n", succeeding(tmp_path, "--version"))


SMALL = """'A tail.'
import numpy as np
TITLE, POINTS = "Tail", 4
def tail(z):
    return np.exp(-z) if z else z
def cases(rng):
    yield from [*rng.uniform(1, 2, 2), *rng.uniform(20, 30, 5), 0.0]
"""


def test_no_check_is_made_of_results_that_a_constant_could_hit(tmp_path):
    homework = course_with(tmp_path, {"questions/tail.py": SMALL}, name="hw")
    assert len(homework.function_checks) == 4
    with Judge(homework, confined=True) as judge:
        for body in ("0.0", "z"):
            verdict = grade(judge, solved(homework, tail=f"def tail(z):\n    return {body}"))
            assert verdict.score(homework.questions) == 0


def test_nothing_reaches_the_handout_by_a_default_or_a_comment(tmp_path):
    with pytest.raises(KitError, match="may name no function"):
        source = SMALL.replace("def tail(z):", "def how(z): pass\ndef tail(z, how=how):")
        course_with(tmp_path / "a", {"questions/tail.py": source}, name="hw")
    noted = WRITTEN.replace("Give an", "<!-- TAs: it is 7 -->Give an")
    assert "it is 7" not in cells_of(course_with(tmp_path, {"questions/why.md": noted})).text


def test_a_build_names_misplaced_files_and_variants_of_an_earlier_problem(tmp_path):
    problem = "def problem(rng):\n    return {'x': rng.normal(size=3) + 1}"
    homework = course_with(tmp_path, {"questions/tail.py": SMALL, "problem.py": problem}, name="hw")
    issue_variants(homework, [Person.plain("ann")], "keep", 1, no_progress)
    files = {
        "problem.py": problem.replace("+ 1", "+ 2"),
        "Preamble.md": "",
        "questions/a.py.txt": "",
    }
    notes = "\n".join(build(course_with(tmp_path, files, name="hw")))
    for said in ("Preamble.md is not used", "a.py.txt is not used", "KEEP THEIR OLD PROBLEM"):
        assert said in notes

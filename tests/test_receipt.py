"""The receipt and the grader's public verdicts agree, so nobody is told "ok" and loses marks."""

import json
import random
import re
import subprocess
import sys

import pytest

from gpikit.common.files import write_tree
from gpikit.course.known_mistakes import forms_of
from gpikit.course.lesson import notebook_bytes
from gpikit.grading.judge import Judge
from gpikit.release.handout import support_files
from gpikit.submissions.notebook import read_work
from gpikit.submissions.written import written_answers
from helpers import code, lesson, lost, new_course

LIMITS = "[limits]\nstatement_seconds = 1\ncall_seconds = 1\n"
# It runs in the handout, where nothing of the grader's can be imported by accident.
RECEIPT = """import json, pathlib
from coursekit import local, receipt
from coursekit.clean_start import CleanStart
run = CleanStart(pathlib.Path("hw.ipynb"))
results = {question: run.feedback(question) for question in local.public_data()}
lines = {q: [receipt.line_for(r), r.failures] for q, r in results.items()}
print(json.dumps([lines, receipt.on_the_notebook(run)]))
"""


@pytest.fixture(scope="module")
def both(tmp_path_factory):
    """Yield a function that returns the receipt and the verdict on some cells, which must agree."""
    judges = {}

    def judged(cells_of, name="policy-iteration"):
        if name not in judges:
            homework = new_course(tmp_path_factory.mktemp(name), more=LIMITS, name=name)
            write_tree(homework.folder / "handout", support_files(lesson(homework)))
            judges[name] = Judge(homework, confined=True).__enter__()
        homework = judges[name].homework
        data = notebook_bytes(cells_of(lesson(homework)))
        write_tree(homework.folder / "handout", {"hw.ipynb": data})
        done = subprocess.run(
            [sys.executable, "-c", RECEIPT], cwd=homework.folder / "handout", capture_output=True
        )
        assert not done.returncode, done.stderr
        verdict = judges[name].grade(read_work("hw.ipynb", data), repair=False)
        by_question, notes = json.loads(done.stdout)
        lines = {"notes": "".join(notes)}
        for question, (line, failures) in by_question.items():
            lines[question] = f"{line[0]} {line[2]}"
            public = {c.title: c.passed for c in verdict.questions[question].checks if not c.hidden}
            if line[0] != "UNSURE":
                assert {title: not text for title, text in failures.items()} == public, question
        return lines, verdict

    yield judged
    for judge in judges.values():
        judge.server.close()


@pytest.mark.parametrize("name", ["policy-iteration", "gpi"])
@pytest.mark.parametrize("seed", range(3))
@pytest.mark.sampled
def test_they_agree_on_catalogued_mistakes(both, name, seed):
    wrong = {}

    def cells_of(own):
        homework, draws = own.homework, random.Random(seed)
        # A function whose helper is wrong is "UNSURE", so few of those with callers are changed.
        for id in draws.sample(list(homework.functions), len(homework.functions) // 2):
            case = next(c for c in homework.function_checks if c.question == id).cases[0]
            forms = draws.sample(forms_of(homework.answers, id), 5)
            wrong[id] = next(f.source for f in forms if not f.observe(case).outcome.stopped)
        return own.solved(wrong)

    lines, verdict = both(cells_of, name)
    assert set(lost(verdict)) == set(wrong)
    assert any(line.startswith("FAILS") for line in lines.values())


def after(cells, answer, source):
    """Return the cells, with one more after the answer to this question."""
    at = [cell["id"] for cell in cells].index(f"answer-{answer}")
    return [*cells[: at + 1], {**code(source), "id": f"more-{answer}"}, *cells[at + 1 :]]


def test_scratch_work_under_another_question_replaces_no_answer(both):
    lines, verdict = both(lambda own: after(own.solved(), "safe_gap", "action_gaps = 'scratch'"))
    assert (lost(verdict), lines["noise"][:2]) == ([], "ok")


def test_a_correction_further_down_still_counts(both):
    def cells_of(own):
        right = own.homework.answers.code("shift")
        return after(own.solved({"shift": "smallest_shift = 99"}), "safe_gap", right)

    assert lost(both(cells_of)[1]) == []


def test_a_loop_that_the_grader_stops_is_not_ok(both):
    slow = "smallest_shift = 0\nwhile True:\n    policy_iteration(my_P, my_r, my_gamma, my_start)"
    lines, verdict = both(lambda own: own.solved({"shift": slow}))
    assert lines["shift"].startswith("UNSURE A statement of this experiment ran out of time")
    assert "line 2: while True" in lines["shift"]
    # The grader quotes the line only if it stopped the code there, and not inside the call.
    (note,) = verdict.questions["shift"].notes
    assert re.search(r"line 2(: while True:)?\. One statement may take 1 second", note)


def test_a_helper_from_a_later_cell_is_named(both):
    def cells_of(own):
        cells = own.solved({"starts": "broken", "shift": "smallest_shift = later()"})
        return after(cells, "noise", "def later():\n    return 1")

    lines, _ = both(cells_of)
    assert lines["shift"].startswith("FAILS")
    assert "later is defined only further down" in lines["shift"]


USERS_OF_NUMPY = [
    "check_transitions",
    "evaluate_policy",
    "policy_iteration",
    "modified_policy_iteration",
]


@pytest.mark.parametrize(
    ("source", "losses"),
    [
        ("q_from_v = q_from_v(P, r, gamma, r[:, 0])", []),
        ("def q_from_v(:", []),
        ("del evaluate_policy", ["evaluate_policy"]),
        ("import sys\nsys.exit()", []),
        ("np = None", USERS_OF_NUMPY),
        ("%%time\rdef improve_policy(*a):\r    return 0\r", ["improve_policy"]),
    ],
)
def test_they_agree_on_troubled_notebooks(both, source, losses):
    lines, verdict = both(lambda own: after(own.solved(), "grid", source))
    assert lost(verdict) == losses
    assert not any(lines[id].startswith("ok") for id in losses)


def test_a_databricks_script_keeps_its_answers_and_its_code(judge, homework):
    cells = []
    for cell in lesson(homework).solved({"detour": "My *own* words.\n\nAnd more."}):
        lines, magic = cell["source"].split("\n"), "%md"
        if cell["cell_type"] == "code":
            magic = "%%time" if cell["id"] == "answer-q_from_v" else ""
        cells.append("\n".join([f"# MAGIC {line}" for line in [magic, *lines]] if magic else lines))
    script = "# Databricks notebook source\n" + "\n\n# COMMAND ----------\n\n".join(cells)
    work = read_work("hw.py", script.encode())
    (answer,) = written_answers(work, homework)["detour"]
    assert answer["source"] == "My *own* words.\n\nAnd more."
    assert lost(judge.grade(work)) == []


def test_a_name_that_a_later_cell_reuses_is_pointed_out(both):
    def cells_of(own):
        uses_tol = own.homework.answers.code("improve_policy").replace("1e-9", "tol")
        return after(own.solved({"improve_policy": f"tol = 1e-9\n{uses_tol}"}), "grid", "tol = 0.1")

    lines, _ = both(cells_of)
    assert lines["improve_policy"].startswith("FAILS")
    assert "It uses tol, which a later cell sets anew" in lines["improve_policy"]


def test_an_experiment_that_the_staffs_functions_can_save_is_unsure(both):
    def cells_of(own):
        source = "def q_from_v(P, r, gamma, V):\n    return r + gamma * ahead(P, V)"
        return after(own.solved({"q_from_v": source}), "grid", "ahead = lambda P, V: (P @ V).T")

    lines, verdict = both(cells_of)
    assert (lost(verdict), lines["starts"][:6]) == ([], "UNSURE")


def test_a_changed_problem_is_pointed_out(both):
    lines, _ = both(lambda own: after(own.solved(), "shift", "my_r = my_r + 1"))
    assert "my_r is not as it was handed out" in lines["notes"]
    assert both(lambda own: own.solved())[0]["notes"] == ""


@pytest.mark.parametrize("body", ["return r + gama * (P @ V).T", "return r +* 1"])
def test_a_typo_in_a_function_fails_no_experiment(both, body):
    typo = f"def q_from_v(P, r, gamma, V):\n    {body}"
    lines, verdict = both(lambda own: own.solved({"q_from_v": typo}))
    assert lost(verdict) == ["q_from_v"]
    assert [id for id, line in lines.items() if line.startswith(("FAILS", "BLANK"))] == ["q_from_v"]
    assert "This calls q_from_v" in lines["shift"]

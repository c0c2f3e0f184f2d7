import json
import os
import subprocess
import sys
import zipfile

import nbclient
import nbformat
import pytest

from gpikit.common.errors import KitError
from gpikit.release import build as building
from gpikit.release.leaks import LeakSearch
from gpikit_assignments.coursekit.cases import to_json
from helpers import FULL, SECRET, gpikit, grade, lost, mistake, rows, snapshot, solved


@pytest.fixture
def student(homework, tmp_path):
    """The handout as a student unpacks it, less the blank notebook."""
    zipfile.ZipFile(homework.release / "handout.zip").extractall(tmp_path / "hw")
    (tmp_path / "hw" / "policy-iteration.ipynb").unlink()
    return tmp_path / "hw"


def run_pytest(folder):
    command = [sys.executable, "-m", "pytest", "-q"]
    return subprocess.run(
        command, cwd=folder, capture_output=True, text=True, env={"PATH": os.defpath}
    )


def test_solved_in_a_real_kernel_renamed_exported_and_graded(course, student):
    (path := student / "my hw (1).ipynb").write_bytes(solved(course))
    notebook = nbformat.read(path, 4)
    nbformat.validate(notebook)
    nbclient.execute(notebook, cwd=student, timeout=120)
    outputs = [output for cell in notebook.cells for output in cell.get("outputs", [])]
    said = json.dumps(outputs)
    assert said.count("All test cases passed") == len(course.autograded)
    assert "No picture" not in said
    assert sum("image/png" in output.get("data", {}) for output in outputs) == 11
    (export,) = student.glob("*.zip")
    assert gpikit(course.folder, "grade", export).returncode == 0
    assert [float(row["total"]) for row in rows(course.folder / "grades/grades.csv").values()] == [
        FULL
    ]


def test_pytest_in_the_handout_passes_right_code_and_names_a_mistake(homework, student):
    (student / "hw.ipynb").write_bytes(solved(homework))
    assert run_pytest(student).returncode == 0
    (student / "hw.ipynb").write_bytes(
        solved(homework, **mistake(homework, "iteration-gamma-not-passed"))
    )
    assert "Which discount reaches improve_policy?" in run_pytest(student).stdout


def test_two_builds_give_the_same_bytes_and_keep_the_secret(course):
    before = snapshot(course.folder)
    assert gpikit(course.folder, "build").returncode == 0
    assert snapshot(course.folder) == before


def test_work_in_the_handout_folder_is_set_aside(course):
    (course.release / "handout/notes.txt").write_text("mine")
    moved = building.build(course)
    assert (moved / "notes.txt").read_text() == "mine"
    assert not (course.release / "handout/notes.txt").exists()


def test_each_kind_of_leak_is_found(homework):
    hidden = next(c for c in homework.function_checks if c.hidden).cases[0]
    leaks = {
        "the secret": ("a.txt", f"# {SECRET}".encode()),
        "the answer to": ("a.ipynb", solved(homework)),
        "a hidden case": ("a.json", json.dumps(hidden, default=to_json, indent=2).encode()),
    }
    for what, (name, data) in leaks.items():
        with pytest.raises(KitError, match=what):
            LeakSearch(homework).refuse_leaks({name: data})


def test_build_refuses_a_lesson_that_holds_an_answer(course, monkeypatch):
    real = building.Lesson.filled
    answer = {"q_from_v": course.answers.code("q_from_v")}
    monkeypatch.setattr(
        building.Lesson, "filled", lambda self, answers: real(self, answer | answers)
    )
    before = snapshot(course.folder)
    with pytest.raises(KitError, match="blank handout passes a check of q_from_v"):
        building.build(course)
    assert snapshot(course.folder) == before


def test_the_handout_needs_nothing_of_the_kit(homework):
    files = snapshot(homework.release / "handout")
    assert not [name for name, data in files.items() if b"gpikit" in data]


def test_the_solution_notebook_earns_full_marks(homework, judge):
    assert lost(grade(judge, (homework.release / "staff/solution.ipynb").read_bytes())) == []


def test_on_colab_the_zip_is_uploaded_and_nothing_is_exported(homework, tmp_path):
    """Colab is imitated: a module of that name, whose upload gives the handout's zip."""
    cells = [
        "".join(c["source"])
        for c in json.loads(solved(homework))["cells"]
        if c["cell_type"] == "code"
    ]
    colab = f"""
import subprocess, sys, types
files = types.SimpleNamespace(upload=lambda: {{{str(homework.release / "handout.zip")!r}: b""}})
sys.modules["google.colab"] = types.SimpleNamespace(files=files)
subprocess.run, run = lambda *a, **k: None, subprocess.run
{cells[0]}
subprocess.run = run
import coursekit
{cells[-1]}
"""
    done = subprocess.run(
        [sys.executable, "-c", colab], cwd=tmp_path, capture_output=True, text=True
    )
    assert "Download .ipynb" in done.stdout, done.stderr
    assert (tmp_path / "tests/q_from_v.py").exists()

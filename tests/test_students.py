"""The student's side, from the one zip to the receipt, in a real kernel."""

import contextlib
import json
import os
import re
import shutil
import subprocess
import sys
import threading
import zipfile

import numpy as np
import pytest
from jupyter_client.manager import start_new_kernel

from gpikit.common.files import write_tree
from gpikit.course.lessons.notebook import notebook_bytes
from gpikit.grading.judge import Judge
from gpikit.release.handout import support_files
from gpikit.submissions.notebook import read_work
from gpikit_assignments.coursekit.cells import read_cells
from helpers import SHORT, grade, lesson, lost, mistake, new_course, rows, succeeding

ROSTER = "id,name,email\n90417,Ann Sample,ann@example.org\n90533,Bob Sample,bob@example.org\n"
SETTINGS = """[limits]
call_seconds = 1
[policy-iteration]
experiments = ["starts", "grid"]
written = ["detour"]
"""
HANGS_ON_ONE_CASE = """def q_from_v(P, r, gamma, V):
    while gamma == 0: pass
    return r + gamma * (P @ V).T"""
ENDLESS = """def policy_iteration(P, r, gamma, policy):
    while True:
        policy = improve_policy(P, r, gamma, evaluate_policy(P, r, gamma, policy))"""


@pytest.fixture(scope="module")
def course(tmp_path_factory):
    """Return a course whose one handout holds the problems of Ann and Bob."""
    folder = new_course(tmp_path_factory.mktemp("one-zip"), more=SETTINGS).folder
    (folder / "roster.csv").write_text(ROSTER)
    succeeding(folder, "variants", "--roster", "roster.csv")
    return new_course(folder, more=SETTINGS)


@pytest.fixture
def home(course, tmp_path):
    """Return the folder into which a student has unpacked the handout."""
    zipfile.ZipFile(course.release / "handout.zip").extractall(tmp_path)
    return tmp_path / "policy-iteration"


def filled(course, student, **replaced):
    """Return the handout's cells, with a student's id and the model answers typed in."""
    handout = read_cells((course.release / "handout/policy-iteration.ipynb").read_bytes())
    answers = {q.id: course.answers.code(q.id) for q in course.autograded} | replaced
    for cell in handout:
        source = answers.get(cell["id"].removeprefix("answer-"), cell["source"])
        cell["source"] = source.replace('STUDENT = ""', f'STUDENT = "{student}"')
    return handout


def code_of(cells):
    """Return the source of each code cell."""
    return [cell["source"] for cell in cells if cell["cell_type"] == "code"]


@contextlib.contextmanager
def kernel(folder, **environment):
    """Yield a function that runs a cell in a real kernel, and returns all that it shows."""
    manager, client = start_new_kernel(cwd=folder, env=os.environ | environment)

    def run(source, on_print=lambda text: None):
        shown = []

        def note(message):
            shown.append(message)
            on_print(message["content"].get("text", ""))

        client.execute_interactive(source, output_hook=note, timeout=120)
        texts = []
        for content in (message["content"] for message in shown):
            texts += [content.get("text", ""), content.get("ename", "")]
            texts += [f"{kind} {data}" for kind, data in content.get("data", {}).items()]
        return "\n".join(texts)

    try:
        yield run
    finally:
        client.stop_channels()
        manager.shutdown_kernel(now=True)


def test_the_zip_has_one_top_folder_and_names_nobody(course):
    with zipfile.ZipFile(course.release / "handout.zip") as archive:
        assert {name.partition("/")[0] for name in archive.namelist()} == {"policy-iteration"}
        text = b"".join(name.encode() + archive.read(name) for name in archive.namelist())
    assert not re.search(rb'(?i)\b(ann|bob) sample|example\.org|"90417"|"90533"', text)


def test_each_id_finds_its_problem_and_a_late_one_gets_a_spare(course):
    def graded(typed, student):
        verdict = grade(judge, notebook_bytes(filled(course, typed)), student=student)
        return lost(verdict), verdict.variant, verdict.flags

    with Judge(course, confined=True) as judge:
        assert graded(" Ann@Example.org", "90417") == ([], "90417", [])
        assert graded("90533", "bob@example.org") == ([], "90533", [])
        assert graded("90533", "90417") == ([], "90533", ["carries the variant of 90533"])
        assert graded("", "90417") == ([], "", ["carries the shared problem"])
        assert graded("late@example.org", "late@example.org") == ([], "late@example.org", [])
        assert "was not on the roster" in graded("anm@example.org", "90417")[2][0]


def test_from_the_zip_to_the_receipt_to_the_mark(course, home, tmp_path):
    cells = filled(course, "ann@example.org", detour="See ![the map](my%20map.png).")
    *work, export = code_of(cells)
    (home / "my map.png").write_bytes(b"a picture")
    with kernel(home) as run:
        loading = next(source for source in work if "own_problem" in source)
        run(f"import coursekit\nSTUDENT = 'a typo'\n{loading}")
        shown = "".join(map(run, work))
        assert shown.count("All test cases passed") == len(course.functions)
        assert shown.count("image/png") == 7
        assert not re.search(
            "No picture|not on the class list|Error|BUT", re.sub("image/png .*", "", shown)
        )
        assert "NOTHING WAS PACKED" in run(export)
        (home / "my hw (1).ipynb").write_bytes(notebook_bytes(cells))
        (home / "notes.ipynb").write_bytes(notebook_bytes(cells[:1]))
        assert "Is this notebook my hw (1).ipynb or policy-iteration.ipynb?" in run(export)
        (home / "policy-iteration.ipynb").unlink()
        receipt = run(export)
        assert "Packed my hw (1).ipynb, my map.png" in receipt
        assert receipt.count("\nok ") == len(course.questions)
        run(course.answers.code("q_from_v") + "  # unsaved")
        assert "lacks your latest q_from_v" in run(export)
        assert "first answered" not in receipt  # the typo was corrected before any work
        assert 'the problem of "ann@example.org"' in receipt
        said = run(f"STUDENT = 'anm'\n{loading}")
        assert "is not on the class list" in said
        assert 'in this folder you had the problem of "ann@example.org"' in said
        assert "has changed" not in run(loading)
        reminder = run("coursekit.earlier_problems.reminders()")
        assert "You first answered starts, grid, detour while" in reminder
    (packed,) = home.glob("*.zip")
    shutil.copy(packed, tmp_path / "90417.zip")
    succeeding(course.folder, "grade", tmp_path / "90417.zip", "--out", tmp_path / "grades")
    row = rows(tmp_path / "grades/grades.csv")["90417"]
    assert (row["total"], row["flags"]) == ("56", "1 still to mark")
    assert re.search('"model": "[^"]*row', (tmp_path / "grades/written.html").read_text())


def test_the_export_packs_the_open_notebook_whatever_else_is_saved(course, home):
    def save(name, words, printed):
        cells = filled(course, "90417", detour=words)
        shown = {"output_type": "stream", "name": "stdout", "text": printed}
        next(cell for cell in cells if cell["cell_type"] == "code")["outputs"] = [shown]
        (home / name).write_bytes(notebook_bytes(cells))

    def on_print(text):
        if "Save the notebook now" in text:
            save("policy-iteration.ipynb", "An old one.", "an earlier output")
            threading.Timer(0.6, save, ["renamed.ipynb", "The final one.", text]).start()

    save("renamed.ipynb", "Not yet typed.", "")
    # The editor still gives the name from before the renaming.
    with kernel(home, JPY_SESSION_NAME=str(home / "policy-iteration.ipynb")) as run:
        run("import coursekit, os\ngrader = coursekit.Grader()")
        receipt = run("grader.export()", on_print)
        assert "Packed renamed.ipynb" in receipt
        assert "detour: 3 words, ending `The final one.`" in receipt
        assert "This notebook is renamed.ipynb" in run(
            'grader.export("policy-iteration.ipynb")', on_print
        )
        run("del os.environ['JPY_SESSION_NAME']")
        assert "Is this notebook policy-iteration.ipynb or renamed.ipynb?" in run("grader.export()")


def test_a_stale_copy_with_no_outputs_does_not_end_the_wait(course, home):
    path = home / "policy-iteration.ipynb"

    def save(words, printed):
        cells = filled(course, "90417", detour=words)
        shown = [{"output_type": "stream", "name": "stdout", "text": printed}] if printed else []
        next(cell for cell in cells if cell["cell_type"] == "code")["outputs"] = shown
        path.write_bytes(notebook_bytes(cells))

    def on_print(text):
        if "Save the notebook now" in text:
            save("From another tab.", "")
            threading.Timer(0.8, save, ["The final one.", text]).start()

    with kernel(home, JPY_SESSION_NAME=str(path)) as run:
        run("import coursekit\ngrader = coursekit.Grader()")
        assert "ending `The final one.`" in run("grader.export()", on_print)


def exported(home, cells):
    """Save the notebook, export it, and return the receipt."""
    (home / "policy-iteration.ipynb").write_bytes(notebook_bytes(cells))
    command = [sys.executable, "-c", "import coursekit; coursekit.Grader().export()"]
    return subprocess.run(command, cwd=home, capture_output=True, text=True).stdout


def test_the_receipt_and_the_grader_agree_on_folders_and_on_room(course, home, tmp_path):
    (home / "lib").mkdir()
    for name, id in [("lib/own_q.py", "q_from_v"), ("improving.py", "improve_policy")]:
        (home / name).write_text(f"import numpy as np\n{course.answers.code(id)}")
    for name in ("one.npy", "two.npy"):
        np.save(home / name, np.zeros(1_400_000))
    cells = filled(
        course,
        "90417",
        q_from_v="%cd lib\nfrom own_q import q_from_v\n%cd ..",
        improve_policy=f"os.chdir({str(home)!r})\n%run -i improving\ngrader.failing_cases('a')[0]",
        starts="rounds_by_start = (np.load('one.npy') + np.load('two.npy'))[:8].astype(int)",
    )
    receipt = exported(home, cells)
    assert re.findall(r"(?m)^(?:FAILS|UNSURE) +(\w+)", receipt) == ["starts"]
    assert "no room to give your code two.npy" in receipt
    assert "Inert" not in receipt
    (packed,) = home.glob("*.zip")
    (tmp_path / "class").mkdir()
    shutil.copy(packed, tmp_path / "class/stranger.zip")
    succeeding(course.folder, "grade", tmp_path / "class", "--out", tmp_path / "grades")
    row = rows(tmp_path / "grades/grades.csv")["stranger"]
    assert [q.id for q in course.autograded if float(row[q.id]) < q.points] == ["starts"]


def test_nothing_is_ok_beside_a_given_file_that_has_changed(tmp_path):
    textbook = new_course(tmp_path, name="textbook")
    home = tmp_path / "handout"
    write_tree(home, support_files(lesson(textbook)))
    with (home / "worlds.py").open("a") as module:
        module.write(f"\n{textbook.answers.code('can_end')}")
    cells = lesson(textbook).filled({"can_end": "from worlds import can_end"})
    receipt = exported(home, cells)
    assert "UNSURE can_end" in receipt
    assert "worlds.py has changed" in receipt


def test_the_receipt_sees_only_what_was_packed(course, home, tmp_path):
    answers = course.answers
    for folder, id in [(home / "tools/mine", "q_from_v"), (tmp_path, "check_transitions")]:
        folder.mkdir(parents=True, exist_ok=True)
        (folder / f"own_{id.partition('_')[0]}.py").write_text(
            f"import numpy as np\n{answers.code(id)}"
        )
    (tmp_path / "improving.py").write_text(answers.code("improve_policy"))
    np.save(home / "counts.npy", np.ones(8, int))
    stub = course.question("improve_policy").stub
    cells = filled(
        course,
        "90417",
        q_from_v="from tools.mine.own_q import q_from_v",
        check_transitions=f"sys.path.append({str(tmp_path)!r})\nfrom own_check import *",
        improve_policy=f"{stub}\n%run {tmp_path}/improving.py",
        starts=f"rounds_by_start = np.load({str(home / 'counts.npy')!r})",
    )
    receipt = exported(home, cells)
    assert "tools/mine/own_q.py" in receipt
    assert re.findall(r"(?m)^ok +(\w+)", receipt) == ["q_from_v"]
    assert "The grader has no such path" in receipt
    with Judge(course, confined=True) as judge:
        work = read_work("hw.ipynb", notebook_bytes(cells))
        verdict, _ = judge.examine(work, ["90417"], ["improve_policy"], repair=False)
    assert "improving.py" in verdict.questions["improve_policy"].obstacle


@pytest.mark.parametrize("test", ["os.path.exists({})", "os.path.isfile({})", "Path({}).exists()"])
def test_a_file_that_the_grader_lacks_does_not_exist_for_the_receipt(course, home, tmp_path, test):
    (tmp_path / "elsewhere.txt").touch()
    (home / "here.txt").touch()
    code = {}
    for id, path in [("q_from_v", tmp_path / "elsewhere.txt"), ("improve_policy", "here.txt")]:
        code[id] = (
            f"import os\nfrom pathlib import Path\n{course.answers.code(id)}\n"
            f"if not {test.format(repr(str(path)))}:\n    {id} = lambda *_: 0.0"
        )
    code["check_transitions"] = course.answers.code("check_transitions")
    code["improve_policy"] = code["improve_policy"].replace("q_from_v(", "own_q(")
    code["improve_policy"] += "\n" + course.answers.code("q_from_v").replace("q_from_v(", "own_q(")
    receipt = exported(home, filled(course, "90417", **code))
    assert "FAILS  q_from_v" in receipt
    assert "ok     improve_policy" in receipt


@pytest.mark.parametrize(
    ("line", "said"),
    [
        ("import subprocess; subprocess.run(['true'])", "starts no other process"),
        ("import socket; socket.getaddrinfo('127.0.0.1', 0)", "has no network"),
        ("import sqlite3; sqlite3.connect('/nowhere/own.db')", "has no such path"),
        ("open('.own/k.txt')", "No such file"),
    ],
)
def test_the_receipt_refuses_what_the_grader_does(course, home, line, said):
    (home / ".own").mkdir()
    (home / ".own/k.txt").touch()
    head, _, body = course.answers.code("q_from_v").partition("def q_from_v(")
    code = f"{head}def own({body}\ndef q_from_v(*given):\n    {line}\n    return own(*given)"
    receipt = " ".join(exported(home, filled(course, "90417", q_from_v=code)).split())
    assert "FAILS q_from_v" in receipt
    assert said in receipt


def test_code_may_pickle_its_own_class_into_a_folder_that_was_made_by_hand(course, home):
    (home / "results").mkdir()
    saving = (
        "import pickle\nclass Result: pass\n"
        "with open(f'results/{1}.bin', 'wb') as file: pickle.dump(Result(), file)\n"
    )
    code = saving + course.answers.code("q_from_v")
    receipt = exported(home, filled(course, "90417", q_from_v=code))
    assert "results/about.txt" in receipt
    assert "ok     q_from_v" in receipt
    assert "Error" not in receipt


def test_the_check_allows_for_reused_names_and_notices_deleted_cells(course, home):
    cells = filled(course, "90417")
    path = home / "policy-iteration.ipynb"
    path.write_bytes(notebook_bytes(cells))
    with kernel(home, JPY_SESSION_NAME=str(path)) as run:
        for source in code_of(cells)[:-1]:
            if not re.search(r"figures\.|grader\.check", source):
                run(source)
        run("rounds_by_start = 'scratch'\nq_from_v = 3")
        assert "has the right form" in run('grader.check("starts")')
        assert "All test cases passed" in run('grader.check("improve_policy")')
        run(course.answers.code("q_from_v"))
        path.write_bytes(notebook_bytes([c for c in cells if c["id"] != "answer-q_from_v"]))
        assert "BUT the cell that defined q_from_v" in run('grader.check("improve_policy")')

        run("def q_from_v(P, r, gamma, V):\n    return r")
        assert 'grader.failing_cases("q_from_v")[0]' in run('grader.check("q_from_v")')
        run("case = grader.failing_cases('q_from_v')[0]")
        assert "True" in run(
            "(case.run() == case.arguments['r']).all() and case.expected.ndim == 2"
        )


def test_no_cell_can_be_deleted_and_only_the_landmarks_cannot_be_edited(course):
    cells = filled(course, "")
    assert all(cell["metadata"]["deletable"] is False for cell in cells)
    locked = [cell["source"] for cell in cells if "editable" in cell["metadata"]]
    assert sum(source.startswith("### ") for source in locked) == len(course.questions)
    assert not any('STUDENT = ""' in source or "grader.export" in source for source in locked)


def test_the_check_says_what_the_grader_will(course, home):
    setup = code_of(filled(course, ""))[:3]
    with kernel(home) as run, Judge(course, confined=True) as judge:
        for source in (*setup, course.answers.code("improve_policy")):
            run(source)
        assert "q_from_v, which is not defined" in run('grader.check("improve_policy")')
        run(HANGS_ON_ONE_CASE)
        said = run('grader.check("q_from_v")')
        work = notebook_bytes(filled(course, "", q_from_v=HANGS_ON_ONE_CASE))
        public = [c for c in grade(judge, work).questions["q_from_v"].checks if not c.hidden]
        for check in public:
            assert f"{'passes' if check.passed else 'FAILS '}  {check.title}" in said
        assert "2 of 3 public checks pass" in said
        run("def q_from_v(*_):\n    raise Exception('gap <tol here')")
        said = run('grader.check("q_from_v")')
        assert "gap <tol here" in said
        assert not re.search("Traceback|text/html", said)

        run(course.answers.script({"policy_iteration": ENDLESS}))
        assert "of its cell: while True:" in run('grader.check("policy_iteration")')
        assert "still running" in run("figures.rounds(P, r, policy_iteration)")
        assert "image/png" in run(course.answers.code("policy_iteration"))


def test_pytest_in_the_handout_passes_right_code_and_names_a_mistake(course, home):
    def checked(**replaced):
        cells = filled(course, "90417", **replaced)
        (home / "policy-iteration.ipynb").write_bytes(notebook_bytes(cells))
        command = [sys.executable, "-m", "pytest", "-q"]
        options = {"capture_output": True, "text": True, "env": {"PATH": os.defpath}}
        return subprocess.run(command, cwd=home, **options)

    assert checked().returncode == 0
    wrong = mistake(course, "iteration-gamma-not-passed")
    assert "Which discount reaches improve_policy?" in checked(**wrong).stdout


def test_on_colab(course, tmp_path):
    """Colab is imitated: its version of ipywidgets, and a module whose upload gives the zip."""
    if not (widgets := os.environ.get("GPIKIT_COLAB_PATH")) and not os.environ.get("CI"):
        pytest.skip("needs GPIKIT_COLAB_PATH, a folder with ipywidgets 7.7.1")
    upload = json.dumps({str(course.release / "handout.zip"): ""})
    with kernel(tmp_path, PYTHONPATH=widgets) as run:
        run(f"""import sys, types
files = types.SimpleNamespace(upload=lambda: {upload})
sys.modules["google.colab"] = types.SimpleNamespace(files=files)""")
        shown = "".join(map(run, code_of(filled(course, "90533"))))
        assert "'7.7.1'" in run("import ipywidgets\nipywidgets.__version__")
        assert "image/png" in run("""sliders = ipywidgets.Widget.widgets.values()
next(w for w in sliders if isinstance(w, ipywidgets.FloatSlider)).value = 0.5""")
        assert "False" in run("'otter' in sys.modules")
    assert shown.count("image/png") == 7
    assert "Download .ipynb" in shown


def test_on_colab_a_zip_in_the_folder_is_not_asked_for(course, tmp_path):
    shutil.copy(course.release / "handout.zip", tmp_path / "handout (2).zip")
    (tmp_path / "other.zip").write_bytes(b"not a zip")
    with kernel(tmp_path) as run:
        run("import sys\nsys.modules['google.colab'] = None")
        assert run(code_of(filled(course, ""))[0]).strip() == ""
        assert "True" in run("os.path.isdir('coursekit')")


def test_prints_are_shown_for_the_failing_case_and_never_by_a_figure(course, home):
    printing = (
        "def q_from_v(P, r, g, V):\n    for n in range(9999): print('at', g, n)\n    return r"
    )
    with kernel(home) as run:
        for source in (*code_of(filled(course, ""))[:3], course.answers.script()):
            run(source)
        run("figures.advantages(P, r, evaluate_policy, q_from_v)")
        assert "at 0.9" not in run(printing)
        said = run('grader.check("q_from_v")')
        gamma = re.search(r"gamma = ([\d.]+)\n +V = ", said)[1]
        assert said.count(f"at {gamma} ") == said.count("  at ") == 20
        run("import time\nend = time.thread_time() + 3.1")
        run("while time.thread_time() < end: pass\nrounds_by_start = [1] * 8")
        assert "The grader stops any one statement" in " ".join(
            run('grader.check("starts")').split()
        )

        (home / "policy-iteration.ipynb").write_bytes(b"")
        assert "is empty or damaged on the disk" in run("grader.export()")


def test_a_roster_without_email_addresses_asks_for_an_id(tmp_path):
    new_course(tmp_path, more=SHORT)
    (tmp_path / "roster.csv").write_text("id,name\n90417,Ann Sample\n")
    succeeding(tmp_path, "variants", "--roster", "roster.csv")
    notebook = tmp_path / "release/policy-iteration/handout/policy-iteration.ipynb"
    assert "type your student id, not your email address" in notebook.read_text()


def test_the_check_notices_a_module_that_was_edited_after_its_import(course, home):
    write_tree(home, {"lib/mine.py": b"HALF = 0.5"})
    check = 'grader.check("q_from_v")'
    with kernel(home) as run:
        run("import coursekit.grader\ngrader = coursekit.grader.Grader()")
        run("import importlib, lib.mine\ndef q_from_v(P, r, gamma, V):\n    return r")
        assert "since the import" not in run(check)
        write_tree(home, {"lib/mine.py": b"HALF = 0.25"})
        assert "You have changed lib/mine.py" in run(check)
        assert "since the import" not in run(f"importlib.reload(lib.mine)\n{check}")


def test_a_folder_that_is_renamed_under_a_running_kernel_is_explained(course, home):
    with kernel(home) as run:
        run("import numpy as np, coursekit.grader\ngrader = coursekit.grader.Grader()")
        run(course.answers.code("q_from_v"))
        home.rename(home.with_name("renamed"))
        assert "All test cases passed" in run('grader.check("q_from_v")')
        assert "restart the kernel" in run("grader.export()")

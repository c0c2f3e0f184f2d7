"""What most tests share: a course, notebooks to hand in, and ways to grade them."""

import ast
import csv
import io
import json
import os
import shutil
import subprocess
import sys
import types
import zipfile
from pathlib import Path

from gpikit.common.files import write_tree
from gpikit.course.assignments.known_mistakes import first_form, model
from gpikit.course.assignments.loading import built_in
from gpikit.course.lessons.notebook import Lesson, notebook_bytes
from gpikit.course.settings.reading import load_homework
from gpikit.course.variants.store import Store
from gpikit.reports.staff.commands import Commands
from gpikit.submissions.notebook import read_work
from gpikit.workflows.summary import Place

SECRET = "a-secret-for-the-tests"
FORMAT = 3  # what a new course.toml says. A test of an older format names it.
# What policy-iteration sets in that format.
FULL = 68  # points, without the written questions
WRITTEN_POINTS = {
    "detour": 8,
    "gives_way": 4,
    "improvement_theorem": 7,
    "safe_gap": 7,
    "ai_counterexample": 6,
}
# Two parts of policy-iteration, for a test that is not about its questions. They build and grade
# much sooner. The first has a question of each kind.
SHORT = """[policy-iteration]
functions = [
    "check_transitions", "q_from_v", "evaluate_policy", "improve_policy", "policy_iteration"
]
experiments = ["starts"]
written = ["safe_gap"]
"""
TINY = '[policy-iteration]\nfunctions = ["q_from_v"]\nexperiments = []\nwritten = []\n'
_SHARED = {}  # the shared problems drawn so far, since drawing one is slow
# An environment made from the zip's environment.yml alone. Without one, this Python stands in.
ZIP_ENV = os.environ.get("GPIKIT_ZIP_ENV")


def model_answers(name):
    """Return the model functions of a built-in assignment, as attributes."""
    return types.SimpleNamespace(**model(built_in(name).answers).namespace)


def new_course(folder, secret=SECRET, more="", name="policy-iteration", format=FORMAT):
    """Write a course.toml that ends with the settings in `more`, and return the homework."""
    folder.mkdir(exist_ok=True)
    (folder / "course.toml").write_text(f'format = {format}\nsecret = "{secret}"\n{more}')
    return load_homework(folder, name)


def lesson(homework, student=""):
    """Return the lesson with this student's problem, or else with the shared one."""
    key = homework.name, homework.secret, *homework.size.values(), *homework.experiments
    if key not in _SHARED:
        _SHARED[key] = Store(homework).shared
    return Lesson(homework, Store(homework).current(student) or _SHARED[key])


def code(source):
    """Return a code cell that has not been run."""
    return {
        "cell_type": "code",
        "metadata": {},
        "execution_count": None,
        "outputs": [],
        "source": source,
    }


def solved(homework, before=None, after=None, student="", **replaced):
    """Return the model notebook's bytes, with answers replaced and a cell added at either end."""
    # An answer to a question that is not set would be dropped, and the test would prove nothing.
    assert replaced.keys() <= {question.id for question in homework.questions}
    cells = lesson(homework, student).solved(replaced)
    if before:
        cells = [code(before) | {"id": "first"}, *cells]
    if after:
        cells = [*cells, code(after) | {"id": "last"}]
    return notebook_bytes(cells)


def blank(homework):
    """Return the bytes of the untouched notebook."""
    return notebook_bytes(lesson(homework).filled({}))


def mistake(homework, id):
    """Return `{question: source}` for the first form of a catalogued mistake."""
    form = first_form(homework.answers, id)
    return {form.mistake.question: form.source}


def starting(homework, function, *lines):
    """Return `{function: source}` for the model function with these lines first."""
    tree = ast.parse(homework.answers.code(function))
    tree.body[0].body[:0] = ast.parse("\n".join(lines)).body
    return {function: ast.unparse(tree)}


def edited(data, change):
    """Return a notebook's bytes after `change`, which edits it in place or returns another."""
    notebook = json.loads(data)
    return json.dumps(change(notebook) or notebook, ensure_ascii=False).encode()


def grade(judge, data, files=None, student="student"):
    """Return the judge's verdict on a notebook's bytes, with these files beside it."""
    work = read_work("hw.ipynb", data)
    work.files = files or {}
    return judge.grade(work, [student])


def lost(verdict):
    """Return the ids of the questions that fail any check, in the lesson's order."""
    return [id for id, question in verdict.questions.items() if not question.passed]


def texts(verdict, question):
    """Return all that a question's checks and notes say, as one text."""
    result = verdict.questions[question]
    return "\n".join([*(check.text for check in result.checks), *result.notes])


def zip_of(files):
    """Return the bytes of a zip of these files."""
    buffer = io.BytesIO()
    with zipfile.ZipFile(buffer, "w", zipfile.ZIP_DEFLATED) as archive:
        for name, data in files.items():
            archive.writestr(name, data)
    return buffer.getvalue()


def gpikit(folder, *arguments, **options):
    """Run a command in a process of its own, and return that process, whether or not it failed."""
    command = [sys.executable, "-m", "gpikit", *map(str, arguments)]
    return subprocess.run(command, cwd=folder, capture_output=True, text=True, **options)


def succeeding(folder, *arguments):
    """Run a command that must succeed, and return what it printed."""
    done = gpikit(folder, *arguments)
    assert done.returncode == 0, done.stdout + done.stderr
    return done.stdout


def place(homework, out):
    """Return the homework with its grades folder, as the workflows take them."""
    return Place(homework, out, Commands())


def no_progress(results, _count):
    """Pass results on unchanged, where the command line would show a progress bar."""
    return results


def rows(path):
    """Return the rows of a CSV file, by student."""
    with path.open(encoding="utf-8-sig", newline="") as file:
        return {row["student"]: row for row in csv.DictReader(file)}


def snapshot(folder):
    """Return the bytes of every file under a folder, by its relative path."""
    files = [path for path in folder.rglob("*") if path.is_file()]
    return {str(path.relative_to(folder)): path.read_bytes() for path in files}


def on_gradescope(course, root, files, email="x@example.org", wrapper=(), **more):
    """Run the course's autograder.zip under `root` as Gradescope does, and return the results."""
    zipfile.ZipFile(course.release / "staff/autograder.zip").extractall(root / "source")
    shutil.copy(root / "source/run_autograder", root)
    (root / "run_autograder").chmod(0o755)
    users = [{"email": email, "id": 1, "name": "Sample"}]
    metadata = json.dumps({"users": users, **more}) if email else ""
    write_tree(root, {"submission_metadata.json": metadata.encode()})
    write_tree(root / "submission", files)
    programs = Path(ZIP_ENV, "bin") if ZIP_ENV else Path(sys.executable).parent
    path = f"{programs}:{os.defpath}"
    subprocess.run([*wrapper, root / "run_autograder"], env={"PATH": path}, cwd=root, check=True)
    return json.loads((root / "results/results.json").read_text())

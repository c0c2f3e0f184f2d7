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
from gpikit.course.known_mistakes import first_form, model
from gpikit.course.lesson import Lesson, notebook_bytes
from gpikit.course.loading import built_in
from gpikit.course.problems import Store
from gpikit.course.settings import load_homework
from gpikit.submissions.notebook import read_work

SECRET = "a-secret-for-the-tests"
FULL = 84  # without the written questions
_SHARED = {}
# An environment made from the zip's environment.yml alone. Without one, this Python stands in.
ZIP_ENV = os.environ.get("GPIKIT_ZIP_ENV")


def model_answers(name):
    """The model functions of a built-in assignment, as attributes."""
    return types.SimpleNamespace(**model(built_in(name).answers).namespace)


def new_course(folder, secret=SECRET, more="", name="policy-iteration", format=1):
    folder.mkdir(exist_ok=True)
    (folder / "course.toml").write_text(f'format = {format}\nsecret = "{secret}"\n{more}')
    return load_homework(folder, name)


def lesson(homework, student=""):
    key = homework.name, homework.secret, *homework.size.values(), *homework.experiments
    if key not in _SHARED:
        _SHARED[key] = Store(homework).shared
    return Lesson(homework, Store(homework).current(student) or _SHARED[key])


def code(source):
    return {
        "cell_type": "code",
        "metadata": {},
        "execution_count": None,
        "outputs": [],
        "source": source,
    }


def solved(homework, before=None, after=None, student="", **replaced):
    """The model notebook's bytes, with answers replaced, and with a cell added at either end."""
    cells = lesson(homework, student).solved(replaced)
    first, last = (
        [{**code(s), "id": id}] if s else [] for id, s in (("first", before), ("last", after))
    )
    return notebook_bytes(first + cells + last)


def blank(homework):
    return notebook_bytes(lesson(homework).filled({}))


def mistake(homework, id):
    """The function that makes this catalogued mistake, by its name."""
    form = first_form(homework.answers, id)
    return {form.mistake.question: form.source}


def edited(data, change):
    notebook = json.loads(data)
    return json.dumps(change(notebook) or notebook, ensure_ascii=False).encode()


def grade(judge, data, files=None, student="student"):
    work = read_work("hw.ipynb", data)
    work.files = files or {}
    return judge.grade(work, [student])


def lost(record):
    return [id for id, question in record.questions.items() if not question.passed]


def texts(record, question):
    result = record.questions[question]
    return "\n".join([*(check.text for check in result.checks), *result.notes])


def zip_of(files):
    buffer = io.BytesIO()
    with zipfile.ZipFile(buffer, "w", zipfile.ZIP_DEFLATED) as archive:
        for name, data in files.items():
            archive.writestr(name, data)
    return buffer.getvalue()


def gpikit(folder, *arguments, **options):
    command = [sys.executable, "-m", "gpikit", *map(str, arguments)]
    return subprocess.run(command, cwd=folder, capture_output=True, text=True, **options)


def rows(path):
    with path.open(encoding="utf-8-sig", newline="") as file:
        return {row["student"]: row for row in csv.DictReader(file)}


def snapshot(folder):
    return {str(p.relative_to(folder)): p.read_bytes() for p in folder.rglob("*") if p.is_file()}


def on_gradescope(course, root, files, email="x@example.org", wrapper=(), **more):
    zipfile.ZipFile(course.release / "staff/autograder.zip").extractall(root / "source")
    shutil.copy(root / "source/run_autograder", root)
    (root / "run_autograder").chmod(0o755)
    users = [{"email": email, "id": 1, "name": "Sample"}]
    metadata = json.dumps({"users": users, **more}) if email else ""
    write_tree(root, {"submission_metadata.json": metadata.encode()})
    write_tree(root / "submission", files)
    path = f"{Path(ZIP_ENV, 'bin') if ZIP_ENV else Path(sys.executable).parent}:{os.defpath}"
    subprocess.run([*wrapper, root / "run_autograder"], env={"PATH": path}, cwd=root, check=True)
    return json.loads((root / "results/results.json").read_text())

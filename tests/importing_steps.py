"""Importing a master, and grading what comes back."""

from gpikit.importing.importer import import_master
from gpikit.importing.same_questions import Said
from gpikit.submissions.notebook import read_work
from masters import notebook

WATCHING = """import contextlib, io
def printed_by(function, argument):
    with contextlib.redirect_stdout(io.StringIO()) as text:
        function(argument)
    return text.getvalue()
"""


def imported(folder, cells, name="hw", same=(), fresh=()):
    (folder / "source").mkdir(parents=True, exist_ok=True)
    master = folder / "source" / "master.ipynb"
    master.write_bytes(notebook(cells))
    (folder / "source" / "steps.txt").write_text("1\n2\n3\n")
    (folder / "source" / "keys.py").write_text("LARGE = 1000\n")
    (folder / "source" / "watching.py").write_text(WATCHING)
    return import_master(folder, name, master, lambda _: None, Said(dict(same), fresh))


def graded(judge, data):
    return judge.grade(read_work("work.ipynb", data))


def marks(judge, data):
    results = graded(judge, data).questions
    return {id: results[id].mark(judge.homework.question(id)) for id in results}

"""A course for tests of all that lies around the judge. Each notebook only says what it scores."""

import contextlib
import csv
import io
import json
import os
import re
import shutil
from unittest import mock

from typer.testing import CliRunner

from gpikit.cli import app
from gpikit.common.files import write_tree
from gpikit.course.builds import instructors_files
from gpikit.course.keys import freeze
from gpikit.course.problems import Store
from gpikit.course.settings import load_homework
from gpikit.grading.judge import Judge
from gpikit.grading.verdict import CheckResult, QuestionResult, Status, Verdict
from gpikit.submissions.written import answer_digest, written_answers
from helpers import code, lesson, new_course, rows, zip_of

SETTINGS = """[policy-iteration]
experiments = []
written = ["patience", "safe_gap"]
[policy-iteration.points]
check_transitions = 92
q_from_v = 0
evaluate_policy = 0
improve_policy = 0
policy_iteration = 0
modified_policy_iteration = 0
"""


# An instructor's question. The pretended judge passes a notebook that names the same factor.
TIMES = """'Multiply x.'
TITLE, POINTS = "Times", 3
def times(x):
    return {} * x
def cases(rng):
    yield rng.normal()
"""


def nb(score, patience="An answer.", more=""):
    """A score of None is the untouched handout."""
    cells = [code(f"# scores {score}\ndef check_transitions(): pass\n{more}")]
    for id, text in {"patience": patience, "safe_gap": "Another."}.items():
        cells.append({"cell_type": "markdown", "source": f"### (`{id}`)\n{text if score else ''}"})
    return json.dumps({"cells": cells}).encode()


def pretend(judge, work, names=(), repair=True):
    homework, answers = judge.homework, written_answers(work, judge.homework)
    score = int(match[1]) if (match := re.search(r"scores (\d+)", work.all_code)) else 0
    verdict = Verdict(Status.GRADED if score else Status.NOT_ATTEMPTED, digest=work.digest)
    checks = [CheckResult("", False, score, True, ""), CheckResult("", True, 92 - score, False, "")]
    verdict.questions = {q.id: QuestionResult(checks) for q in homework.autograded}
    if "times" in homework.functions:
        factor = re.search(r"return (\d+)", homework.answers.code("times"))[1]
        passed = f"# times {factor}" in work.all_code
        verdict.questions["times"] = QuestionResult([CheckResult("", True, 1, passed, "")])
    verdict.answered = list(answers)
    verdict.digests = dict.fromkeys(verdict.questions, work.code_digest)
    verdict.digests |= {
        q.id: answer_digest(answers.get(q.id, [])) for q in homework.of_kind("written")
    }
    verdict.flags = [f"beside it: {', '.join(work.files)}"] if work.files else []
    return verdict


class Term(contextlib.ExitStack):
    def __init__(self, folder):
        super().__init__()
        self.folder, self.homework = folder, new_course(folder, more=SETTINGS)
        self.enter_context(mock.patch.object(Judge, "grade", pretend))
        self.enter_context(mock.patch.object(Judge, "_amended", lambda *_: None))
        self.enter_context(mock.patch.object(Judge, "prepare", lambda _: []))
        self.enter_context(mock.patch.object(Judge, "__enter__", lambda judge: judge))
        self.enter_context(contextlib.chdir(folder))

    @property
    def sheet(self):
        return self.folder / "grades/marks.csv"

    def go_to(self, folder):
        """Work in another copy of the course from now on."""
        os.chdir(folder)
        self.folder = folder

    def copy(self, name):
        return shutil.copytree(self.folder, self.folder.with_name(name))

    def move(self, name):
        self.go_to(self.folder.rename(self.folder.with_name(name)))

    def set_factor(self, factor):
        """Write the model answer of the instructor's question."""
        self.put("policy-iteration/questions/times.py", TIMES.format(factor))

    def build(self):
        """Freeze the keys, as `gpikit build` does once it has proved them."""
        homework = load_homework(self.folder, "policy-iteration")
        store = Store(homework)
        store.shared = lesson(homework).variant
        freeze(store, instructors_files(self.folder, homework.name))

    def put(self, where, files):
        """`files` is a text, a notebook, or by name the files of a folder or of a zip."""
        if isinstance(files, dict) and not where.endswith(".zip"):
            write_tree(self.folder / where, files)
        else:
            data = zip_of(files) if isinstance(files, dict) else files
            write_tree(self.folder, {where: data.encode() if isinstance(data, str) else data})
        return where

    def run(self, *arguments):
        done = CliRunner().invoke(app, list(map(str, arguments)), catch_exceptions=False)
        assert done.exit_code == 0, done.output
        return done.output

    def grade(self, where, files=None, *options, roster=None):
        if files is not None:
            self.put(where, files)
        if roster:
            options = *options, "--roster", self.put("roster.csv", roster)
        return self.run("grade", where, "--jobs", 1, *options)

    def table(self):
        return rows(self.folder / "grades/grades.csv")

    def totals(self):
        return {
            id: float(row["total"]) if row["total"] else None for id, row in self.table().items()
        }

    def flags(self, student):
        return self.table()[student]["flags"]

    def edited(self, edits, text=None):
        """A copy of the sheet, or of an older `text`, with cells set by student and question."""
        lines = list(csv.DictReader(io.StringIO(text or self.sheet.read_text("utf-8-sig"))))
        for line in lines:
            line |= edits.get((line["student"], line["question"]), {})
        writer = csv.DictWriter(out := io.StringIO(), lines[0], lineterminator="\n")
        writer.writeheader()
        writer.writerows(lines)
        return out.getvalue()

    def mark(self, student, question, mark, **more):
        self.sheet.write_text(self.edited({(student, question): {"mark": mark, **more}}))
        return self.run("marks")

    def zero_the_rest(self):
        lines = csv.DictReader(io.StringIO(self.sheet.read_text("utf-8-sig")))
        blank = [
            (row["student"], row["question"]) for row in lines if not row["mark"] + row["note"]
        ]
        self.sheet.write_text(self.edited({place: {"mark": 0} for place in blank}))
        self.run("marks")

    def gradebook(self, export, *options):
        """What is printed, and the rows of the file to import."""
        said = self.run("gradebook", self.put("export.csv", export), *options)
        text = (self.folder / "grades/gradebook.csv").read_text("utf-8-sig")
        return said, list(csv.reader(io.StringIO(text)))

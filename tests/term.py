"""A course for tests of all that lies around the judge. Each notebook only says what it scores."""

import contextlib
import csv
import io
import json
import os
import re
import shlex
import shutil
from unittest import mock

from typer.testing import CliRunner

from gpikit.cli import app
from gpikit.common.files import write_tree
from gpikit.course.builds.keys import freeze
from gpikit.course.builds.records import instructors_files
from gpikit.course.settings.reading import load_homework
from gpikit.course.variants.store import Store
from gpikit.grading.judge import Judge
from gpikit.grading.verdict import CheckResult, QuestionResult, Status, Verdict
from gpikit.submissions.written import answer_digest, written_answers
from helpers import code, lesson, new_course, rows, zip_of

# One function of 92 points and two written questions of 4. Tests add lines to the last table.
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
safe_gap = 4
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
    """Return a notebook that says what it scores. A score of None is the untouched handout."""
    cells = [code(f"# scores {score}\ndef check_transitions(): pass\n{more}")]
    for id, text in {"patience": patience, "safe_gap": "Another."}.items():
        cells.append({"cell_type": "markdown", "source": f"### (`{id}`)\n{text if score else ''}"})
    return json.dumps({"cells": cells}).encode()


def own_notebook(name, score=92):
    """Return a notebook for a homework that `Term.add_homework` has made."""
    source = f"# scores {score}\ndef {function_of(name)}(x): pass"
    heading = {"cell_type": "markdown", "source": f"### Times (`{function_of(name)}`)"}
    return json.dumps({"cells": [heading, code(source)]}).encode()


def function_of(name):
    """Return the id of the one question of such a homework."""
    return f"times_{name.replace('-', '_')}"


def pretend(judge, work, names=(), repair=True):
    """Stand in for `Judge.grade`: give the score that the notebook claims, and run nothing."""
    homework, answers = judge.homework, written_answers(work, judge.homework)
    claim = re.search(r"scores (\d+)", work.all_code)
    score = int(claim[1]) if claim else 0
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
    """A course folder, and the commands that its staff give there, run in this process."""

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
        """Return the path of the kit's own sheet of marks."""
        return self.folder / "grades/marks.csv"

    def go_to(self, folder):
        """Work in another copy of the course from now on."""
        os.chdir(folder)
        self.folder = folder

    def copy(self, name):
        """Copy the course folder to a neighbour of this name, and return the copy's path."""
        return shutil.copytree(self.folder, self.folder.with_name(name))

    def move(self, name):
        """Rename the course folder, and go on working in it."""
        self.go_to(self.folder.rename(self.folder.with_name(name)))

    def set_factor(self, factor):
        """Write the model answer of the instructor's question."""
        self.put("policy-iteration/questions/times.py", TIMES.format(factor))

    def share_points(self, times, why):
        """Divide points between the instructor's function and a written question of theirs."""
        self.put(
            "policy-iteration/questions/times.py", TIMES.format(2).replace('", 3', f'", {times}')
        )
        rest = "Why?\n## Answer\nSo.\n## Rubric\n- 100%: all.\n"
        self.put(
            "policy-iteration/questions/why.md", f"---\ntitle: Why\npoints: {why}\n---\n{rest}"
        )

    def add_homework(self, name):
        """Write and build an instructor's homework, of one function that is worth 92 points."""
        question = TIMES.format(2).replace("times", function_of(name))
        self.put(f"{name}/questions/{function_of(name)}.py", question.replace('", 3', '", 92'))
        self.build(name)

    def build(self, name="policy-iteration"):
        """Freeze the keys, as `gpikit build` does once it has proved them."""
        homework = load_homework(self.folder, name)
        store = Store(homework)
        store.shared = lesson(homework).variant
        freeze(store, instructors_files(self.folder, homework.name))

    def put(self, where, files):
        """Write a text, bytes, or by name the files of a folder or a zip, and return `where`."""
        if isinstance(files, str):
            write_tree(self.folder, {where: files.encode()})
        elif isinstance(files, bytes):
            write_tree(self.folder, {where: files})
        elif where.endswith(".zip"):
            write_tree(self.folder, {where: zip_of(files)})
        else:
            write_tree(self.folder / where, files)
        return where

    def run(self, *arguments):
        """Run a command that must succeed, and return what it printed."""
        done = CliRunner().invoke(app, list(map(str, arguments)), catch_exceptions=False)
        assert done.exit_code == 0, done.output
        return done.output

    def grade(self, where, files=None, *options, roster=None):
        """Write any files and roster that are given, grade `where`, and return what is printed."""
        if files is not None:
            self.put(where, files)
        if roster:
            options = *options, "--roster", self.put("roster.csv", roster)
        return self.run("grade", where, "--jobs", 1, *options)

    def table(self):
        """Return the rows of grades.csv, by student."""
        return rows(self.folder / "grades/grades.csv")

    def totals(self):
        """Return each student's total, or None where there is none."""
        totals = {}
        for student, row in self.table().items():
            totals[student] = float(row["total"]) if row["total"] else None
        return totals

    def flags(self, student):
        """Return what grades.csv says of a student under `flags`."""
        return self.table()[student]["flags"]

    def edited(self, edits, text=None):
        """Return the sheet, or an older `text`, with cells set by student and question."""
        lines = list(csv.DictReader(io.StringIO(text or self.sheet.read_text("utf-8-sig"))))
        for line in lines:
            line |= edits.get((line["student"], line["question"]), {})
        out = io.StringIO()
        writer = csv.DictWriter(out, lines[0], lineterminator="\n")
        writer.writeheader()
        writer.writerows(lines)
        return out.getvalue()

    def mark(self, student, question, mark, **more):
        """Type one mark into the sheet, take the sheet in, and return what is printed."""
        self.sheet.write_text(self.edited({(student, question): {"mark": mark, **more}}))
        return self.run("marks")

    def zero_the_rest(self):
        """Give 0 to each answer that has neither a mark nor a note."""
        zeros = {}
        for row in csv.DictReader(io.StringIO(self.sheet.read_text("utf-8-sig"))):
            if not row["mark"] and not row["note"]:
                zeros[row["student"], row["question"]] = {"mark": 0}
        self.sheet.write_text(self.edited(zeros))
        self.run("marks")

    def offers(self, about=""):
        """Return each command that `gpikit settle` prints for a question with these words."""
        commands = {}
        is_wanted = False
        for line in self.run("settle").partition("Waiting for you")[2].splitlines()[1:]:
            if not line.startswith("      "):
                is_wanted = about in line
            elif is_wanted and line.endswith("`"):
                text, _, command = line.strip().removesuffix("`").rpartition(": `")
                commands.setdefault(text, shlex.split(command)[1:])
        return commands

    def answer(self, about, words):
        """Run, as it is printed, the command of the answer with these words."""
        offers = self.offers(about)
        fitting = [command for text, command in offers.items() if words in text]
        assert fitting, offers
        return self.run(*fitting[0])

    def gradebook(self, export, *options):
        """Fill this export, and return what is printed and the rows of the file to import."""
        said = self.run("gradebook", self.put("export.csv", export), *options)
        text = (self.folder / "grades/gradebook.csv").read_text("utf-8-sig")
        return said, list(csv.reader(io.StringIO(text)))

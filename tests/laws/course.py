"""A course folder with its model, and the things that its staff do there."""

import contextlib
import copy
import csv
import io
import itertools
import random
import shutil
from dataclasses import replace
from pathlib import Path
from unittest import mock

from gpikit.common import files
from gpikit.grading.judge import Judge
from gpikit.grading.verdict import CheckResult, Status, Verdict
from gpikit.ledger.storage.database import Ledger
from gpikit.workflows import writing
from helpers import new_course
from term import SETTINGS, Term, own_notebook, pretend

from .model import EARLIER, HOMEWORK, MOST_PERCENT, QUIZ_OUT_OF, QUIZ_POINTS, Model, Student
from .systems import DUE, notebook_of

LEDGER = Path("grades/ledger.sqlite")
FIRST_NAMES = ["Ann", "Bob", "Cy", "Dee", "Eve", "Fay", "Gus", "Hal", "Ida", "Jo"]
LAST_NAMES = ["Sample", "Example", "Specimen", "Placeholder", "Dummy", "Mockup"]
# A notebook with one of these remarks troubles the pretended judge.
CRASHES, NEEDS_A_LIBRARY, SHARES_A_HELPER = "# crashes", "# needs a library", "# shares a helper"


class Killed(BaseException):
    """This ends a command in place of a real kill."""


class Course(Term):
    """Each method that gives a command also tells the model what was said."""

    def __init__(self, folder, system, seed=0):
        super().__init__(folder)
        self.system = system
        self.model = Model()
        self.random = random.Random(seed)
        self.serial = 0
        self.export = ""  # the last that the staff fetched from the system
        self.repeatable = []  # commands that took in a file
        self.chance_of_a_kill = 0
        self.judge_is_troubled = False
        self.grades = None  # as the last command replayed them
        self.enter_context(mock.patch.object(Judge, "grade", self._pretended_judge()))
        self.enter_context(mock.patch.object(writing, "publish", self._watched(writing.publish)))

    def _pretended_judge(self):
        def grade(judge, work, *arguments, **options):
            if self.judge_is_troubled and CRASHES in work.all_code:
                return Verdict(Status.GRADER_ERROR, "the disk is full")
            verdict = pretend(judge, work, *arguments, **options)
            if self.judge_is_troubled and NEEDS_A_LIBRARY in work.all_code:
                verdict.questions["times"].checks = [CheckResult("", True, 1, False, "")]
                verdict.questions["times"].obstacle = "a library is missing"
            if SHARES_A_HELPER in work.all_code:
                verdict.questions["times"].shared_helper = "helper"
                verdict.questions["times"].charged_to = "check_transitions"
            return verdict

        return grade

    def _watched(self, publish):
        def watch(grades, *arguments):
            if grades.homework.name == HOMEWORK:
                self.grades = grades
            publish(grades, *arguments)

        return watch

    def start_from(self, other):
        """Begin where another course stands, which saves building it again."""
        shutil.copytree(other.folder, self.folder, dirs_exist_ok=True)
        self.system = copy.deepcopy(other.system)
        self.model, self.serial, self.export = other.model.copy(), other.serial, other.export

    # Commands and files

    def next_serial(self):
        """Return a number that has not been used yet."""
        self.serial += 1
        return self.serial

    def new_mark(self):
        """Return a mark that nobody has given yet, so that no row is taken for a repeat."""
        return round(0.2 + self.next_serial() / 100, 2)

    def run(self, *command):
        """Run a command, on the main homework unless it names one or takes them all."""
        is_on_all = command[0] in ("status", "merge") or command == ("marks",)
        if not self.model.rules.late_days or is_on_all or "--assignment" in command:
            return super().run(*command)
        which = [HOMEWORK] if command[0] == "quiz" else ["--assignment", HOMEWORK]
        return super().run(*command, *which)

    def do(self, *command):
        """Run a command. By chance it is first killed at one of its writes."""
        if self.random.random() < self.chance_of_a_kill:
            self._kill(command, at=self.random.randrange(5))
        return self.run(*command)

    def _kill(self, command, at):
        writes = itertools.count()

        def fatal(real):
            def call(*arguments, **options):
                if next(writes) == at:
                    raise Killed
                return real(*arguments, **options)

            return call

        with (
            mock.patch.object(Ledger, "add_step", fatal(Ledger.add_step)),
            mock.patch.object(Ledger, "add_result", fatal(Ledger.add_result)),
            mock.patch.object(files.os, "replace", fatal(files.os.replace)),
            contextlib.suppress(Killed),
        ):
            self.run(*command)

    def receive(self, name, content):
        """Write a file outside every copy of the course folder, and return its path."""
        return (self.folder / self.put(f"../inbox/{name}", content)).resolve()

    @contextlib.contextmanager
    def in_a_copy(self):
        """Work in a new copy of the folder for a while. The model learns nothing of that."""
        home, other = self.folder, self.copy(f"copy-{self.next_serial()}")
        before = self.model.copy(), copy.deepcopy(self.system), self.export, list(self.repeatable)
        self.go_to(other)
        yield other
        self.go_to(home)
        self.model, self.system, self.export, self.repeatable = before

    def decide_apart(self, ours, theirs):
        """Give one command here and another in a copy, and merge that copy."""
        with self.in_a_copy() as other:
            self.do(*theirs)
        self.do(*ours)
        self.do("merge", other)

    # Settings

    def set_rules(self, **changes):
        """Change the settings, and write them all into the folder."""
        rules = self.model.rules = replace(self.model.rules, **changes)
        lines = [
            f"patience = {rules.patience_points}",
            f"[{HOMEWORK}.quiz]",
            f"points = {QUIZ_POINTS}",
        ]
        if rules.percent_a_day:
            lines.append(f"[{HOMEWORK}.late]\ndue = {DUE:%Y-%m-%dT%H:%M:%S}")
            lines.append(f"percent_a_day = {rules.percent_a_day}\nmost_percent = {MOST_PERCENT}")
            if rules.zone:
                lines.append(f'zone = "{rules.zone}"')
            if rules.extension_for:
                lines.append(f'extensions = {{ "{rules.extension_for}" = 2026-10-20T23:59:00 }}')
        if rules.late_days:
            lines.append(f"[term]\nlate_days = {rules.late_days}")
            lines.append(f"[{EARLIER}.late]\ndue = 2026-09-28T23:59:00\npercent_a_day = 10")
        new_course(self.folder, more=SETTINGS + "\n".join(lines))
        question = "---\n---\nWhy wait?\n## Answer\nIt pays.\n## Rubric\n"
        for id, percent in rules.rubric:
            question += f"- {percent}%: Mentions {id}. {{#{id}}}\n"
        self.put(f"{HOMEWORK}/questions/patience.md", question)

    def build_with(self, factor):
        """Build the homework with this factor in the model answer to `times`."""
        self.set_rules(factor=factor)
        self.set_factor(factor)
        self.build()

    def add_the_earlier_homework(self, late_days):
        """Build a homework that is due before the main one, and give the term free late days."""
        self.add_homework(EARLIER)
        self.set_rules(late_days=late_days)

    def hand_in_earlier_work(self, name, days_late=None):
        """Grade a folder with this file for the earlier homework, and say how late it was."""
        path = self.receive(f"earlier {name}/{name}.ipynb", own_notebook(EARLIER))
        self.do("grade", "--jobs", 1, path.parent, "--layout", "files", "--assignment", EARLIER)
        if days_late is not None:
            self.do("date", name, f"{days_late} days", "--assignment", EARLIER)

    # Students and their work

    def enrol(self, **facts):
        """Put a new student on the system's list, with any partner, and return the student."""
        group = f"Team{self.next_serial()}" if self.system.team_size > 1 else ""
        for _ in range(self.system.team_size):
            count = len(self.model.students)
            last, first = divmod(count, len(FIRST_NAMES))
            name = f"{FIRST_NAMES[first]} {LAST_NAMES[last]}"
            student = Student(str(self.system.first_id + count), name, group).but(**facts)
            self.system.enrol(student)
            self.model.learn(student)
        return self.model.team_of(student)[0]

    def newcomer(self, remark="", **facts):
        """Enrol a student, grade their work and mark it, and return the student."""
        student = self.enrol(**{"score": 50, "quiz": 7} | facts)
        self.hand_in(student, remark)
        return self.mark_all_of(student)

    def anyone(self):
        """Return a student with work of whom nothing is in doubt."""
        free = []
        for student in self.model.with_work():
            team = self.model.team_of(student)
            if student == team[0] and not any(map(self.model.doubts_on, team)):
                free.append(student)
        return self.random.choice(free) if free else self.newcomer()

    def hand_in(self, student, remark=""):
        """Have a student upload this work, grade a new download, and return the student."""
        self.system.upload(student, self.next_serial(), remark)
        self.model.learn(student)
        self.fetch()
        return student

    def fetch(self, download=True, roster=True):
        """Fetch the download, the roster or both from the system, and grade them."""
        command = ["grade", "--jobs", 1]
        if download:
            command.append(self.receive(f"class-{self.next_serial()}.zip", self.system.download()))
        if roster:
            self.export = self.system.export()
            command += ["--roster", self.receive(f"roster-{self.next_serial()}.csv", self.export)]
        self.do(*command)
        self.repeatable.append(command)

    def email(self, student, *options):
        """Grade this work as a file that came by email."""
        path = self.receive(f"mail-{self.next_serial()}/{student.name}.ipynb", notebook_of(student))
        self.do("grade", "--jobs", 1, path, *options)
        self.repeatable.append(["grade", "--jobs", 1, path])

    def attempts_of(self, student):
        """Return the numbers of a student's attempts, in the order of their arrival."""
        return sorted(attempt.number for attempt in self.grades.the(student.id).attempts)

    # Marks

    def mark_all_of(self, student):
        """Type the first marks of a student, their quiz and any adjustment, and return them."""
        rows = []
        if student.score:
            student = student.marked("patience", self.new_mark()).marked("safe_gap", 3)
            rows += [(student, question, mark) for question, mark in student.marks.items()]
        self.model.learn(student)
        for member in self.model.team_of(student):
            if member.quiz is not None:
                rows.append((member, "quiz", member.quiz))
            rows += [(member, "adjustment", amount) for amount in member.adjustments]
        self.type_rows(rows)
        return student

    def type_rows(self, rows, *options):
        """Take in a sheet of typed rows, each a student, a question and a mark. Return its name."""
        text = "student,question,mark,out_of,comment\n"
        for student, question, mark in rows:
            out_of = QUIZ_OUT_OF if question == "quiz" else ""
            text += f"{student.id},{question},{mark},{out_of},\n"
            self.model.said.append((student.id, question, mark))
        return self._take_in(["marks"], text, *options)

    def type_quiz_mark(self, student, mark, *options):
        """Take in a sheet with one quiz mark, and return its name."""
        self.model.said.append((student.id, "quiz", mark))
        text = f"student,name,mark,out of\n{student.id},,{mark},{QUIZ_OUT_OF}\n"
        return self._take_in(["quiz", "--marks"], text, *options)

    def mark_in_own_sheet(self, student, question, mark):
        """Type a mark into the folder's own sheet, and take that in."""
        self.model.said.append((student.id, question, mark))
        self.sheet.write_text(self.edited(self._edits(student.id, question, mark)))
        self.do("marks")

    def return_a_sheet(self, taken, marks):
        """Take in a sheet that a marker took away, with marks for `patience` by student id."""
        edits = {}
        for id, mark in marks.items():
            edits |= self._edits(id, "patience", mark)
            self.model.said.append((id, "patience", mark))
        return self._take_in(["marks"], self.edited(edits, taken))

    def tick_on_the_page(self, student):
        """Tick the first item of the rubric as the marking page does, and return the student."""
        rules = self.model.rules
        rows = csv.DictReader(io.StringIO(self.sheet.read_text("utf-8-sig")))
        wanted = self._edits(student.id, "patience", rules.first_items_worth)
        row = next(row for row in rows if (row["student"], row["question"]) in wanted)
        (first, percent), *others = rules.rubric
        minutes, seconds = divmod(self.next_serial(), 60)
        row["mark"] = rules.first_items_worth
        row["rubric"] = " ".join([f"{first}={percent}", *(f"{id}=no" for id, _ in others)])
        row["marker"] = "Sample Marker"
        row["at"] = f"2026-10-20T10:{minutes:02}:{seconds:02}.000Z"
        text = io.StringIO()
        csv.writer(text).writerows([row.keys(), row.values()])
        self._take_in(["marks"], text.getvalue())
        self.model.said.append((student.id, "patience", rules.first_items_worth))
        student = student.marked("patience", rules.first_items_worth, has_ticks=True)
        self.model.learn(student)
        return student

    def _edits(self, id, question, mark):
        """Return the edits that give this mark. A group's one row may be under any member."""
        team = self.model.team_of(self.model.students[id])
        return {(member.id, question): {"mark": mark} for member in team}

    def _take_in(self, command, text, *options):
        path = self.receive(f"sheet-{self.next_serial()}.csv", text)
        self.do(*command, path, *options)
        self.repeatable.append([*command, path])
        return path.name

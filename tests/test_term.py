"""A whole term in random order: nobody holds another's mark, and nothing is lost or undone."""

import contextlib
import itertools
import shutil
import tempfile
from pathlib import Path
from unittest import mock

from hypothesis import HealthCheck, Phase, settings
from hypothesis import strategies as st
from hypothesis.stateful import RuleBasedStateMachine, initialize, invariant, precondition, rule

from gpikit.common import files
from gpikit.ledger.database import Ledger
from gpikit.ledger.grades_folder import opened
from gpikit.ledger.standing import Class
from term import Term, nb

# Each one's university number is another's id in the system.
NAMES = {1: "Ann Lee", 2: "Bob Lee", 3: "Cy Day"}
ROSTERS = [
    "id,name\n" + "".join(f"{n % 3 + 1},{name}\n" for n, name in NAMES.items()),
    "email,name\n" + "".join(f"{n}@example.org,{name}\n" for n, name in NAMES.items()),
]
students = st.sampled_from(list(NAMES))


class Killed(BaseException):
    pass


class WholeTerm(RuleBasedStateMachine):
    def __init__(self):
        super().__init__()
        self.term = Term(Path(tempfile.mkdtemp()) / "course")
        self.serial = itertools.count(1)
        self.works = {student: [] for student in NAMES}  # each real one's score, which is unique
        self.marks = {}  # by score: the marks that stand on its answer. Two are a conflict.
        self.given = 0
        self.copies, self.commands = [], []

    def teardown(self):
        self.term.close()
        shutil.rmtree(self.term.folder.parent)

    def run(self, *command, kill=None):
        """A kill strikes at one of the points where something is written."""
        countdown = itertools.count(kill or 0, -1)

        def fatal(real):
            def call(*arguments, **options):
                if kill is not None and next(countdown) == 0:
                    raise Killed
                return real(*arguments, **options)

            return call

        with (
            mock.patch.object(Ledger, "add", fatal(Ledger.add)),
            mock.patch.object(Ledger, "add_verdict", fatal(Ledger.add_verdict)),
            mock.patch.object(files.os, "replace", fatal(files.os.replace)),
            contextlib.suppress(Killed),
        ):
            self.term.run(*command)
        if kill is not None:
            self.term.run(*command)
        self.commands.append(command)

    def work(self, student):
        self.works[student].append(score := next(self.serial))
        return nb(score, f"Answer {score}")

    def file_name(self, student):
        name, number = NAMES[student], 1000 + next(self.serial)
        if self.system == "canvas":
            return f"{''.join(name.lower().split()[::-1])}_{student}_{number}_hw.ipynb"
        return f"{name}_{student}_assignsubmission_file/hw.ipynb"

    @initialize(system=st.sampled_from(["canvas", "moodle"]))
    def first_download(self, system):
        self.system = system
        self.download(dict.fromkeys(NAMES, "work"), None)

    @precondition(lambda self: sum(map(len, self.works.values())) < 20)
    @rule(
        kinds=st.dictionaries(students, st.sampled_from(["work", "blank", "junk"]), min_size=1),
        kill=st.none() | st.integers(0, 8),
    )
    def download(self, kinds, kill):
        unreal = {"blank": nb(None), "junk": b"%PDF"}
        made = {self.file_name(s): unreal.get(kind) or self.work(s) for s, kind in kinds.items()}
        where = self.term.put(f"download-{len(self.commands)}.zip", made)
        self.run("grade", where, "--jobs", 1, kill=kill)

    @rule(student=students)
    def late_file(self, student):
        where = f"late-{len(self.commands)}/{NAMES[student]}.ipynb"
        self.run("grade", self.term.put(where, self.work(student)), "--jobs", 1)

    @rule(number=st.sampled_from([0, 1]))
    def roster(self, number):
        self.run("grade", "--roster", self.term.put(f"{number}.csv", ROSTERS[number]), "--jobs", 1)

    @rule()
    def regrade(self):
        self.run("grade", "--jobs", 1)

    def standing(self, student):
        with opened(self.term.folder / "grades", self.term.homework) as ledger:
            standings = Class(self.term.homework, ledger).standings
        (own,) = (s for s in standings if s.attempts and s.student.answers_to(NAMES[student]))
        return own

    @rule(student=students)
    def take_a_copy(self, student):
        score = self.works[student][-1]
        place = self.standing(student).id, "patience"
        self.copies.append(
            (self.term.sheet.read_text(), place, score, set(self.marks.get(score, ())))
        )

    @precondition(lambda self: self.copies)
    @rule(data=st.data(), over=st.booleans(), kill=st.none() | st.integers(0, 3))
    def hand_in_a_copy(self, data, over, kill):
        text, place, score, seen = self.copies.pop(data.draw(st.integers(0, len(self.copies) - 1)))
        self.given += 1
        mark = self.given / 100
        self.marks[score] = self.marks.get(score, set()) - seen | {mark}
        name = self.term.put(
            f"ta-{self.given}.csv", self.term.edited({place: {"mark": mark}}, text)
        )
        if over:
            shutil.copy(name, self.term.sheet)
            self.run("marks", kill=kill)
        self.run("marks", name, kill=kill)

    @rule()
    def delete_the_sheet(self):
        self.term.sheet.unlink()
        self.run("marks")

    @rule(data=st.data())
    def repeat_an_old_command(self, data):
        before = self.term.table()
        self.term.run(*data.draw(st.sampled_from(self.commands)))
        assert self.term.table() == before

    @invariant()
    def each_has_their_own_and_all_of_it(self):
        kept = 0
        for student, scores in self.works.items():
            standing = self.standing(student)
            real = [
                a.verdict.score(self.term.homework.autograded)
                for a in standing.attempts
                if a.is_work
            ]
            assert sorted(real) == scores
            assert float(self.term.table()[standing.id]["check_transitions"]) == scores[-1]
            entry, marks = standing.entries["patience"], self.marks.get(scores[-1], set())
            if marks:
                assert {given.mark.mark for given in entry.heads} == marks
            elif entry.mark is not None:
                assert any(entry.mark in self.marks.get(score, ()) for score in scores)
            assert bool(standing.holds) == (entry.mark is not None and len(marks) != 1)
            kept += len(standing.given["patience"])
        assert kept == self.given


TestWholeTerm = WholeTerm.TestCase
TestWholeTerm.settings = settings(
    derandomize=True,
    database=None,
    phases=[Phase.generate],  # shrinking a whole term takes minutes
    deadline=None,
    max_examples=15,
    stateful_step_count=25,
    suppress_health_check=list(HealthCheck),
)

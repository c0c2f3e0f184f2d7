"""The five laws, as properties of a whole term in which anything can happen in any order.

1. Same facts, same grades.
2. Same work, same mark.
3. What a student chooses affects only that student.
4. A person's mark is never lost, and stands only on what they saw.
5. One total.
"""

import contextlib
import copy
import itertools
import json
import random
import re
import shutil
import tempfile
from dataclasses import dataclass, field
from pathlib import Path
from typing import NamedTuple
from unittest import mock

import pytest
from gpikit.ledger.database import Ledger
from gpikit.ledger.grades_folder import opened
from hypothesis import HealthCheck, Phase, settings
from hypothesis import strategies as st
from hypothesis.stateful import RuleBasedStateMachine, initialize, invariant, precondition, rule

from gpikit.common import files
from gpikit.common.names import digest_of_bytes as digest
from gpikit.course.built import built_homework
from gpikit.workflows.update import Update
from helpers import zip_of
from term import Term, nb

NAMES = {101: "Ann Lee", 102: "Bob Lee", 103: "Cy Day"}
# Each one's university number is another's id in Canvas.
ROSTER = "id,name\n102,Ann Lee\n103,Bob Lee\n101,Cy Day"
EXPORT = "Student,ID,SIS Login ID,Policy iteration (1)\n" + "".join(
    f"{name},{id},s{id},\n" for id, name in NAMES.items()
)
students = st.sampled_from(list(NAMES))
kills = st.none() | st.integers(0, 6)


class Killed(BaseException):
    """What ends a command in place of a real kill."""

    pass


class Work(NamedTuple):
    """What a student hands in. Few differ, so that classmates often hand in the same."""

    score: int
    factor: int
    picture: int

    def files(self):
        notebook = nb(self.score, "![](proof.png)", f"# times {self.factor}")
        return {"hw.ipynb": notebook, "proof.png": b"picture %d" % self.picture}


works = st.builds(Work, st.integers(1, 2), st.integers(2, 3), st.integers(1, 2))


class Given(NamedTuple):
    """A mark that a person gave."""

    student: int
    picture: int
    mark: float  # no two are the same
    seen: frozenset  # the marks that the marker had before them


@dataclass
class Site:
    """One copy of the course folder, and what has reached it."""

    folder: Path
    works: set = field(default_factory=set)  # pairs of a student and their work
    marks: set = field(default_factory=set)
    commands: list = field(default_factory=list)
    backup: bytes = b""


def canvas_name(student, number):
    """Return the name that Canvas gives this student's zip."""
    return f"{''.join(NAMES[student].lower().split()[::-1])}_{student}_{number}_hw.zip"


class WholeTerm(RuleBasedStateMachine):
    """A term of random events, after each of which the laws must hold."""

    def __init__(self):
        super().__init__()
        self.root = Path(tempfile.mkdtemp())
        self.term = Term(self.root / "course")
        self.serial = itertools.count(1)
        self.site = Site(self.term.folder)
        self.sites = [self.site]
        self.sheets = []  # that markers have taken away

    def teardown(self):
        self.term.close()
        shutil.rmtree(self.root)

    def run(self, *command, kill=None):
        """Run a command. With `kill`, end it at that one of its writes, and run it again."""
        countdown = itertools.count(kill or 0, -1)

        def fatal(real):
            def call(*arguments, **options):
                if kill is not None and next(countdown) == 0:
                    raise Killed
                return real(*arguments, **options)

            return call

        with (
            mock.patch.object(Ledger, "add_step", fatal(Ledger.add_step)),
            mock.patch.object(Ledger, "add_result", fatal(Ledger.add_result)),
            mock.patch.object(files.os, "replace", fatal(files.os.replace)),
            contextlib.suppress(Killed),
        ):
            self.term.run(*command)
        if kill is not None:
            self.term.run(*command)

    def grade(self, path, kill=None):
        self.run("grade", path, "--jobs", 1, kill=kill)
        self.site.commands.append(("grade", path, "--jobs", 1))

    def go_to(self, site):
        self.site = site
        self.term.go_to(site.folder)

    def standings(self):
        """Return each student's standing, replayed from the ledger."""
        homework = built_homework(self.term.folder, "policy-iteration")
        with opened(Path("grades"), homework) as ledger:
            grades = Update(homework, Path("grades"), ledger).grades
        return {id: grades.the(name) for id, name in NAMES.items()}

    def work_of(self, attempt):
        """Return the work whose files an attempt holds."""
        digests = {file.digest for file in attempt.upload.files}
        every = itertools.starmap(Work, itertools.product((1, 2), (2, 3), (1, 2)))
        return next(work for work in every if digests == set(map(digest, work.files().values())))

    @initialize(first=st.tuples(works, works, works))
    def begin(self, first):
        self.term.set_factor(2)
        self.term.build()
        self.term.put("export.csv", EXPORT)
        self.download(dict(zip(NAMES, first, strict=True)), None)
        self.run("grade", "--roster", "export.csv", "--jobs", 1)

    @rule(sent=st.dictionaries(students, works | st.sampled_from([None, b"%PDF"])), kill=kills)
    def download(self, sent, kill):
        made = {}
        for student, work in sent.items():
            own = work.files() if isinstance(work, Work) else {"hw.ipynb": work or nb(None)}
            made[canvas_name(student, 1000 + next(self.serial))] = zip_of(own)
            if isinstance(work, Work):
                self.site.works.add((student, work))
        if made:
            self.grade(self.outside(f"download-{next(self.serial)}.zip", made), kill)

    def outside(self, name, content):
        """Write a file outside every copy of the course folder, and return its path."""
        return self.root / self.term.put(f"../{name}", content).removeprefix("../")

    @rule(student=students, work=works)
    def late_file(self, student, work):
        self.site.works.add((student, work))
        self.grade(self.outside(f"late-{next(self.serial)}/{NAMES[student]}.zip", work.files()))

    @rule()
    def roster(self):
        self.run("grade", "--roster", self.term.put("roster.csv", ROSTER), "--jobs", 1)

    @rule(student=students, data=st.data())
    def choose(self, student, data):
        numbers = [a.number for a in self.standings()[student].attempts if a.is_work]
        self.run("choose", NAMES[student], data.draw(st.sampled_from(numbers)))

    @rule(factor=st.integers(2, 4), build=st.booleans(), regrade=st.booleans())
    def edit_the_question(self, factor, build, regrade):
        before = self.term.table()
        edition = built_homework(self.term.folder, "policy-iteration").build.edition
        self.term.set_factor(factor)
        if build:
            self.term.build()
        self.run(*(["grade", "--jobs", 1] if regrade else ["marks"]))
        was_up_to_date = not any("today's key" in row["flags"] for row in before.values())
        if not build and was_up_to_date:
            assert self.term.table() == before
            assert built_homework(self.term.folder, "policy-iteration").build.edition == edition

    @rule(student=students)
    def take_a_sheet(self, student):
        standing = self.standings()[student]
        seen = frozenset(given for given in self.site.marks if given.student == student)
        picture = self.work_of(standing.attempt).picture
        self.sheets.append(
            (self.site, self.term.sheet.read_text(), standing.id, student, picture, seen)
        )

    @precondition(lambda self: self.sheets)
    @rule(data=st.data(), over=st.booleans(), kill=kills)
    def hand_in_a_sheet(self, data, over, kill):
        index = data.draw(st.integers(0, len(self.sheets) - 1))
        site, text, id, student, picture, seen = self.sheets.pop(index)
        self.go_to(site)
        given = Given(student, picture, next(self.serial) / 100, seen)
        site.marks.add(given)
        edited = self.term.edited({(id, "patience"): {"mark": given.mark}}, text)
        path = self.outside(f"sheet-{given.mark}/marks.csv", edited)
        if over:
            shutil.copy(path, self.term.sheet)
            self.run("marks", kill=kill)
        self.run("marks", path, kill=kill)
        site.commands.append(("marks", path))

    @rule(student=students)
    def mark_in_the_sheet(self, student):
        self.take_a_sheet(student)
        _, _, id, _, picture, seen = self.sheets.pop()
        given = Given(student, picture, next(self.serial) / 100, seen)
        self.site.marks.add(given)
        self.term.mark(id, "patience", given.mark)

    @precondition(lambda self: len(self.sites) < 3)
    @rule()
    def copy_the_folder(self):
        other = copy.deepcopy(self.site)
        other.folder = self.term.copy(f"copy-{next(self.serial)}")
        self.sites.append(other)
        self.go_to(other)

    @rule(data=st.data())
    def work_in_another_copy(self, data):
        self.go_to(data.draw(st.sampled_from(self.sites)))

    @rule()
    def move_the_folder(self):
        before = self.term.table()
        self.term.move(f"moved-{next(self.serial)}")
        self.site.folder = self.term.folder
        self.run("marks")
        assert self.term.table() == before

    @precondition(lambda self: len(self.sites) > 1)
    @rule(data=st.data(), kill=kills)
    def law_1_copies_that_merge_agree(self, data, kill):
        one = self.site
        other = data.draw(st.sampled_from([site for site in self.sites if site is not one]))
        tables = []
        for site in (one, other):
            self.go_to(site)
            self.run("grade", "--jobs", 1)  # by which a build reaches the ledger
        for site, source in ((one, other), (other, one)):
            self.go_to(site)
            self.run("merge", source.folder, kill=kill)
            site.works |= source.works
            site.marks |= source.marks
            tables.append(self.term.table())
        assert tables[0] == tables[1]

    @rule(data=st.data())
    def law_1_an_old_command_from_another_path_changes_nothing(self, data):
        command, path, *options = data.draw(st.sampled_from(self.site.commands))
        self.run("grade", "--jobs", 1)
        before = self.term.table()
        elsewhere = self.root / f"elsewhere-{next(self.serial)}" / path.name
        elsewhere.parent.mkdir()
        self.run(command, shutil.copy(path, elsewhere), *options)
        assert self.term.table() == before

    @rule()
    def law_1_only_the_ledger_matters(self):
        before = self.term.table()
        ledger = Path("grades/ledger.sqlite").read_bytes()
        shutil.rmtree("grades")
        self.term.put("grades/ledger.sqlite", ledger)
        self.run("marks")
        assert self.term.table() == before

    @rule()
    def back_up(self):
        self.site.backup = Path("grades/ledger.sqlite").read_bytes()

    @precondition(lambda self: self.site.backup)
    @rule()
    def a_synced_drive_puts_the_backup_in_the_ledgers_place(self):
        before = self.term.table()
        aside = Path("grades/ledger.sqlite").rename("grades/ledger (conflicted copy).sqlite")
        Path("grades/ledger.sqlite").write_bytes(self.site.backup)
        self.run("marks")
        self.run("merge", aside)
        aside.unlink()
        assert self.term.table() == before

    @invariant()
    def laws_2_to_5(self):
        standings = self.standings()
        exported = self.exported()
        for student, standing in standings.items():
            self.law_3_each_has_their_own_work(student, standing)
            self.law_4_marks_are_kept_and_stand_on_what_was_seen(student, standing)
            self.law_5_one_total(standing, exported[student])
        self.law_2_same_work_same_mark(standings.values())

    def exported(self):
        """Return the totals that leave for the gradebook if the other answer is given 0."""
        self.term.sheet.write_text(
            self.term.edited({(id, "safe_gap"): {"mark": 0} for id in self.term.table()})
        )
        rows = self.term.gradebook(EXPORT)[1][1:]
        return dict.fromkeys(NAMES) | {int(row[1]): float(row[3]) for row in rows}

    def law_2_same_work_same_mark(self, standings):
        marks = {}
        for standing in standings:
            if not standing.holds:
                work = self.work_of(standing.attempt)
                own = standing.marks["check_transitions"], standing.marks["times"]
                assert marks.setdefault(work, own) == own
                is_right = f"return {work.factor} " in standing.homework.answers.code("times")
                assert own == (work.score, 3 if is_right else 0)

    def law_3_each_has_their_own_work(self, student, standing):
        held = {self.work_of(attempt) for attempt in standing.attempts if attempt.is_work}
        assert held == {work for owner, work in self.site.works if owner == student}

    def law_4_marks_are_kept_and_stand_on_what_was_seen(self, student, standing):
        given = {each for each in self.site.marks if each.student == student}
        assert {mark.mark for mark in standing.given["patience"]} == {g.mark for g in given}
        picture = self.work_of(standing.attempt).picture
        on_this_picture = {each for each in given if each.picture == picture}
        replaced = set().union(*(each.seen for each in on_this_picture))
        standing_marks = {each.mark for each in on_this_picture - replaced}
        marking = standing.markings["patience"]
        if len(standing_marks) == 1:
            assert (marking.mark, marking.waits) == (standing_marks.pop(), None)
        elif given:
            assert marking.waits
            assert not standing.is_final
        else:
            assert marking.mark is None

    def law_5_one_total(self, standing, exported):
        row, home = self.term.table()[standing.id], Path("grades/students", standing.id)
        total = float(row["total"])
        lines = [float(row[question.id] or 0) for question in standing.homework.questions]
        heading = re.search(r"<h1>.*: ([\d.]+) of", (home / "feedback.html").read_text())
        assert total == pytest.approx(sum(lines))
        assert total == json.loads((home / "results.json").read_text())["score"]
        assert total == float(heading[1])
        is_held = standing.holds or not row["patience"]
        assert exported == (None if is_held else total)


TestWholeTerm = WholeTerm.TestCase
TestWholeTerm.settings = settings(
    derandomize=True,
    database=None,
    phases=[Phase.generate],  # shrinking a whole term takes minutes
    deadline=None,
    max_examples=8,
    stateful_step_count=25,
    suppress_health_check=list(HealthCheck),
)


def a_terms_commands(term):
    """Return commands whose files were all written before any of them is given."""
    first = {canvas_name(id, 9000 + id): zip_of({"hw.ipynb": nb(id - 100)}) for id in NAMES}
    second = first | {canvas_name(102, 9200): zip_of({"hw.ipynb": nb(20, "Changed.")})}
    del second[canvas_name(102, 9102)]
    term.grade("first.zip", first, roster=EXPORT)
    term.put("al.csv", term.edited({(str(id), "patience"): {"mark": 1} for id in NAMES}))
    term.put("bo.csv", term.edited({("101", "patience"): {"mark": 2}}))
    term.put("cy.csv", term.edited({(str(id), "safe_gap"): {"mark": 3} for id in NAMES}))
    heading = "student,question,mark,comment\n"
    return [
        ("grade", term.put("again/first.zip", first)),
        ("grade", term.put("second.zip", second)),
        ("grade", term.put("Cy Day.ipynb", nb(30))),
        ("grade", term.put("dee.ipynb", nb(40))),
        ("marks", term.put("late.csv", f"{heading}101,adjustment,-5,Late")),
        ("marks", term.put("later.csv", f"{heading}101,adjustment,-5,Late by a day")),
        ("marks", term.put("bonus.csv", f"{heading}102,adjustment,2,Bonus")),
        *(("marks", name) for name in ("al.csv", "bo.csv", "cy.csv")),
        ("drop", 103),
        ("grade", "--roster", term.put("numbers.csv", "student id,name\ns7,Ann Lee\ns8,Bob Lee")),
        ("grade", "--roster", term.put("emails.csv", "email,name\nann@example.org,Ann Lee")),
        ("grade",),
    ]


def test_law_1_the_order_of_a_terms_commands_changes_nothing(term):
    commands, start, tables = a_terms_commands(term), term.folder, []
    for seed in range(6):
        term.go_to(start)
        term.go_to(term.copy(f"order-{seed}"))
        for command in random.Random(seed).sample(2 * commands, 2 * len(commands)):
            term.run(*command)
        # Attempts are numbered as they arrive.
        tables.append(re.sub(r"(attempt|not|or) \d+", "", Path("grades/grades.csv").read_text()))
    assert len(set(tables)) == 1
    assert all(word in tables[0] for word in ("conflict", "has changed", "two adjustments"))

"""The homeworks that a course has in use, and what each takes from the others."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from pathlib import Path

from .. import DEFAULT_ASSIGNMENT
from ..course.assignments.loading import assignment_names, built_in_names
from ..course.settings.late_rule import LateRule
from ..course.settings.reading import late_rule_in, read_settings
from ..course.settings.schema import COURSE_FILE, TERM, Settings
from ..ledger.elsewhere import ClassList, Earlier, EarlierWork, Elsewhere, Identity, TakenColumn
from ..ledger.folder import own_sheet_in
from ..ledger.storage.facts import Reply, Topic
from ..lms.people import Person
from . import sources
from .folders import graded_in, named_with_out, usual_folder
from .overview import Overview
from .said import Said, attempts_in, said_in


@dataclass(frozen=True)
class Graded:
    """This is a folder with one homework's grades."""

    name: str
    out: Path
    options: tuple[str, ...]  # that lead a command to it


class Term:
    """A term is the course folder as it is at one moment. Each file is read once, when needed."""

    def __init__(self, course_folder: Path) -> None:
        self.folder = course_folder
        self._folders = graded_in(course_folder)
        self._said: dict[str, Said] = {}
        self._rules: dict[str, LateRule | None] = {}
        self._work: dict[str, list[EarlierWork] | None] = {}

    @cached_property
    def settings(self) -> Settings:
        """Return what course.toml holds, or nothing if there is none yet."""
        return read_settings(self.folder) if (self.folder / COURSE_FILE).exists() else {}

    @cached_property
    def built(self) -> list[str]:
        """Return the homeworks that have a release."""
        release = self.folder / "release"
        names = assignment_names(self.folder)
        return [name for name in names if (release / name / "staff").is_dir()]

    @cached_property
    def in_use(self) -> list[str]:
        """Return the homeworks that are built or graded."""
        return sorted({*self.built, *self._folders})

    @property
    def own(self) -> list[str]:
        """Return the instructor's own assignments, whether they are built or not."""
        return sorted(set(assignment_names(self.folder)) - set(built_in_names()))

    @cached_property
    def all_graded(self) -> list[Graded]:
        """Return every folder of grades. A homework that is graded in sections has several."""
        found = []
        for name, folders in sorted(self._folders.items()):
            for named in folders:
                out = self.folder / named
                is_usual = out == usual_folder(self.folder, name)
                found.append(Graded(name, out, self.options(name, None if is_usual else named)))
        return found

    @cached_property
    def graded(self) -> dict[str, Graded]:
        """Return the homeworks that have one folder of grades. Only these speak for the course."""
        return {each.name: each for each in self.all_graded if len(self._folders[each.name]) == 1}

    def options(self, name: str, out: Path | str | None = None) -> tuple[str, ...]:
        """Return the options that lead a command to this homework."""
        goes_without_saying = {name, *self.in_use} == {DEFAULT_ASSIGNMENT}
        which = () if goes_without_saying else ("--assignment", name)
        return (*which, "--out", str(out)) if out else which

    def said(self, name: str) -> Said:
        """Return what a graded homework's ledger says."""
        if name not in self._said:
            self._said[name] = said_in(self.graded[name].out, name)
        return self._said[name]

    @cached_property
    def named(self) -> dict[str, str | None]:
        """Return each folder that was named with --out, with its homework if it is still there."""
        return named_with_out(self.folder)

    def apart(self, name: str) -> list[str]:
        """Return a homework's other folders that hold more work: sections, or else trials."""
        if name not in self.graded:
            return []
        own = self.graded[name].out
        found = []
        for folder, its_homework in self.named.items():
            out = self.folder / folder
            if its_homework == name and out != own and not attempts_in(out) <= attempts_in(own):
                found.append(folder)
        return found

    def apart_in_doubt(self, name: str) -> list[str]:
        """Return those of them that nobody has called a trial."""
        folders = self.apart(name)
        trials: set[tuple[str, ...]] = set()
        for other in self.graded if folders else ():
            trials.update(r.about for r in self.said(other).replies if r.topic is Topic.TRIAL)
        return [folder for folder in folders if (name, folder) not in trials]

    def late_rule(self, name: str) -> LateRule | None:
        """Return a homework's late rule."""
        if name not in self._rules:
            self._rules[name] = late_rule_in(self.settings, name)
        return self._rules[name]

    def by_due_date(self, names: Sequence[str]) -> list[str]:
        """Return these homeworks in the order of their due dates, and then those with none."""
        dues = {}
        for name in sorted(names):
            rule = self.late_rule(name)
            if rule:
                dues[name] = rule.moment_due
        return [*sorted(dues, key=lambda name: dues[name]), *sorted(set(names) - set(dues))]

    def graded_and_due_after(self, name: str) -> list[str]:
        """Return the graded homeworks whose due dates are known to be later than this one's."""
        with_dates = [each for each in {name, *self.graded} if self.late_rule(each)]
        if name not in with_dates:
            return []
        in_order = self.by_due_date(with_dates)
        return in_order[in_order.index(name) + 1 :]

    def spends_days(self, name: str) -> bool:
        """Return whether free late days are spent on this homework."""
        rule = self.late_rule(name) if self.settings.get(TERM) else None
        return bool(rule and rule.free_days)

    def due_before(self, name: str) -> list[str]:
        """Return the homeworks that free late days go to before they go to this one."""
        if not self.spends_days(name):
            return []
        spending = [each for each in {name, *self.in_use} if self.spends_days(each)]
        in_order = self.by_due_date(spending)
        return in_order[: in_order.index(name)]

    def class_lists(self, but: str = "") -> dict[str, ClassList]:
        """Return the class lists by their names, in an order that their arrival has no part in."""
        found: dict[str, ClassList] = {}
        for name in self.graded:
            if name != but:
                found |= self.said(name).class_lists
        return dict(sorted(found.items()))

    def claims(self) -> list[TakenColumn]:
        """Return each homework's choices of a column, less those that another has taken over."""
        taken = self._columns_taken()
        claims = []
        for name in self.graded:
            for choice in self.said(name).columns:
                if (name, choice.id) not in taken:
                    claims.append(TakenColumn(name, choice))
        return claims

    def _columns_taken(self) -> set[tuple[str, str]]:
        taken: set[tuple[str, str]] = set()
        for name in self.graded:
            taken.update(self.said(name).columns_taken)
        return taken

    def titles(self) -> dict[str, list[str]]:
        """Return what each homework is called."""
        titles = {name: [name] for name in self.in_use}
        for name in self.graded:
            overview = self.said(name).overview
            if overview:
                titles[name].append(overview.title)
        return titles

    def elsewhere_for(self, name: str) -> Elsewhere:
        """Return all that this homework takes from the others."""
        others = [other for other in self.in_use if other != name]
        if not others:
            return Elsewhere()
        return replace(
            self._on_students(name),
            claims=[claim for claim in self.claims() if claim.assignment != name],
            lost_columns=[id for loser, id in self._columns_taken() if loser == name],
            titles={other: titles for other, titles in self.titles().items() if other != name},
            earlier=self._earlier(name),
        )

    def _on_students(self, name: str) -> Elsewhere:
        identities: list[Identity] = []
        leavers: list[Person] = []
        replies: list[Reply] = []
        for other in self.graded:
            if other != name:
                said = self.said(other)
                identities += said.identities
                leavers += said.leavers
                replies += said.replies
        return Elsewhere(list(self.class_lists(but=name).values()), identities, leavers, replies)

    def _earlier(self, name: str) -> list[Earlier]:
        found = []
        for other in self.due_before(name):
            graded = self.graded.get(other)
            overview = self.said(other).overview if graded else None
            earlier = Earlier(
                assignment=other,
                options=graded.options if graded else self.options(other),
                students=self._work_in(other),
                has_a_download=bool(overview and overview.has_a_download),
                apart=self.apart(other),
            )
            found.append(earlier)
        return found

    def _work_in(self, name: str) -> list[EarlierWork] | None:
        """Return how late each student's work was, if that is known as things are now."""
        if name not in self._work:
            self._work[name] = None
            overview = self.said(name).overview if name in self.graded else None
            if overview and self.has_todays_lateness(name):
                self._work[name] = _work_by(overview)
        return self._work[name]

    def has_todays_lateness(self, name: str) -> bool:
        """Return whether a homework's overview is right about who was late, and by how much."""
        return not self._own_has_changed(name) and not self._students_have_changed(name)

    def is_behind_the_others(self, name: str) -> bool:
        """Return whether something in another homework may have changed this one's grades."""
        overview = self.said(name).overview
        if overview is None or self._students_have_changed(name):
            return True
        if not self.spends_days(name) or not any(line.days for line in overview.lines):
            return False
        return overview.sources.days != sources.of_days(self._earlier(name), overview.lines)

    def is_up_to_date(self, name: str) -> bool:
        """Return whether a homework's overview is what a replay would give now."""
        return not self._own_has_changed(name) and not self.is_behind_the_others(name)

    def _own_has_changed(self, name: str) -> bool:
        said = self.said(name)
        out = self.graded[name].out
        settings = sources.of_settings(self.folder, name, self.settings)
        release = self.folder / "release" / name
        own = sources.of_own(settings, release, out, said.extent, own_sheet_in(out))
        return said.overview is None or said.overview.sources.own != own

    def _students_have_changed(self, name: str) -> bool:
        overview = self.said(name).overview
        students = sources.of_students(self.class_lists(), self._on_students(name))
        return overview is None or overview.sources.students != students


def _work_by(overview: Overview) -> list[EarlierWork]:
    found = []
    for line in overview.lines:
        if line.has_work or line.days_are_in_doubt:
            work = EarlierWork(
                line.id, line.person, line.is_listed, line.days, line.days_are_in_doubt
            )
            found.append(work)
    return found

"""From the paths that an instructor names to a list of students, with every file accounted for."""

from collections import Counter, defaultdict
from collections.abc import Sequence
from dataclasses import dataclass, field
from pathlib import Path

from ..common.errors import KitError, UnreadableError
from ..course.homework import Homework
from .entries import Entry, file_entry, in_folder, in_zip, tidy
from .layout import CLASS_NAME, Layout, stem
from .lms import GRADESCOPE_INDEX, Sender, gradescope_senders
from .notebook import is_notebook, is_script

MAX_FILES = 200_000


@dataclass
class Submission:
    student: str
    entries: list[Entry]
    name: str = ""
    aliases: list[str] = field(default_factory=list)
    flags: list[str] = field(default_factory=list)
    late: list[Entry] = field(default_factory=list)
    neighbours: list[Entry] = field(default_factory=list)  # loose modules that it may import
    origin: str = ""  # the folder that it lay in, where no LMS names the student
    filed_as: str = ""  # the id that its files gave it
    attempt: float = 0  # the LMS's number or time for the latest of its files


class Discovery:
    def __init__(
        self, homework: Homework, paths: Sequence[Path], skip: Sequence[Path] = ()
    ) -> None:
        """`skip` names folders that hold no submissions, though they may lie among them."""
        self.layout, self.skip = Layout(homework), list(skip)
        self.by_id: dict[str, Submission] = {}  # students that an LMS names
        self.by_file: list[Submission] = []
        self.left_out: dict[str, str] = {}  # the reason, by file
        senders = self.layout.senders(tidy(path.name) for path in paths)
        for path in {path.resolve(): path for path in paths}.values():
            self._add(path, senders.get(tidy(path.name)))
        self.submissions = self._with_distinct_ids()

    def _add(self, given: Path, sender: Sender | None) -> None:
        if not given.exists():
            raise KitError(f"{given} does not exist.")
        path = given.resolve()
        origin = tidy(path.parent.name)
        entries = (
            list(in_folder(path, self.skip)) if path.is_dir() else [file_entry(path, (given.name,))]
        )
        if sender:
            self._add_to(sender, entries)
        elif path.is_dir():
            self._sort(entries, tidy(path.name), origin)
        elif not (entries[0].is_zip and self._open(entries[0], origin)):
            scripts = [
                p for p in sorted(path.parent.glob("*.py")) if p.is_file() and not p.is_symlink()
            ]
            self._add_loose(
                entries, origin, [file_entry(p, (p.name,)) for p in scripts if p != path]
            )

    def _with_distinct_ids(self) -> list[Submission]:
        """Two files that merely share a name are two students."""
        found = [*self.by_id.values(), *self.by_file]
        counts = Counter(submission.student.casefold() for submission in found)
        taken: set[str] = set()
        for submission in found:
            base = student = submission.student
            if counts[base.casefold()] > 1 and submission.origin:
                submission.flags.append(f"another submission is also named {base}")
                base = student = f"{submission.origin}-{base}"
            number = 1
            while student.casefold() in taken:
                student = f"{base}-{(number := number + 1)}"
            taken.add(student.casefold())
            submission.student = submission.filed_as = student
        return sorted(found, key=lambda submission: submission.student)

    def _open(self, archive: Entry, origin: str) -> bool:
        """Sort a zip's files among students, unless it is one student's."""
        try:
            entries = in_zip(archive)
        except UnreadableError as error:
            if CLASS_NAME.search(archive.name):
                raise KitError(f"{error}. Download it again.") from None
            return False
        if self.layout.is_one_zip(entries, archive.name):
            return False
        self._sort(entries, stem(archive.name), origin)
        return True

    def _sort(self, entries: list[Entry], name: str, origin: str) -> None:
        if len(entries) > MAX_FILES:
            raise KitError(f"{name} holds more than {MAX_FILES:,} files. Grade it in parts.")
        if self.layout.is_one_folder(entries, name):
            self.by_file.append(Submission(name, entries, origin=origin))
            return
        groups: dict[str, list[Entry]] = defaultdict(list)
        for entry in entries:
            groups[entry.parts[0]].append(entry)
        senders = {first: [sender] for first, sender in self.layout.senders(groups).items()}
        if GRADESCOPE_INDEX in groups:
            senders |= gradescope_senders(groups.pop(GRADESCOPE_INDEX)[0])
        loose, alone = list[Entry](), len(groups) == 1
        for first in {**groups, **senders}:
            group = groups.get(first, [])
            inner = [e._replace(parts=e.parts[1:]) for e in group if len(e.parts) > 1]
            if senders.get(first):
                for sender in senders[first]:
                    self._add_to(sender, inner or group)
            elif not inner:
                loose += group
            elif self.layout.is_group(inner, first, alone):
                self._sort(inner, first, name)
            else:
                self.by_file.append(Submission(first, inner, origin=name))
        self._sort_loose(loose, name)

    def _sort_loose(self, entries: list[Entry], origin: str) -> None:
        modules, same_stem = [], defaultdict(list)
        for entry in entries:
            if entry.is_zip and CLASS_NAME.search(entry.name) and self._open(entry, origin):
                continue
            if is_script(entry.name) and self.layout.is_module(entry):
                modules.append(entry)
                self.left_out[entry.name] = "defines none of the functions: taken for a helper"
            elif is_notebook(entry.name) or is_script(entry.name) or entry.is_zip:
                same_stem[stem(entry.name)].append(entry)
            else:
                self.left_out[entry.name] = entry.refusal or "is not a notebook, a script or a zip"
        for group in same_stem.values():
            self._add_loose(group, origin, modules)

    def _add_loose(self, entries: list[Entry], origin: str, modules: list[Entry]) -> None:
        student = stem(entries[0].name)
        self.by_file.append(Submission(student, entries, neighbours=modules, origin=origin))

    def _add_to(self, sender: Sender, entries: list[Entry]) -> None:
        new = Submission(sender.id, [], sender.name, list(sender.aliases))
        submission = self.by_id.setdefault(sender.id.casefold(), new)
        if sender.name != submission.name:
            # A mistyped id, or the downloads of two assignments: these may be two people.
            clash = sender._replace(id=f"{sender.id}-{sender.name}")
            self._add_to(clash, entries)
            self.by_id[clash.id.casefold()].flags = [f"has the same id as {submission.name}"]
            return
        if sender.original and len(entries) == 1:
            entries = [entries[0]._replace(parts=(sender.original,))]
        if sender.order:
            entries = [entry._replace(time=(sender.order, *entry.time)) for entry in entries]
        submission.entries += entries
        submission.late += entries * sender.late
        submission.attempt = max(submission.attempt, sender.order)

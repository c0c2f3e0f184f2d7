"""From the paths that an instructor names to a list of students, with every file accounted for."""

import re
from collections import Counter, defaultdict
from collections.abc import Sequence
from dataclasses import dataclass, field
from pathlib import Path

from ..errors import KitError, UnreadableError
from ..homework import Homework
from .entries import Entry, file_entry, in_folder, in_zip, tidy
from .lms import GRADESCOPE_INDEX, Sender, gradescope_senders, sender_in
from .notebook import is_notebook, is_script, read_work

MAX_FILES = 200_000
# Names that say what a file is, not whose it is. The assignment's own name is one too.
IMPERSONAL = r"(hw|homework|assignment|lab|ps)[ _-]?\d{0,2}|notebook"
SCRATCH = re.compile(r"(scratch|untitled|draft|notes|playground)[\W_\d]*", re.IGNORECASE)
# What browsers, Jupyter and people add to the name of a second copy.
COPY_MARKS = re.compile(
    r"^copy of |( ?\(\d+\)|[ _-](copy ?\d*|old|new|final|v\d))+$", re.IGNORECASE
)
CLASS_NAME = re.compile(
    r"submissions|(?<![a-z])(class|downloads?|export|section|students|handins|subs)(?![a-z])",
    re.IGNORECASE,
)


@dataclass
class Submission:
    student: str
    entries: list[Entry]
    name: str = ""
    aliases: list[str] = field(default_factory=list)
    flags: list[str] = field(default_factory=list)
    late: list[Entry] = field(default_factory=list)
    neighbours: list[Entry] = field(default_factory=list)  # loose modules that it may import
    origin: str = ""  # the folder that it lay in


def stem(name: str) -> str:
    return re.sub(r"(?i)\.ipynb\.(json|txt)$|(?<=.)\.\w+$", "", name)


def defines_any(source: str, functions: Sequence[str]) -> bool:
    return bool(
        re.search(rf"(?m)^(def ({'|'.join(functions)})\b|({'|'.join(functions)}) ?=)", source)
    )


class Discovery:
    def __init__(self, homework: Homework, skip: Sequence[Path] = ()) -> None:
        """`skip` names folders that hold no submissions, though they may lie among them."""
        self.functions, self.skip = homework.assignment.functions, list(skip)
        self.impersonal = re.compile(f"{homework.name.replace('-', '.?')}|{IMPERSONAL}")
        self.by_id: dict[str, Submission] = {}  # students that an LMS names
        self.by_file: list[Submission] = []
        self.left_out: dict[str, str] = {}  # the reason, by file

    def add(self, given: Path) -> None:
        if not given.exists():
            raise KitError(f"{given} does not exist.")
        path = given.resolve()
        if path.is_dir():
            entries = list(in_folder(path, self.skip))
            self._sort(entries, tidy(path.name), path.parent.name)
            return
        entry = file_entry(path, (given.name,))
        if entry.is_zip and not sender_in(entry.name) and self._open(entry, path.parent.name):
            return
        beside = [file_entry(p, (p.name,)) for p in sorted(path.parent.glob("*.py")) if p.is_file()]
        modules = [e for e in beside if e.path != path and not e.path.is_symlink()]
        self._student([entry], entry.name, path.parent.name, modules)

    def submissions(self) -> list[Submission]:
        """Two files that merely share a name are two students."""
        found = list(self.by_id.values())
        counts = Counter(s.student.casefold() for s in [*found, *self.by_file])
        taken = {s.student.casefold() for s in found}
        for submission in self.by_file:
            base = student = submission.student
            if counts[base.casefold()] > 1:
                submission.flags.append(f"another submission is also named {base}")
                base = student = f"{submission.origin}-{base}"
            number = 1
            while student.casefold() in taken:
                student = f"{base}-{(number := number + 1)}"
            taken.add(student.casefold())
            submission.student = student
        return sorted([*found, *self.by_file], key=lambda s: s.student)

    def _open(self, archive: Entry, origin: str) -> bool:
        """Sort a zip's files among students, unless it is one student's."""
        try:
            entries = in_zip(archive)
        except UnreadableError as error:
            if CLASS_NAME.search(archive.name):
                raise KitError(f"{error}. Download it again.") from None
            return False
        inside = _unwrapped(entries)
        scripts = [e for e in inside[:50] if is_script(e.name) and not self._is_module(e)]
        alone = len(_works(inside) or scripts) <= 1 and not self._from_lms(entries)
        if _is_export(inside) or (
            not CLASS_NAME.search(archive.name) and (alone or self._is_one(inside))
        ):
            return False
        self._sort(entries, stem(archive.name), origin)
        return True

    def _from_lms(self, entries: list[Entry]) -> bool:
        return any(e.name == GRADESCOPE_INDEX for e in entries) or bool(_sender_ids(entries))

    def _is_one(self, entries: list[Entry]) -> bool:
        """Whether these files are surely one student's. A wrong yes would merge two people."""
        works = _works(entries)
        if len(works) == 1 and any(e.parts[0] == "coursekit" for e in entries):
            return True
        own = {name for name in works if self.impersonal.fullmatch(name)}
        others = [e for e in entries if _works([e]) - own]
        beside = len(others) < 5 and all(len(e.parts) == 1 and self._is_module(e) for e in others)
        return _is_export(entries) or (len(own) == 1 and beside)

    def _sort(self, entries: list[Entry], name: str, origin: str) -> None:
        if len(entries) > MAX_FILES:
            raise KitError(f"{name} holds more than {MAX_FILES:,} files. Grade it in parts.")
        if not CLASS_NAME.search(name) and self._is_one(entries):
            self.by_file.append(Submission(name, entries, origin=origin))
            return
        groups: dict[str, list[Entry]] = defaultdict(list)
        for entry in entries:
            groups[entry.parts[0]].append(entry)
        senders = (
            gradescope_senders(groups.pop(GRADESCOPE_INDEX)[0])
            if GRADESCOPE_INDEX in groups
            else {}
        )
        loose = [group[0] for group in groups.values() if len(group[0].parts) == 1]
        modules = [
            e for e in loose if is_script(e.name) and not sender_in(e.name) and self._is_module(e)
        ]
        same_stem: dict[str, list[Entry]] = defaultdict(list)
        for first, group in groups.items():
            inner = [e._replace(parts=e.parts[1:]) for e in group if len(e.parts) > 1]
            if senders.get(first):
                for sender in senders.pop(first):
                    self._add_to(sender, inner)
            elif sender_in(first):
                self._student(inner or group, first, name)
            elif inner and self._is_class(inner, first, alone=len(groups) == 1):
                self._sort(inner, first, name)
            elif inner:
                self.by_file.append(Submission(first, inner, origin=name))
            elif group[0].is_zip and CLASS_NAME.search(first) and self._open(group[0], name):
                continue
            elif group[0] in modules:
                self.left_out[first] = "defines none of the functions: taken for a helper module"
            elif is_notebook(first) or is_script(first) or group[0].is_zip:
                same_stem[stem(first)] += group
            else:
                self.left_out[first] = group[0].refusal or "is not a notebook, a script or a zip"
        for group in same_stem.values():
            self._student(group, group[0].name, name, modules)
        for sender in (sender for listed in senders.values() for sender in listed):
            self._add_to(sender, [])

    def _is_class(self, entries: list[Entry], name: str, alone: bool) -> bool:
        """Whether a folder among the submissions is itself a folder of submissions."""
        works = [e for e in entries if is_notebook(e.name) or e.is_zip or is_script(e.name)]
        indexed = any(e.name == GRADESCOPE_INDEX for e in entries)
        if (
            indexed
            or len(_sender_ids(entries)) > (not alone)
            or (CLASS_NAME.search(name) and works[1:])
        ):
            return True
        homes = {e.parts[0] for e in works if not is_script(e.name)}
        personal = not any(self.impersonal.fullmatch(work) for work in _works(entries))
        return alone and len(homes) > 1 and personal and not self._is_one(entries)

    def _is_module(self, entry: Entry) -> bool:
        """Whether this is code that defines none of the functions."""
        try:
            return not defines_any(read_work(entry.name, entry.read()).all_code, self.functions)
        except UnreadableError:
            return False

    def _student(
        self, entries: list[Entry], filename: str, origin: str, modules: Sequence[Entry] = ()
    ) -> None:
        if not (sender := sender_in(filename)):
            self.by_file.append(
                Submission(stem(filename), entries, neighbours=list(modules), origin=origin)
            )
            return
        if sender.original:
            entries = [
                e._replace(parts=(sender.original,)) if e.parts == (filename,) else e
                for e in entries
            ]
        self._add_to(sender, entries)

    def _add_to(self, sender: Sender, entries: list[Entry]) -> None:
        new = Submission(sender.id, [], sender.name, list(sender.aliases))
        submission = self.by_id.setdefault(sender.id.casefold(), new)
        if sender.name != submission.name:
            # A mistyped id, or the downloads of two assignments: these may be two people.
            clash = sender._replace(id=f"{sender.id}-{sender.name}")
            self._add_to(clash, entries)
            self.by_id[clash.id.casefold()].flags = [f"has the same id as {submission.name}"]
            return
        if sender.order is not None:
            entries = [entry._replace(time=(sender.order, *entry.time)) for entry in entries]
        submission.entries += entries
        submission.late += entries * sender.late


def _works(entries: list[Entry]) -> set[str]:
    """The paths of notebooks and zips, less scratch files, and with copies counted once."""
    names = {stem(e.shown) for e in entries if is_notebook(e.name) or e.is_zip}
    return {COPY_MARKS.sub("", name).casefold() for name in names if not SCRATCH.fullmatch(name)}


def _sender_ids(entries: list[Entry]) -> set[str]:
    """A plot or a data file may look like Canvas's work by chance, so only code counts."""
    code = [e for e in entries if is_notebook(e.name) or is_script(e.name) or e.is_zip]
    return {sender.id for e in code for sender in map(sender_in, e.parts[:2]) if sender}


def _is_export(entries: list[Entry]) -> bool:
    """Otter's export leaves this file."""
    return any(e.parts == ("__zip_filename__",) for e in entries)


def _unwrapped(entries: list[Entry]) -> list[Entry]:
    while len({e.parts[0] for e in entries}) == 1 and all(len(e.parts) > 1 for e in entries):
        entries = [e._replace(parts=e.parts[1:]) for e in entries]
    return entries

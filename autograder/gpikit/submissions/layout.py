"""Telling one student's folder or zip from a folder or zip of students."""

import re
from collections import defaultdict
from collections.abc import Iterable, Sequence

from ..common.errors import UnreadableError
from ..course.homework import Homework
from .entries import Entry
from .lms import GRADESCOPE_INDEX, Sender, sender_in
from .notebook import is_notebook, is_script, read_work

# Names that say what a file is, not whose it is. The assignment's own name is one too.
IMPERSONAL = r"(hw|homework|assignment|lab|ps)[ _-]?\d{0,2}|notebook"
SCRATCH = re.compile(r"(scratch|untitled|draft|notes|playground)[\W_\d]*", re.IGNORECASE)
# What browsers, Jupyter, Canvas and people add to the name of a second copy.
COPY_MARKS = re.compile(
    r"^copy of |( ?\(\d+\)|[ _-](copy ?\d*|old|new|final|v\d))+$", re.IGNORECASE
)
ATTEMPT_WORDS = re.compile(
    r"attempt|try|version|final|first|second|old|new|late|sub|solution|work|fix"
)
CLASS_NAME = re.compile(
    r"submissions|(?<![a-z])(class|downloads?|export|section|students|handins|subs)(?![a-z])",
    re.IGNORECASE,
)
DATE = re.compile(r"20[2-9]\d[01]\d[0-3]\d")


def stem(name: str) -> str:
    return re.sub(r"(?i)\.ipynb\.(json|txt)$|(?<=.)\.\w+$", "", name)


def defines_any(source: str, functions: Sequence[str]) -> bool:
    names = "|".join(functions)
    return bool(re.search(rf"(?m)^(def ({names})\b|({names}) ?=)", source))


def imports(source: str, module: Entry) -> bool:
    return bool(re.search(rf"\b(import|from|run) +{re.escape(stem(module.name))}\b", source))


def works(paths: Iterable[str]) -> set[str]:
    """The notebooks and zips among these, less scratch files, and with copies counted once."""
    names = {stem(path) for path in paths if is_notebook(path) or path.lower().endswith(".zip")}
    return {COPY_MARKS.sub("", name).casefold() for name in names if not SCRATCH.fullmatch(name)}


def _paths(entries: Iterable[Entry]) -> list[str]:
    return [entry.shown for entry in entries]


class Layout:
    def __init__(self, homework: Homework) -> None:
        self.functions = homework.assignment.functions
        self.impersonal = re.compile(f"{homework.name.replace('-', '.?')}|{IMPERSONAL}")

    def is_impersonal(self, name: str) -> bool:
        return bool(self.impersonal.fullmatch(COPY_MARKS.sub("", name).casefold()))

    def senders(self, names: Iterable[str]) -> dict[str, Sender]:
        """Which of these names an LMS made. math_301_2026_ann only looks like one of Canvas's."""
        by_id: dict[str, dict[str, Sender]] = defaultdict(dict)
        for name in names:
            if sender := sender_in(name):
                by_id[sender.id][name] = sender
        genuine = [group for group in by_id.values() if self._is_one_person(list(group.values()))]
        return {name: sender for group in genuine for name, sender in group.items()}

    def _is_one_person(self, senders: list[Sender]) -> bool:
        orders = {str(sender.order) for sender in senders if sender.order}
        if len({sender.name for sender in senders}) > 1:
            return False
        if not orders or len(works(sender.original for sender in senders)) < 2:
            return True
        dated = all(map(DATE.fullmatch, orders))
        return len(orders) > 1 and not dated and not self.is_impersonal(senders[0].name)

    def is_module(self, entry: Entry) -> bool:
        """Whether this is code that defines none of the functions."""
        try:
            return not defines_any(read_work(entry.name, entry.read()).all_code, self.functions)
        except UnreadableError:
            return False

    def is_one_folder(self, entries: list[Entry], name: str) -> bool:
        """For a folder that the instructor names. A wrong yes would merge two people."""
        return not CLASS_NAME.search(name) and self._is_surely_one(entries)

    def is_one_zip(self, entries: list[Entry], name: str) -> bool:
        while len({e.parts[0] for e in entries}) == 1 and all(len(e.parts) > 1 for e in entries):
            entries = [e._replace(parts=e.parts[1:]) for e in entries]
        count = len(works(_paths(entries))) or self._solving_scripts(entries)
        alone = count <= 1 and self._solving_scripts(entries) <= 1 and not self._lms_ids(entries)
        return (
            _is_export(entries)
            or self.is_one_folder(entries, name)
            or (alone and not CLASS_NAME.search(name))
        )

    def is_group(self, entries: list[Entry], name: str, alone: bool) -> bool:
        """For a folder among the submissions, which is a student's unless it shows otherwise.
        `alone` means that there is nothing beside it."""
        if any(e.name == GRADESCOPE_INDEX for e in entries) or len(self._lms_ids(entries)) > (
            not alone
        ):
            return True
        homes = {work.partition("/")[0] for work in works(_paths(entries))}
        if len(homes) < 2 or any(map(self.is_impersonal, homes)):
            return (
                not homes and bool(CLASS_NAME.search(name)) and self._solving_scripts(entries) > 1
            )
        related = len({home[:3] for home in homes}) == 1 or any(
            name.casefold() in home or ATTEMPT_WORDS.search(home) for home in homes
        )
        if related and len(homes) < 5 and not CLASS_NAME.search(name):
            return False
        notebooks = [e for e in entries if works([e.shown])][:6]
        return sum(not self.is_module(e) for e in notebooks) > 1

    def _is_surely_one(self, entries: list[Entry]) -> bool:
        found = works(_paths(entries))
        if _is_export(entries) or (
            len(found) == 1 and any(e.parts[0] == "coursekit" for e in entries)
        ):
            return True
        own = set(filter(self.is_impersonal, found))
        others = [e for e in entries if works([e.shown]) - own]
        if len(own) != 1 or len(others) > 4 or self._solving_scripts(entries) > 1:
            return False
        return all(len(e.parts) == 1 and self.is_module(e) for e in others)

    def _solving_scripts(self, entries: list[Entry]) -> int:
        scripts = [
            e for e in entries if is_script(e.name) and e.size and "coursekit" not in e.parts
        ]
        return sum(not self.is_module(e) for e in scripts[:50])

    def _lms_ids(self, entries: list[Entry]) -> set[str]:
        """A plot or a data file may look like Canvas's work by chance, so only code counts."""
        code = [e for e in entries if is_notebook(e.name) or is_script(e.name) or e.is_zip]
        ids = {
            sender.id for sender in self.senders({p for e in code for p in e.parts[:2]}).values()
        }
        return ids | {e.shown for e in entries if e.name == GRADESCOPE_INDEX}


def _is_export(entries: list[Entry]) -> bool:
    """Otter's export leaves this file."""
    return any(e.parts == ("__zip_filename__",) for e in entries)

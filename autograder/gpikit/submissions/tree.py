"""What an instructor has named, as a tree in which zips are folders."""

import contextlib
import re
from collections import defaultdict
from dataclasses import dataclass, field
from functools import cached_property
from pathlib import Path
from urllib.parse import unquote

from ..common.errors import UnreadableError
from ..course.homework import Homework
from ..lms.people import Id, IdKind, Person
from .candidates import is_homework
from .entries import Entry, is_zip
from .notebook import imports, is_notebook, is_script, read_work, stem

PICTURE = re.compile(r"[\w.][\w./ -]{0,200}?\.(?:png|jpe?g|gif|svg|webp)", re.IGNORECASE)
EXPORT_SIGN = "__zip_filename__"  # Otter's export leaves this file


@dataclass(eq=False)
class Node:
    """A file, or a folder or zip with the files under it."""

    name: str
    place: str  # the folder that it lies in
    entries: list[Entry]  # each with `name` as its first part

    @cached_property
    def is_file(self) -> bool:
        return all(len(entry.parts) == 1 for entry in self.entries)

    @property
    def label(self) -> str:
        """Its name without an extension."""
        return stem(self.name) if self.is_file or is_zip(self.name) else self.name

    @property
    def path(self) -> str:
        return f"{self.place}/{self.name}".removeprefix("./")

    @property
    def inside(self) -> list[Entry]:
        """The files under it, with paths that begin there."""
        return [e._replace(parts=e.parts[1:]) for e in self.entries if len(e.parts) > 1]

    @property
    def home(self) -> str:
        """The place of its children."""
        return f"{self.place}/{self.label}".removeprefix("./")

    @cached_property
    def children(self) -> list["Node"]:
        groups = defaultdict(list)
        for entry in self.inside:
            groups[entry.parts[0]].append(entry)
        return [Node(name, self.home, entries) for name, entries in groups.items() if name]

    @property
    def sender(self) -> Person:
        """Whom its name stands for, if no system has named it."""
        labels = [self.label, re.sub(r" ?\(\d+\)$", "", self.label)]  # a browser's second copy
        return Person(tuple(Id(IdKind.LABEL, label) for label in dict.fromkeys(labels)))

    @property
    def code(self) -> list[Entry]:
        """Its notebooks and scripts, and the zips that could not be opened."""
        return [entry for entry in self.entries if is_code(entry)]


def is_code(entry: Entry) -> bool:
    """Return whether this file is a notebook or a script, or a zip that may hold one."""
    return is_notebook(entry.name) or is_script(entry.name) or is_zip(entry.name)


def code_in(entry: Entry) -> str:
    """Return a file's code, or nothing if it cannot be read."""
    with contextlib.suppress(UnreadableError):
        return read_work(entry.name, entry.read()).all_code
    return ""


def pictures_in(entry: Entry) -> set[str]:
    """Return the files that a notebook's Markdown shows."""
    with contextlib.suppress(UnreadableError):
        cells = read_work(entry.name, entry.read()).cells if is_notebook(entry.name) else []
        text = unquote("\n".join(c["source"] for c in cells if c.get("cell_type") == "markdown"))
        return set(re.findall(rf"""(?i)(?:\]\(<?|src=["'])(?:\./)?({PICTURE.pattern})""", text))
    return set()


@dataclass
class Works:
    """Tells homework from the other files around it, and reads each file once for that."""

    homework: Homework
    judged: dict[tuple[Path, tuple[int, ...]], bool] = field(default_factory=dict)

    def under(self, node: Node) -> list[Entry]:
        """Return the files that could be different people's homework.

        An export, a copy under another extension, a scratch notebook and a helper are not counted
        beside the notebook itself.
        """
        code = [entry for entry in node.code if "coursekit" not in entry.parts]
        if len(code) == 1:
            return code if not is_script(code[0].name) or self.is_work(code[0]) else []
        exports = {entry.parts[:-1] for entry in node.entries if entry.name == EXPORT_SIGN}
        works: dict[tuple[tuple[str, ...], str], Entry] = {}
        notebooks = defaultdict(list)  # by the folder that they count as lying in
        for entry in sorted(filter(self.is_work, code), key=lambda e: not is_notebook(e.name)):
            home = entry.parts[:-1]
            if home in exports and len(home) > 1 and home[-1].startswith(stem(entry.name)):
                home = home[:-1]
            if is_notebook(entry.name):
                notebooks[home].append(entry)
            if is_script(entry.name):
                if any(imports(code_in(notebook), entry.name) for notebook in notebooks[home]):
                    continue
            works.setdefault((home, stem(entry.name)), entry)
        return list(works.values())

    def is_work(self, entry: Entry) -> bool:
        """Return whether this file is homework. An unreadable one is, so that it is reported."""
        place = entry.path, entry.chain
        if place not in self.judged:
            try:
                work = read_work(entry.name, entry.read())
                self.judged[place] = is_homework(work, self.homework)
            except UnreadableError:
                self.judged[place] = bool(entry.size) or not is_script(entry.name)
        return self.judged[place]

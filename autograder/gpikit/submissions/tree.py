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
SHOWN_PICTURE = re.compile(rf"""(?i)(?:\]\(<?|src=["'])(?:\./)?({PICTURE.pattern})""")
EXPORT_SIGN = "__zip_filename__"  # Otter's export leaves this file
Folder = tuple[str, ...]  # the parts of its path


@dataclass(eq=False)
class Node:
    """A file, or a folder or zip with the files under it."""

    name: str
    place: str  # the folder that it lies in
    entries: list[Entry]  # each with `name` as its first part

    @cached_property
    def is_file(self) -> bool:
        """Return whether it is a file. A zip that could not be opened is one."""
        return all(len(entry.parts) == 1 for entry in self.entries)

    @property
    def label(self) -> str:
        """Return its name without an extension."""
        return stem(self.name) if self.is_file or is_zip(self.name) else self.name

    @property
    def path(self) -> str:
        """Return where it lies, for people to read."""
        return f"{self.place}/{self.name}".removeprefix("./")

    @property
    def inside(self) -> list[Entry]:
        """Return the files under it, with paths that begin there."""
        below = [entry for entry in self.entries if len(entry.parts) > 1]
        return [entry._replace(parts=entry.parts[1:]) for entry in below]

    @property
    def home(self) -> str:
        """Return the place of its children."""
        return f"{self.place}/{self.label}".removeprefix("./")

    @cached_property
    def children(self) -> list["Node"]:
        """Return the files, folders and zips that lie directly in it."""
        groups = defaultdict(list)
        for entry in self.inside:
            groups[entry.parts[0]].append(entry)
        return [Node(name, self.home, entries) for name, entries in groups.items() if name]

    @property
    def sender(self) -> Person:
        """Return whom its name stands for, if no system has named it."""
        ids = [Id(IdKind.LABEL, self.label)]
        original = re.sub(r" ?\(\d+\)$", "", self.label)  # a browser's second copy is "ann (1)"
        if original != self.label:
            ids.append(Id(IdKind.LABEL, original))
        return Person(tuple(ids))

    @property
    def code(self) -> list[Entry]:
        """Return its notebooks and scripts, and the zips that could not be opened."""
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
    if not is_notebook(entry.name):
        return set()
    try:
        cells = read_work(entry.name, entry.read()).cells
    except UnreadableError:
        return set()
    markdown = [cell["source"] for cell in cells if cell.get("cell_type") == "markdown"]
    return set(SHOWN_PICTURE.findall(unquote("\n".join(markdown))))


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
            is_a_helper = is_script(code[0].name) and not self.is_work(code[0])
            return [] if is_a_helper else code
        exports = {entry.parts[:-1] for entry in node.entries if entry.name == EXPORT_SIGN}
        notebooks_first = [entry for entry in code if self.is_work(entry)]
        notebooks_first.sort(key=lambda entry: not is_notebook(entry.name))
        works: dict[tuple[Folder, str], Entry] = {}  # by folder and stem
        notebooks = defaultdict(list)  # by folder
        for entry in notebooks_first:
            home = _home_of(entry, exports)
            if is_notebook(entry.name):
                notebooks[home].append(entry)
            if is_script(entry.name):
                if _was_packed_with_a_notebook(entry, exports, node):
                    continue
                if any(imports(code_in(notebook), entry.name) for notebook in notebooks[home]):
                    continue
            works.setdefault((home, stem(entry.name)), entry)
        return list(works.values())

    def has_several_notebooks(self, node: Node) -> bool:
        """Return whether `under` would find two notebooks. It reads only as many as that takes."""
        stems = set()
        for entry in node.code:
            if is_notebook(entry.name) and "coursekit" not in entry.parts and self.is_work(entry):
                stems.add(stem(entry.name))
                if len(stems) > 1:
                    return True
        return False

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


def _was_packed_with_a_notebook(script: Entry, exports: set[Folder], node: Node) -> bool:
    """Return whether a script lies in a zip that an export wrote, at any depth."""
    for export in exports:
        if export and is_zip(export[-1]) and script.parts[: len(export)] == export:
            if any(entry.parts[:-1] == export for entry in node.code if is_notebook(entry.name)):
                return True
    return False


def _home_of(entry: Entry, exports: set[Folder]) -> Folder:
    """Return the folder that a file counts as lying in. One in its own export lies beside that."""
    folder = entry.parts[:-1]
    if folder in exports and len(folder) > 1 and folder[-1].startswith(stem(entry.name)):
        return folder[:-1]
    return folder

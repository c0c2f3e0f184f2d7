"""From the paths that an instructor names to attempts, with every file accounted for.

A system's own names, or the roster, say where one student's files end. So does a folder that can
be read in one way only. Anything else stops the command, until --layout says how to read it.
"""

import contextlib
import os
import re
from collections import Counter, defaultdict
from collections.abc import Callable, Collection, Iterator, Sequence
from dataclasses import dataclass, field, replace
from enum import StrEnum
from pathlib import Path
from urllib.parse import unquote

from ..common.errors import KitError, UnreadableError
from ..common.files import MB, tidy
from ..course.homework import Homework
from ..lms.people import Id, Kind, Person
from ..lms.roster import SYSTEMS
from ..lms.system import Sent
from .candidates import is_homework
from .entries import MAX_FILES, Entry, file_entry, is_zip, listing
from .notebook import imports, is_notebook, is_script, read_work, stem
from .upload import Keep, Upload

MAX_INDEX = 500 * MB
PICTURE = re.compile(r"[\w.][\w./ -]{0,200}?\.(?:png|jpe?g|gif|svg|webp)", re.IGNORECASE)
EXPORT_SIGN = "__zip_filename__"  # Otter's export leaves this file


class Layout(StrEnum):
    ONE = "one"  # all of it is one student's
    FOLDERS = "folders"  # each folder, zip or file at the top is a student
    SECTIONS = "sections"  # the folders at the top hold students
    FILES = "files"  # each notebook is a student, however deep it lies


DEPTH = {Layout.ONE: 0, Layout.FOLDERS: 1, Layout.SECTIONS: 2, Layout.FILES: 99}


@dataclass(eq=False)
class Node:
    """A file, or a folder or zip with the files under it."""

    name: str
    place: str  # the folder that it lies in
    entries: list[Entry]  # each with `name` as its first part

    @property
    def is_file(self) -> bool:
        return all(len(entry.parts) == 1 for entry in self.entries)

    @property
    def label(self) -> str:
        return stem(self.name) if self.is_file or is_zip(self.name) else self.name

    @property
    def path(self) -> str:
        return f"{self.place}/{self.name}".removeprefix("./")

    @property
    def inside(self) -> list[Entry]:
        return [e._replace(parts=e.parts[1:]) for e in self.entries if len(e.parts) > 1]

    def children(self) -> list["Node"]:
        groups = defaultdict(list)
        for entry in self.inside:
            groups[entry.parts[0]].append(entry)
        place = f"{self.place}/{self.label}".removeprefix("./")
        return [Node(name, place, entries) for name, entries in groups.items() if name]


@dataclass
class Reader:
    homework: Homework
    is_known: Callable[[Person], bool]  # from the roster, or from earlier runs
    keep: Keep
    layout: Layout | None = None
    judged: dict[tuple[Path, tuple[int, ...]], bool] = field(default_factory=dict)

    def uploads(self, paths: Sequence[Path], skip: Collection[Path] = ()) -> list[Upload]:
        """`skip` names what is no submission, though it may lie among them."""
        nodes = {path.resolve(): self._named(path, skip) for path in paths}
        found, rest = self._from_systems(list(nodes.values()), alone=True)
        for path, node in nodes.items():
            if node not in rest:
                continue
            if node.is_file and not path.is_dir():
                scripts = [p for p in sorted(path.parent.glob("*.py")) if not p.is_symlink()]
                modules = [file_entry(p, (tidy(p.name),)) for p in scripts if p != path]
                named = (path.parent / name for name in _pictures(node.entries[0]))
                modules += [
                    file_entry(p, p.relative_to(path.parent).parts)
                    for p in named
                    if p.is_file() and p.resolve() == p and p.is_relative_to(path.parent)
                ]
                found.append(self._student([node], modules, alone=True))
            else:
                found += self._class_or_student(node)
        distinct = {}
        for upload in map(Upload.named, found):
            distinct[upload.id, upload.senders] = upload
        return list(distinct.values())

    def _named(self, given: Path, skip: Collection[Path]) -> Node:
        if not given.exists():
            raise KitError(f"{given} does not exist.")
        path = given.resolve()
        entries = listing(path, skip)
        if len(entries) > MAX_FILES:
            raise KitError(f"{given} holds more than {MAX_FILES:,} files. Grade it in parts.")
        node = Node(
            tidy(path.name), tidy(os.path.relpath(path.parent, self.homework.folder)), entries
        )
        if is_zip(node.name) and node.is_file and not self._has_an_owner(node):
            raise KitError(f"{given} {entries[0].refusal}. Download it again.")
        return node

    def _has_an_owner(self, node: Node) -> bool:
        named = any(system.download([node.name], lambda _: b"") for system in SYSTEMS)
        return named or self.layout is Layout.ONE or self.is_known(self._sender(node))

    def _class_or_student(self, root: Node) -> list[Upload]:
        top = self._unwrapped(root)
        names = [child.name for child in top.children()]
        handout = EXPORT_SIGN in names or "coursekit" in names
        if self.layout is Layout.ONE or (
            not self.layout
            and not self._holds_a_download(top)
            and not self._holds_known(top, 1)
            and (self.is_known(self._sender(root)) or self._is_surely_one(root, top, handout))
        ):
            return [self._student([root], alone=True)]
        if (
            handout
            and len(self._works(top)) > 1
            and not self.layout
            and not self._holds_known(top, 1)
        ):
            raise self._ambiguity(top, Layout.ONE, Layout.FOLDERS)
        home = f"{top.place}/{top.label}".removeprefix("./")
        return _with_namesakes_apart(list(self._sorted(top, 1)), home)

    def _unwrapped(self, node: Node) -> Node:
        """Zipping a folder, or unzipping into one of its name, wraps it once more."""
        children = node.children()
        if len(children) != 1 or (inner := children[0]).is_file or self._sent(children):
            return node
        zipped = is_zip(node.name) and not self.layout and not self.is_known(self._sender(inner))
        if inner.label == node.label or (zipped and len(self._works(inner)) > 1):
            return self._unwrapped(inner)
        return node

    def _is_surely_one(self, root: Node, top: Node, handout: bool) -> bool:
        """With one notebook in it, all that is open is whose name to use."""
        if len(works := self._works(top)) != 1:
            return False
        if is_zip(root.name):
            return root.label != "submissions"  # Canvas's and Gradescope's name for a class
        return len(works[0].parts) == 2 and (handout or stem(works[0].name) == self.homework.name)

    def _sorted(self, folder: Node, depth: int) -> Iterator[Upload]:
        """The children of `folder` lie at this depth."""
        found, rest = self._from_systems(folder.children())
        yield from found
        by_label = defaultdict(list)
        for node in rest:
            if not node.is_file and self._holds_students(node, depth):
                yield from self._sorted(node, depth + 1)
            else:
                by_label[node.label].append(node)
        modules = [
            node.entries[0]
            for node in rest
            if node.is_file and is_script(node.name) and not self._is_work(node.entries[0])
        ]
        if pictures := [
            node.entries[0] for node in rest if node.is_file and PICTURE.fullmatch(node.name)
        ]:
            # One that two notebooks name could be either's.
            named = Counter(name for n in rest if n.is_file for name in _pictures(n.entries[0]))
            modules += [picture for picture in pictures if named[picture.name] == 1]
        students = [
            self._student(nodes, modules)
            for nodes in by_label.values()
            if any(node.entries[0] not in modules for node in nodes)
        ]
        yield from sorted(
            students, key=lambda upload: max((f.time for f in upload.files), default=0)
        )
        used = {file.path for upload in students for file in upload.files}
        for node in rest:
            if node.entries[0] in modules and node.name not in used:
                yield replace(self._student([node]), stray=True)

    def _holds_students(self, node: Node, depth: int) -> bool:
        works = self._works(node)
        if self.layout is not Layout.FILES and self._holds_a_download(node):
            return True
        if self.layout:
            return depth < DEPTH[self.layout] and len(works) > (1 if is_zip(node.name) else 0)
        if len(works) <= 1:
            return False
        known = self.is_known(self._sender(node))
        if known and not self._holds_known(node, 2):
            return False
        if not known and self._holds_known(node, 1):
            return True
        raise self._ambiguity(node, Layout.FOLDERS, Layout.SECTIONS)

    def _holds_known(self, node: Node, least: int) -> bool:
        """Whether that many of the things in it are named for known students."""
        children = [child for child in node.children() if self._works(child)]
        known = {
            c.label for c in children if self.is_known(self._sender(c)) or self._holds_known(c, 1)
        }
        return len(known - {node.label}) >= least

    def _holds_a_download(self, node: Node) -> bool:
        children = node.children()
        sent = self._sent(children)
        code = (child for child in children if child.name in sent and self._works(child))
        return any(code) or any(map(self._holds_a_download, (c for c in children if not c.is_file)))

    def _ambiguity(self, node: Node, as_one: Layout, as_many: Layout) -> KitError:
        labels = [child.label for child in node.children() if self._works(child)]
        some = ", ".join(labels[:6]) + (", ..." if labels[6:] else "")
        return KitError(
            f"{node.path} can be read in two ways, so nothing was graded:\n"
            f"  --layout {as_one:9} one student, {node.label}, whose best file counts\n"
            f"  --layout {as_many:9} {len(labels)} students: {some}\n"
            "With --layout files, every notebook is a student. With --roster, the roster decides."
        )

    def _works(self, node: Node) -> list[Entry]:
        """What could be different people's homework. An export, a copy under another extension, a
        scratch notebook and a helper are not counted beside the notebook itself."""
        code = [
            e for e in node.entries if is_notebook(e.name) or is_script(e.name) or is_zip(e.name)
        ]
        code = [e for e in code if "coursekit" not in e.parts]
        if len(code) == 1:
            return [e for e in code if not is_script(e.name) or self._is_work(e)]
        exports = {e.parts[:-1] for e in node.entries if e.name == EXPORT_SIGN}
        works: dict[tuple[tuple[str, ...], str], Entry] = {}
        for entry in sorted(filter(self._is_work, code), key=lambda e: not is_notebook(e.name)):
            home = entry.parts[:-1]
            if home in exports and len(home) > 1 and home[-1].startswith(stem(entry.name)):
                home = home[:-1]
            notebooks = [w for (at, _), w in works.items() if at == home and is_notebook(w.name)]
            if not (
                is_script(entry.name) and any(imports(_code(w), entry.name) for w in notebooks)
            ):
                works.setdefault((home, stem(entry.name)), entry)
        return list(works.values())

    def _is_work(self, entry: Entry) -> bool:
        """What cannot be read may be."""
        if (place := (entry.path, entry.chain)) not in self.judged:
            try:
                self.judged[place] = is_homework(read_work(entry.name, entry.read()), self.homework)
            except UnreadableError:
                self.judged[place] = bool(entry.size) or not is_script(entry.name)
        return self.judged[place]

    def _sender(self, node: Node) -> Person:
        labels = [node.label, re.sub(r" ?\(\d+\)$", "", node.label)]  # a browser's second copy
        return Person(tuple(Id(Kind.LABEL, label) for label in dict.fromkeys(labels)))

    def _student(
        self, nodes: list[Node], modules: Sequence[Entry] = (), alone: bool = False
    ) -> Upload:
        entries = [e for n in nodes for e in (n.entries if n.is_file or nodes[1:] else n.inside)]
        code = [e for e in entries if is_notebook(e.name) or is_script(e.name) or is_zip(e.name)]
        if modules and all(node.is_file for node in nodes):
            # Among loose files, a module with the answers in it is a classmate's.
            source = "\n".join(map(_code, code))
            scripts = (m for m in modules if is_script(m.name) and imports(source, m.name))
            entries += [script for script in scripts if not self._is_work(script)]
            named = {name for entry in code for name in _pictures(entry)}
            entries += [picture for picture in modules if picture.shown in named]
        stray = not code and all(node.is_file for node in nodes)
        upload = Upload((self._sender(nodes[0]),), nodes[0].path, alone=alone, stray=stray)
        return upload.holding(entries, self.keep)

    def _sent(self, nodes: list[Node]) -> dict[str, tuple[str, Sent | None]]:
        """By name, the system that made it and what it says."""
        by_name = {node.name: node for node in nodes}
        found: dict[str, tuple[str, Sent | None]] = {}
        for system in SYSTEMS if self.layout is not Layout.FILES else ():
            names = [name for name in by_name if name not in found]
            sent = system.download(names, lambda name: by_name[name].entries[0].read(MAX_INDEX))
            found |= {name: (system.name, about) for name, about in sent.items()}
        return found

    def _from_systems(
        self, nodes: list[Node], alone: bool = False
    ) -> tuple[list[Upload], list[Node]]:
        """The attempts that a system has named, and the nodes that are left."""
        sent, by_name = self._sent(nodes), {node.name: node for node in nodes}
        if len(by_name) < len(nodes):  # named from different folders
            each = [self._from_systems([node], alone) for node in nodes]
            return [u for found, _ in each for u in found], [n for _, rest in each for n in rest]
        attempts = defaultdict(list)
        for name, (system, about) in sent.items():
            if about:
                attempts[system, about.senders, about.attempt].append((name, about))
        uploads: dict[object, Upload] = {}
        for (system, senders, _), parts in attempts.items():
            entries = [e for name, about in parts for e in _as_sent(by_name.get(name), about)]
            name, last = max(parts, key=lambda part: part[1].order)
            late, names = any(about.late for _, about in parts), tuple(name for name, _ in parts)
            origin = by_name[name].path if name in by_name else name
            upload = Upload(senders, origin, system, last.order, last.time, late, names, alone)
            upload = upload.holding(entries, self.keep)
            # Each member's copy of a team's files is one attempt, to be graded and marked once.
            same = (
                (last.team, *(f.digest for f in upload.files)) if last.team else upload.named().id
            )
            if copy := uploads.get(same):
                upload = replace(copy, senders=copy.senders + senders, names=copy.names + names)
            uploads[same] = upload
        return list(uploads.values()), [node for node in nodes if node.name not in sent]


def _with_namesakes_apart(uploads: list[Upload], home: str) -> list[Upload]:
    """Give a sender their folder within the download, if another folder has the same name in it."""
    folders = defaultdict(set)
    for upload in uploads:
        if not upload.system and not upload.stray:
            folders[upload.senders[0].id.casefold()].add(_folder_within(home, upload))
    apart = []
    for upload in uploads:
        sender = upload.senders[0]
        if not upload.system and len(folders[sender.id.casefold()]) > 1:
            upload = replace(upload, senders=(replace(sender, place=_folder_within(home, upload)),))
        apart.append(upload)
    return apart


def _folder_within(home: str, upload: Upload) -> str:
    return upload.origin.rpartition("/")[0].removeprefix(home).strip("/") or "."


def _as_sent(node: Node | None, about: Sent) -> list[Entry]:
    if node and about.filename:
        return [
            e._replace(parts=(about.filename, *e.parts[1:]), time=about.order or e.time)
            for e in node.entries
        ]
    return node.inside if node else []


def _code(entry: Entry) -> str:
    with contextlib.suppress(UnreadableError):
        return read_work(entry.name, entry.read()).all_code
    return ""


def _pictures(entry: Entry) -> set[str]:
    """The files that a notebook's Markdown shows."""
    with contextlib.suppress(UnreadableError):
        cells = read_work(entry.name, entry.read()).cells if is_notebook(entry.name) else []
        text = unquote("\n".join(c["source"] for c in cells if c.get("cell_type") == "markdown"))
        return set(re.findall(rf"""(?i)(?:\]\(<?|src=["'])(?:\./)?({PICTURE.pattern})""", text))
    return set()

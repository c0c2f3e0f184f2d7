"""Where one student's files end and the next one's begin, in the paths that an instructor names.

A system's own names say so, or the roster does. So does a folder that can be read in one way only.
Anything else stops the command, until --layout says how to read it.
"""

import os
from collections.abc import Collection, Iterator, Sequence
from dataclasses import replace
from enum import StrEnum
from pathlib import Path

from ..common.errors import KitError
from ..common.files import tidy
from ..course.homework import Homework
from .downloads import (
    Download,
    IsKnown,
    attempts_in,
    download_in,
    from_one_container,
    likeliest_download,
)
from .entries import MAX_FILES, is_zip, listing
from .loose import LooseFiles, with_namesakes_apart
from .notebook import stem
from .tree import EXPORT_SIGN, Node, Works
from .upload import Keep, Upload


class Layout(StrEnum):
    ONE = "one"  # all of it is one student's
    FOLDERS = "folders"  # each folder, zip or file at the top is a student
    SECTIONS = "sections"  # the folders at the top hold students
    FILES = "files"  # each notebook is a student, however deep it lies
    DOWNLOAD = "download"  # a system made it, and no student did


DEPTH = {Layout.ONE: 0, Layout.FOLDERS: 1, Layout.SECTIONS: 2, Layout.FILES: 99}


class Reader:
    """Finds the attempts under some paths, with every file accounted for."""

    def __init__(
        self, homework: Homework, is_known: IsKnown, keep: Keep, layout: Layout | None = None
    ) -> None:
        """`is_known` says whether a roster or an earlier attempt shows someone as a student."""
        self.homework, self.is_known, self.keep = homework, is_known, keep
        self.is_vouched_for = layout is Layout.DOWNLOAD
        self.layout = None if self.is_vouched_for else layout
        self.works = Works(homework)
        self.loose = LooseFiles(self.works, keep)
        self.downloads: dict[Node, Download | None] = {}

    def uploads(self, paths: Sequence[Path], skip: Collection[Path] = ()) -> list[Upload]:
        """Return the attempts. `skip` names what is no submission, though it may lie among them."""
        nodes = {path.resolve(): self._named(path, skip) for path in paths}
        found, rest = self._named_by_systems(list(nodes.values()))
        for path, node in nodes.items():
            if node not in rest:
                continue
            if node.is_file and not path.is_dir():
                found.append(replace(self.loose.named_file(node, path), alone=True))
            else:
                found += self._class_or_student(node)
        return list({(upload.id, upload.senders): upload for upload in found}.values())

    def _named(self, given: Path, skip: Collection[Path]) -> Node:
        if not given.exists():
            raise KitError(f"{given} does not exist.")
        path = given.resolve()
        entries = listing(path, skip)
        # What lies in a student's own zip has a limit of its own, which affects only them.
        own_zips = int(path.is_file())
        if sum(len(entry.chain) <= own_zips for entry in entries) > MAX_FILES:
            raise KitError(f"{given} holds more than {MAX_FILES:,} files. Grade it in parts.")
        place = tidy(os.path.relpath(path.parent, self.homework.folder))
        node = Node(tidy(path.name), place, entries)
        if is_zip(node.name) and node.is_file and not self._has_an_owner(node):
            raise KitError(f"{given} {entries[0].refusal}. Download it again.")
        return node

    def _has_an_owner(self, node: Node) -> bool:
        is_named = likeliest_download([node], self.is_known) is not None
        return is_named or self.layout is Layout.ONE or self.is_known(node.sender)

    def _named_by_systems(self, nodes: list[Node]) -> tuple[list[Upload], list[Node]]:
        """Return the attempts among paths that were named one by one, and the paths that are left.

        They may come from several downloads, and two may have one name.
        """
        found: list[Upload] = []
        while self.layout not in (Layout.FILES, Layout.ONE):
            firsts = list({node.name: node for node in reversed(nodes)}.values())[::-1]
            download = likeliest_download(firsts, self.is_known)
            if download is None:
                break
            found += [replace(u, alone=True) for u in attempts_in(download, firsts, self.keep)]
            nodes = [n for n in nodes if n not in firsts or n.name not in download.sent]
        return found, nodes

    def _download(self, node: Node) -> Download | None:
        """Return the download that this node reads like, unless it is named for a student."""
        if node not in self.downloads:
            download = None if self.layout is Layout.FILES else download_in(node, self.is_known)
            if download and len(download.senders) == 1 and not self.is_vouched_for:
                download = None if self.is_known(node.sender) else download
            self.downloads[node] = download
        return self.downloads[node]

    def _holds_a_download(self, node: Node) -> bool:
        if self._download(node):
            return True
        if self.is_known(node.sender) and not self.is_vouched_for:
            return False
        return any(self._is_nested_download(child, node) for child in node.children)

    def _is_nested_download(self, node: Node, parent: Node) -> bool:
        """Return whether a folder or zip among others is a download, or holds one."""
        if node.is_file or not self._holds_a_download(node):
            return False
        download = self._download(node)
        if self.is_vouched_for or not download or len(download.senders) > 1:
            return True
        # With one student's files in it, and others' work beside it, it is one student's.
        others = [other for other in parent.children if other is not node and other.code]
        return all(self._download(other) for other in others)

    def _class_or_student(self, root: Node) -> list[Upload]:
        top = self._unwrapped(root)
        names = [child.name for child in top.children]
        has_the_handout = EXPORT_SIGN in names or "coursekit" in names
        if self.layout is Layout.ONE or self._is_one_student(root, top, has_the_handout):
            return [replace(self.loose.student([root]), alone=True)]
        if has_the_handout and not self.layout and not self._holds_known(top, 1):
            if len(self.works.under(top)) > 1:
                raise self._ambiguity(top, Layout.ONE, Layout.FOLDERS)
        uploads = self._students_in(top, 1, root.label, could_be_sent=is_zip(root.name))
        return with_namesakes_apart(list(uploads), top.home)

    def _unwrapped(self, node: Node) -> Node:
        """Zipping a folder, or unzipping into one of its name, wraps it once more."""
        if len(node.children) != 1 or node.children[0].is_file:
            return node
        inner = node.children[0]
        if likeliest_download([inner], self.is_known):
            return node
        is_zipped = is_zip(node.name) and not self.layout and not self.is_known(inner.sender)
        if inner.label == node.label or (is_zipped and len(self.works.under(inner)) > 1):
            return self._unwrapped(inner)
        return node

    def _is_one_student(self, root: Node, top: Node, has_the_handout: bool) -> bool:
        if self.layout:
            return False
        if self.is_known(root.sender) and not self.is_vouched_for:
            download = self._download(top)
            is_a_class = download is not None and len(download.senders) > 1
            return not is_a_class and not self._holds_known(top, 2)
        if self._holds_a_download(top) or self._holds_known(top, 1):
            return False
        # With one notebook in it, all that is open is whose name to use.
        works = self.works.under(top)
        if len(works) != 1:
            return False
        if is_zip(root.name):
            return root.label != "submissions"  # Canvas's and Gradescope's name for a class
        is_the_handout = has_the_handout or stem(works[0].name) == self.homework.name
        return len(works[0].parts) == 2 and is_the_handout

    def _students_in(
        self, folder: Node, depth: int, label: str, could_be_sent: bool
    ) -> Iterator[Upload]:
        """Yield the attempts in a folder whose children lie at this depth.

        `label` names the outermost zip or folder around it that a student could have named.
        """
        rest = folder.children
        if download := self._download(folder):
            uploads = attempts_in(download, folder.children, self.keep)
            yield from (
                uploads
                if self.is_vouched_for
                else from_one_container(uploads, label, could_be_sent)
            )
            rest = [node for node in rest if node.name not in download.sent]
        students = []
        for node in rest:
            if not node.is_file and self._holds_students(node, folder, depth):
                is_only_a_wrapper = len(folder.children) == 1 and could_be_sent
                inner_label = label if is_only_a_wrapper or depth > 1 else node.label
                could_be = could_be_sent or is_zip(node.name) or len(folder.children) > 1
                yield from self._students_in(node, depth + 1, inner_label, could_be)
            else:
                students.append(node)
        yield from self.loose.students(students)

    def _holds_students(self, node: Node, parent: Node, depth: int) -> bool:
        if self.layout is not Layout.FOLDERS and self._is_nested_download(node, parent):
            return True
        works = self.works.under(node)
        if self.layout:
            return depth < DEPTH[self.layout] and len(works) > (1 if is_zip(node.name) else 0)
        if len(works) <= 1:
            return False
        is_known = self.is_known(node.sender)
        if is_known and not self._holds_known(node, 2):
            return False
        if not is_known and self._holds_known(node, 1):
            return True
        raise self._ambiguity(node, Layout.FOLDERS, Layout.SECTIONS)

    def _holds_known(self, node: Node, least: int) -> bool:
        """Return whether that many of the things in it are named for known students."""
        known = set()
        for child in node.children:
            if self.works.under(child) and child.label != node.label:
                if self.is_known(child.sender) or self._holds_known(child, 1):
                    known.add(child.label)
        return len(known) >= least

    def _ambiguity(self, node: Node, as_one: Layout, as_many: Layout) -> KitError:
        labels = [child.label for child in node.children if self.works.under(child)]
        some = ", ".join(labels[:6]) + (", ..." if labels[6:] else "")
        return KitError(
            f"{node.path} can be read in two ways, so nothing was graded:\n"
            f"  --layout {as_one:9} one student, {node.label}, whose best file counts\n"
            f"  --layout {as_many:9} {len(labels)} students: {some}\n"
            "With --layout files, every notebook is a student. With --roster, the roster decides."
        )

"""Walking the paths that an instructor names, and collecting the attempts in them."""

import os
from collections.abc import Collection, Iterator, Sequence
from dataclasses import replace
from pathlib import Path

from ..common.errors import KitError
from ..common.files import tidy
from ..course.homework import Homework
from .downloads import IsKnown, attempts_in, from_one_container, likeliest_download
from .entries import MAX_FILES, is_zip, listing
from .layout import Boundaries, Layout
from .loose import LooseFiles, with_namesakes_apart
from .tree import Node, Works
from .upload import Keep, Upload


class Reader:
    """Finds the attempts under some paths, with every file accounted for."""

    def __init__(
        self, homework: Homework, is_known: IsKnown, keep: Keep, layout: Layout | None = None
    ) -> None:
        """`is_known` says whether a roster or an earlier attempt shows someone as a student."""
        self.homework = homework
        self.is_known = is_known
        self.keep = keep
        works = Works(homework)
        self.boundaries = Boundaries(works, is_known, layout)
        self.loose = LooseFiles(works, keep)

    def uploads(self, paths: Sequence[Path], skip: Collection[Path] = ()) -> list[Upload]:
        """Return the attempts. `skip` names what is no submission, though it may lie among them."""
        nodes = {path.resolve(): self._tree_at(path, skip) for path in paths}
        found, rest = self._named_by_systems(list(nodes.values()))
        for path, node in nodes.items():
            if node not in rest:
                continue
            if node.is_file and not path.is_dir():
                found.append(replace(self.loose.named_file(node, path), alone=True))
            else:
                found += self._class_or_student(node)
        # Two paths may lead to one attempt.
        distinct = {(upload.id, upload.senders): upload for upload in found}
        return list(distinct.values())

    def _tree_at(self, given: Path, skip: Collection[Path]) -> Node:
        if not given.exists():
            raise KitError(f"{given} does not exist.")
        path = given.resolve()
        entries = listing(path, skip)
        # What lies in a student's own zip has a limit of its own, which affects only them.
        outer_zips = 1 if path.is_file() else 0
        counted = [entry for entry in entries if len(entry.chain) <= outer_zips]
        if len(counted) > MAX_FILES:
            raise KitError(f"{given} holds more than {MAX_FILES:,} files. Grade it in parts.")
        place = tidy(os.path.relpath(path.parent, self.homework.folder))
        node = Node(tidy(path.name), place, entries)
        is_an_unopened_zip = is_zip(node.name) and node.is_file
        if is_an_unopened_zip and not self.boundaries.has_an_owner(node):
            raise KitError(f"{given} {entries[0].refusal}. Download it again.")
        return node

    def _named_by_systems(self, nodes: list[Node]) -> tuple[list[Upload], list[Node]]:
        """Return the attempts among paths that were named one by one, and the paths that are left.

        They may come from several downloads, and two may have one name.
        """
        if self.boundaries.layout in (Layout.FILES, Layout.ONE):
            return [], nodes
        found: list[Upload] = []
        while True:
            firsts = _first_of_each_name(nodes)
            download = likeliest_download(firsts, self.is_known)
            if download is None:
                return found, nodes
            for upload in attempts_in(download, firsts, self.keep):
                found.append(replace(upload, alone=True))
            taken = {node for node in firsts if node.name in download.sent}
            nodes = [node for node in nodes if node not in taken]

    def _class_or_student(self, root: Node) -> list[Upload]:
        if self.boundaries.is_one_student(root):
            return [replace(self.loose.student([root]), alone=True)]
        top = self.boundaries.unwrapped(root)
        uploads = self._students_in(top, depth=1, label=root.label, could_be_sent=is_zip(root.name))
        return with_namesakes_apart(list(uploads), top.home)

    def _students_in(
        self, folder: Node, depth: int, label: str, could_be_sent: bool
    ) -> Iterator[Upload]:
        """Yield the attempts in a folder whose children lie at this depth.

        `label` names the outermost zip or folder around it that a student could have named.
        """
        rest = folder.children
        download = self.boundaries.download(folder)
        if download:
            uploads = attempts_in(download, folder.children, self.keep)
            if not self.boundaries.is_vouched_for:
                uploads = from_one_container(uploads, label, could_be_sent)
            yield from uploads
            rest = [node for node in rest if node.name not in download.sent]

        has_several_children = len(folder.children) > 1
        is_only_a_wrapper = could_be_sent and not has_several_children
        keeps_its_label = is_only_a_wrapper or depth > 1
        students = []
        for node in rest:
            if node.is_file or not self.boundaries.holds_students(node, folder, depth):
                students.append(node)
                continue
            yield from self._students_in(
                node,
                depth=depth + 1,
                label=label if keeps_its_label else node.label,
                could_be_sent=could_be_sent or is_zip(node.name) or has_several_children,
            )
        yield from self.loose.students(students)


def _first_of_each_name(nodes: Sequence[Node]) -> list[Node]:
    """Return the first node of each name, in the order in which the names last occur."""
    by_name = {node.name: node for node in reversed(nodes)}
    return list(reversed(by_name.values()))

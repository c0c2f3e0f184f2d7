"""Deciding where one student's files end and the next one's begin.

A system's own names say so, or the roster does. So does a folder that can be read in one way only.
Anything else stops the command, until --layout says how to read it.
"""

from enum import StrEnum

from ..common.errors import KitError
from .downloads import Download, IsKnown, download_in, likeliest_download
from .entries import is_zip
from .notebook import stem
from .tree import EXPORT_SIGN, Node, Works


class Layout(StrEnum):
    """What an instructor can say, with --layout, of the paths that they name."""

    ONE = "one"  # all of it is one student's
    FOLDERS = "folders"  # each folder, zip or file at the top is a student
    SECTIONS = "sections"  # the folders at the top hold students
    FILES = "files"  # each notebook is a student, however deep it lies
    DOWNLOAD = "download"  # a system made it, and no student did


# How deep the students lie in each layout.
DEPTH = {Layout.ONE: 0, Layout.FOLDERS: 1, Layout.SECTIONS: 2, Layout.FILES: 99}
LABELS_SHOWN = 6


class Boundaries:
    """Says of a folder or zip whether it is one student's, holds several, or is a download."""

    def __init__(self, works: Works, is_known: IsKnown, layout: Layout | None) -> None:
        self.works = works
        self.is_known = is_known
        # "download" says who made the folders, and leaves their shape to be worked out.
        self.is_vouched_for = layout is Layout.DOWNLOAD
        self.layout = None if self.is_vouched_for else layout
        self.downloads: dict[Node, Download | None] = {}

    def has_an_owner(self, node: Node) -> bool:
        """Return whether a file is known to be some student's, without a look inside it."""
        is_named_by_a_system = likeliest_download([node], self.is_known) is not None
        return is_named_by_a_system or self.layout is Layout.ONE or self.is_known(node.sender)

    def download(self, node: Node) -> Download | None:
        """Return the download that this node reads like, unless it is named for a student."""
        if node not in self.downloads:
            self.downloads[node] = self._read_as_a_download(node)
        return self.downloads[node]

    def unwrapped(self, node: Node) -> Node:
        """Return the node without the folders that only wrap it.

        Zipping a folder, or unzipping into one of its name, wraps it once more.
        """
        if len(node.children) != 1 or node.children[0].is_file:
            return node
        inner = node.children[0]
        if likeliest_download([inner], self.is_known):
            return node
        if inner.label == node.label:
            return self.unwrapped(inner)
        is_zipped = is_zip(node.name) and not self.layout and not self.is_known(inner.sender)
        if is_zipped and len(self.works.under(inner)) > 1:
            return self.unwrapped(inner)
        return node

    def is_one_student(self, root: Node) -> bool:
        """Return whether all of a named path is one student's. Raise KitError if it is unclear."""
        if self.layout:
            return self.layout is Layout.ONE
        top = self.unwrapped(root)
        if self._looks_like_one_student(root, top):
            return True
        if _has_the_handout(top) and not self._holds_known(top, at_least=1):
            if len(self.works.under(top)) > 1:
                raise self._ambiguity(top, as_one=Layout.ONE, as_many=Layout.FOLDERS)
        return False

    def holds_students(self, node: Node, parent: Node, depth: int) -> bool:
        """Return whether a folder or zip among others holds students, and so is not itself one.

        Raise KitError if it could be either.
        """
        if self.layout is not Layout.FOLDERS and self._is_nested_download(node, parent):
            return True
        works = self.works.under(node)
        if self.layout:
            # A zip with one notebook in it is that student's own.
            fewest = 2 if is_zip(node.name) else 1
            return depth < DEPTH[self.layout] and len(works) >= fewest
        if len(works) <= 1:
            return False
        is_known = self.is_known(node.sender)
        if is_known and not self._holds_known(node, at_least=2):
            return False
        if not is_known and self._holds_known(node, at_least=1):
            return True
        raise self._ambiguity(node, as_one=Layout.FOLDERS, as_many=Layout.SECTIONS)

    def _is_a_students_own(self, node: Node) -> bool:
        """Return whether it is named for a known student, and nobody says that a system made it."""
        return not self.is_vouched_for and self.is_known(node.sender)

    def _read_as_a_download(self, node: Node) -> Download | None:
        if self.layout is Layout.FILES:
            return None
        download = download_in(node, self.is_known)
        if download and len(download.senders) == 1 and self._is_a_students_own(node):
            return None
        return download

    def _holds_a_download(self, node: Node) -> bool:
        if self.download(node):
            return True
        if self._is_a_students_own(node):
            return False
        return any(self._is_nested_download(child, node) for child in node.children)

    def _is_nested_download(self, node: Node, parent: Node) -> bool:
        """Return whether a folder or zip among others is a download, or holds one."""
        if node.is_file or not self._holds_a_download(node):
            return False
        download = self.download(node)
        if self.is_vouched_for or not download or len(download.senders) > 1:
            return True
        # With one student's files in it, and others' work beside it, it is one student's.
        others = [other for other in parent.children if other is not node and other.code]
        return all(self.download(other) for other in others)

    def _looks_like_one_student(self, root: Node, top: Node) -> bool:
        """Return whether the names point to one student. `top` is `root` without its wrappers."""
        if self._is_a_students_own(root):
            download = self.download(top)
            is_a_class = download is not None and len(download.senders) > 1
            return not is_a_class and not self._holds_known(top, at_least=2)
        if self._holds_a_download(top) or self._holds_known(top, at_least=1):
            return False
        if self.works.has_several_notebooks(top):
            return False
        # With one notebook in it, all that is open is whose name to use.
        works = self.works.under(top)
        if len(works) != 1:
            return False
        if is_zip(root.name):
            return root.label != "submissions"  # Canvas's and Gradescope's name for a class
        (work,) = works
        lies_at_the_top = len(work.parts) == 2
        is_the_handout = _has_the_handout(top) or stem(work.name) == self.works.homework.name
        return lies_at_the_top and is_the_handout

    def _holds_known(self, node: Node, at_least: int) -> bool:
        """Return whether that many of the things in it are named for known students."""
        known = set()
        for child in node.children:
            if self.works.under(child) and child.label != node.label:
                if self.is_known(child.sender) or self._holds_known(child, at_least=1):
                    known.add(child.label)
        return len(known) >= at_least

    def _ambiguity(self, node: Node, as_one: Layout, as_many: Layout) -> KitError:
        labels = [child.label for child in node.children if self.works.under(child)]
        some = ", ".join(labels[:LABELS_SHOWN])
        if len(labels) > LABELS_SHOWN:
            some += ", ..."
        return KitError(
            f"{node.path} can be read in two ways, so nothing was graded:\n"
            f"  --layout {as_one:9} one student, {node.label}, whose best file counts\n"
            f"  --layout {as_many:9} {len(labels)} students: {some}\n"
            "With --layout files, every notebook is a student. With --roster, the roster decides."
        )


def _has_the_handout(folder: Node) -> bool:
    """Return whether the folder holds what comes with the handout, or with Otter's export of it."""
    return any(child.name in (EXPORT_SIGN, "coursekit") for child in folder.children)

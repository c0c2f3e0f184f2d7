"""The attempts among files and folders that no system has named. Each name is a student's id."""

import importlib.util
from collections import Counter, defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from pathlib import Path

from ..common.files import tidy
from .entries import Entry, file_entry
from .notebook import imports, is_script, stem
from .tree import PICTURE, Node, Works, code_in, is_code, pictures_in
from .upload import Keep, Upload


@dataclass
class LooseFiles:
    """Makes attempts of the files and folders that students have named themselves."""

    works: Works
    keep: Keep

    def student(self, nodes: Sequence[Node], shared: Sequence[Entry] = ()) -> Upload:
        """Return the attempt in these nodes of one label, with the `shared` files that it uses."""
        entries = []
        for node in nodes:
            if node.is_file or len(nodes) > 1:
                entries += node.entries
            else:
                entries += node.inside  # a student's only folder is no part of the paths
        code = [entry for entry in entries if is_code(entry)]
        is_loose = all(node.is_file for node in nodes)
        if is_loose:
            entries += self._used_by(code, shared)
        first = nodes[0]
        upload = Upload(senders=(first.sender,), origin=first.path, stray=is_loose and not code)
        return upload.holding(entries, self.keep).named()

    def named_file(self, node: Node, path: Path) -> Upload:
        """Return the attempt in a file that was named by itself, with what it uses beside it."""
        beside = []
        for script in sorted(path.parent.glob("*.py")):
            if not script.is_symlink() and script != path:
                beside.append(file_entry(script, (tidy(script.name),)))
        for name in pictures_in(node.entries[0]):
            picture = path.parent / name
            is_plainly_beside = picture.resolve() == picture and picture.is_relative_to(path.parent)
            if is_plainly_beside and picture.is_file():
                beside.append(file_entry(picture, picture.relative_to(path.parent).parts))
        return self.student([node], beside)

    def students(self, nodes: Sequence[Node]) -> Iterator[Upload]:
        """Yield an attempt for each label among the things in one folder, and then the strays."""
        shared = self._shared([node.entries[0] for node in nodes if node.is_file])
        by_label = defaultdict(list)
        for node in nodes:
            by_label[node.label].append(node)
        uploads = []
        for same_label in by_label.values():
            if any(node.entries[0] not in shared for node in same_label):
                uploads.append(self.student(same_label, shared))
        yield from sorted(uploads, key=_last_change)

        used: set[str] = set()
        for upload in uploads:
            used.update(file.path for file in upload.files)
        for node in nodes:
            if node.entries[0] in shared and node.name not in used:
                yield replace(self.student([node]), stray=True)

    def _shared(self, files: Sequence[Entry]) -> list[Entry]:
        """Return the files that are no student's homework, but may belong with it."""
        shared = [file for file in files if is_script(file.name) and not self.works.is_work(file)]
        pictures = [file for file in files if PICTURE.fullmatch(file.name)]
        if pictures:
            # One that two notebooks name could be either's.
            named = Counter[str]()
            for file in files:
                named.update(pictures_in(file))
            shared += [picture for picture in pictures if named[picture.name] == 1]
        return shared

    def _used_by(self, code: Sequence[Entry], shared: Sequence[Entry]) -> list[Entry]:
        """Return the shared files that this code imports, or that its Markdown shows."""
        if not shared:
            return []
        source = "\n".join(map(code_in, code))
        pictures = set()
        for entry in code:
            pictures |= pictures_in(entry)
        used = []
        for entry in shared:
            if is_script(entry.name) and imports(source, entry.name):
                # A module with the answers in it is a classmate's.
                if not self.works.is_work(entry) and not _shadows_a_library(entry.name):
                    used.append(entry)
            elif entry.shown in pictures:
                used.append(entry)
        return used


def _last_change(upload: Upload) -> float:
    return max((file.time for file in upload.files), default=0)


def _shadows_a_library(name: str) -> bool:
    """Return whether a loose script would take the place of what the whole class imports."""
    module = stem(name)
    if module == "coursekit":
        return True
    if not module.isidentifier():
        return False
    spec = importlib.util.find_spec(module)
    # Under `python -m`, the course folder is on the path too.
    return spec is not None and Path(spec.origin or "").parent != Path.cwd()


def with_namesakes_apart(uploads: Sequence[Upload], home: str) -> list[Upload]:
    """Give a sender their folder within the download, if another folder has the same name in it."""
    folders = defaultdict(set)
    for upload in uploads:
        if not upload.system and not upload.stray:
            folders[upload.senders[0].id.casefold()].add(_folder_within(home, upload))
    apart = []
    for upload in uploads:
        sender = upload.senders[0]
        if not upload.system and len(folders[sender.id.casefold()]) > 1:
            placed = replace(sender, place=_folder_within(home, upload))
            upload = replace(upload, senders=(placed,))
        apart.append(upload)
    return apart


def _folder_within(home: str, upload: Upload) -> str:
    folder = upload.origin.rpartition("/")[0]
    return folder.removeprefix(home).strip("/") or "."

"""Bringing a new import into a folder that the instructor may have edited since the last one."""

import difflib
from collections.abc import Mapping
from dataclasses import dataclass, field
from pathlib import Path
from typing import NamedTuple

from ..common.files import write_tree
from ..common.names import digest_of_bytes
from ..course.assignments.file_names import CLASHES
from ..course.assignments.imported import Original


class _Edit(NamedTuple):
    """These lines of the last import's text give way to others."""

    start: int
    end: int
    lines: tuple[str, ...]


@dataclass
class Merged:
    """What became of the folder's files."""

    written: list[str] = field(default_factory=list)
    removed: list[str] = field(default_factory=list)
    with_edits_kept: list[str] = field(default_factory=list)
    clashes: list[str] = field(default_factory=list)  # each a sentence


def merge_into(home: Path, files: Mapping[str, bytes], earlier: Original | None) -> Merged:
    """Write the new files. One in which both sides changed the same lines stays as it is."""
    texts = earlier.texts if earlier else {}
    before = dict(earlier.digests) if earlier else {}
    before |= {name: digest_of_bytes(text.encode()) for name, text in texts.items()}
    merged = Merged()
    for name in sorted(files.keys() | before.keys()):
        path = home / name
        if not path.resolve().is_relative_to(home.resolve()):
            continue
        ours = _as_saved(path, is_text=name in texts)
        new = files.get(name)
        if ours == new:
            continue
        if _digest(new) == before.get(name):
            merged.with_edits_kept.append(name)
        elif _digest(ours) == before.get(name):
            _replace(home, name, new, merged)
        else:
            both = _both_edits(texts[name], ours, new) if name in texts and ours and new else None
            if both is None:
                merged.clashes.append(_clash(home, name, ours, new))
            else:
                _replace(home, name, both, merged)
                merged.with_edits_kept.append(name)
    return merged


def _as_saved(path: Path, is_text: bool) -> bytes | None:
    """Return a file's contents, if it is there. An editor's own line ends are no edit."""
    if not path.is_file():
        return None
    data = path.read_bytes()
    return data.removeprefix(b"\xef\xbb\xbf").replace(b"\r\n", b"\n") if is_text else data


def _digest(data: bytes | None) -> str | None:
    return None if data is None else digest_of_bytes(data)


def _replace(home: Path, name: str, data: bytes | None, merged: Merged) -> None:
    if data is None:
        (home / name).unlink()
        merged.removed.append(name)
    else:
        write_tree(home, {name: data})
        merged.written.append(name)


def _clash(home: Path, name: str, ours: bytes | None, new: bytes | None) -> str:
    """Put the master's version aside, and return the sentence that names the clash."""
    aside = f"{CLASHES}/{name}"
    write_tree(home, {aside: new or b"The master no longer has this.\n"})
    if new is None:
        return f"{name} is no longer in the master, and you edited it. Delete it, or it stays."
    yours = "removed it" if ours is None else "changed the same part"
    return f"{name} has changed in the master, and you {yours}. The master's version is {aside}."


def _both_edits(base: str, ours: bytes, theirs: bytes) -> bytes | None:
    """Return the text with both sides' edits, or None if two of them overlap."""
    lines = base.encode().decode("latin-1").splitlines(keepends=True)
    edits = sorted({*_edits(lines, ours), *_edits(lines, theirs)})
    result: list[str] = []
    done = 0
    for index, edit in enumerate(edits):
        is_at_the_same_place = index > 0 and edit.start == edits[index - 1].start
        if edit.start < done or is_at_the_same_place:
            return None
        result += [*lines[done : edit.start], *edit.lines]
        done = edit.end
    return "".join([*result, *lines[done:]]).encode("latin-1")


def _edits(base: list[str], data: bytes) -> list[_Edit]:
    lines = data.decode("latin-1").splitlines(keepends=True)
    edits = []
    matcher = difflib.SequenceMatcher(None, base, lines, autojunk=False)
    for kind, start, end, new_start, new_end in matcher.get_opcodes():
        if kind != "equal":
            edits.append(_Edit(start, end, tuple(lines[new_start:new_end])))
    return edits

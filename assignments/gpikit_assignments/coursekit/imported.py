"""Noticing a student's module that was edited after it was imported.

Python goes on with the code that it read first, and the grader will read the file.
"""

import sys
from collections.abc import Iterator
from pathlib import Path
from typing import NamedTuple

from .handout import HANDOUT


class _Import(NamedTuple):
    spec: object  # the module gets a new one when it is reloaded
    content: bytes


class ImportedFiles:
    """What each of the student's modules held when it was imported."""

    def __init__(self) -> None:
        self._imports: dict[Path, _Import] = {}

    def note_new_ones(self) -> None:
        """Remember the modules that have been imported or reloaded since the last call."""
        for path, spec in _own_modules():
            self._note_if_new(path, spec)

    def changed(self) -> list[str]:
        """Return the names of the files that now hold something else, or are gone."""
        names = []
        for path, spec in _own_modules():
            self._note_if_new(path, spec)  # the present cell may have imported it
            if _content_of(path) != self._imports[path].content:
                names.append(path.relative_to(HANDOUT).as_posix())
        return names

    def _note_if_new(self, path: Path, spec: object) -> None:
        if path not in self._imports or self._imports[path].spec is not spec:
            self._imports[path] = _Import(spec, _content_of(path))


def _own_modules() -> Iterator[tuple[Path, object]]:
    """Yield the file and the spec of each module from the handout's folder, but for the kit's."""
    if not HANDOUT.is_dir():
        return  # it has been moved, with all that it held
    for name, module in list(sys.modules.items()):
        spec = getattr(module, "__spec__", None)
        origin = getattr(spec, "origin", None)
        # This runs after every cell. Comparing text first spares a `Path` for each library module.
        if isinstance(origin, str) and origin.startswith(str(HANDOUT)):
            path = Path(origin)
            is_a_library = name.startswith("coursekit") or "site-packages" in path.parts
            if path.is_relative_to(HANDOUT) and not is_a_library:
                yield path, spec


def _content_of(path: Path) -> bytes:
    return path.read_bytes() if path.is_file() else b""

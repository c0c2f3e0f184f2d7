"""given/: the files that lie beside the notebook, in the handout and in grading."""

import contextlib
import sys
from collections.abc import Iterator, Sequence
from functools import cached_property
from pathlib import Path
from types import ModuleType

GIVEN = "given"
HIDDEN = "hidden"  # the folder of files that only hidden tests get


class Given:
    """The given files of an assignment's folders. Where two have a file, the later one's counts."""

    def __init__(self, homes: Sequence[Path] = (), name: str = GIVEN) -> None:
        self.folders = [home / name for home in homes if (home / name).is_dir()]
        self._imported: dict[str, ModuleType] = {}
        self._is_at_hand = False

    @cached_property
    def paths(self) -> dict[str, Path]:
        """Return the path of each file, by its name beside the notebook."""
        paths = {}
        for folder in self.folders:
            for path in sorted(folder.rglob("*")):
                name = path.relative_to(folder)
                if path.is_file() and not _is_litter(name):
                    paths[name.as_posix()] = path
        return paths

    @cached_property
    def files(self) -> dict[str, bytes]:
        """Return the contents of each file, by its name beside the notebook."""
        return {name: path.read_bytes() for name, path in self.paths.items()}

    @cached_property
    def modules(self) -> list[str]:
        """Return the names under which its Python files can be imported."""
        names = [name.removesuffix(".py") for name in self.paths if name.endswith(".py")]
        return [name.removesuffix("/__init__").replace("/", ".") for name in names]

    @cached_property
    def packages(self) -> set[str]:
        """Return the first parts of the modules' names."""
        return {module.partition(".")[0] for module in self.modules}

    @contextlib.contextmanager
    def at_hand(self) -> Iterator[None]:
        """Let the staff's code import and open these files, as a notebook beside them can.

        Two builds of one assignment can be loaded at once, so nothing of this outlasts the block.
        """
        if not self.folders or self._is_at_hand:
            yield
            return
        old_path = list(sys.path)
        old_dont_write_bytecode = sys.dont_write_bytecode
        others = self._swapped_for(self._imported)
        sys.path[:0] = map(str, reversed(self.folders))
        sys.dont_write_bytecode = True
        self._is_at_hand = True
        try:
            with contextlib.chdir(self.folders[-1]):
                yield
        finally:
            self._is_at_hand = False
            sys.path[:] = old_path
            sys.dont_write_bytecode = old_dont_write_bytecode
            self._imported = self._swapped_for(others)

    def _swapped_for(self, modules: dict[str, ModuleType]) -> dict[str, ModuleType]:
        """Put these modules in place of any that have the given ones' names, and return those."""
        old = {}
        for name in self.packages.union(self.modules):
            if name in sys.modules:
                old[name] = sys.modules.pop(name)
        sys.modules.update(modules)
        return old


def _is_litter(name: Path) -> bool:
    """Return whether an editor or Python put this file there."""
    is_hidden = any(part.startswith(".") for part in name.parts)
    return is_hidden or "__pycache__" in name.parts or name.name.endswith("~")

"""given/: the files that lie beside the notebook, in the handout and in grading."""

import contextlib
import sys
from collections.abc import Iterator, Sequence
from functools import cached_property
from pathlib import Path
from types import ModuleType

GIVEN = "given"


class Given:
    def __init__(self, homes: Sequence[Path] = ()) -> None:
        """`homes` are an assignment's folders. Where two have a file, the later one's counts."""
        self.folders = [home / GIVEN for home in homes if (home / GIVEN).is_dir()]
        self._imported: dict[str, ModuleType] = {}
        self._is_at_hand = False

    @cached_property
    def paths(self) -> dict[str, Path]:
        """Each file, by its name beside the notebook."""
        paths = {}
        for folder in self.folders:
            for path in sorted(folder.rglob("*")):
                parts = path.relative_to(folder).parts
                is_litter = any(p.startswith(".") or p == "__pycache__" for p in parts)
                if path.is_file() and not is_litter and not path.name.endswith("~"):
                    paths["/".join(parts)] = path
        return paths

    @cached_property
    def files(self) -> dict[str, bytes]:
        return {name: path.read_bytes() for name, path in self.paths.items()}

    @cached_property
    def modules(self) -> list[str]:
        """The names under which its Python files can be imported."""
        names = [name.removesuffix(".py") for name in self.paths if name.endswith(".py")]
        return [name.removesuffix("/__init__").replace("/", ".") for name in names]

    @cached_property
    def packages(self) -> set[str]:
        """The first parts of those names."""
        return {module.partition(".")[0] for module in self.modules}

    @contextlib.contextmanager
    def at_hand(self) -> Iterator[None]:
        """Let the staff's code import and open these files, as a notebook beside them can.

        Two builds of one assignment can be loaded at once, so nothing of this outlasts the block.
        """
        if not self.folders or self._is_at_hand:
            yield
            return
        path, wrote_bytecode = list(sys.path), sys.dont_write_bytecode
        others = self._swapped_for(self._imported)
        sys.path[:0] = map(str, reversed(self.folders))
        sys.dont_write_bytecode = self._is_at_hand = True
        try:
            with contextlib.chdir(self.folders[-1]):
                yield
        finally:
            self._is_at_hand = False
            sys.path[:], sys.dont_write_bytecode = path, wrote_bytecode
            self._imported = self._swapped_for(others)

    def _swapped_for(self, modules: dict[str, ModuleType]) -> dict[str, ModuleType]:
        """Put these modules in place of any that have the given ones' names, and return those."""
        names = [name for name in {*self.modules, *self.packages} if name in sys.modules]
        old = {name: sys.modules.pop(name) for name in names}
        sys.modules.update(modules)
        return old

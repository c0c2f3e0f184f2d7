"""Letting the receipt's process have only what the grader will: the packed files and libraries.

This is no guard against anyone. It makes code that reaches further fail here, as it will there.
"""

import builtins
import errno
import functools
import importlib.metadata
import os
import re
import sys
from pathlib import Path
from typing import Any

from .local import handout_data

# What the handout's rules allow, and what comes with that.
LIBRARIES = {"numpy", "scipy", "matplotlib", "mpl_toolkits", "pylab", "PIL", "pandas", "tqdm"}
LIBRARIES |= {"coursekit", "otter", "IPython", "ipywidgets", "__main__", *sys.stdlib_module_names}
NOT_LISTED = "is not among the libraries that you may import"
NOT_PACKED = "The grader has no such path. Keep the file by the notebook, and name it from there"
OF_THE_SYSTEM = ("/usr", "/lib", "/lib64", "/etc", "/dev", "/proc", "/sys", "/System", "/Library")
OF_MATPLOTLIB = ("~/.matplotlib", "~/.cache", "~/.config", "~/.local/share/fonts", "~/Library")
STARTS_A_PROCESS = ("subprocess.Popen", "os.system", "os.fork", "os.posix_spawn", "os.spawn")
USES_THE_NETWORK = ("socket.connect", "socket.getaddrinfo")
A_PATH = (str, bytes, os.PathLike)
TOUCHES_A_PATH = ("open", "os.listdir", "os.scandir", "os.chdir", "sqlite3.connect")


def hide_all_else(handout: Path) -> None:
    """From now on, refuse what the grader lacks, such as files outside the present folder."""
    home = Path.cwd().resolve()
    places = [str(home), sys.prefix, sys.base_prefix, *sys.path, *OF_THE_SYSTEM, *OF_MATPLOTLIB]
    places += [os.environ.get(name) or str(home) for name in ("WINDIR", "MPLCONFIGDIR")]
    is_open = {Path(place).expanduser().resolve(): True for place in places}
    is_open[handout.resolve()] = False  # it may lie within any of those, and hold the Python too

    def is_hidden(path: Path) -> bool:
        nearest = next((each for each in (path, *path.parents) if each in is_open), None)
        return not is_open.get(nearest or path)

    def refuse_other_files(event: str, arguments: tuple[Any, ...]) -> None:
        if event in TOUCHES_A_PATH and isinstance(arguments[0], A_PATH):
            if is_hidden(_real(arguments[0])):
                raise FileNotFoundError(errno.ENOENT, NOT_PACKED, os.fsdecode(arguments[0]))

    on_the_way: set[Path] = set()  # the folders above the open ones, which libraries expect
    for place in is_open:
        if is_open[place]:
            on_the_way.update(place.parents)
    real_stat = os.stat

    def stat(path: Any, **options: Any) -> os.stat_result:
        """Stand in for `os.stat`, which has no audit event, and says whether a file exists."""
        if isinstance(path, A_PATH) and _real(path) not in on_the_way and is_hidden(_real(path)):
            raise FileNotFoundError(errno.ENOENT, NOT_PACKED, os.fsdecode(path))
        return real_stat(path, **options)

    sys.addaudithook(refuse_other_files)
    sys.addaudithook(_refuse_what_the_grader_does)
    os.stat = stat
    builtins.__import__ = functools.partial(_import_if_listed, builtins.__import__, home)


def _refuse_what_the_grader_does(event: str, _: tuple[Any, ...]) -> None:
    if event in STARTS_A_PROCESS:
        raise PermissionError("The grader starts no other process")
    if event in USES_THE_NETWORK:
        raise PermissionError("The grader has no network")


def _real(path: Any) -> Path:
    """Return where a path leads. `Path.resolve` would call `os.stat`."""
    return Path(os.path.realpath(os.fsdecode(path)))


def _import_if_listed(
    real_import: Any,
    home: Path,
    name: str,
    globals: dict[str, Any] | None = None,
    locals: Any = None,
    fromlist: Any = (),
    level: int = 0,
) -> Any:
    top = name.partition(".")[0]
    if not level and top not in LIBRARIES and _is_the_students(globals or {}, home):
        if _packages_of(top) and not _packages_of(top) & _listed():
            raise ModuleNotFoundError(f"{top} {NOT_LISTED}", name=top)
    return real_import(name, globals, locals, fromlist, level)


def _is_the_students(namespace: dict[str, Any], home: Path) -> bool:
    """Return whether these are the names of the notebook, or of a module that the student wrote."""
    if "__file__" not in namespace:
        return namespace.get("__name__") == "__main__"
    path = Path(namespace["__file__"] or "/")
    return path.is_relative_to(home) and path.relative_to(home).as_posix() not in _given()


def _given() -> list[str]:
    return list(handout_data()["given"])


def _listed() -> set[str]:
    return set(map(_normal, handout_data()["libraries"]))


def _packages_of(module: str) -> set[str]:
    """Return the installed packages that have this module. A student's own is in none."""
    if Path(module).is_dir() or Path(f"{module}.py").is_file():
        return set()
    return set(map(_normal, _packages_by_module().get(module, ())))


_packages_by_module = functools.cache(importlib.metadata.packages_distributions)


def _normal(package: str) -> str:
    return re.sub(r"[-_.]+", "-", package).lower()

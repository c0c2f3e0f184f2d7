"""What a worker may read. It comes from where Python is installed, never from sys.path."""

import importlib.util
import os
import site
import sys
import sysconfig
from collections.abc import Iterable, Iterator
from pathlib import Path

import numpy

KIT = ("gpikit", "gpikit_assignments", "gpikit_reference", "gpikit_solutions")
SYSTEM = (
    *("/usr/lib", "/usr/lib64", "/lib", "/lib64", "/usr/local/lib", "/System/Library"),
    *("/usr/share/fonts", "/usr/share/zoneinfo", "/etc/ld.so.cache", "/etc/localtime"),
    *("/dev/urandom", "/dev/zero"),
)


def kit_folders() -> list[Path]:
    specs = [importlib.util.find_spec(name) for name in KIT]
    return [Path(spec.origin).resolve().parent for spec in specs if spec and spec.origin]


def python_folders() -> list[Path]:
    """The standard library and the installed packages."""
    standard = Path(sysconfig.get_path("stdlib"))
    folders = [
        standard,
        sysconfig.get_config_var("DESTSHARED") or standard,
        *site.getsitepackages(),
    ]
    folders += [
        Path(numpy.__file__).parent.parent,
        standard / "lib-dynload",
        *[site.getusersitepackages()] * bool(site.ENABLE_USER_SITE),
    ]
    return list(dict.fromkeys(Path(f).resolve() for f in folders if Path(f).is_dir()))


def library_roots() -> list[Path]:
    roots = {
        Path(p).resolve() for p in (*SYSTEM, Path(sys.base_prefix, "lib")) if os.path.exists(p)
    }
    roots |= set(python_folders())
    return sorted(root for root in roots if not roots & set(root.parents))


def readable_paths(private: Iterable[Path]) -> list[Path]:
    """The libraries without the private paths, and without any other copy of the kit.

    A rule can only grant, so a folder that holds something private is granted entry by entry.
    """
    roots = library_roots()
    places = ("", "python3*/*-packages/")
    copies = [copy for root in roots for place in places for copy in root.glob(f"{place}gpikit*")]
    copies += [copy for folder in python_folders() for copy in folder.glob("gpikit*")]
    hidden = {path.resolve() for path in (*private, *kit_folders(), *copies)}
    holders = {parent for path in hidden for parent in path.parents}

    def carve(path: Path) -> Iterator[Path]:
        if path in holders:
            for entry in path.iterdir():
                # A link is judged by where it leads, which has a rule of its own or has none.
                if not entry.is_symlink():
                    yield from carve(entry)
        elif path not in hidden:
            yield path

    return [path for root in roots for path in carve(root)]

"""What a worker may read. It comes from where Python is installed, never from sys.path."""

import importlib.util
import os
import site
import sys
import sysconfig
from collections.abc import Iterable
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
    folders += [Path(numpy.__file__).parent.parent, standard / "lib-dynload"]
    if site.ENABLE_USER_SITE:
        folders.append(site.getusersitepackages())
    return list(dict.fromkeys(Path(f).resolve() for f in folders if Path(f).is_dir()))


def library_roots() -> list[Path]:
    """A link such as /lib is among them, beside the folder that it leads to."""
    named = [
        Path(p) for p in (*SYSTEM, Path(sys.base_prefix, "lib").resolve()) if os.path.exists(p)
    ]
    roots = {*named, *(path.resolve() for path in named), *python_folders()}
    return sorted(root for root in roots if not roots & set(root.parents))


def hidden_paths(private: Iterable[Path]) -> list[Path]:
    """The private paths, and every copy of the kit, as far as they lie among the libraries."""
    roots = library_roots()
    places = ("", "python3*/*-packages/")
    copies = [copy for root in roots for place in places for copy in root.glob(f"{place}gpikit*")]
    copies += [copy for folder in python_folders() for copy in folder.glob("gpikit*")]
    hidden = {path.resolve() for path in (*private, *kit_folders(), *copies) if path.exists()}
    return sorted(path for path in hidden if set(roots) & set(path.parents))

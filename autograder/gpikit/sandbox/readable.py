"""What a worker may read. It comes from where Python is installed, never from sys.path."""

import importlib.util
import os
import site
import sys
import sysconfig
from collections.abc import Iterable
from pathlib import Path

import numpy

from ..common.unique import unique

KIT = ("gpikit", "gpikit_assignments", "gpikit_reference", "gpikit_solutions")
SYSTEM = (
    "/usr/lib",
    "/usr/lib64",
    "/lib",
    "/lib64",
    "/usr/local/lib",
    "/System/Library",
    "/usr/share/fonts",
    "/usr/share/zoneinfo",
    "/etc/ld.so.cache",
    "/etc/localtime",
    "/dev/urandom",
    "/dev/zero",
)


def kit_folders() -> list[Path]:
    """Return the folder of each of the kit's packages that is installed."""
    folders = []
    for name in KIT:
        spec = importlib.util.find_spec(name)
        if spec and spec.origin:
            folders.append(Path(spec.origin).resolve().parent)
    return folders


def python_folders() -> list[Path]:
    """Return the folders of the standard library and the installed packages, each once."""
    standard = Path(sysconfig.get_path("stdlib"))
    folders = [
        standard,
        sysconfig.get_config_var("DESTSHARED") or standard,
        *site.getsitepackages(),
        Path(numpy.__file__).parent.parent,
        standard / "lib-dynload",
    ]
    if site.ENABLE_USER_SITE:
        folders.append(site.getusersitepackages())
    existing = [Path(folder).resolve() for folder in folders if Path(folder).is_dir()]
    return unique(existing)


def library_roots() -> list[Path]:
    """Return the outermost files and folders that a worker may read.

    A link such as /lib is among them, beside the folder that it leads to.
    """
    roots = set(python_folders())
    for path in (*SYSTEM, Path(sys.base_prefix, "lib").resolve()):
        if os.path.exists(path):
            roots.add(Path(path))
            roots.add(Path(path).resolve())
    return sorted(root for root in roots if roots.isdisjoint(root.parents))


def hidden_paths(private: Iterable[Path]) -> list[Path]:
    """Return the private paths and all copies of the kit, as far as they lie among libraries."""
    roots = set(library_roots())
    secrets = [*private, *kit_folders()]
    for root in roots:
        secrets += root.glob("gpikit*")
        secrets += root.glob("python3*/*-packages/gpikit*")
    for folder in python_folders():
        secrets += folder.glob("gpikit*")
    hidden = {path.resolve() for path in secrets if path.exists()}
    return sorted(path for path in hidden if not roots.isdisjoint(path.parents))

"""For root without Landlock: a view of the files that holds only the libraries and the scratch."""

import ctypes
import os
from collections.abc import Iterable
from pathlib import Path

CLONE_NEWNS = 0x20000
# Flags of mount(2).
BIND = 0x1000
RECURSIVE = 0x4000
PRIVATE = 0x40000


def _call(function: str, *arguments: object) -> None:
    """Call a function of the C library, and raise PermissionError if it fails."""
    if getattr(ctypes.CDLL(None, use_errno=True), function)(*arguments):
        raise PermissionError(ctypes.get_errno(), f"{function} failed")


def _mount(source: str, target: object, flags: int = BIND | RECURSIVE, kind: bytes = b"") -> None:
    _call("mount", os.fsencode(source), os.fsencode(str(target)), kind, flags, b"mode=755")


def enter_jail(scratch: str, libraries: Iterable[str], hidden: Iterable[str]) -> None:
    """Change this process's root to one with only the libraries and the scratch folder.

    The working folder must be `scratch`. The mounts are this process's own, and end with it.
    """
    _call("unshare", CLONE_NEWNS)
    _mount("none", "/", RECURSIVE | PRIVATE)
    _mount(
        "none", scratch, flags=0, kind=b"tmpfs"
    )  # the new root; "." still leads to what it covers
    mask = os.umask(0o022)
    for path in (*libraries, os.devnull):
        inside = Path(scratch + path)
        inside.parent.mkdir(parents=True, exist_ok=True)
        if os.path.islink(path):
            inside.symlink_to(os.path.realpath(path))
            continue
        if os.path.isdir(path):
            inside.mkdir()
        else:
            inside.touch()
        _mount(path, inside)
    for path in hidden:
        if os.path.isdir(scratch + path):
            _mount("none", scratch + path, flags=0, kind=b"tmpfs")
        elif os.path.exists(scratch + path):
            _mount(os.devnull, scratch + path)
    os.makedirs(scratch + scratch, exist_ok=True)
    _mount(".", scratch + scratch, BIND)
    os.umask(mask)
    os.chroot(scratch)
    os.chdir(scratch)

"""For root without Landlock: a view of the files that holds only the libraries and the scratch."""

import ctypes
import os
from collections.abc import Iterable
from pathlib import Path

CLONE_NEWNS, BIND, RECURSIVE, PRIVATE = 0x20000, 0x1000, 0x4000, 0x40000


def _call(function: str, *arguments: object) -> None:
    if getattr(ctypes.CDLL(None, use_errno=True), function)(*arguments):
        raise PermissionError(ctypes.get_errno(), f"{function} failed")


def _mount(source: str, target: object, flags: int = BIND | RECURSIVE, kind: bytes = b"") -> None:
    _call("mount", os.fsencode(source), os.fsencode(str(target)), kind, flags, b"mode=755")


def enter_jail(scratch: str, libraries: Iterable[str], hidden: Iterable[str]) -> None:
    """The working folder must be `scratch`. The mounts are this process's own, and end with it."""
    _call("unshare", CLONE_NEWNS)
    _mount("none", "/", RECURSIVE | PRIVATE)
    _mount("none", scratch, 0, b"tmpfs")  # the new root; "." still leads to what it covers
    mask = os.umask(0o022)
    for path in (*libraries, os.devnull):
        inside = Path(scratch + path)
        inside.parent.mkdir(parents=True, exist_ok=True)
        if os.path.islink(path):
            inside.symlink_to(os.path.realpath(path))
        else:
            inside.mkdir() if os.path.isdir(path) else inside.touch()
            _mount(path, inside)
    for path in hidden:
        if os.path.isdir(scratch + path):
            _mount("none", scratch + path, 0, b"tmpfs")
        elif os.path.exists(scratch + path):
            _mount(os.devnull, scratch + path)
    os.makedirs(scratch + scratch, exist_ok=True)
    _mount(".", scratch + scratch, BIND)
    os.umask(mask)
    os.chroot(scratch)
    os.chdir(scratch)

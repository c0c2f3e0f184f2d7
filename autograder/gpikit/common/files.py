"""Writing files so that an interruption loses nothing, and two builds give the same bytes."""

import contextlib
import errno
import fcntl
import io
import os
import re
import unicodedata
import zipfile
import zlib
from collections.abc import Iterator, Mapping
from pathlib import Path
from typing import IO

from .errors import KitError

MB = 2**20
CONTROLS = re.compile(r"[\x00-\x08\x0b-\x1f\x7f-\x9f\u202a-\u202e\u2066-\u2069\ud800-\udfff]")
Files = Mapping[str, bytes]  # by path, with forward slashes


def write_whole(path: Path, data: bytes, mode: int = 0o666) -> None:
    """Write a file so that afterwards it holds its old bytes or the new ones, never a part."""
    path.parent.mkdir(parents=True, exist_ok=True)
    draft = path.with_name(f".{path.name[:100]}.{os.getpid()}.part")
    try:
        descriptor = os.open(draft, os.O_WRONLY | os.O_CREAT | os.O_TRUNC, mode)
        with open(descriptor, "wb") as file:
            file.write(data)
        os.replace(draft, path)
    except OSError as error:
        raise OSError(error.errno, error.strerror, str(path)) from None
    finally:
        draft.unlink(missing_ok=True)


@contextlib.contextmanager
def locked(folder: Path) -> Iterator[None]:
    """Hold the folder, once no other gpikit works in it. A kill frees the lock."""
    folder.mkdir(parents=True, exist_ok=True)
    with (folder / ".gpikit.lock").open("a") as file:
        lock(file, folder, wait=True)
        yield


def lock(file: IO[str], folder: Path, wait: bool) -> None:
    """Lock this open file of the folder, or raise KitError with the reason why not."""
    flags = fcntl.LOCK_EX
    if not wait:
        flags |= fcntl.LOCK_NB
    try:
        fcntl.lockf(file, flags)
    except OSError as error:
        if error.errno in (errno.EAGAIN, errno.EACCES):
            raise KitError(f"Another gpikit is writing to {folder}. Wait for it to end.") from None
        raise KitError(
            f"The drive that holds {folder.resolve()} cannot lock files ({error.strerror}), so "
            "two commands could damage it. Work in a copy on a local disk. `gpikit merge` brings "
            "copies together."
        ) from None


def tidy(name: str) -> str:
    """Return a name with one spelling for each accent, and nothing unprintable.

    A terminal or an encoder could trip on the rest.
    """
    if name.isascii() and name.isprintable():
        return name
    composed = unicodedata.normalize("NFC", name)
    return "".join(character if character.isprintable() else "_" for character in composed)


def harmless(text: str) -> str:
    """Return text that cannot steer a terminal. Its line breaks stay."""
    return CONTROLS.sub("?", text)


def write_if_changed(path: Path, data: bytes) -> None:
    """Write a file whole, unless it holds these bytes already."""
    if not path.is_file() or path.stat().st_size != len(data) or path.read_bytes() != data:
        write_whole(path, data)


def write_tree(folder: Path, files: Files) -> None:
    """Write the files under a folder, and make the folders that they need."""
    for parent in {(folder / name).parent for name in files}:
        parent.mkdir(parents=True, exist_ok=True)
    for name, data in files.items():
        (folder / name).write_bytes(data)


def zipped(files: Files, onto: bytes = b"") -> bytes:
    """Return a zip of the files, or the zip `onto` with the files added."""
    buffer = io.BytesIO(onto)
    with zipfile.ZipFile(buffer, "a") as archive:
        for name, data in sorted(files.items()):
            entry = zipfile.ZipInfo(name, (2020, 1, 1, 0, 0, 0))
            entry.create_system = 3  # Unix, so that the mode counts
            mode = 0o100755 if data.startswith(b"#!") else 0o100644
            entry.external_attr = mode << 16
            archive.writestr(entry, data, zipfile.ZIP_DEFLATED)
    return buffer.getvalue()


def folder_name(student: str) -> str:
    """Return the id itself if that is a harmless file name, and otherwise a likeness that is."""
    safe = re.sub(r'[/\\:*?"<>|\x00-\x1f\ud800-\udfff]|^[. ]|[. ]$', "_", student)
    safe = safe.encode()[:120].decode(errors="ignore")
    if safe and safe == student:
        return student
    checksum = zlib.crc32(student.encode(errors="replace"))  # keeps two likenesses apart
    return f"{safe}-{checksum:08x}"

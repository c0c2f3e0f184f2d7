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
    """Afterwards the file holds its old bytes or the new ones, never a part."""
    path.parent.mkdir(parents=True, exist_ok=True)
    draft = path.with_name(f".{path.name[:100]}.{os.getpid()}.part")
    try:
        with open(os.open(draft, os.O_WRONLY | os.O_CREAT | os.O_TRUNC, mode), "wb") as file:
            file.write(data)
        os.replace(draft, path)
    except OSError as error:
        raise OSError(error.errno, error.strerror, str(path)) from None
    finally:
        draft.unlink(missing_ok=True)


@contextlib.contextmanager
def locked(folder: Path) -> Iterator[None]:
    """Waits until no other gpikit works in the folder. A kill frees the lock."""
    folder.mkdir(parents=True, exist_ok=True)
    with (folder / ".gpikit.lock").open("a") as file:
        lock(file, folder, wait=True)
        yield


def lock(file: IO[str], folder: Path, wait: bool) -> None:
    """Lock this open file of the folder, or raise KitError with the reason why not."""
    try:
        fcntl.lockf(file, fcntl.LOCK_EX if wait else fcntl.LOCK_EX | fcntl.LOCK_NB)
    except OSError as error:
        if error.errno in (errno.EAGAIN, errno.EACCES):
            raise KitError(f"Another gpikit is writing to {folder}. Wait for it to end.") from None
        raise KitError(
            f"The drive that holds {folder.resolve()} cannot lock files ({error.strerror}), so "
            "two commands could damage it. Work in a copy on a local disk. `gpikit merge` brings "
            "copies together."
        ) from None


def tidy(name: str) -> str:
    """One spelling for each accent, and nothing that a terminal or an encoder could trip on."""
    if name.isascii() and name.isprintable():
        return name
    return "".join(c if c.isprintable() else "_" for c in unicodedata.normalize("NFC", name))


def harmless(text: str) -> str:
    """Return text that cannot steer a terminal. Its line breaks stay."""
    return CONTROLS.sub("?", text)


def write_if_changed(path: Path, data: bytes) -> None:
    if not path.is_file() or path.stat().st_size != len(data) or path.read_bytes() != data:
        write_whole(path, data)


def write_tree(folder: Path, files: Files) -> None:
    for parent in {(folder / name).parent for name in files}:
        parent.mkdir(parents=True, exist_ok=True)
    for name, data in files.items():
        (folder / name).write_bytes(data)


def zipped(files: Files, onto: bytes = b"") -> bytes:
    """A zip of the files, or the zip `onto` with the files added."""
    buffer = io.BytesIO(onto)
    with zipfile.ZipFile(buffer, "a") as archive:
        for name, data in sorted(files.items()):
            entry = zipfile.ZipInfo(name, (2020, 1, 1, 0, 0, 0))
            entry.create_system = 3
            entry.external_attr = (0o100755 if data.startswith(b"#!") else 0o100644) << 16
            archive.writestr(entry, data, zipfile.ZIP_DEFLATED)
    return buffer.getvalue()


def folder_name(student: str) -> str:
    """The id itself if that is a harmless file name, and otherwise a harmless likeness of it."""
    safe = re.sub(r'[/\\:*?"<>|\x00-\x1f\ud800-\udfff]|^[. ]|[. ]$', "_", student)
    safe = safe.encode()[:120].decode(errors="ignore")
    if safe and safe == student:
        return student
    return f"{safe}-{zlib.crc32(student.encode(errors='replace')):08x}"

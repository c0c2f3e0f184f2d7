"""Files on disk and files in zips, seen alike. Nothing is unpacked, so nothing can land outside."""

import functools
import io
import os
import re
import time
import unicodedata
import zipfile
import zlib
from collections.abc import Iterator
from pathlib import Path
from typing import NamedTuple

from ..common.errors import UnreadableError
from ..common.files import MB

MAX_FILE = 128 * MB
MAX_NESTING = 3
LITTER = re.compile(r"__MACOSX|__pycache__|\.(?!\.$).*|Thumbs\.db|desktop\.ini", re.DOTALL)
ZIP_ERRORS = (zipfile.BadZipFile, zlib.error, OSError, EOFError, ValueError, RuntimeError)


class Room(NamedTuple):
    """What one archive may hold."""

    files: int
    size: int


STUDENT_ROOM = Room(2000, 200 * MB)


class Entry(NamedTuple):
    parts: tuple[str, ...]  # its path, from where the listing began
    path: Path  # of the file, or of the outermost zip around it
    chain: tuple[int, ...] = ()  # its index in each zip, from the outside in
    size: int = 0
    time: tuple[float, ...] = ()  # later is larger
    refusal: str = ""

    @property
    def name(self) -> str:
        return self.parts[-1]

    @property
    def shown(self) -> str:
        return "/".join(self.parts)

    @property
    def is_zip(self) -> bool:
        return self.name.lower().endswith(".zip")

    def read(self, most: int = MAX_FILE) -> bytes:
        if self.refusal:
            raise UnreadableError(f"{self.shown} {self.refusal}")
        if self.size > most:
            raise UnreadableError(f"{self.shown} is larger than {most // MB} MB")
        try:
            if not self.chain:
                return self.path.read_bytes()
            archive = _opened(os.getpid(), self._replace(chain=self.chain[:-1], size=0).place)
            with archive.open(archive.infolist()[self.chain[-1]]) as file:
                return file.read(self.size + 1)
        except ZIP_ERRORS as error:
            reason = "it has a password" if "password" in str(error) else error
            raise UnreadableError(f"{self.shown} cannot be read ({reason})") from None

    @property
    def place(self) -> tuple[Path, int, tuple[int, ...]]:
        """Changes when the file does."""
        return self.path, self.path.stat().st_mtime_ns, self.chain


@functools.lru_cache(maxsize=MAX_NESTING + 2)
def _opened(pid: int, place: tuple[Path, int, tuple[int, ...]]) -> zipfile.ZipFile:
    """By process, since forked processes would share one position in the file."""
    path, stamp, chain = place
    if not chain:
        return zipfile.ZipFile(path)
    outer = _opened(pid, (path, stamp, chain[:-1]))
    member = outer.infolist()[chain[-1]]
    with outer.open(member) as file:
        return zipfile.ZipFile(io.BytesIO(file.read(member.file_size + 1)))


def tidy(name: str) -> str:
    """One spelling for each accent, and nothing that a terminal or an encoder could trip on."""
    return "".join(c if c.isprintable() else "_" for c in unicodedata.normalize("NFC", name))


def file_entry(path: Path, parts: tuple[str, ...]) -> Entry:
    status = path.stat()
    return Entry(tuple(map(tidy, parts)), path, (), status.st_size, (int(status.st_mtime),))


def in_folder(folder: Path, skip: list[Path], parts: tuple[str, ...] = ()) -> Iterator[Entry]:
    for path in sorted(folder.iterdir()):
        here = (*parts, tidy(path.name))
        if LITTER.fullmatch(path.name) or path in skip:
            continue
        try:
            if path.is_symlink():
                # It could lead to the solutions, or to a classmate's work.
                yield Entry(here, path, refusal="is a link, and links are not followed")
            elif path.is_file():
                yield file_entry(path, here)
            elif len(here) > 20:
                yield Entry(here, path, refusal="is nested too deeply")
            elif path.is_dir() and not (path / "pyvenv.cfg").exists():
                yield from list(in_folder(path, skip, here)) or _empty(path, here)
        except PermissionError:
            yield Entry((*here, "")[: 1 + max(1, len(parts))], path, refusal="may not be read")


def _empty(path: Path, parts: tuple[str, ...]) -> list[Entry]:
    """A student whose folder is empty must still be listed."""
    return [Entry((*parts, ""), path, refusal="is an empty folder")] * (len(parts) == 1)


def in_zip(entry: Entry, room: Room | None = None) -> list[Entry]:
    """With `room`, the archive is one student's, and any fault in it refuses it whole."""
    if len(entry.chain) > MAX_NESTING:
        raise UnreadableError(f"{entry.shown} lies more than {MAX_NESTING} zips deep")
    if room or entry.chain:
        # Listing a huge directory is itself slow, so its records are counted first.
        records = entry.read(STUDENT_ROOM.size).count(b"PK\x01\x02")
        if room and records > 2 * room.files:
            raise UnreadableError(f"{entry.shown} holds more than {room.files} files")
    try:
        members = _opened(os.getpid(), entry.place).infolist()
    except (*ZIP_ERRORS, NotImplementedError):
        raise UnreadableError(f"{entry.shown} is damaged, or is not a zip archive") from None
    inside = [
        _member(entry, index, info)
        for index, info in enumerate(members)
        if not info.filename.endswith("/")
    ]
    if room:
        if len(inside) > room.files or sum(member.size for member in inside) > room.size:
            limit = f"{room.files} files or {room.size // MB} MB"
            raise UnreadableError(f"{entry.shown} unpacks to more than {limit}")
        for member in inside:
            if member.refusal:
                raise UnreadableError(f"{entry.shown} is refused: {member.shown} {member.refusal}")
    return [member for member in inside if not any(map(LITTER.fullmatch, member.parts))]


def _member(outer: Entry, index: int, info: zipfile.ZipInfo) -> Entry:
    name = info.filename
    if not info.flag_bits & 0x800:  # macOS writes UTF-8 without saying so
        name = name.encode("cp437").decode(errors="replace")
    parts = [tidy(part) for part in re.split(r"[/\\]", name)]
    refusal = ""
    if ".." in parts or re.match(r"[/\\]|[A-Za-z]:", name):
        refusal = "has a path that leaves its folder"
    elif info.compress_type not in (zipfile.ZIP_STORED, zipfile.ZIP_DEFLATED):
        refusal = "is compressed in an unusual way"
    kept = tuple(part for part in parts if part not in ("", ".", "..")) or ("_",)
    when = time.mktime((*info.date_time, 0, 0, 0))
    return Entry(
        kept, outer.path, (*outer.chain, index), info.file_size, (*outer.time, when), refusal
    )

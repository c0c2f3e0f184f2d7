"""Files on disk and files in zips, seen alike. Nothing is unpacked, so nothing can land outside."""

import functools
import io
import re
import time
import zipfile
import zlib
from collections.abc import Collection, Iterator
from dataclasses import dataclass
from datetime import datetime
from pathlib import Path
from typing import NamedTuple

from ..common.errors import UnreadableError
from ..common.files import MB, tidy

MAX_FILE = 128 * MB
MAX_NESTING = 4  # of zips
MAX_PARTS = 20  # of a path on disk, or within one zip
MAX_FILES = 200_000  # in a download, or listed in one zip with all the zips in it
MAX_ZIPS = 1024 * MB  # the zips within one zip
LITTER = re.compile(
    r"__MACOSX|__pycache__|\.(?!\.$).*|Thumbs\.db|desktop\.ini|site-packages|node_modules",
    re.DOTALL,
)
# What belongs to a virtual environment that was made in the folder with the work.
ENVIRONMENT = {"bin", "etc", "include", "lib", "lib64", "scripts", "share", "pyvenv.cfg"}
UTF8_FLAG = 0x800
DIRECTORY_RECORD = b"PK\x01\x02"  # a zip has one for each member
ZIP_ERRORS = (zipfile.BadZipFile, zlib.error, OSError, EOFError, ValueError, RuntimeError)


class Entry(NamedTuple):
    """A file in a folder or a zip, or something there that is refused."""

    parts: tuple[str, ...]  # its path, from where the listing began, with zips as folders
    path: Path  # of the file, or of the outermost zip around it
    chain: tuple[int, ...] = ()  # its index in each zip, from the outside in
    size: int = 0
    time: float = 0
    refusal: str = ""
    # For each zip around it: the time that the zip gives its member, and how many parts lie within.
    dates: tuple[tuple[str, int], ...] = ()

    @property
    def name(self) -> str:
        """Return the last part of its path."""
        return self.parts[-1]

    @property
    def shown(self) -> str:
        """Return its path, for people to read."""
        return "/".join(self.parts)

    def time_in_enclosing_zip(self) -> str:
        """Return the time from the innermost zip that holds all of its parts, if any zip does.

        A zip that is one of its parts is a student's own, and its times are theirs to choose.
        """
        around = [time for time, parts in self.dates if parts >= len(self.parts)]
        return around[-1] if around else ""

    def time_on_disk(self) -> str:
        """Return when the file, or the outermost zip around it, was last changed."""
        return datetime.fromtimestamp(int(self.path.lstat().st_mtime)).isoformat()

    def read(self, most: int = MAX_FILE) -> bytes:
        """Return its bytes. Raise UnreadableError if it is refused, damaged or above `most`."""
        if self.refusal:
            raise UnreadableError(f"{self.shown} {self.refusal}".strip())
        if self.size > most:
            raise UnreadableError(f"{self.shown} is larger than {most // MB} MB")
        try:
            if not self.chain:
                return self.path.read_bytes()
            enclosing_zip = self._replace(chain=self.chain[:-1])
            return _member_bytes(enclosing_zip.opened(), self.chain[-1])
        except ZIP_ERRORS as error:
            reason = "it has a password" if "password" in str(error) else error
            raise UnreadableError(f"{self.shown} cannot be read ({reason})") from None

    def opened(self) -> zipfile.ZipFile:
        """Return it as an open zip."""
        status = self.path.stat()
        return _opened(self.path, (status.st_mtime_ns, status.st_size), self.chain)


def is_zip(name: str) -> bool:
    """Return whether this is a zip's name."""
    return name.lower().endswith(".zip")


def _member_bytes(archive: zipfile.ZipFile, index: int) -> bytes:
    member = archive.infolist()[index]
    with archive.open(member) as file:
        return file.read(member.file_size + 1)


@functools.lru_cache(maxsize=MAX_NESTING + 1)
def _opened(path: Path, version: object, chain: tuple[int, ...]) -> zipfile.ZipFile:
    """Return an open zip. `version` keeps the cache from serving a file that has changed."""
    if not chain:
        return zipfile.ZipFile(path)
    enclosing_zip = _opened(path, version, chain[:-1])
    return zipfile.ZipFile(io.BytesIO(_member_bytes(enclosing_zip, chain[-1])))


def listing(path: Path, skip: Collection[Path] = ()) -> list[Entry]:
    """Return every file at or under `path`, with the name of `path` as its first part."""
    here = (tidy(path.name),)
    if path.is_dir():
        on_disk = list(_in_folder(path, here, skip))
    else:
        on_disk = [file_entry(path, here)]
    entries = []
    for entry in _without_environments(on_disk):
        entries += _unzipped(entry)
    return entries


def file_entry(path: Path, parts: tuple[str, ...]) -> Entry:
    """Return the entry for a file on disk."""
    status = path.stat()
    return Entry(parts, path, size=status.st_size, time=int(status.st_mtime))


def _in_folder(folder: Path, parts: tuple[str, ...], skip: Collection[Path]) -> Iterator[Entry]:
    try:
        everything = sorted(folder.iterdir())
    except PermissionError:
        yield Entry((*parts, ""), folder, refusal="may not be read")
        return
    paths = [path for path in everything if not LITTER.fullmatch(path.name) and path not in skip]
    if not paths and len(parts) == 2:  # a student whose folder is empty must still be listed
        yield Entry((*parts, ""), folder, refusal="is an empty folder")
    for path in paths:
        here = (*parts, tidy(path.name))
        if path.is_symlink():
            # It could lead to the solutions, or to a classmate's work.
            yield Entry(here, path, refusal="is a link, and links are not followed")
        elif path.is_file():
            yield file_entry(path, here)
        elif len(here) > MAX_PARTS:
            yield Entry(here, path, refusal="is nested too deeply")
        elif path.is_dir():
            yield from _in_folder(path, here, skip)


def _without_environments(entries: list[Entry]) -> list[Entry]:
    """Return the entries that are no part of a virtual environment."""
    homes = {entry.parts[:-1] for entry in entries if entry.name == "pyvenv.cfg"}
    if not homes:
        return entries
    return [entry for entry in entries if not _is_in_an_environment(entry, homes)]


def _is_in_an_environment(entry: Entry, homes: set[tuple[str, ...]]) -> bool:
    for depth, part in enumerate(entry.parts):
        if part.lower() in ENVIRONMENT and entry.parts[:depth] in homes:
            return True
    return False


@dataclass
class _Room:
    """What is left for one zip and all the zips in it."""

    files: int = MAX_FILES
    size: int = MAX_ZIPS


def _unzipped(entry: Entry, room: _Room | None = None) -> list[Entry]:
    """Return a zip's files, or the zip itself with the reason why it is refused."""
    if not is_zip(entry.name) or entry.refusal:
        return [entry]
    own = room or _Room()
    if entry.chain:
        own.size -= entry.size
    if len(entry.chain) > MAX_NESTING:
        return [entry._replace(refusal=f"lies more than {MAX_NESTING} zips deep")]
    if own.size < 0 or own.files < 0:
        return [entry._replace(refusal="is too large, with the zips around it")]
    try:
        # Listing a huge directory is itself slow, so its records are counted first.
        if entry.chain and entry.read(MAX_ZIPS).count(DIRECTORY_RECORD) > own.files:
            return [entry._replace(refusal=f"holds more than {MAX_FILES:,} files")]
        members = entry.opened().infolist()
    except (*ZIP_ERRORS, NotImplementedError, UnreadableError):
        return [entry._replace(refusal="is damaged, or is not a zip archive")]
    own.files -= len(members)
    # The outermost zip may be a whole class, in which each student has their own room.
    shared = own if entry.chain else None
    found = []
    for member in _without_environments(_members(entry, members)):
        found += _unzipped(member, shared)
    if not found:
        return [entry._replace(refusal="is an empty zip")]
    return found


def _members(outer: Entry, infos: list[zipfile.ZipInfo]) -> list[Entry]:
    entries = []
    for index, info in enumerate(infos):
        if info.filename.endswith("/"):
            continue
        entry = _member(outer, index, info)
        if entry:
            entries.append(entry)
    return entries


def _member(outer: Entry, index: int, info: zipfile.ZipInfo) -> Entry | None:
    """Return the entry for a member of the zip `outer`, unless it is litter."""
    name = info.filename
    if not info.flag_bits & UTF8_FLAG:  # macOS writes UTF-8 without saying so
        name = name.encode("cp437").decode(errors="replace")
    parts = [part for part in re.split(r"[/\\]", name) if part not in ("", ".")]
    if any(map(LITTER.fullmatch, parts)):
        return None
    refusal = ""
    if ".." in parts or re.match(r"[/\\]|[A-Za-z]:", name):
        refusal = "has a path that leaves its folder"
    elif info.compress_type not in (zipfile.ZIP_STORED, zipfile.ZIP_DEFLATED):
        refusal = "is compressed in an unusual way"
    kept = [tidy(part) for part in parts[-MAX_PARTS:] if part != ".."]
    if not kept:
        kept = ["_"]
    when = time.mktime((*info.date_time, 0, 0, 0))
    dates = [(date, within + len(kept)) for date, within in outer.dates]
    dates.append((_date_of(info), len(kept)))
    return Entry(
        parts=(*outer.parts, *kept),
        path=outer.path,
        chain=(*outer.chain, index),
        size=info.file_size,
        time=when,
        refusal=refusal,
        dates=tuple(dates),
    )


def _date_of(info: zipfile.ZipInfo) -> str:
    try:
        return datetime(*info.date_time).isoformat()
    except ValueError:
        return ""

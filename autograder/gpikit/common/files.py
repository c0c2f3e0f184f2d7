"""Writing files so that an interruption loses nothing, and two builds give the same bytes."""

import io
import os
import re
import zipfile
import zlib
from collections.abc import Mapping
from pathlib import Path

MB = 2**20
Files = Mapping[str, bytes]  # by path, with forward slashes


def write_whole(path: Path, data: bytes) -> None:
    """Afterwards the file holds its old bytes or the new ones, never a part."""
    path.parent.mkdir(parents=True, exist_ok=True)
    draft = path.with_name(f".{path.name}.part")
    try:
        draft.write_bytes(data)
        os.replace(draft, path)
    finally:
        draft.unlink(missing_ok=True)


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

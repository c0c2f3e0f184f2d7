"""Zips whose files have a large part in common, which is then compressed only once.

Deflate allows that: pieces that are compressed apart, each up to a whole byte, can be joined.
"""

import functools
import time
import zipfile
import zlib

RAW = -zlib.MAX_WBITS  # no header, as a zip wants it
QUICK_LEVEL = 1


def add_file(archive: zipfile.ZipFile, name: str, data: bytes, common: bytes) -> None:
    """Add a compressed file, which may hold the `common` part, to a zip that is being written."""
    entry = zipfile.ZipInfo(name, time.localtime()[:6])
    entry.external_attr = 0o100644 << 16
    before, found, after = data.partition(common)
    if not found:
        is_compressed_already = name.endswith(".zip")
        method = zipfile.ZIP_STORED if is_compressed_already else zipfile.ZIP_DEFLATED
        archive.writestr(entry, data, method, QUICK_LEVEL)
        return

    pieces = [_piece(before, QUICK_LEVEL), _common_piece(common), zlib.compress(after, wbits=RAW)]
    # zipfile takes no data that is compressed already. So this is stored as it is, and then the
    # entry's header is written again, to say what it is.
    archive.writestr(entry, b"".join(pieces), zipfile.ZIP_STORED)
    entry.compress_type = zipfile.ZIP_DEFLATED
    entry.file_size = len(data)
    entry.CRC = zlib.crc32(data)
    assert archive.fp
    end = archive.fp.tell()
    archive.fp.seek(entry.header_offset)
    archive.fp.write(entry.FileHeader(zip64=False))
    archive.fp.seek(end)


@functools.lru_cache(maxsize=1)
def _common_piece(common: bytes) -> bytes:
    return _piece(common, zlib.Z_DEFAULT_COMPRESSION)


def _piece(data: bytes, level: int) -> bytes:
    """Return the data compressed, in a form that more may follow."""
    compressor = zlib.compressobj(level, wbits=RAW)
    return compressor.compress(data) + compressor.flush(zlib.Z_FULL_FLUSH)

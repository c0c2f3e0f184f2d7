"""Zips whose files share a large part."""

import io
import zipfile

import numpy as np

from gpikit.common.zips import add_file


def test_every_file_comes_back_whole():
    common = np.random.default_rng(0).integers(97, 105, 100_000, dtype=np.uint8).tobytes()
    files = {
        "Zoë/page.html": common[:500] + b"<p>" + common + b"</p>" + common[:500],
        "alone.html": common,
        "twice.html": common + common,
        "inner.zip": b"PK",
        "empty.html": b"",
    }
    buffer = io.BytesIO()
    with zipfile.ZipFile(buffer, "w") as archive:
        for name, data in files.items():
            add_file(archive, name, data, common)
    with zipfile.ZipFile(buffer) as archive:
        assert {name: archive.read(name) for name in archive.namelist()} == files
        for entry in archive.infolist():
            # Some readers go by the header before each file, and not by the list at the end.
            assert buffer.getvalue()[entry.header_offset :].startswith(entry.FileHeader())
        assert archive.getinfo("alone.html").compress_size < len(common) / 2

"""Names that come from content, and so are the same in every copy of a course."""

import hashlib
import json

LENGTH = 16  # hexadecimal digits


def name_of(*parts: object) -> str:
    """Return a short name for these values, which JSON must be able to hold."""
    text = json.dumps(parts, sort_keys=True)
    return hashlib.sha256(text.encode()).hexdigest()[:LENGTH]


def digest_of_bytes(data: bytes) -> str:
    """Return the name of a file's contents."""
    return hashlib.sha256(data).hexdigest()

"""A script's modules as one script, since a page that is a single file cannot import any.

They share one scope there, so no two may define the same name.
"""

import re
from pathlib import Path

IMPORT = re.compile(r'(?m)^import \{[^}]*\} from "\./(\w+\.js)";\n')
EXPORT = re.compile(r"(?m)^export ")


def joined(path: Path) -> str:
    """Return the code of a module, after that of all the modules that it needs."""
    parts: list[str] = []
    _add(path, parts, begun=set())
    return "\n".join(['"use strict";', "{", *parts, "}"])


def _add(path: Path, parts: list[str], begun: set[Path]) -> None:
    begun.add(path)
    code = path.read_text("utf-8")
    for name in IMPORT.findall(code):
        if path.with_name(name) not in begun:
            _add(path.with_name(name), parts, begun)
    parts.append(EXPORT.sub("", IMPORT.sub("", code)))

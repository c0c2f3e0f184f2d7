"""One student's written answers, made ready for the marking page."""

import base64
import contextlib
import html
import json
from collections.abc import Iterator
from typing import Any

from ..common.markup import rendered
from ..course.homework import Homework
from ..submissions.notebook import Work
from ..submissions.written import written_answers

MAX_TEXT = 40_000  # characters of one answer
MAX_PICTURES = 12
PICTURES = {"image/png": "png", "image/jpeg": "jpg"}  # no SVG, which can hold a script


def rendered_answers(work: Work, homework: Homework) -> bytes:
    stored = {}
    for question, cells in written_answers(work, homework).items():
        parts, pictures, room = [], list[str](), MAX_TEXT
        for cell in cells:
            texts = [cell["source"]]
            for bundle in _bundles(cell):
                with contextlib.suppress(ValueError, TypeError):
                    if kind := next((kind for kind in PICTURES if kind in bundle), None):
                        if len(pictures) < MAX_PICTURES:
                            data = base64.b64encode(base64.b64decode("".join(bundle[kind])))
                            pictures.append(f'<img src="data:{kind};base64,{data.decode()}">')
                    else:
                        texts.append("".join(bundle.get("text/plain") or bundle.get("text") or ""))
            for index, text in enumerate(filter(None, texts)):
                if room > 0:
                    kept = text[:room].encode(errors="replace").decode()
                    prose = index == 0 and cell.get("cell_type") == "markdown"
                    parts.append(rendered(kept) if prose else f"<pre>{html.escape(kept)}</pre>")
                room -= len(text)
        parts += ["<p><b>Cut short here. The rest is in the notebook.</b></p>"] * (room < 0)
        stored[question] = {"html": "".join(parts + pictures)}
    return json.dumps(stored).encode()


def _bundles(cell: dict[str, Any]) -> Iterator[dict[str, Any]]:
    """Saved outputs and pasted pictures, as far as they have the form that they should."""
    outputs, attachments = cell.get("outputs"), cell.get("attachments")
    found = (
        [o.get("data", o) for o in outputs if isinstance(o, dict)]
        if isinstance(outputs, list)
        else []
    )
    found += list(attachments.values()) if isinstance(attachments, dict) else []
    return (bundle for bundle in found[:100] if isinstance(bundle, dict))

"""What leaves the grades folder: feedback, markers' shares, and the students' code."""

import os
import shutil
import zipfile
from collections.abc import Sequence
from pathlib import Path

from ..common.errors import KitError
from ..common.files import folder_name, write_whole
from ..reports.marking_page import marking_page
from ..reports.publish import readings_of
from ..reports.returns import Returns, returns
from .update import BY_HAND, FEEDBACK, Update


def write_feedback(update: Update, public: bool) -> Returns:
    """Write the zip to upload, and the files of those whom it cannot reach."""
    out, found = update.out, returns(update.grades, update.ledger.fetch, public)
    update.exporting = "feedback"
    draft = out / f".{FEEDBACK}.part"
    try:
        with zipfile.ZipFile(draft, "w", zipfile.ZIP_DEFLATED, compresslevel=3) as archive:
            for name, make in found.zipped.items():
                archive.writestr(name, make())
        os.replace(draft, out / FEEDBACK)
    finally:
        draft.unlink(missing_ok=True)
    shutil.rmtree(out / BY_HAND, ignore_errors=True)
    for name, make in found.by_hand.items():
        write_whole(out / BY_HAND / name, make())
    return found


def write_shares(update: Update, ids: Sequence[str], parts: int) -> list[Path]:
    """A student stays in their part when others hand in late."""
    written = {question.id: question for question in update.grades.homework.of_kind("written")}
    for id in set(ids) - written.keys():
        raise KitError(f'There is no written question "{id}". Choose from: {", ".join(written)}.')
    questions = [question for id, question in written.items() if id in ids or not ids]
    readings, paths = readings_of(update.grades, update.ledger.fetch), []
    order = sorted(readings, key=lambda standing: min(a.number for a in standing.attempts))
    for part in range(parts):
        name = "-".join([*dict.fromkeys(ids), *([f"{part + 1}-of-{parts}"] if parts > 1 else [])])
        own = {standing: readings[standing] for standing in order[part::parts]}
        paths.append(update.out / "shares" / f"{name or 'all'}.html")
        write_whole(
            paths[-1],
            marking_page(update.grades, update.ledger.course, own, questions, name or "all"),
        )
    return paths


def write_code(update: Update, folder: Path) -> int:
    """Without the handout's own cells, which every student has."""
    shutil.rmtree(folder, ignore_errors=True)
    readings = {
        standing: own.code
        for standing, own in readings_of(update.grades, update.ledger.fetch).items()
        if own.code
    }
    for standing, code in readings.items():
        text = "\n\n\n".join(listing.source for listing in code) + "\n"
        write_whole(folder / f"{folder_name(standing.id)}.py", text.encode())
    return len(readings)

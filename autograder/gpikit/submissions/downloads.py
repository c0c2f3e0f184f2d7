"""The attempts in a system's download.

Each name in a download begins with a part that the system wrote, and ends with one that the student
chose. A download has one system, which is decided once, for all of its names. The student's part
is never parsed, and nor is anything in their folder or their zip.
"""

from collections import defaultdict
from collections.abc import Callable, Mapping, Sequence
from dataclasses import replace
from datetime import datetime, timedelta
from typing import NamedTuple

from ..common.names import name_of
from ..lms.people import Person
from ..lms.system import Listing, Sent
from ..lms.systems import SYSTEMS
from .entries import MAX_FILE, Entry
from .tree import Node
from .upload import Container, Keep, Upload

MAX_INDEX = 4 * MAX_FILE
IsKnown = Callable[[Person], bool]
Part = tuple[str, Sent]  # one file or folder of an attempt: its name, and what that says


class Download(NamedTuple):
    """One system's reading of the names in a folder."""

    system: str
    sent: Mapping[str, Sent | None]  # by name. None is a file of the system's own.

    @property
    def senders(self) -> set[tuple[Person, ...]]:
        """Return each student or team that has sent something."""
        return {sent.senders for sent in self.sent.values() if sent}


def likeliest_download(nodes: Sequence[Node], is_known: IsKnown) -> Download | None:
    """Return the reading of these names by the one system that explains them best, if any does.

    That is the one which explains the most. A student's own part can make one name look like
    another system's too, but then that reading takes more of the name for the system's part.
    """
    by_name = {node.name: node for node in nodes}

    def read(name: str) -> bytes:
        return by_name[name].entries[0].read(MAX_INDEX)

    def merit(download: Download) -> tuple[int, int]:
        explained = [sent for name, sent in download.sent.items() if sent and name in by_name]
        return len(explained), -sum(sent.written for sent in explained)

    listing = Listing(list(by_name), read, is_known)
    readings = [Download(system.name, system.download(listing)) for system in SYSTEMS]
    best = max(readings, key=merit)
    return best if best.senders else None


def download_in(folder: Node, is_known: IsKnown) -> Download | None:
    """Return the download that this folder is, if a system has named most of the work in it.

    In a folder of files that students have named themselves, a few may look like a system's.
    """
    download = likeliest_download(folder.children, is_known)
    if download is None:
        return None
    # A student's own folder may have a picture named like run_3_1000_a.png beside the notebook.
    with_code = [child.name for child in folder.children if child.code]
    named = [name for name in with_code if download.sent.get(name)]
    others = [name for name in with_code if name not in download.sent]
    if others and len(named) <= len(others):
        return None
    return download


def attempts_in(download: Download, nodes: Sequence[Node], keep: Keep) -> list[Upload]:
    """Return the download's attempts. One attempt can be several of its files."""
    by_name = {node.name: node for node in nodes}
    uploads: dict[object, Upload] = {}
    for parts in _parts_by_attempt(download):
        upload = _attempt(download.system, parts, by_name, keep)
        _, first = parts[0]
        key = _same_in_copies(upload, first.team)
        if key in uploads:
            copy = uploads[key]
            senders = copy.senders + upload.senders
            upload = replace(copy, senders=senders, names=copy.names + upload.names)
        uploads[key] = upload
    found = [upload.named() for upload in uploads.values()]
    is_dated_by_the_zip = any(sent and sent.is_dated_by_the_zip for sent in download.sent.values())
    if is_dated_by_the_zip and _were_zipped_again(found):
        return [replace(upload, time_is_the_systems=False) for upload in found]
    return found


def _parts_by_attempt(download: Download) -> list[list[Part]]:
    attempts = defaultdict(list)
    for name, sent in download.sent.items():
        if sent:
            attempts[sent.senders, sent.attempt].append((name, sent))
    return list(attempts.values())


def _same_in_copies(upload: Upload, team: str) -> object:
    """Return a key that all copies of one attempt share.

    Each member's copy of a team's files is one attempt, to be graded and marked once.
    """
    if team:
        return team, tuple(file.digest for file in upload.files)
    return upload.named().id


def _were_zipped_again(uploads: Sequence[Upload]) -> bool:
    """Return whether these times are all that of one unpacking, and so not those of uploads."""
    times = [datetime.fromisoformat(upload.time) for upload in uploads if upload.time]
    return len(times) > 1 and max(times) - min(times) <= timedelta(minutes=2)


def from_one_container(uploads: Sequence[Upload], label: str, could_be_sent: bool) -> list[Upload]:
    """Return the uploads, each saying which zip or folder they came in together."""
    id = name_of(sorted(upload.id for upload in uploads))
    container = Container(id, label, could_be_sent)
    return [replace(upload, container=container) for upload in uploads]


def _attempt(system: str, parts: Sequence[Part], by_name: Mapping[str, Node], keep: Keep) -> Upload:
    name, last = max(parts, key=lambda part: part[1].order)
    upload = Upload(
        senders=last.senders,
        origin=by_name[name].path if name in by_name else name,
        system=system,
        order=last.order,
        time=last.time,
        zone=last.zone,
        late=any(sent.late for _, sent in parts),
        names=tuple(name for name, _ in parts),
    )
    entries = []
    dated = []
    for name, sent in parts:
        if name in by_name:
            entries += _as_sent(by_name[name], sent)
            if sent.is_dated_by_the_zip:
                dated += by_name[name].entries
    if dated:
        upload = _with_the_time_of(dated, upload)
    return upload.holding(entries, keep)


def _with_the_time_of(entries: Sequence[Entry], upload: Upload) -> Upload:
    """Return the upload with the time of its last file.

    In the download's own zip the system wrote that time. On a disk it may be that of a copying.
    """
    times = [entry.time_in_enclosing_zip() for entry in entries]
    if all(times):
        return replace(upload, time=max(times))
    times = [entry.time_on_disk() for entry in entries]
    return replace(upload, time=max(times), time_is_the_systems=False)


def _as_sent(node: Node, sent: Sent) -> list[Entry]:
    """Return the node's files, under the names that the student gave them."""
    if not sent.filename:
        return node.inside
    renamed = []
    for entry in node.entries:
        parts = (sent.filename, *entry.parts[1:])
        # The system's order, where it gives one, says best which of two files is the later.
        renamed.append(entry._replace(parts=parts, time=sent.order or entry.time))
    return renamed

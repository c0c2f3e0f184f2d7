"""What shows that a download and a worksheet describe the system at one moment."""

from collections import defaultdict
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from datetime import datetime
from functools import cached_property
from typing import NamedTuple

from ...lms.people import Id
from ...submissions.upload import Container, Upload
from ..storage.facts import Roster
from ..storage.log import Log
from .rosters import last_change_in, reader_of


class Download(NamedTuple):
    """This is what is known of when a download was made."""

    not_before: datetime  # the time of its last file, on the site's clock
    worksheets: Sequence[str]  # the ids of those that came with it


@dataclass(frozen=True)
class Snapshots:
    """A download and the worksheet that one command took in with it are a snapshot."""

    uploads: Mapping[str, Sequence[Upload]]  # by the id of the worksheet that came with them
    downloads: Mapping[str, Sequence[Download]]  # by the id of each attempt in them

    def came_together(self, worksheet: str, attempt: str) -> bool:
        """Return whether a worksheet and an attempt, given by their ids, are of one snapshot."""
        return any(upload.id == attempt for upload in self.uploads.get(worksheet, ()))

    def number_of(self, worksheet: Roster, group: str) -> Id | None:
        """Return a group's number in the download that came with this worksheet."""
        if not worksheet.system:
            return None
        numbers = self._numbers.get(
            (worksheet.id, reader_of(worksheet).folder_of_group(group)), set()
        )
        return min(numbers) if len(numbers) == 1 else None

    @cached_property
    def _numbers(self) -> dict[tuple[str, str], set[Id]]:
        numbers: dict[tuple[str, str], set[Id]] = defaultdict(set)
        for worksheet, uploads in self.uploads.items():
            for upload in uploads:
                for sender in upload.senders:
                    numbers[worksheet, " ".join(sender.name.split())].update(sender.ids[:1])
        return numbers

    def has_later_work(self, one: Roster, other: Roster) -> bool:
        """Return whether one worksheet's snapshot holds work that came after all of the other's.

        It is then the newer, unless that work was removed since.
        """
        ours, theirs = self._last_file(one), self._last_file(other)
        if not ours or not theirs:
            ours, theirs = last_change_in(one), last_change_in(other)
        return bool(ours and theirs and ours > theirs)

    def _last_file(self, worksheet: Roster) -> datetime | None:
        return max(_last_times(self.uploads.get(worksheet.id, ())).values(), default=None)


def snapshots_in(log: Log) -> Snapshots:
    """Return what the steps in force show."""
    uploads_by_worksheet: dict[str, list[Upload]] = defaultdict(list)
    downloads = defaultdict(list)
    for step in log.in_force:
        uploads = [fact for fact in step.facts if isinstance(fact, Upload) and fact.system]
        worksheets = [fact.id for fact in step.facts if isinstance(fact, Roster) and fact.system]
        for worksheet in worksheets:
            uploads_by_worksheet[worksheet] += uploads
        last_times = _last_times(uploads)
        for upload in uploads:
            if upload.container in last_times:
                downloads[upload.id].append(Download(last_times[upload.container], worksheets))
    return Snapshots(dict(uploads_by_worksheet), dict(downloads))


def _last_times(uploads: Sequence[Upload]) -> dict[Container | None, datetime]:
    """Return, for each download, a time before which it cannot have been made."""
    last: dict[Container | None, datetime] = {}
    for upload in uploads:
        if upload.container and upload.time and upload.time_is_the_systems:
            time = datetime.fromisoformat(upload.time).replace(tzinfo=None)
            last[upload.container] = max(time, last.get(upload.container, time))
    return last

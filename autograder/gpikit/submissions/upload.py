"""One attempt: what one student, or one group, handed in at one time."""

from collections.abc import Callable, Iterable
from dataclasses import dataclass, replace
from typing import NamedTuple

from ..common.errors import UnreadableError
from ..common.files import MB
from ..common.names import name_of
from ..lms.people import Person
from .entries import Entry
from .notebook import is_notebook

MOST_FILES = 2000
MOST_BYTES = 200 * MB
HANDOUT_PARTS = ("coursekit", "test_notebook.py")  # the grader has no use for these
Keep = Callable[[bytes], str]  # stores a file, and gives its digest


class File(NamedTuple):
    """One stored file of an attempt."""

    path: str
    digest: str
    size: int
    time: float


@dataclass(frozen=True)
class Container:
    """The zip or folder that an attempt was found in, under a name that reads like a system's."""

    id: str  # from all the attempts in it
    label: str
    could_be_sent: bool  # by a student. A folder that an instructor names is their own doing.


@dataclass(frozen=True)
class Upload:
    """An attempt as it was found, before it is known which student sent it."""

    senders: tuple[Person, ...]
    origin: str  # where it was first seen, for people to read
    system: str = ""
    order: int = 0  # among one student's attempts in that system; 0 where it does not say
    time: str = ""  # in ISO 8601, with an offset if the system gives one
    zone: str = ""  # as the system abbreviates it, where that does not settle the offset
    time_is_the_systems: bool = True  # not so for the time of a file that was copied
    container: Container | None = None  # unless an instructor has said what it is
    late: bool = False
    names: tuple[str, ...] = ()  # in the download, which is how feedback finds its way back
    alone: bool = False  # it was named on the command line
    stray: bool = False  # a loose file that is no notebook, script or zip
    files: tuple[File, ...] = ()
    refusals: tuple[str, ...] = ()  # why some files could not be read
    has_files: bool = True  # not so where an earlier gpikit kept only the verdict
    id: str = ""

    def named(self) -> "Upload":
        """Return it with its id, which is the same from whichever copy of a download it is read.

        The id comes from who the system says sent it and from what it holds, and from no path.
        """
        who = sorted(_known_as(sender) for sender in self.senders)
        content = sorted((file.path, file.digest) for file in self.files)
        id = name_of(self.system, who, self.order, content, len(self.refusals))
        return replace(self, id=id)

    def holding(self, entries: Iterable[Entry], keep: Keep) -> "Upload":
        """Return it with these files, which are stored, and with the reason for each refusal."""
        wanted = [entry for entry in entries if not _is_from_the_handout(entry)]
        wanted.sort(key=_notebooks_first)
        files: list[File] = []
        refusals: list[str] = []
        size = 0
        for entry in wanted:
            if len(files) + len(refusals) >= MOST_FILES or size + entry.size > MOST_BYTES:
                limit = f"{MOST_FILES} files or {MOST_BYTES // MB} MB"
                refusals.append(f"{entry.shown} and any later files are past the limit of {limit}")
                break
            try:
                files.append(File(entry.shown, keep(entry.read()), entry.size, entry.time))
                size += entry.size
            except UnreadableError as error:
                refusals.append(str(error))
        return replace(self, files=tuple(files), refusals=tuple(refusals))


def _known_as(sender: Person) -> tuple[str, str]:
    """Return the kind and value of the sender's first id, or else no kind and their name."""
    return sender.ids[0] if sender.ids else ("", sender.name)


def _is_from_the_handout(entry: Entry) -> bool:
    if entry.parts[-2:-1] == ("tests",) and entry.name.endswith(".py"):
        return True
    return not is_notebook(entry.name) and any(part in HANDOUT_PARTS for part in entry.parts[-2:])


def _notebooks_first(entry: Entry) -> tuple[bool, int, int, tuple[str, ...]]:
    """Return a key that sorts code first, so that a folder of data cannot crowd it out."""
    return not is_notebook(entry.name), len(entry.parts), entry.size, entry.parts

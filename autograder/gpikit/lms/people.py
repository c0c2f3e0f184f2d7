"""What a roster, or a file's name, says of who somebody is."""

import re
import unicodedata
from dataclasses import dataclass
from enum import StrEnum
from functools import lru_cache
from typing import NamedTuple

EMAIL = re.compile(r"[^@\s]+@[^@\s]+\.[^@\s]+")


class IdKind(StrEnum):
    """Two ids say that they are one person's only if they are of one kind."""

    CANVAS = "canvas"
    ANONYMOUS = "anonymous"  # Canvas's, for one assignment
    MOODLE = "moodle"  # the participant's number, for one assignment
    BRIGHTSPACE = "brightspace"
    NUMBER = "number"  # the university's: SIS id, ID number, OrgDefinedId
    LOGIN = "login"
    EMAIL = "email"
    PLAIN = "plain"  # from a column that is only called "id"
    LABEL = "label"  # the name of a file or folder


OF_ONE_HOMEWORK = (IdKind.ANONYMOUS, IdKind.MOODLE)


class Id(NamedTuple):
    """A number, login, address or label that somebody is known by."""

    kind: IdKind
    value: str

    @classmethod
    def of(cls, value: str, unless_an_email: IdKind) -> "Id":
        """Return an id of the given kind, or an email address if the value reads like one."""
        return cls(IdKind.EMAIL if "@" in value else unless_an_email, value)


@dataclass(frozen=True)
class Person:
    """Somebody as one row of a roster, or one file's name, describes them."""

    ids: tuple[Id, ...]  # the first is the one to show
    name: str = ""
    groups: tuple[str, ...] = ()
    place: str = ""  # what tells apart two people who are known by the same label
    unnamed_as: str = ""  # what blind marking calls them
    handed_in: str = ""  # as a worksheet words it, as are the next two
    status: str = ""
    due: str = ""

    @classmethod
    def plain(cls, id: str, *others: str, name: str = "") -> "Person":
        """Return a person whose ids are of no known kind, apart from email addresses."""
        ids = [Id.of(value, unless_an_email=IdKind.PLAIN) for value in (id, *others)]
        return cls(tuple(ids), name)

    @classmethod
    def labelled(cls, label: str, place: str = "") -> "Person":
        """Return a person who is known only by the name of a file or folder."""
        return cls((Id(IdKind.LABEL, label),), place=place)

    @property
    def id(self) -> str:
        """Return the id to show, or the name if there is none."""
        return self.ids[0].value if self.ids else self.name

    @property
    def in_the_course(self) -> "Person":
        """Return them with only the name and the ids that hold in every homework."""
        return Person(tuple(id for id in self.ids if id.kind not in OF_ONE_HOMEWORK), self.name)

    @property
    def aliases(self) -> list[str]:
        """Return all ids but the first."""
        return [id.value for id in self.ids[1:]]


def words_in(name: str) -> list[str]:
    """Return the words of a name, in lower case and without accents."""
    kept = []
    for character in unicodedata.normalize("NFKD", name.casefold()):
        # In many scripts a vowel is a mark, and is part of its word.
        is_mark = unicodedata.category(character).startswith("M")
        if not unicodedata.combining(character) and character not in "'\u2019\u200c\u200d":
            kept.append(character if character.isalnum() or is_mark else " ")
    return "".join(kept).split()


def squeezed(name: str) -> str:
    """Return the words of a name, run together."""
    return "".join(words_in(name))


@lru_cache(maxsize=2**14)
def letters(name: str) -> str:
    """Return a name's letters, sorted, so that the order of its words does not matter."""
    return "".join(sorted(squeezed(name)))


@lru_cache(maxsize=2**14)
def names_agree(one: str, other: str) -> bool:
    """Return whether one is made of the other's words, in any order. An empty name agrees with all.

    Canvas runs the words together, and may drop accented letters.
    """
    for part, whole in ((one, other), (other, one)):
        if _is_made_of(part, whole) or _is_made_of(part, _without_accented_letters(whole)):
            return True
    return False


def _is_made_of(part: str, whole: str) -> bool:
    rest = squeezed(part)
    for word in sorted(words_in(whole), key=len, reverse=True):
        rest = rest.replace(word, " ", 1)
    return not rest.strip()


def _without_accented_letters(name: str) -> str:
    if not re.search("[a-z]", name):
        return name  # nothing would be left of a name in another script
    return name.encode("ascii", "ignore").decode()


def same_name(one: str, other: str) -> bool:
    """Return whether two names have the same words, in any order. No empty name does."""
    return bool(letters(one)) and letters(one) == letters(other) and names_agree(one, other)

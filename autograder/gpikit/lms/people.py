"""What a roster, or a file's name, says of who somebody is."""

import re
import unicodedata
from dataclasses import dataclass
from enum import StrEnum
from typing import NamedTuple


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


class Id(NamedTuple):
    kind: IdKind
    value: str


@dataclass(frozen=True)
class Person:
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
        return cls(
            tuple(Id(IdKind.EMAIL if "@" in v else IdKind.PLAIN, v) for v in (id, *others)), name
        )

    @classmethod
    def labelled(cls, label: str, place: str = "") -> "Person":
        return cls((Id(IdKind.LABEL, label),), place=place)

    @property
    def id(self) -> str:
        return self.ids[0].value if self.ids else self.name

    @property
    def aliases(self) -> list[str]:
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
    return "".join(words_in(name))


def letters(name: str) -> str:
    """The same for a name in any order."""
    return "".join(sorted(squeezed(name)))


def names_agree(one: str, other: str) -> bool:
    """Whether one is made of the other's words, in any order. An empty name agrees with all.

    Canvas runs the words together, and may drop accented letters.
    """

    def made_of(part: str, whole: str) -> bool:
        rest = squeezed(part)
        for word in sorted(words_in(whole), key=len, reverse=True):
            rest = rest.replace(word, " ", 1)
        return not rest.strip()

    def unaccented(name: str) -> str:
        return name.encode("ascii", "ignore").decode() if re.search("[a-z]", name) else name

    pairs = ((one, other), (other, one))
    return any(made_of(a, b) or made_of(a, unaccented(b)) for a, b in pairs)


def same_name(one: str, other: str) -> bool:
    return bool(letters(one)) and letters(one) == letters(other) and names_agree(one, other)

"""Words that students share, and that independent work would not. It is for a person to judge.

The functions are short, so like code is no evidence, and is not looked at.
"""

import functools
import re
from collections import defaultdict
from collections.abc import Iterable, Mapping, Sequence
from typing import NamedTuple, TypeVar

COMMENT = "a comment"  # otherwise a phrase is in the answer to a question
# In words. The bounds are a judgement: about a full sentence of prose, or two short comments.
LEAST_PHRASE, LEAST_SHARED = 4, {True: 8, False: 12}
FEW = 5  # a comment that more share has come from a lecture, or from a book
Who = TypeVar("Who")


class Likeness(NamedTuple):
    students: Sequence[object]
    phrases: Sequence[tuple[str, str]]


def _words(text: str) -> str:
    """Formulas are left out, as right ones agree."""
    return " ".join(re.findall(r"[^\W\d_]{2,}", re.sub(r"\$[^$]*\$", " ", text).casefold()))


_handouts_words = functools.lru_cache(maxsize=4)(_words)


def telling_phrases(
    code: Iterable[str], answers: Mapping[str, str], handout: str
) -> list[tuple[str, str]]:
    """Where each is, and its words."""
    comments = (text for source in code for text in re.findall(r"(?m)(?:^|\s)#(.{0,300})", source))
    found = [(COMMENT, text) for text in comments]
    found += [
        (id, text) for id, answer in answers.items() for text in re.split(r"[.?!]\s|\n\n", answer)
    ]
    given = _handouts_words(handout)
    phrases = dict.fromkeys((where, _words(text)) for where, text in found[:2000])
    return [
        (where, text)
        for where, text in phrases
        if len(text.split()) >= LEAST_PHRASE and text not in given
    ]


def likenesses(phrases: Mapping[Who, Iterable[tuple[str, str]]]) -> list[Likeness]:
    """The strongest first."""
    holders = defaultdict(list)
    for student, own in phrases.items():
        for phrase in own:
            holders[phrase].append(student)
    shared = defaultdict(list)
    for phrase, students in holders.items():
        if len(students) > 1 and (phrase[0] != COMMENT or len(students) <= FEW):
            shared[tuple(students)].append(phrase)

    def weight(common: Sequence[tuple[str, str]]) -> float:
        return sum(len(text.split()) / LEAST_SHARED[where == COMMENT] for where, text in common)

    found = [Likeness(*item) for item in shared.items() if round(weight(item[1]), 6) >= 1]
    return sorted(found, key=lambda likeness: -weight(likeness.phrases))

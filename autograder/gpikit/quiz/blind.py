"""Blind strategies: ways to answer a question without working it out, and what each gains.

A gain is in marks above chance. Chance is nothing for a typed number, and the mean of the options'
marks where there are options. A strategy's name completes the words "a student who ...".
"""

import functools
import html
import itertools
import re
from collections.abc import Iterator, Mapping, Sequence
from statistics import fmean

from ..common.markup import rendered
from ..questions.quiz_items import MINUS, printed
from .exercise import TOLERANCE, Exercise, Value

MOST_GAIN = 0.8  # marks of 4, on average over an item's variants
NUMBER = re.compile(r"(?:(?<![\w)])-)?(?<![\w.])\d+(?:\.\d+)?")
MOST_STRUCK = 2  # clues by which a strategy strikes options out
Gains = dict[str, float]  # by strategy. One that is left out gains nothing.
Clues = dict[str, list[Value]]  # the options that stand out, by what makes them do so


def gains_on(exercise: Exercise, options: Sequence[Value] = ()) -> Gains:
    """Return what each strategy gains. `options` are those that Canvas lists for a number."""
    options = options or exercise.choices
    gains = {}
    if not options:
        for strategy, guess in _typed_guesses(exercise):
            if marks := exercise.marks_for(guess):
                gains[strategy] = float(marks)
        return gains
    marks_of = {option: exercise.marks_for(option) for option in options}
    chance = fmean(marks_of.values())
    for strategy, picks in _picks(exercise, options):
        if picks:
            gains[strategy] = fmean(marks_of[pick] for pick in picks) - chance
    return gains


def best_strategy(variants: Sequence[Gains]) -> tuple[str, float]:
    """Return the strategy that gains most over these variants, and its mean gain."""
    totals = {"guesses": 0.0}
    for gains in variants:
        for strategy, gain in gains.items():
            totals[strategy] = totals.get(strategy, 0) + gain
    best = max(totals, key=lambda strategy: totals[strategy])
    return best, totals[best] / len(variants)


def reached_blindly(exercise: Exercise) -> set[tuple[str, str]]:
    """Return the mistakes whose answer needs no work, each with a strategy that comes to it."""
    if exercise.choices:
        return set()
    guesses = list(_typed_guesses(exercise))
    found = set()
    for wrong in exercise.wrong:
        if needs_no_work(wrong.value, exercise):
            found.add((wrong.mistake, "answers 0, or copies any number"))
        for strategy, guess in guesses:
            if abs(guess - float(wrong.value)) <= TOLERANCE:
                found.add((wrong.mistake, strategy))
    return found


def needs_no_work(value: Value, exercise: Exercise) -> bool:
    """Return whether this answer is 0, or a number that can be copied from the question."""
    if isinstance(value, str):
        return False
    return any(abs(value - number) <= TOLERANCE for number in [0, *_numbers_in(exercise.text)])


def _typed_guesses(exercise: Exercise) -> Iterator[tuple[str, float]]:
    """Yield each strategy for a typed number, with its answer to this variant."""
    # No other constant earns anything on this variant.
    for value in [exercise.right, *(wrong.value for wrong in exercise.wrong)]:
        for off_by in (0, -TOLERANCE, TOLERANCE):
            constant = round(float(value) + off_by, 2)
            yield f"always answers {printed(constant)}", constant
    numbers = _numbers_in(exercise.text)
    for place, number in enumerate(numbers, start=1):
        yield f"copies number {place} of the question", number
        yield f"doubles number {place} of the question", 2 * number
        yield f"halves number {place} of the question", number / 2
    for rank, number in _ranks(numbers).items():
        yield f"copies the {rank} number of the question", number
    for title, column in _columns(_tables(exercise.text)):
        for rank, number in _ranks([n for cell in column for n in _numbers(cell)]).items():
            yield f'copies the {rank} number under "{title}"', number


def _picks(exercise: Exercise, options: Sequence[Value]) -> Iterator[tuple[str, list[Value]]]:
    """Yield each strategy with the options that it is left with, of which it takes any."""
    for place, option in enumerate(options, start=1):
        yield f"always picks option {place}", [option]
        yield f'picks "{printed(option)}" whenever it is offered', [option]
    own_numbers = _own_numbers(options)
    clues = _clues(exercise, options, own_numbers)
    for clue, standing_out in clues.items():
        yield f"picks {clue}", standing_out
    for count in range(1, MOST_STRUCK + 1):
        for struck in itertools.combinations(clues, count):
            gone = [option for clue in struck for option in clues[clue]]
            left = [option for option in options if option not in gone]
            strikes = f"strikes out {' and '.join(struck)}"
            yield f"{strikes}, and guesses", left
            if left and own_numbers:
                left = sorted(left, key=lambda option: own_numbers[option])
                yield f"{strikes}, and picks the smallest that is left", left[:1]
                yield f"{strikes}, and picks the largest that is left", left[-1:]


def _clues(exercise: Exercise, options: Sequence[Value], numbers: Mapping[Value, float]) -> Clues:
    """Return what makes options stand out at a glance."""
    clues = _by_rank(numbers, "the {} option")
    if isinstance(exercise.right, str):
        lengths: dict[Value, float] = {option: len(str(option)) for option in options}
        if len(set(lengths.values())) > 1:
            clues |= _by_rank(lengths, "the option of the {} length")
        clues |= _clues_in_tables(exercise, options)
    else:
        copied = [option for option in options if needs_no_work(option, exercise)]
        clues["the options that are 0 or stand in the question"] = copied
    return clues


def _clues_in_tables(exercise: Exercise, options: Sequence[Value]) -> Clues:
    """Return the clues of tables whose rows are options, as the row "2" is "action 2"."""
    clues: Clues = {}
    for header, *rows in _tables(exercise.text):
        row_of = {}
        for option, row in itertools.product(options, rows):
            if _shown(str(option)).strip() in (row[0], f"{header[0]} {row[0]}"):
                row_of[option] = row
        for place, title in enumerate(header[1:], start=1):
            numbers = {}
            for option, row in row_of.items():
                cell = "".join(row[place : place + 1])
                if found := _numbers(cell):
                    numbers[option] = found[0]
                else:
                    clues.setdefault(f'the rows with "{cell}" under "{title}"', []).append(option)
            clues |= _by_rank(numbers, f'the row with the {{}} "{title}"')
    return clues


def _own_numbers(options: Sequence[Value]) -> dict[Value, float]:
    """Return the number that each option is or has, or nothing unless each has just one."""
    numbers = {}
    for option in options:
        found = _numbers_in(option) if isinstance(option, str) else [option]
        if len(found) != 1:
            return {}
        numbers[option] = found[0]
    return numbers


def _by_rank(numbers: Mapping[Value, float], name: str) -> Clues:
    clues = {}
    for rank, number in _ranks(list(numbers.values())).items():
        clues[name.replace("{}", rank, 1)] = [each for each in numbers if numbers[each] == number]
    return clues


def _ranks(numbers: Sequence[float]) -> dict[str, float]:
    if not numbers:
        return {}
    rising = sorted(numbers)
    return {"smallest": rising[0], "middle": rising[len(rising) // 2], "largest": rising[-1]}


def _columns(tables: list[list[list[str]]]) -> Iterator[tuple[str, list[str]]]:
    for table in tables:
        for title, *cells in zip(*table, strict=False):
            yield title, cells


def _tables(markdown: str) -> list[list[list[str]]]:
    """Return each table as rows of texts, with its header first."""
    tables = []
    for table in re.findall(r"(?s)<table.*?</table>", _markup(markdown)):
        rows = []
        for row in re.findall(r"(?s)<tr.*?</tr>", table):
            if cells := re.findall(r"(?s)<t[dh]\b.*?</t[dh]>", row):
                rows.append([_without_tags(cell).strip() for cell in cells])
        if rows:
            tables.append(rows)
    return tables


def _numbers_in(markdown: str) -> list[float]:
    return _numbers(_shown(markdown))


def _numbers(text: str) -> list[float]:
    return [float(number) for number in NUMBER.findall(text.replace(MINUS, "-"))]


def _shown(markdown: str) -> str:
    return _without_tags(_markup(markdown))


def _without_tags(markup: str) -> str:
    return html.unescape(re.sub(r"<[^>]*>", " ", markup))


@functools.lru_cache(maxsize=256)
def _markup(markdown: str) -> str:
    return rendered(markdown, pictures=lambda _: "")

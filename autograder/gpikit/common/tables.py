"""CSV files as people and spreadsheets save them: the one reader, and the one writer."""

import csv
import io
import re
from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import dataclass
from pathlib import Path

from .errors import KitError
from .files import MB

MAX_SIZE = 50 * MB
SEPARATORS = ",;\t|"
WORKBOOKS = (b"PK\x03\x04", b"\xd0\xcf\x11\xe0")
BOM = "\ufeff"
Row = list[str]


def key(title: str) -> str:
    """A column's title without what people vary: case, spaces and punctuation."""
    return re.sub(r"[\W_]", "", title).casefold()


@dataclass
class Table:
    path: Path
    rows: list[Row]  # all of them, titles and blank rows included
    header_at: int
    separator: str
    text: str

    @property
    def header(self) -> Row:
        return self.rows[self.header_at]

    def column(self, *titles: str) -> int | None:
        """The first of these titles that the header has."""
        keys = [key(title) for title in self.header]
        return next((keys.index(key(title)) for title in titles if key(title) in keys), None)

    def body(self) -> Iterator[tuple[int, Row]]:
        """Rows that hold something, with their numbers as a spreadsheet shows them."""
        for number, row in enumerate(self.rows[self.header_at + 1 :], start=self.header_at + 2):
            if _is_fence(row) and any(map(_is_fence, self.rows[: self.header_at])):
                return  # what follows the block is prose
            if _holds_data(row) and row != self.header:
                yield number, row

    @property
    def sample(self) -> list[Row]:
        """The first few rows of its body."""
        return _sample_under(self.rows, self.header_at)

    def complaint(self, number: int, problem: str) -> KitError:
        return KitError(f"{self.path}, row {number}: {problem}")

    def to_bytes(self, rows: Iterable[Sequence[str]]) -> bytes:
        """Other rows, with this file's own separator, line ends and byte-order mark."""
        text = csv_text(rows, self.separator, "\r\n" if "\r\n" in self.text else "\n")
        return (BOM + text if self.text.startswith(BOM) else text).encode(errors="replace")


def _is_fence(row: Row) -> bool:
    """Return whether this is the ``` before or after a table that was pasted from Markdown."""
    return bool(re.fullmatch(r"\s*(```+|~~~+)\s*\w*\s*", "".join(row)))


def _holds_data(row: Row) -> bool:
    """Return whether this is neither blank, nor a fence, nor the rule under a Markdown header."""
    filled = [text.strip() for text in row if text.strip()]
    is_rule = all(re.fullmatch(r":?-{2,}:?", text) for text in filled)
    return not is_rule and not _is_fence(row)


def _sample_under(rows: list[Row], at: int) -> list[Row]:
    """Return the first few rows with data that would follow a header here."""
    return [row for _, row in Table(Path(), rows[: at + 20], at, "", "").body()][:8]


def cell(row: Row, column: int | None) -> str:
    return row[column].strip() if column is not None and column < len(row) else ""


def read_table(path: Path, is_header: Callable[[Row, list[Row]], bool], wanted: str) -> Table:
    """`is_header` sees a row and those under it. `wanted` says in words what it looks for."""
    if not path.is_file():
        raise KitError(f"{path} does not exist, or is not a file.")
    if path.stat().st_size > MAX_SIZE:
        raise KitError(f"{path} is larger than {MAX_SIZE // MB} MB.")
    data = path.read_bytes()
    if data.startswith(WORKBOOKS):
        raise KitError(
            f'{path} is a workbook, such as .xlsx. Export it, or save it, as "CSV UTF-8".'
        )
    try:
        text = data.decode()
    except UnicodeDecodeError:
        raise KitError(
            f'{path} is not UTF-8 text. In a spreadsheet, save it as "CSV UTF-8".'
        ) from None
    readings, trouble = [], f"has no header row with {wanted}"
    for separator in SEPARATORS:
        lines = io.StringIO(text.removeprefix(BOM), newline="")
        reader = csv.reader(lines, delimiter=separator, strict=True)
        try:
            rows = list(reader)
        except csv.Error as error:
            if separator in text.partition("\n")[0] or separator == SEPARATORS[0]:
                trouble += (
                    f", or has a stray quotation mark before line {reader.line_num + 1} ({error})"
                )
            continue
        at = next(
            (i for i, row in enumerate(rows[:50]) if is_header(row, _sample_under(rows, i))), None
        )
        if at is not None:
            readings.append(Table(path, rows, at, separator, text))
    if not readings:
        raise KitError(f"{path} {trouble}.")
    return max(readings, key=lambda table: len(table.header))


def csv_text(rows: Iterable[Sequence[str]], separator: str = ",", end: str = "\n") -> str:
    out = io.StringIO()
    csv.writer(out, delimiter=separator, lineterminator=end).writerows(rows)
    return out.getvalue()


def id_in(text: str) -> str:
    """pandas saves a column of ids as floats if one of them is missing."""
    return re.sub(r"^(\d+)\.0$", r"\1", text)


def as_text(value: str) -> str:
    """Keeps a spreadsheet from taking someone's text for a formula."""
    return "'" + value if value.lstrip().startswith(("=", "+", "-", "@")) else value


def number_in(text: str) -> float | None:
    """With a decimal point or a decimal comma."""
    plain = re.fullmatch(r"[+-]?(\d{1,9}([.,]\d*)?|[.,]\d+)([eE][+-]?\d\d?)?", text.strip())
    return float(text.replace(",", ".")) if plain else None

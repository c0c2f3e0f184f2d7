"""CSV files as people and spreadsheets save them: the one reader, and the one writer."""

import codecs
import csv
import io
import re
from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import dataclass
from pathlib import Path

from .errors import KitError
from .files import MB

MAX_SIZE = 50 * MB
# Each row and each cell costs far more memory than its bytes. Empty rows at the end do not count.
MAX_ROWS = 500_000
MAX_CELLS = 5_000_000
MAX_COLUMNS = 16_384  # as in Excel
SEPARATORS = ",;\t|"
IN_EMPTY_ROWS = SEPARATORS + ' "\r\n'
LINE_END = re.compile(r"\r\n?|\n")
# By byte-order mark. These codecs keep the mark in the text, so it is written back too.
MARKED_ENCODINGS = {codecs.BOM_UTF16_LE: "utf-16-le", codecs.BOM_UTF16_BE: "utf-16-be"}
WORKBOOKS = (b"PK\x03\x04", b"\xd0\xcf\x11\xe0")
HEADER_WITHIN = 50  # rows
BOM = "\ufeff"
Row = list[str]
IsHeader = Callable[[Row, list[Row]], bool]


def key(title: str) -> str:
    """Return a column's title without what people vary: case, spaces and punctuation."""
    return re.sub(r"[\W_]", "", title).casefold()


@dataclass
class Table:
    """A CSV file, with the place of its header and the way in which it was written."""

    path: Path
    rows: list[Row]  # with titles and blank rows, up to the last that holds something
    header_at: int
    separator: str
    text: str
    encoding: str = "utf-8"

    @property
    def header(self) -> Row:
        """Return the row of titles."""
        return self.rows[self.header_at]

    def column(self, *titles: str) -> int | None:
        """Return the column of the first of these titles that the header has."""
        keys = [key(title) for title in self.header]
        for wanted in map(key, titles):
            if wanted in keys:
                return keys.index(wanted)
        return None

    def body(self) -> Iterator[tuple[int, Row]]:
        """Yield the rows that hold something, with their numbers as a spreadsheet shows them."""
        for number, row in enumerate(self.rows[self.header_at + 1 :], start=self.header_at + 2):
            if _is_fence(row) and any(map(_is_fence, self.rows[: self.header_at])):
                return  # what follows the block is prose
            if _holds_data(row) and row != self.header:
                yield number, row

    @property
    def sample(self) -> list[Row]:
        """Return the first few rows of its body."""
        return _sample_under(self.rows, self.header_at)

    def complaint(self, number: int, problem: str) -> KitError:
        """Return the error that names a problem in the row of this number."""
        return KitError(f"{self.path}, row {number}: {problem}")

    def to_bytes(self, rows: Iterable[Sequence[str]]) -> bytes:
        """Return other rows, with this file's own separator, line ends and encoding."""
        line_end = "\r\n" if "\r\n" in self.text else "\n"
        text = csv_text(rows, self.separator, line_end)
        if self.text.startswith(BOM):
            text = BOM + text
        return text.encode(self.encoding, errors="replace")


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
    start = Table(Path(), rows[: at + 20], header_at=at, separator="", text="")
    return [row for _, row in start.body()][:8]


def cell(row: Row, column: int | None) -> str:
    """Return a cell's text without the spaces around it, or nothing if there is no such cell."""
    if column is None or column >= len(row):
        return ""
    return row[column].strip()


def read_table(path: Path, is_header: IsHeader, wanted: str) -> Table:
    """Return the table in a file, read with the separator that gives it the widest header.

    `is_header` sees a row and those under it. `wanted` says in words what it looks for.
    """
    text, encoding = _text_in(path)
    text = _without_empty_rows_at_the_end(text)
    _require_modest_size(path, text)
    first_line = text.partition("\n")[0]
    widest = None
    trouble = f"has no header row with {wanted}"
    for separator in SEPARATORS:
        lines = io.StringIO(text.removeprefix(BOM), newline="")
        reader = csv.reader(lines, delimiter=separator, strict=True)
        try:
            rows = list(reader)
        except csv.Error as error:
            # With a separator that the file does not use, such an error says nothing.
            if separator in first_line or separator == SEPARATORS[0]:
                line = reader.line_num + 1
                trouble += f", or has a stray quotation mark before line {line} ({error})"
            continue
        if any(len(row) > MAX_COLUMNS for row in rows):
            raise _too_large(path, f"{MAX_COLUMNS:,} columns")
        header_at = _header_among(rows, is_header)
        if header_at is None:
            continue
        if widest is None or len(rows[header_at]) > len(widest.header):
            widest = Table(path, rows, header_at, separator, text, encoding)
    if widest is None:
        raise KitError(f"{path} {trouble}.")
    return widest


def _without_empty_rows_at_the_end(text: str) -> str:
    """Return the text up to the end of its last row that holds something.

    Excel saves every row that was ever formatted, which can be a million.
    """
    end = _end_of_line(text, len(text.rstrip(IN_EMPTY_ROWS)))
    is_within_a_quoted_cell = text.count('"', end) % 2 == 1
    if is_within_a_quoted_cell:
        end = _end_of_line(text, text.rindex('"'))
    return text[:end]


def _end_of_line(text: str, position: int) -> int:
    """Return where the line after the one at this position begins."""
    line_end = LINE_END.search(text, position)
    return line_end.end() if line_end else len(text)


def _require_modest_size(path: Path, text: str) -> None:
    """Raise KitError if the text has too many rows or cells, before any memory goes to them."""
    lines = text.count("\n") + text.count("\r") - text.count("\r\n")
    if lines > MAX_ROWS:
        raise _too_large(path, f"{MAX_ROWS:,} rows")
    if max(text.count(separator) for separator in SEPARATORS) > MAX_CELLS:
        raise _too_large(path, f"{MAX_CELLS:,} cells")


def _too_large(path: Path, limit: str) -> KitError:
    return KitError(
        f"{path} has more than {limit}. If it is the right file, delete what lies below and "
        "beside its table."
    )


def _header_among(rows: list[Row], is_header: IsHeader) -> int | None:
    for at, row in enumerate(rows[:HEADER_WITHIN]):
        if is_header(row, _sample_under(rows, at)):
            return at
    return None


def _text_in(path: Path) -> tuple[str, str]:
    """Return a file's text and its encoding: UTF-8, unless a byte-order mark says UTF-16."""
    if not path.is_file():
        raise KitError(f"{path} does not exist, or is not a file.")
    if path.stat().st_size > MAX_SIZE:
        raise KitError(f"{path} is larger than {MAX_SIZE // MB} MB.")
    data = path.read_bytes()
    if data.startswith(WORKBOOKS):
        raise KitError(
            f'{path} is a workbook, such as .xlsx. Export it, or save it, as "CSV UTF-8".'
        )
    encoding = MARKED_ENCODINGS.get(data[:2], "utf-8")
    try:
        return data.decode(encoding), encoding
    except UnicodeDecodeError:
        raise KitError(
            f'{path} is not {encoding.upper()} text. In a spreadsheet, save it as "CSV UTF-8".'
        ) from None


def csv_text(rows: Iterable[Sequence[str]], separator: str = ",", end: str = "\n") -> str:
    """Return the rows as the text of a CSV file."""
    out = io.StringIO()
    csv.writer(out, delimiter=separator, lineterminator=end).writerows(rows)
    return out.getvalue()


def id_in(text: str) -> str:
    """Return an id without the ".0" that pandas adds to a column in which one is missing."""
    return re.sub(r"^(\d+)\.0$", r"\1", text)


def as_text(value: str) -> str:
    """Return someone's text in a form that a spreadsheet does not take for a formula."""
    return "'" + value if value.lstrip().startswith(("=", "+", "-", "@")) else value


def number_in(text: str) -> float | None:
    """Return the number that a cell holds, with a decimal point or comma, if it holds one."""
    plain = re.fullmatch(r"[+-]?(\d{1,9}([.,]\d*)?|[.,]\d+)([eE][+-]?\d\d?)?", text.strip())
    return float(text.replace(",", ".")) if plain else None

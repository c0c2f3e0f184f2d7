"""Finding a column of a gradebook's export, and reading and writing its numbers."""

import re
from collections.abc import Sequence
from dataclasses import dataclass

from ..common.errors import KitError
from ..common.pages import shown
from ..common.tables import Table, cell, key, number_in
from .system import Column, Gradebook

# A number whose last separator is surely its decimal mark, since no group of thousands is so long.
DECIMAL = re.compile(r"-?[\d.,\s]*\d([.,])(\d{1,2}|\d{4,})")


@dataclass(frozen=True)
class Numbers:
    """This is how one export writes its numbers."""

    has_decimal_commas: bool

    @classmethod
    def of(cls, table: Table, book: Gradebook) -> "Numbers":
        """Return whether marks are written as 84,5 here. A number such as 1,150 shows nothing."""
        written = [column.out_of for column in book.columns]
        for _, row in table.body():
            written += [cell(row, column.at) for column in book.columns]
        for text in written:
            match = DECIMAL.fullmatch(text.strip())
            if match:
                return cls(match[1] == ",")
        return cls(table.separator == ";")

    def read(self, text: str) -> float | None:
        """Return the number in a cell, if it holds one."""
        thousands = "." if self.has_decimal_commas else ","
        before_three_digits = rf"[{thousands}\s](?=\d{{3}}(?!\d))"
        return number_in(re.sub(before_three_digits, "", text))

    def written(self, number: float) -> str:
        """Return the cell for a number."""
        return shown(number).replace(".", ",") if self.has_decimal_commas else shown(number)


def column_titled(title: str | None, table: Table, book: Gradebook, unless: str) -> Column:
    """Return the one column of this title. With no title, the error says `unless`."""
    found = columns_called([title], table, book) if title else []
    if len(found) != 1:
        problem = f'has {len(found)} columns "{title}"' if title else unless
        choices = ", ".join(f'"{table.header[column.at]}"' for column in book.columns)
        raise KitError(
            f"{table.path} {problem}. Name it with --column: {choices or 'there is none'}."
        )
    return found[0]


def columns_headed(titles: Sequence[str], table: Table, book: Gradebook) -> list[Column]:
    """Return the columns whose heading is exactly one of these."""
    return [column for column in book.columns if table.header[column.at] in titles]


def columns_called(titles: Sequence[str], table: Table, book: Gradebook) -> list[Column]:
    """Return the columns with exactly these titles, or else with another spelling of them."""
    exact = columns_headed(titles, table, book)
    if exact:
        return exact
    wanted = set(map(key, titles))
    found = []
    for column in book.columns:
        if key(column.title) in wanted or key(table.header[column.at]) in wanted:
            found.append(column)
    return found

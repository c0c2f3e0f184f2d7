"""Sheets whose `work` cells are of format 3. Markers may still hold them."""

from dataclasses import replace

from ..sheets.lines import Sheet, SheetLine
from ..sheets.work_cell import checksum, read_work_cell
from .format_3 import todays_mark


def upgraded(sheet: Sheet) -> Sheet:
    """Return the sheet with any such cells in today's form."""
    if not any(line.work_text.startswith("w3:") for line in sheet.lines):
        return sheet
    return replace(sheet, lines=[_line(line) for line in sheet.lines])


def _line(line: SheetLine) -> SheetLine:
    work = read_work_cell(line.work_text, format=3, upgraded=todays_mark)
    if not work:
        return line
    if work.question != checksum(line.question.lower()):
        return replace(line, work_text="")  # the row was copied from another question's
    line = replace(line, work=work)
    # That format left the ticks that had been typed in their cell, beside the number that it wrote.
    if not line.at and line.text and line.is_as_written(line.comment):
        return replace(line, rubric="")
    return line

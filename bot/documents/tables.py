"""Tables as Markdown, from CSV, Excel or a page of a PDF."""

import csv
import io
from collections import Counter
from collections.abc import Iterable, Iterator, Sequence
from datetime import datetime, time
from itertools import islice, takewhile
from typing import Any

from bot.documents.contents import Contents
from personas.documents.splitting import Part
from personas.text import counted

_SEPARATORS = ",;\t|"
_EXCEL_HINT = "sep="


def markdown_table(rows: Iterable[Sequence[str | None]]) -> str:
    """Without empty rows and columns. A title above the header becomes a line of its own."""
    filled = [
        cells
        for row in rows
        if (cells := {at: text for at, cell in enumerate(row) if (text := _one_line(cell))})
    ]
    titles = list(takewhile(lambda cells: len(cells) == 1, filled))
    body = filled[len(titles) :]
    columns = sorted({column for cells in body for column in cells})
    lines = [f"| {' | '.join(cells.get(column, '') for column in columns)} |" for cells in body]
    rule = ["|" + "---|" * len(columns)] if body else []
    return "\n".join([*(text for cells in titles for text in cells.values()), *lines[:1], *rule, *lines[1:]])


def read_csv(text: str) -> Contents:
    csv.field_size_limit(max(len(text), csv.field_size_limit()))

    def rows(separator: str) -> Iterator[list[str]]:
        return csv.reader(io.StringIO(text, newline=None), delimiter=separator, skipinitialspace=True)

    def regularity(separator: str) -> tuple[int, int]:
        widths = Counter(len(row) for row in islice(rows(separator), 100) if len(row) > 1)
        return max(((count, width) for width, count in widths.items()), default=(0, 0))

    if text.startswith(_EXCEL_HINT):
        text = text.partition("\n")[2]
    return Contents([Part(markdown_table(rows(max(_SEPARATORS, key=regularity))))])


def read_workbook(content: bytes) -> Contents:
    from openpyxl import load_workbook

    # A program that doesn't calculate saves its formulas with no values.
    values, formulas = (
        load_workbook(io.BytesIO(content), read_only=True, data_only=data_only) for data_only in (True, False)
    )
    parts, hidden = [], 0
    for sheet, written in zip(values.worksheets, formulas.worksheets, strict=True):
        if sheet.sheet_state != "visible":
            hidden += 1
            continue
        # Some programs record a wrong size.
        sheet.reset_dimensions(), written.reset_dimensions()
        pairs = zip(sheet.rows, written.rows, strict=True)
        parts.append(Part(markdown_table(list(map(_shown, *pair)) for pair in pairs), f"sheet {sheet.title}"))
    return Contents(parts, left_out=counted(hidden, "hidden sheet") if hidden else "")


def _shown(cell: Any, written: Any) -> str:
    """A cell's value, with the unit that its format gives it."""
    match value := cell.value:
        case None:
            return str(getattr(written.value, "text", written.value) or "")
        case bool():
            return str(value).upper()
        case int() | float() if "%" in cell.number_format:
            return f"{value * 100:.12g}%"
        case int() | float():
            # "[$€-407]" is the euro, and "[$-409]" only a locale.
            symbols = cell.number_format.replace("[$", "")
            return next((each for each in "€£¥₹₽$" if each in symbols), "") + f"{value:.15g}"
        case datetime() if value.time() == time():
            return value.date().isoformat()
    return str(value)


def _one_line(cell: str | None) -> str:
    lines = (" ".join(line.split()) for line in (cell or "").splitlines())
    return "<br>".join(filter(None, lines)).replace("|", "\\|")

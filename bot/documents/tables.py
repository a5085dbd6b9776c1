"""Tables as Markdown, from CSV, Excel or a page of a PDF."""

import csv
import io
from collections import Counter
from collections.abc import Iterable, Iterator, Sequence
from datetime import datetime, time
from itertools import islice, takewhile
from typing import Any
from zipfile import ZipFile

from bot.documents.contents import Contents
from bot.documents.totals import totals_of
from personas.documents.splitting import Part
from personas.text import counted, listing

_SEPARATORS = ",;\t|"
_EXCEL_HINT = "sep="


def markdown_table(rows: Iterable[Sequence[str | None]]) -> str:
    """Without empty rows and columns. A title above the header becomes a line of its own."""
    filled = [
        cells
        for row in rows
        if (cells := {at: text for at, cell in enumerate(row) if (text := _one_line(cell))})
    ]
    first = min((min(cells) for cells in filled), default=0)
    titles = list(takewhile(lambda cells: cells.keys() == {first}, filled))
    body = filled[len(titles) :]
    columns = sorted({column for cells in body for column in cells})
    lines = [f"| {' | '.join(cells.get(column, '') for column in columns)} |" for cells in body]
    rule = ["|" + "---|" * len(columns)] if body else []
    return "\n".join([*(text for cells in titles for text in cells.values()), *lines[:1], *rule, *lines[1:]])


def read_csv(text: str) -> Contents:
    csv.field_size_limit(max(len(text), csv.field_size_limit()))

    def rows(separator: str) -> Iterator[list[str]]:
        return csv.reader(io.StringIO(text, newline=None), delimiter=separator, skipinitialspace=True)

    def regularity(separator: str) -> tuple[int, bool]:
        """On a tie, commas are within the cells, as decimal ones are."""
        widths = Counter(len(row) for row in islice(rows(separator), 100) if len(row) > 1)
        return max(widths.values(), default=0), separator != ","

    if text.startswith(_EXCEL_HINT):
        text = text.partition("\n")[2]
    return Contents(_with_totals(markdown_table(rows(max(_SEPARATORS, key=regularity)))))


def read_workbook(content: bytes) -> Contents:
    from openpyxl import load_workbook

    # A program that doesn't calculate saves its formulas with no values, or with zeros.
    values, formulas = (
        load_workbook(io.BytesIO(content), read_only=True, data_only=data_only) for data_only in (True, False)
    )
    parts, hidden, is_calculated = list[Part](), 0, False
    for sheet, written in zip(values.worksheets, formulas.worksheets, strict=True):
        if sheet.sheet_state != "visible":
            hidden += 1
            continue
        # Some programs record a wrong size.
        sheet.reset_dimensions(), written.reset_dimensions()
        rows, zeros = list[list[str]](), []
        for cells, sources in zip(sheet.rows, written.rows, strict=True):
            rows.append(list(map(_shown, cells)))
            for column, source in enumerate(sources):
                if source.data_type == "f" and cells[column].value in (None, 0):
                    zeros.append((rows[-1], column, str(getattr(source.value, "text", source.value))))
                elif source.data_type == "f":
                    is_calculated = True
        for row, column, formula in () if is_calculated else zeros:
            row[column] = formula
        parts += _with_totals(markdown_table(rows), f"sheet {sheet.title}")
    has_notes = any("comment" in name.lower() for name in ZipFile(io.BytesIO(content)).namelist())
    left_out = [*[counted(hidden, "hidden sheet")] * bool(hidden), *["its cells' notes"] * has_notes]
    return Contents(parts, left_out=listing(left_out))


def _with_totals(table: str, location: str = "") -> list[Part]:
    return [Part(table, location), Part(totals_of(table), location)]


def _shown(cell: Any) -> str:
    """A cell's value, with the unit that its format gives it."""
    match value := cell.value:
        case None:
            return ""
        case bool():
            return str(value).upper()
        case int() | float() if "%" in cell.number_format:
            # In quotation marks or after a backslash, the sign is only shown.
            is_a_label = '%"' in cell.number_format or "\\%" in cell.number_format
            return f"{value * (1 if is_a_label else 100):.12g}%"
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

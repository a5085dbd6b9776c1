"""Reading a PDF. PDFium reads a page in milliseconds, and pdfplumber, which finds tables, in a tenth of a second."""

import io
from itertools import islice
from typing import Any

import pypdfium2 as pdfium

from bot.documents.contents import Contents
from bot.documents.limits import MOST_PAGES
from bot.documents.pdf_columns import with_tables
from bot.documents.tables import markdown_table
from personas.documents.splitting import Part
from personas.refusal import Refusal
from personas.text import counted, one_line, shorten

# On later ones, columns are found by the gaps between them alone.
_MOST_PAGES_WITH_TABLES = 150
# A page with fewer lines and boxes has no ruled table, and one with more is a drawing.
_FEWEST_PATHS, _MOST_PATHS = 2, 5000


def read_pdf(content: bytes) -> Contents:
    try:
        document = pdfium.PdfDocument(content)
    except pdfium.PdfiumError as error:
        if error.err_code == pdfium.raw.FPDF_ERR_PASSWORD:
            raise Refusal("it needs a password") from None
        raise
    if (pages := len(document)) > MOST_PAGES:
        raise Refusal(f"it has {pages:,} pages, and the most is {MOST_PAGES:,}")
    texts, ruled, scans = [], [], 0
    for index, page in enumerate(document):
        words = page.get_textpage()
        # PDFium puts a control code for a hyphen at the end of a line.
        text = with_tables(words.get_text_bounded().replace("\r\n", "\n"), words).replace("\x02", "-").strip()
        texts.append(text)
        scans += not text and _count(page, pdfium.raw.FPDF_PAGEOBJ_IMAGE, 1) > 0
        if text and _FEWEST_PATHS <= _count(page, pdfium.raw.FPDF_PAGEOBJ_PATH, _MOST_PATHS) < _MOST_PATHS:
            ruled.append(index)
        page.close()
    for index, text in _with_ruled_tables(content, ruled[:_MOST_PAGES_WITH_TABLES]).items():
        texts[index] = text
    parts = [Part(text, location) for text, location in zip(texts, _locations(document), strict=True)]
    return Contents(parts, pages, counted(scans, "scanned page") if scans else "")


def _count(page: Any, kind: int, most: int) -> int:
    return sum(1 for _ in islice(page.get_objects([kind]), most))


def _locations(document: Any) -> list[str]:
    """Each page's number, with the last bookmark before it."""
    bookmarks = {
        dest.get_index(): each.get_title() for each in document.get_toc() if (dest := each.get_dest())
    }
    title, locations = "", []
    for index in range(len(document)):
        title = shorten(one_line(bookmarks.get(index, title)), 80)
        locations.append(f"p. {index + 1}, {title}".removesuffix(", "))
    return locations


def _with_ruled_tables(content: bytes, indexes: list[int]) -> dict[int, str]:
    """The text of those of the pages that have a table."""
    if not indexes:
        return {}
    import pdfplumber

    texts = {}
    with pdfplumber.open(io.BytesIO(content), pages=[index + 1 for index in indexes]) as document:
        for page in document.pages:
            if tables := [
                each for each in page.find_tables() if len(each.rows) > 1 and len(each.columns) > 1
            ]:
                texts[page.page_number - 1] = _page_with(page, tables)
            page.close()
    return texts


def _page_with(page: Any, tables: list[Any]) -> str:
    cells = [cell for table in tables for cell in table.cells]

    def is_outside(each: dict[str, Any]) -> bool:
        x, y = (each["x0"] + each["x1"]) / 2, (each["top"] + each["bottom"]) / 2
        return not any(left <= x < right and top <= y < bottom for left, top, right, bottom in cells)

    # In the order in which they were written, which keeps columns of text apart.
    lines = page.filter(is_outside).extract_text_lines(
        use_text_flow=True, x_tolerance_ratio=0.15, return_chars=False
    )
    waiting, texts = sorted(tables, key=lambda table: table.bbox[1]), []
    for line in [*lines, None]:
        while waiting and (line is None or waiting[0].bbox[1] < line["top"]):
            texts.append(f"\n{markdown_table(waiting.pop(0).extract(x_tolerance_ratio=0.15))}\n")
        texts.append(line["text"] if line else "")
    return "\n".join(texts)

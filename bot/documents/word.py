"""Reading Word files and web pages, by way of HTML."""

import io
import re
from html import escape
from zipfile import ZipFile

import mammoth
from bs4 import BeautifulSoup, Tag
from markdownify import MarkdownConverter

from bot.documents.contents import Contents
from bot.documents.tables import markdown_table
from personas.documents.splitting import Part
from personas.text import counted

_WIDEST_SPAN = 1000
_COMMENT = re.compile(r'<dt id="comment-(\d+)">Comment')
_STYLES = "comment-reference => sup\np[style-name='Title'] => h1:fresh"


def read_word(content: bytes) -> Contents:
    pictures = 0

    def skip(_picture: object) -> list[object]:
        nonlocal pictures
        pictures += 1
        return []

    html = mammoth.convert_to_html(
        io.BytesIO(content), style_map=_STYLES, include_embedded_style_map=False, convert_image=skip
    ).value
    with ZipFile(io.BytesIO(content)) as package:
        # A link within the file, as to a comment, is of no use as an address.
        html = _margins(package) + _with_authors(html, package).replace(' href="#', ' data-to="#')
    return read_html(html)._replace(left_out=counted(pictures, "picture") if pictures else "")


def _parts(package: ZipFile, prefix: str) -> list[BeautifulSoup]:
    return [
        BeautifulSoup(package.read(name), "xml") for name in package.namelist() if name.startswith(prefix)
    ]


def _margins(package: ZipFile) -> str:
    """The pages' headers and footers, once each. Mammoth doesn't read them."""
    lines = (
        (margin, "".join(run.get_text() for run in paragraph.find_all("t")).strip())
        for margin in ("header", "footer")
        for part in _parts(package, f"word/{margin}")
        for paragraph in part.find_all("p")
    )
    return "".join(f"<p>Page {margin}: {escape(text)}</p>" for margin, text in dict.fromkeys(lines) if text)


def _with_authors(html: str, package: ZipFile) -> str:
    """Mammoth gives a comment only its author's initials."""
    comments = (each for part in _parts(package, "word/comments.xml") for each in part.find_all("comment"))
    authors = {each.get("w:id"): escape(str(each.get("w:author", "somebody"))) for each in comments}
    return _COMMENT.sub(lambda found: f"{found[0]} by {authors.get(found[1], 'somebody')}", html)


def read_html(html: str) -> Contents:
    converter = _Converter(
        bs4_options="lxml",
        heading_style="atx",
        bullets="-",
        strip=["img"],
        escape_asterisks=False,
        escape_underscores=False,
    )
    return Contents([Part(converter.convert(html), has_headings=True)])


class _Converter(MarkdownConverter):
    """Left to itself, it reads 10⁵ as 105, and shifts the cells beside one that spans several rows."""

    def convert_sup(self, el: Tag, text: str, parent_tags: object) -> str:
        return f"^{text}"

    def convert_td(self, el: Tag, text: str, parent_tags: object) -> str:
        el["data-text"] = text
        return ""

    convert_th = convert_td

    def convert_table(self, el: Tag, text: str, parent_tags: object) -> str:
        """A cell that spans rows is repeated in each."""
        rows = [row for row in el.find_all("tr") if row.find_parent("table") is el]
        grid: list[dict[int, str]] = [{} for _ in rows]
        for number, row in enumerate(rows):
            column = 0
            for cell in row.find_all(("td", "th"), recursive=False):
                while column in grid[number]:
                    column += 1
                width = _span(cell, "colspan")
                for cells in grid[number : number + _span(cell, "rowspan")]:
                    cells |= dict.fromkeys(range(column, column + width), "") | {
                        column: str(cell["data-text"])
                    }
        table = markdown_table([cells.get(at) for at in range(max(cells, default=-1) + 1)] for cells in grid)
        return f"\n\n{el.caption.get_text() if el.caption else ''}\n{table}\n\n"


def _span(cell: Tag, name: str) -> int:
    return min(max(int(span), 1), _WIDEST_SPAN) if (span := str(cell.get(name))[:9]).isdecimal() else 1

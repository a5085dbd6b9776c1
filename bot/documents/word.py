"""Reading Word files and web pages, by way of HTML."""

import io

import mammoth
from markdownify import markdownify

from bot.documents.contents import Contents
from personas.documents.splitting import Part
from personas.text import counted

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
    return read_html(html)._replace(left_out=counted(pictures, "picture") if pictures else "")


def read_html(html: str) -> Contents:
    text = markdownify(
        html,
        heading_style="atx",
        bullets="-",
        strip=["img"],
        table_infer_header=True,
        escape_asterisks=False,
        escape_underscores=False,
    )
    return Contents([Part(text, has_headings=True)])

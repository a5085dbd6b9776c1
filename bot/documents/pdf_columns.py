"""Finding the columns of a PDF's table that has no grid. As plain lines, its rows would lose their empty cells."""

from collections.abc import Iterator
from itertools import groupby
from typing import Any, NamedTuple

from bot.documents.tables import markdown_table

# With fewer columns, no cell can be taken for another.
_FEWEST_COLUMNS = 3
# In points. Words are nearer to each other than this, at any usual size.
_LEAST_GAP = 9
_MOST_RUNS = 3000


class _Box(NamedTuple):
    """Where some text is on its page, in points from the bottom left."""

    left: float
    bottom: float
    right: float
    top: float


def with_tables(text: str, page: Any) -> str:
    """`page` is a text page of PDFium's. Rows that can't be found again in its `text` stay as they are."""
    for has_cells, lines in groupby(_lines(page), key=lambda cells: len(cells) > 1):
        if has_cells and len(rows := list(lines)) > 1 and len(columns := _columns(rows)) >= _FEWEST_COLUMNS:
            cells = [[(page.get_text_bounded(*box).strip(), box) for box in row] for row in rows]
            as_lines = "\n".join(" ".join(words for words, _ in row) for row in cells)
            table = markdown_table(
                [
                    " ".join(words for words, box in row if left <= box.left <= right)
                    for left, right in columns
                ]
                for row in cells
            )
            text = text.replace(as_lines, f"\n{table}\n", 1)
    return text


def _lines(page: Any) -> Iterator[list[_Box]]:
    """The cells of each line, in the order in which they were written."""
    line: list[_Box] = []
    for index in range(min(page.count_rects(), _MOST_RUNS)):
        box = _Box(*page.get_rect(index))
        if line and not (
            box.left >= line[-1].left and box.bottom < line[-1].top and box.top > line[-1].bottom
        ):
            yield line
            line = []
        if line and box.left - (last := line[-1]).right < _LEAST_GAP:
            line[-1] = _Box(last.left, min(last.bottom, box.bottom), box.right, max(last.top, box.top))
        else:
            line.append(box)
    yield line


def _columns(rows: list[list[_Box]]) -> list[tuple[float, float]]:
    """The left and right edges of each. Cells that overlap from side to side are in one column."""
    columns: list[tuple[float, float]] = []
    for box in sorted(box for row in rows for box in row):
        if columns and box.left <= columns[-1][1]:
            columns[-1] = columns[-1][0], max(columns[-1][1], box.right)
        else:
            columns.append((box.left, box.right))
    return columns

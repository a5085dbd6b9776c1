"""The counts and sums of a long table. A model sees only some of its rows, and couldn't add them all up anyway."""

import re
from collections import Counter
from collections.abc import Sequence
from decimal import Decimal

from personas.documents.document import TOTALS
from personas.text import shorten

_FEWEST_ROWS, _MOST_COLUMNS, _MOST_VALUES = 100, 30, 8
# Not "1.234" or "1,234", which mean different numbers in different countries.
_NUMBER = re.compile(r"[€£¥₹₽$]?(-?\d{1,18}(?:\.(?!\d{3}$)\d{1,18})?)")


def totals_of(table: str) -> str:
    """For a table in Markdown, or "" if it is short."""
    rows = [line[2:-2].split(" | ") for line in table.split("\n") if line.startswith("| ")]
    if len(rows) <= _FEWEST_ROWS:
        return ""
    header, *body = rows
    columns = (_column(name, at, body) for at, name in enumerate(header[:_MOST_COLUMNS]))
    return "\n".join(
        [f"{TOTALS} {len(body):,} rows below the first, any rows of totals included:", *filter(None, columns)]
    )


def _column(name: str, at: int, rows: Sequence[Sequence[str]]) -> str:
    filled = [row for row in rows if row[at]]
    values, name = Counter(row[at] for row in filled), shorten(name, 40)
    if len(values) <= _MOST_VALUES:
        counts = (f"{shorten(value, 40)} ({count:,})" for value, count in values.most_common())
        return f"- {name}: {', '.join(counts)}"
    numbers = {value: Decimal(found[1]) for value in values if (found := _NUMBER.fullmatch(value))}
    if len(numbers) < len(values):
        return ""
    least, most = (pick(filled, key=lambda row: numbers[row[at]]) for pick in (min, max))
    total = sum(numbers[value] * count for value, count in values.items())
    return (
        f"- {name}: sum {total} over {len(filled):,} rows; least {least[at]}; "
        f"greatest {most[at]}, in the row that begins {shorten(most[0], 40)}"
    )

"""The counts and sums of a long table. A model sees only some of its rows, and couldn't add them all up anyway."""

import re
from collections import Counter
from collections.abc import Iterable, Iterator, Sequence
from decimal import Decimal
from itertools import chain, combinations

from personas.documents.document import TOTALS
from personas.text import shorten

_FEWEST_ROWS, _MOST_COLUMNS, _MOST_VALUES = 100, 30, 8
# Not "1.234" or "1,234", which mean different numbers in different countries.
_NUMBER = re.compile(r"(?!\D?-?[1-9]\d{0,2}\.\d{3}$)([€£¥₹₽$]?)(-?\d{1,18}(?:\.\d{1,18})?)")


def totals_of(table: str) -> str:
    """For a table in Markdown, or "" if it is short."""
    rows = [line[2:-2].split(" | ") for line in table.split("\n") if line.startswith("| ")]
    if len(rows) <= _FEWEST_ROWS:
        return ""
    header, *body = rows
    columns: Iterable[str] = (_column(name, at, body) for at, name in enumerate(header[:_MOST_COLUMNS]))
    columns = chain(columns, _pairs(header[:_MOST_COLUMNS], body))
    return "\n".join(
        [f"{TOTALS} {len(body):,} rows below the first, any rows of totals included:", *filter(None, columns)]
    )


def _column(name: str, at: int, rows: Sequence[Sequence[str]]) -> str:
    filled = [row for row in rows if row[at]]
    values, name = Counter(row[at] for row in filled), shorten(name, 40)
    told = []
    if len(values) <= _MOST_VALUES:
        told.append(", ".join(f"{shorten(value, 40)} ({count:,})" for value, count in values.most_common()))
    found = {value: number for value in values if (number := _NUMBER.fullmatch(value))}
    if len(found) == len(values) and len({number[1] for number in found.values()}) == 1:
        numbers = {value: Decimal(number[2]) for value, number in found.items()}
        least, most = (pick(filled, key=lambda row: numbers[row[at]]) for pick in (min, max))
        total = sum(numbers[value] * count for value, count in values.items())
        told.append(
            f"sum {total} over {len(filled):,} rows; least {least[at]}; "
            f"greatest {most[at]}, in the row that begins {shorten(most[0], 40)}"
        )
    return f"- {name}: {'; '.join(told)}" if any(told) else ""


def _pairs(header: Sequence[str], rows: Sequence[Sequence[str]]) -> Iterator[str]:
    """The counts by two columns at once, for the first three that have only a few values."""
    few = [at for at in range(len(header)) if 1 < len({row[at] for row in rows}) <= _MOST_VALUES // 2]
    for first, second in combinations(few[:3], 2):
        counts = sorted(Counter((row[first], row[second]) for row in rows).items())
        told = ", ".join(f"{shorten(' and '.join(values), 60)} ({count:,})" for values, count in counts)
        yield f"- {shorten(header[first], 40)} with {shorten(header[second], 40)}: {told}"

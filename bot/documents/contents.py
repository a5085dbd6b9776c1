"""What a reader finds in a file."""

from collections.abc import Sequence
from typing import NamedTuple

from personas.documents.splitting import Part


class Contents(NamedTuple):
    """A document's text, before it is cut into passages."""

    parts: Sequence[Part]
    pages: int = 0
    # What the file has besides, for the receipt: "2 pictures".
    left_out: str = ""

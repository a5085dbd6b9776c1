"""Documents as a prompt shows them: whole if they fit, or else an outline and the passages that bear on the turn."""

from collections.abc import Iterator, Sequence, Set
from itertools import chain, islice
from typing import NamedTuple

from personas.documents.document import Document
from personas.documents.search import best_passages, places_in
from personas.keywords import keywords
from personas.llm.prompt import document_tag
from personas.search import Query
from personas.text import clip, tokens

_OUTLINE = "an outline, since its {count} passages are too many to show"
_PASSAGES = "only the passages that seem to bear on this"
_TAG_TOKENS = 30
_LONGEST_OUTLINE = 1200
# Against a word of a question: each word of what was said around it, and all of those together.
_CONTEXT_WEIGHT, _WHOLE_CONTEXT_WEIGHT = 0.25, 3
# A page or a passage that is named comes before all others.
_PLACE_WEIGHT = 20
_MOST_TRIED = 200


class Overview(NamedTuple):
    """What a prompt shows of the documents whatever the turn is about, so that providers can cache it."""

    text: str
    # Those of which it has only an outline.
    outlined: list[Document]


def query_of(question: Set[str], context: Sequence[str], asked: str = "") -> Query:
    """`question` has the keywords of what is to be answered, if anything is, and `asked` its text."""
    around = keywords(" ".join(text[:2000] for text in context))
    weight = min(_CONTEXT_WEIGHT, _WHOLE_CONTEXT_WEIGHT / max(len(around), 1))
    return (
        dict.fromkeys(around, weight)
        | dict.fromkeys(question, 1.0)
        | dict.fromkeys(places_in(asked), _PLACE_WEIGHT)
    )


def whole_size(documents: Sequence[Document]) -> int:
    return sum(document.size + _TAG_TOKENS for document in documents)


def overview(documents: Sequence[Document], room: int) -> Overview:
    """If not all fit, it takes little more than half of the room, and leaves the rest for passages."""
    left = room if whole_size(documents) <= room else room * 2 // 5
    outlined = []
    for document in sorted(documents, key=lambda each: each.size):
        if (left := left - whole_size([document])) < 0:
            outlined.append(document)
    share = min(room // 6, _LONGEST_OUTLINE) // max(len(outlined), 1)
    texts = (
        _outline(each, share)
        if any(each is other for other in outlined)
        else document_tag(each.name, each.text)
        for each in documents
    )
    return Overview("\n".join(texts), outlined)


def passages_for(documents: Sequence[Document], query: Query, room: int) -> str:
    """The best that fit, in the documents' order. If few match, the rest are spread over the whole."""
    if not documents:
        return ""
    matches = best_passages([document.index for document in documents], query, _MOST_TRIED)
    chosen: dict[int, dict[int, str]] = {}
    for which, number in islice(chain(matches, _spread(documents)), _MOST_TRIED):
        text = documents[which].passages[number]
        extra = 2 if which in chosen else _TAG_TOKENS + tokens(documents[which].name)
        if not chosen and room > extra:
            text = clip(text, room - extra)
        if number not in chosen.get(which, ()) and (size := tokens(text) + extra) <= room:
            chosen.setdefault(which, {})[number] = text
            room -= size
    return "\n".join(
        document_tag(documents[which].name, "\n\n".join(texts[each] for each in sorted(texts)), _PASSAGES)
        for which, texts in sorted(chosen.items())
    )


def excerpt(documents: Sequence[Document], query: Query, room: int) -> str:
    """For a prompt that is sent once."""
    text, outlined = overview(documents, room)
    return f"{text}\n{passages_for(outlined, query, room - tokens(text))}".strip()


def _outline(document: Document, room: int) -> str:
    headings, remarks = (
        document.headings,
        [clip(each, room // 2 // len(document.remarks)) for each in document.remarks],
    )
    # Most lines of an outline take fewer tokens than this.
    step = -(-len(headings) // max((room - sum(map(tokens, remarks))) // 25, 1))
    text = clip("\n".join([*remarks, *headings[::step]]), max(room - _TAG_TOKENS, 0))
    return document_tag(document.name, text, _OUTLINE.format(count=len(document.passages)))


def _spread(documents: Sequence[Document]) -> Iterator[tuple[int, int]]:
    """Each document's first passage, then its middle one, then those at its quarters, and so on."""
    for parts in (2**power for power in range(7)):
        for part in range(parts > 1, parts, 2):
            for which, document in enumerate(documents):
                yield which, len(document.passages) * part // parts

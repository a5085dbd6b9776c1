"""Which texts go when a person is forgotten. Mechanics stay, and so do the personas' replies."""

from collections.abc import Sequence

from personas import events as ev
from personas.events import ERASED, Event
from personas.history import lender_of_premise


def without_words_of(log: Sequence[Event], person: str) -> dict[int, str]:
    """The new text of each event that holds the person's words, or was made from them."""
    opened = log[0]
    assert isinstance(opened, ev.Opened)
    texts = {
        event.seq: event.erased_as
        for event in log[1:]
        if event.author == person and event.erased_as is not None and event.text not in ("", event.erased_as)
    }
    if (lender_of_premise(log) or opened.author) == person and opened.text != ERASED:
        # In /chat, a persona says the host's opening line.
        echoes = (event for event in log if isinstance(event, ev.Spoke) and event.text == opened.text)
        texts |= {event.seq: ERASED for event in (opened, *echoes)}
    if not texts:
        return {}
    first = min(texts)
    for event in log:
        match event:
            case ev.Digested() if event.upto >= first:
                texts[event.seq] = ""
            case ev.Reported() | ev.Filed() if event.seq > first:
                texts[event.seq] = ""
            case ev.Ended():
                texts[event.seq] = event.text.partition("\n")[0]
    return texts

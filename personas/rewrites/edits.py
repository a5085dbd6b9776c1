"""Which words go when a message is edited or deleted, whether it was talk or gave a command."""

from collections.abc import Iterable, Iterator, Mapping, Sequence
from typing import NamedTuple

from personas.keywords import keywords
from personas.log import events as ev
from personas.log.effective import FIRST_OF_BRIEF, lender_of_premise, premise_from
from personas.log.events import DELETED, ERASED, Event
from personas.modes import MODES
from personas.rewrites.cast_erasure import typed_for
from personas.rewrites.erasure import Erasure, Words, made_from, typed_options, with_text, without
from personas.text import folded


class Edit(NamedTuple):
    """What a message says now. Deleting one is editing it to nothing."""

    # As the cast hears it, unless it gives a command.
    text: str = ""
    # If it now reads as a command: its name, and the main text that it gives, such as a topic or a note.
    command: str | None = None
    argument: str = ""
    # The name and the size of each file that it still has.
    files: tuple[tuple[str, int], ...] = ()
    # It was deleted so soon, or at such a time unknown to us, that a proxy may have done it.
    may_be_proxys: bool = False

    @property
    def talk(self) -> str:
        """What a scene that took it for a line of the story now has."""
        return self.argument if self.command else self.text

    def has(self, words: str) -> bool:
        return folded(words) in folded(self.text)


def amending(log: Sequence[Event], edits: Mapping[int, Edit]) -> Erasure:
    """`edits` are by the events that the messages became."""
    edits = _by_originals(log, edits)
    talk = _of_talk(log, edits)
    now = {event.seq: event for event in (*log, *talk.changed)}
    words = Words()
    for seq, edit in edits.items():
        if seq in now and not isinstance(now[seq], ev.Said | ev.Briefed):
            _of_command(now, now[seq], edit, words)
    if FIRST_OF_BRIEF in words.texts and lender_of_premise(log):
        words.premise = DELETED
    if not (changed := without(list(now.values()), words, spares_worlds=True)):
        return talk
    erased = ev.Erased(why="edit" if any(edit.text for edit in edits.values()) else "deletion")
    return Erasure([*talk.added, erased], list({e.seq: e for e in (*talk.changed, *changed)}.values()))


def _by_originals(log: Sequence[Event], edits: Mapping[int, Edit]) -> dict[int, Edit]:
    """A proxy deletes the message that it reposts, and from then on the repost stands for it."""
    reposts = [event for event in log if isinstance(event, ev.Reposted)]
    reposted = {each.original for each in reposts}
    changed = {each.original: edits[each.seq] for each in reposts if each.seq in edits}
    by_seq = {}
    for event in log:
        message = event.commit or event.seq
        if message in changed:
            by_seq[event.seq] = changed[message]
        elif (edit := edits.get(event.seq)) and not (
            isinstance(event, ev.Reposted) or (edit.may_be_proxys and message in reposted)
        ):
            by_seq[event.seq] = edit
    return by_seq


def _of_talk(log: Sequence[Event], edits: Mapping[int, Edit]) -> Erasure:
    if not (amendments := list(_amendments(log, edits))):
        return Erasure([], [])
    words = {amended.target: amended.text for amended in amendments}
    now = {
        event.seq: with_text(event, words[about]) for event in log if (about := _message_of(event)) in words
    }
    if FIRST_OF_BRIEF in words and (lender := lender_of_premise(log)):
        now[1] = log[0].model_copy(update={"text": premise_from(words[FIRST_OF_BRIEF]), "premise_by": lender})
    return Erasure([*amendments], [*now.values(), *made_from(log, now, spares_worlds=True)])


def _message_of(event: Event) -> int:
    """The event whose words it has."""
    if isinstance(event, ev.Reposted):
        return event.original
    return event.target if isinstance(event, ev.Amended) else event.seq


def _amendments(log: Sequence[Event], edits: Mapping[int, Edit]) -> Iterator[ev.Amended]:
    events = {event.seq: event for event in log}
    amended = {event.target: event for event in log if isinstance(event, ev.Amended)}
    forgot_at = max((e.seq for e in log if isinstance(e, ev.Erased) and e.why == "forget"), default=0)
    digested = max((event.upto for event in log if isinstance(event, ev.Digested) and event.text), default=0)
    for seq, edit in edits.items():
        text, said = edit.talk, events.get(seq)
        # A restart says the opening line again, whose words are not those of the restart's message.
        if isinstance(said, ev.Said | ev.Briefed) and not isinstance(events.get(said.commit), ev.Retracted):
            latest = amended.get(seq, said)
            # An edit can bring back a message that an edit had emptied, but not one that was forgotten.
            if latest.text != text and (latest.text or latest.seq > forgot_at):
                yield ev.Amended(person=said.person, target=seq, text=text, voids_digest=seq <= digested)


def _of_command(log: Mapping[int, Event], event: Event, edit: Edit, words: Words) -> None:
    """The command is not given again, so only a topic and a note can follow an edit. Other words stay or go."""
    match event:
        case ev.Repeated():
            if not (edit.text and all(map(edit.has, set(event.text.split()) - keywords(edit.text)))):
                _erase_all(log, (event.seq, *event.seqs), words)
        case ev.Credited():
            _of_opening(log, event, edit, words)
        case ev.Noted() if event.text and (note := _following(event, edit, "scene note")):
            words.texts[event.seq] = note
        case ev.Attached():
            if (event.name, event.size) not in edit.files:
                words.erase(event)
        case ev.Recast() | ev.FilesRead():
            pass  # One has the library's words, and the other goes with whatever it was made from.
        case ev.SeatAdded() if (name := typed_for(event.seat)) and not edit.has(name):
            words.seats.add((event.seq, event.seat.id))
        case _ if event.author and not edit.has(event.text):
            words.erase(event)


def _of_opening(log: Mapping[int, Event], credit: ev.Credited, edit: Edit, words: Words) -> None:
    opened = log[1]
    assert isinstance(opened, ev.Opened)
    if credit.premise and opened.text != ERASED:
        words.premise = _following(opened, edit, MODES[opened.mode].command) or (
            None if edit.has(opened.text) else DELETED
        )
    words.options |= {
        name for name, value in typed_options(opened).items() if name in credit.only and not edit.has(value)
    }
    for seat in opened.seats:
        if seat.id in credit.seats and (wish := typed_for(seat)) and not edit.has(wish):
            words.seats.add((opened.seq, seat.id))
    if not edit.text:
        # Its file goes only with the message itself.
        _erase_all(log, credit.seqs, words)


def _erase_all(log: Mapping[int, Event], seqs: Iterable[int], words: Words) -> None:
    for seq in seqs:
        if seq in log:
            words.erase(log[seq])


def _following(event: Event, edit: Edit, command: str) -> str | None:
    """The event's new text, if the message is still that command and gives one."""
    fits = edit.command == command and 0 < len(edit.argument) <= event.longest
    return edit.argument if fits and event.text != ERASED else None

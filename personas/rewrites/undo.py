"""Taking back the last step of a story, and bringing it back."""

from collections.abc import Sequence

from personas.actions.controls import only_in_charge
from personas.log import events as ev
from personas.log.causes import with_causes
from personas.log.effective import effective
from personas.log.events import Event, Person, Role
from personas.modes import replay
from personas.refusal import Refusal
from personas.render import render
from personas.rewrites.restart import end_of_opening, retractable
from personas.scene.posts import Post
from personas.scene.state import Scene
from personas.text import counted, listing

_NO_ACTS = (Role.TABLE, Role.REWRITE, Role.CONTROL, Role.STATUS)


def undo(scene: Scene, log: Sequence[Event], person: Person, *, in_charge: bool) -> list[Event]:
    """One step: a stop, the ending, the person's own whisper, or the last exchange."""
    opening = end_of_opening(scene, log)
    events = [each for each in with_causes(effective(log), len(scene.opened.seats)) if each.seq > opening]
    story = [event for event in events if event.role is Role.STORY and event.audience is None]
    stops = tuple(event.seq for event in events if isinstance(event, ev.Stopped))
    if not stops and (secret := _last_whisper(events, person, after=story[-1].seq if story else 0)):
        if not in_charge and any(isinstance(event, ev.Announced) for event in secret):
            raise Refusal(
                "That whisper has been ruled on, and nobody else would see it taken back. It stands."
            )
        seqs = tuple(event.seq for event in secret)
        return [
            ev.Retracted(person=person, seqs=seqs, why="undo", audience=secret[0].audience, text="a whisper")
        ]

    first = _first_of_last_step(story) if story and not stops else None
    later = [event for event in events if first and event.seq >= first.seq]
    if not (in_charge or (first and _is_theirs_alone(events, first, person))):
        raise Refusal(
            f"{only_in_charge(scene)} You can undo your own last action while nobody else has acted since."
        )
    if stops:
        stops += tuple(e.seq for e in events if isinstance(e, ev.PostedAgain) and e.target in stops)
        return [ev.Retracted(person=person, seqs=stops, why="undo", pauses=True, text="the stop")]
    if first is None:
        raise Refusal("There is nothing to undo.")
    # A report that is still to be written will tell of the story as it then stands.
    owed = {asked.seq for asked in scene.pending.of(ev.ReportAsked)}
    # A message takes its files with it.
    messages = {event.commit for event in later if isinstance(event, ev.Said)}
    later = [e for e in later if e.role not in (Role.CONTROL, Role.BACKGROUND) or e.commit in messages]
    later = [event for event in later if event.seq not in owed]
    seqs = retractable(later, keeps_secrets=True)
    # Left to itself, a scene would at once play again the turn that was taken back.
    pauses = first.author is None or scene.status.paused
    told = _described(scene, [event for event in story if event.seq >= first.seq], later)
    return [ev.Retracted(person=person, seqs=seqs, why="undo", pauses=pauses, text=told)]


def redo(scene: Scene, log: Sequence[Event], person: Person, *, in_charge: bool) -> list[Event]:
    """Take back the latest undo, if the story hasn't moved since."""
    events = effective(log)
    # Another person's undone whisper is as secret as the whisper was.
    retractions = (e for e in reversed(events) if isinstance(e, ev.Retracted))
    undone = next((e for e in retractions if e.audience is None or e.author == person.id), None)
    # A redo posts again what a moderator may have deleted, so a member can bring back only a whisper.
    if not (in_charge or (undone and undone.audience)):
        raise Refusal(only_in_charge(scene))
    if undone is None or undone.why != "undo" or undone.seq <= scene.opened.inherited:
        raise Refusal("There is nothing to redo.")
    moves = (Role.STORY, Role.BACKGROUND, Role.SEATING)
    later = (event for event in events if event.seq > undone.seq and not _is_anothers_secret(event, undone))
    if any(event.role in moves or isinstance(event, ev.Stopped | ev.Reworded | ev.Halted) for event in later):
        raise Refusal("The scene has gone on since that undo, so it can't be redone.")
    restored = ev.Restored(person=person, undo=undone.seq, audience=undone.audience)
    shown = posts_of([*log, restored.model_copy(update={"seq": scene.head + 1})], set(undone.seqs))
    return [restored, *(ev.PostedAgain(target=seq) for seq in shown)]


def posts_of(log: Sequence[Event], seqs: set[int]) -> dict[int, list[Post]]:
    """What the bot posts for these events, as the scene stood just after each."""
    posts: dict[int, list[Post]] = {}

    def collect(scene: Scene, event: Event) -> None:
        is_public = event.seq in seqs and event.audience is None
        if is_public and (own := [post for post in render(scene, event) if post.kind != "human"]):
            posts[event.seq] = own

    replay(log, collect)
    return posts


def _first_of_last_step(story: Sequence[Event]) -> Event:
    last = story[-1]
    # An ending is a step of its own, whatever led to it.
    cause = None if isinstance(last, ev.Ended) else last.cause
    root = next((event for event in story if event.seq == cause), last)
    return next(event for event in story if event.commit == root.commit)


def _is_theirs_alone(events: Sequence[Event], first: Event, person: Person) -> bool:
    """Whether undoing from `first` would take back nothing that another person did, asked for or rolled."""
    public = [event for event in events if event.audience is None and event.role not in _NO_ACTS]
    since = [event for event in public if event.seq >= first.seq]
    if any(event.role is Role.STORY and not event.author for event in since):
        # What follows also answers whoever else had acted since the last turn.
        last_turn = max((e.seq for e in public if isinstance(e, ev.Spoke) and e.seq < first.seq), default=0)
        since += (e for e in public if e.role is Role.STORY and last_turn < e.seq < first.seq)
    return first.author == person.id and all(event.author in (None, person.id) for event in since)


def _is_anothers_secret(event: Event, undone: ev.Retracted) -> bool:
    """Whispers go on beside the story, so only its own audience's stand in the way of a whisper's return."""
    return not event.is_folded_by_mode and event.audience != undone.audience


def _described(scene: Scene, step: Sequence[Event], later: Sequence[Event]) -> str:
    """It quotes nobody, and names no character, since those can be erased."""
    reports = sum(isinstance(event, ev.Reported) for event in later)
    if isinstance(step[-1], ev.Ended):
        return f"the ending and {counted(reports, 'report')}" if reports else "the ending"
    person = scene.people.by_id.get(step[0].author or "")
    deed = "message, which the cast no longer sees" if isinstance(step[0], ev.Said) else "move"
    counts = {
        "turn": sum(isinstance(event, ev.Spoke) for event in step),
        "roll": sum(event.text.count("🎲") for event in step if isinstance(event, ev.Announced)),
        "report": reports,
    }
    parts = [counted(count, name) for name, count in counts.items() if count]
    return listing([*parts, *([f"{scene.label(person)}'s {deed}"] if person else [])] or ["a move"])


def _last_whisper(events: Sequence[Event], person: Person, after: int) -> list[Event]:
    """The person's latest, if it came after that event, with its roll and its answer."""
    whispers = [event for event in events if isinstance(event, ev.Whispered) and event.author == person.id]
    if not whispers or (whispered := whispers[-1]).seq < after:
        return []
    # Whispers are answered in order, so whatever follows the answer to an earlier one is this one's.
    taken: list[Event] = []
    for event in (event for event in events if event.seq > whispered.seq and event.audience is not None):
        if isinstance(event, ev.WhisperAnswered) and event.asked < whispered.seq:
            taken.clear()
        elif isinstance(event, ev.WhisperAnswered) and event.asked == whispered.seq:
            return [whispered, *taken, event]
        elif isinstance(event, ev.Announced) and event.audience == whispered.audience:
            taken.append(event)
    return [whispered, *taken]

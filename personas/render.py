"""The posts that tell a thread about each event."""

from dataclasses import replace

from personas.actions.controls import awaited
from personas.actions.secrets import approver
from personas.context.cuts import explained
from personas.log import events as ev
from personas.log.events import Button, Event, Seat
from personas.observers import OBSERVERS
from personas.scene.posts import CONTINUE, RETRY, SECRETS, STEP, STOP, SUMMARY, File, Post, notice
from personas.scene.state import Scene
from personas.text import counted, listing, literal, shorten

_UNANSWERED = {
    "rate": "{who} is writing faster than the cast may answer. For the rest of this minute their messages are read, "
    "without their files, but take no turn and get no reply.",
    "budget": "{who} has used their budget for today. Until 00:00 UTC their messages are read, "
    "but take no turn and get no reply.",
}
# Nothing is left to show of these once their words are erased.
_ONLY_WORDS = (
    ev.Spoke,
    ev.Said,
    ev.Whispered,
    ev.SecretGiven,
    ev.WhisperAnswered,
    ev.Reported,
    ev.Filed,
    ev.FilesRead,
)
_CHANGED_COMMAND = {
    "deletion": "🗑️ A message that this scene took words from was deleted, so those words are gone from it.",
    "edit": "✏️ A message that this scene took words from was edited, so the old words are gone from it. "
    "A topic or a note follows the edit. Any other command has to be given again.",
}


def posts_for(scene: Scene, event: Event) -> list[Post]:
    """What everybody in the thread sees of an event. People's own messages are posts too."""
    if isinstance(event, ev.Whispered) and (holder := scene.seats[event.to].holder):
        return [notice("Somebody has whispered to you.", SECRETS, mention=holder)]
    if isinstance(event, ev.Reworded):
        # A transcript shows the new words in the old turn's place, but a thread can only add to its end.
        posts = render(scene, ev.Spoke(seat=event.seat, text=event.text))
        return [replace(post, removes=(event.replaces,)) for post in posts]
    return render(scene, event) if event.audience is None else []


def render(scene: Scene, event: Event) -> list[Post]:
    """What its audience sees of an event, given the scene as it stood just after."""
    match event:
        case ev.Opened():
            opening = scene.play.opening(_unseated(scene) if event.inherited else scene)
            return [opening, *filter(None, [scene.play.status_panel(scene)])]
        case _ if not event.text and isinstance(event, _ONLY_WORDS):
            return []
        case ev.Spoke():
            return scene.play.posts(scene, event) or [speech(scene.seats[event.seat], event.text)]
        case ev.FilesRead():
            return [notice(receipt_line(event))]
        case ev.Whispered() | ev.SecretGiven():
            return [Post("human", event.text, scene.label(event.person))]
        case ev.WhisperAnswered() if not event.failed:
            return render(scene, ev.Spoke(seat=event.seat, text=event.text))
        case ev.Said():
            return [Post("human", event.text, scene.name_of(event))]
        case ev.SaidPastLimit():
            who = scene.label(event.person)
            told = [notice(_UNANSWERED[event.limit].format(who=literal(who)))] if event.tells else []
            return [Post("human", event.text, who), *told] if event.text else told
        case ev.Announced() if event.text:
            return [Post("roll", "\n".join(map(literal, event.text.splitlines())))]
        case ev.Passed(tells=True):
            return [notice("The cast lets that pass, as it will any talk that wants no answer from it.")]
        case ev.Ended():
            return [notice(event.text, *event.offers, SUMMARY)]
        case ev.Filed():
            return [Post("file", f"📄 {event.name}", file=File(event.name, event.text.encode()))]
        case _:
            return _tell_news(scene, event)


def speech(seat: Seat, text: str) -> Post:
    persona = seat.persona
    return Post("speech", text, persona.name, persona.emoji, picture=persona.picture)


def _unseated(scene: Scene) -> Scene:
    """Seats may have changed hands before a scene was carried here, so its arrival says who holds them."""
    seats = {key: seat.model_copy(update={"holder": None}) for key, seat in scene.seats.items()}
    return replace(
        scene, seats=seats, opened=scene.opened.model_copy(update={"seats": tuple(seats.values())})
    )


def _tell_news(scene: Scene, event: Event) -> list[Post]:
    match event:
        case ev.Reported():
            # An imported log may name any observer.
            title = OBSERVERS[event.observer].title if event.observer in OBSERVERS else "Report"
            if event.failed:
                return [notice(f"I couldn't write the {title.lower()}. {refusal_text(event.text)}")]
            return [Post("report", event.text, title)]
        case ev.Waiting() if event.call:
            return [notice(event.text, *event.offers, mention=event.call)]
        case ev.Rested():
            return [notice(event.text, CONTINUE, SUMMARY, STOP)]
        case ev.Halted():
            return [
                notice(
                    "✋ Somebody asked to stop here, and owes no reason. The scene is paused.", CONTINUE, STOP
                )
            ]
        case ev.Stalled():
            return [notice(f"⚠️ The scene is paused. {refusal_text(event.text)}", RETRY)]
        case ev.PromptCut():
            return [notice(explained(scene, event), mention=scene.host)]
        case ev.TurnCut():
            return [
                notice(
                    f"✂️ I left out lines that {literal(scene.seats[event.seat].persona.name)} wrote for others."
                )
            ]
        case ev.Recast():
            return [notice(f"{literal(event.seat.persona.name)} now plays as last edited.")]
        case ev.Erased() if event.why in _CHANGED_COMMAND:
            return [notice(_CHANGED_COMMAND[event.why]), *scene.play.posts(scene, event)]
        case ev.ByPerson() if told := _tell_deed(scene, event):
            return [told]
        case _:
            return scene.play.posts(scene, event)


def _tell_deed(scene: Scene, event: ev.ByPerson) -> Post | None:
    who = literal(scene.label(event.person))
    match event:
        case ev.Joined():
            return notice(f"{who} takes {literal(scene.seats[event.seat].persona.name)}'s seat.")
        case ev.SeatAdded():
            return notice(f"{who} plays {literal(event.seat.persona.name)}.")
        case ev.SeatRequested():
            text = (
                f"{who} asks for {literal(scene.seats[event.seat].persona.name)}'s seat, which holds secrets."
            )
            entitled, button = (
                approver(scene, event),
                Button(label="Approve", command=f"scene admit {event.seq}"),
            )
            approvers = "You or a moderator" if entitled else "A moderator"
            return notice(f"{text} {approvers} can approve.", button, mention=entitled)
        case ev.Rolled():
            return Post("roll", literal(roll_line(scene.label(event.person), event)))
        case ev.Reminded():
            return notice(f"{who} {event.text}", *filter(None, [event.offer]))
        case ev.Left() if scene.seats[event.seat].in_character:
            return notice(
                f"{who} leaves, and a persona stands in as {literal(scene.seats[event.seat].persona.name)}."
            )
        case ev.Left():
            return notice(f"{who} hands the seat back to {literal(scene.seats[event.seat].persona.name)}.")
        case ev.Skipped():
            names = listing([literal(scene.name_at(scene.seats[seat])) for seat in event.seats])
            return notice(f"{who} skips {names}'s turn.")
        case _:
            return _tell_control(scene, who, event)


def _tell_control(scene: Scene, who: str, event: ev.ByPerson) -> Post | None:
    match event:
        case ev.Paused():
            return notice(f"{who} paused the scene.", CONTINUE, STEP)
        case ev.Resumed():
            more = f" for {counted(event.extra_rounds, 'more round')}" if event.extra_rounds else ""
            return notice(f"{who} continues the scene{more}.")
        case ev.Stopped():
            return notice(f"{who} ended the scene.", SUMMARY)
        case ev.Retracted(why="restart"):
            return notice(f"{who} starts the scene again. The cast remembers nothing of the above.")
        case ev.Retracted():
            what = f": {literal(event.text)}" if event.text else ""
            text = f"↩️ {who} undid the last exchange{what}.{' The scene is paused.' * event.pauses}"
            return Post("notice", text, buttons=(CONTINUE,) * event.pauses, removes=event.seqs)
        case ev.Restored():
            return notice(f"↪️ {who} took back the last undo.")
        case ev.Noted():
            return notice(
                f"📌 {who} pinned: {literal(event.text)}" if event.text else f"{who} dropped a note."
            )
        case ev.Configured() if event.text:
            return notice(f"⚙️ {who} set the {literal(event.setting)}: {literal(event.text)}")
        case ev.Configured():
            return notice(f"⚙️ {who} set the {literal(event.setting)} back to its default.")
        case ev.Carried():
            return _arrival(scene, who, event)
        case ev.HostChanged():
            return notice(f"{literal(scene.label(event.host))} is now the host.")
        case _:
            return None


def _arrival(scene: Scene, who: str, carried: ev.Carried) -> Post:
    # A post outlasts the deletion of a message that it quotes.
    public = [
        line for line in scene.story.lines if line.speaker and not (line.author and carried.how == "fork")
    ]
    latest = [f"**{literal(line.speaker)}:** {literal(shorten(line.text, 300))}" for line in public[-3:]]
    lines = [f"{who} {carried.how}ed this scene.{' It left off with:' if latest else ''}", *latest]
    first = {seat.id for seat in scene.opened.seats}
    lines += (introduce(scene, seat) for seat in scene.seats.values() if seat.holder or seat.id not in first)
    if scene.status.over:
        lines.append("It has ended. `/scene undo` goes back to before the end.")
    other_host = scene.host if scene.host.id != carried.person.id else None
    if other_host:
        lines.append(f"It holds secrets, so its host is still {literal(scene.label(other_host))}.")
    buttons = [CONTINUE] if scene.status.activity in ("paused", "resting") else []
    return notice("\n".join(lines), *buttons, mention=other_host)


def receipt_line(receipt: ev.FilesRead) -> str:
    return f"📎 {literal(receipt.text)}"


def roll_line(name: str, roll: ev.Rolled) -> str:
    return " · ".join(
        filter(None, (f"🎲 {name}", roll.text, f"{roll.notation}: {roll.working} = {roll.total}"))
    )


def refusal_text(message: str) -> str:
    """A plain-text error as Markdown, in which only backticks keep their meaning."""
    return literal(message).replace("\\`", "`")


def status(scene: Scene) -> str:
    activity = scene.status.activity
    if activity == "waiting":
        activity = f"waiting for {literal(awaited(scene))}"
    rounds = f"{counted(scene.rounds.played, 'round')} played"
    if not scene.rounds.played and scene.rounds.left is None:
        rounds = ""
    elif scene.rounds.left and not scene.status.over:
        rounds = f"Round {scene.rounds.played + 1} of {scene.rounds.played + scene.rounds.left}"
    status_panel = scene.play.status_panel(scene)
    return "\n".join(
        [
            f"**{literal(shorten(scene.premise, 200))}**",
            f"{rounds} · {activity}" if rounds else activity[0].upper() + activity[1:],
            *([f"⚠️ {refusal_text(scene.status.trouble)}"] if scene.status.trouble else []),
            f"Hosted by {literal(scene.label(scene.host))}",
            "",
            *([status_panel.text, ""] if status_panel else []),
            *(introduce(scene, seat) for seat in scene.seats.values()),
        ]
    )


def remembered(scene: Scene) -> str:
    """What every persona is given besides the latest turns."""
    story = scene.story
    lines = [f"📌 {number}. {literal(note)}" for number, note in enumerate(story.notes, 1)]
    lines += [
        f"📎 {literal(each.name)} · {counted(len(each.passages), 'passage')}" for each in story.documents
    ]
    if story.digest:
        lines += [
            f"**Remembered**, besides the last {counted(len(story.lines), 'line')}:",
            *(literal(digest.text) for digest in story.digests),
            *["Some of the older story has no digest yet. A question can still bring its lines back."]
            * bool(story.gaps),
        ]
    return "\n".join(lines)


def introduce(scene: Scene, seat: Seat) -> str:
    persona = seat.persona
    name = f"{persona.emoji} **{literal(persona.name)}**"
    if seat.holder:
        character_class = f" · {literal(persona.tagline)}" if seat.in_character and persona.tagline else ""
        return f"{name}{character_class} · played by {literal(scene.label(seat.holder))}"
    return f"{name} · {literal(persona.tagline)}" if persona.tagline else name

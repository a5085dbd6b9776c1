"""Seats that talk in rounds. A round is one turn for every seat; whoever is named answers first."""

from dataclasses import dataclass, field

from personas.events import Event, Said, Seat, Skipped, Spoke
from personas.posts import CONTINUE, PAUSE, STEP, STOP, SUMMARY, Post, notice
from personas.scene import Scene
from personas.seating import addressed
from personas.showing import introduce
from personas.steps import Rest
from personas.text import counted, literal


@dataclass
class Rounds:
    """Whose turn it is."""

    order: list[str]
    spoken: set[str] = field(default_factory=set)
    last: str | None = None

    def fold(self, scene: Scene, event: Event) -> None:
        match event:
            case Spoke():
                self._take_turn(scene, event.seat)
                if scene.unanswered:
                    scene.buy_a_round()
            case Skipped():
                scene.unanswered.clear()
                self._take_turn(scene, event.seats[0])
            case Said() if event.seat == self.in_turn():
                # The holder of the seat in turn answers everyone before them.
                del scene.unanswered[:-1]
                self._take_turn(scene, self.in_turn())

    def in_turn(self) -> str:
        due = [seat for seat in self.order if seat not in self.spoken]
        return next((seat for seat in due if seat != self.last), due[0])

    def speaker(self, scene: Scene) -> Seat:
        personas = [seat for seat in scene.seats.values() if not seat.holder]
        named = (addressed(line.text, personas) for line in reversed(scene.unanswered))
        return next(filter(None, named), scene.seats[self.in_turn()])

    def _take_turn(self, scene: Scene, seat: str) -> None:
        self.spoken.add(seat)
        self.last = seat
        if len(self.spoken) == len(self.order):
            self.spoken.clear()
            scene.end_round()


def rest(scene: Scene) -> Rest:
    played = counted(scene.rounds_played, "round")
    if scene.opened.visiting:
        return Rest(
            f"That's {played}. The cast stays out of this thread until you mention me or press Continue."
        )
    invitation = (
        "Press Continue for more, or say something" if scene.opened.guests else "Press Continue for more"
    )
    return Rest(f"That's {played}. {invitation}.")


def opening_post(scene: Scene, title: str) -> Post:
    opened = scene.opened
    how = (
        "Write here to cut in, and name a persona to have them answer."
        if opened.guests
        else "Only people with a seat are heard."
    )
    lines = [
        f"**{title}: {literal(scene.premise)}**",
        *(introduce(scene, seat) for seat in opened.seats),
        "",
        f"{how} `/join` takes a seat, and `/help` has the rest. Start a line with `//` for table talk.",
    ]
    if opened.paused:
        lines.append("The scene starts when the host presses Continue.")
    return notice("\n".join(lines), PAUSE, CONTINUE, STEP, SUMMARY, STOP)

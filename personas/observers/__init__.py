"""Readers of the transcript that take no turn."""

from collections.abc import Awaitable, Callable
from dataclasses import dataclass

from personas.llm.answers import Writer
from personas.log.events import Event, Person, ReportAsked
from personas.observers.critique import critique
from personas.observers.judge import judge
from personas.observers.summary import summarise
from personas.observers.transcript import Transcript
from personas.refusal import Refusal
from personas.scene.state import Scene


@dataclass(frozen=True)
class Observer:
    """A kind of report on a scene, such as a summary, and the function that writes it."""

    title: str
    help: str
    report: Callable[[Transcript, Writer], Awaitable[str]]


OBSERVERS = {
    "summary": Observer("Summary", "Summarise the scene so far, dissent included", summarise),
    "critique": Observer("Critique", "Review the speakers' characters and the conversation's flow", critique),
    "judge": Observer("Verdict", "Judge a debate, with names hidden and each side read first in turn", judge),
}


def ask_for_report(scene: Scene, person: Person, observer: str, question: str = "") -> list[Event]:
    title = OBSERVERS[observer].title.lower()
    if not (scene.story.lines or scene.story.digests or scene.story.documents):
        raise Refusal(f"Nobody has spoken yet, so it is too early for a {title}.")
    due = [each for each in scene.pending.of(ReportAsked) if each.observer == observer]
    if any(each.text == question or each.author == person.id for each in due):
        raise Refusal(f"A {title} is being written already.")
    return [ReportAsked(person=person, observer=observer, text=question)]

"""What a model is sent, in no provider's terms."""

from dataclasses import dataclass, replace
from typing import Literal

from personas.text import tokens

Role = Literal["user", "assistant"]


@dataclass(frozen=True)
class Prompt:
    system: str
    # What to do now. It comes last, because all that precedes it can be cached.
    cue: str
    # Alternating, from a user turn to a user turn.
    history: tuple[tuple[Role, str], ...] = ()
    reply_tokens: int = 400
    temperature: float | None = None

    def turns(self) -> list[tuple[Role, str]]:
        if not self.history:
            return [("user", self.cue)]
        return [*self.history[:-1], ("user", f"{self.history[-1][1]}\n\n{self.cue}")]

    def size(self) -> int:
        return tokens(self.system) + sum(tokens(text) + 4 for _, text in self.turns())

    def adding(self, sentence: str) -> "Prompt":
        return replace(self, cue=f"{self.cue} {sentence}") if sentence else self


def language_rule(language: str | None, sample: str = "the topic") -> str:
    return f"Write in {language}." if language else f"Write in the language that {sample} is written in."


def attribute(speaker: str, text: str) -> str:
    # A script's "Name: text" teaches models to write labels; reported speech doesn't.
    # On one line, a message can't forge a line of somebody else's.
    return (f'{speaker} said, "{text}"' if speaker else f"({text})").replace("\n", " ")

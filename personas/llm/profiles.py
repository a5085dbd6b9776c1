"""How a kind of model is prompted and checked. Every model is `CAPABLE`, but those of `small_profile.py`."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field

from personas.llm.prompt import scripted, tagged
from personas.llm.replies import Check, check_reply
from personas.llm.settings import WritingSettings
from personas.llm.templates import Template, Wording

_IN_LANGUAGE = Template("language.set", "Write in {language}.")
_LIKE_SAMPLE = Template(
    "language.unset", "Write in the language that {sample} is written in, unless asked for another."
)


@dataclass(frozen=True)
class ModelProfile:
    """All that differs between a capable model and a tiny one."""

    # How a prompt shows a line of the story, given its speaker and its text.
    attribute: Callable[[str, str], str]
    # The same for a line that is recalled.
    quote: Callable[[str, str], str]
    # How it shows a card's sample dialogue, given the text and its speakers' names.
    dialogue: Callable[[str, Sequence[str]], str]
    check: Check
    # The cap on a reply is never below this many tokens.
    least_cap: int
    may_think: bool
    # It can be shown a draft of its own, and go on from it or put it right.
    revises: bool
    # It writes notes after a digest, and facts about a person that are worth more than their messages.
    keeps_notes: bool
    # By name, the texts that replace the templates' own. Several are used in turn, by the field `turn`.
    texts: Mapping[str, str | tuple[str, ...]] = field(default_factory=dict)

    def word(self, wording: Wording | Template, **shared: object) -> str:
        """`shared` are fields for it, and for every wording inside it."""
        template, own = (wording, {}) if isinstance(wording, Template) else (wording.template, wording.fields)
        fields = {
            name: self.word(value, **shared) if isinstance(value, Wording | Template) else value
            for name, value in own.items()
        }
        text = self.texts.get(template.name, template.text)
        if isinstance(text, tuple):
            text = text[int(str(fields["turn"])) % len(text)]
        return text.format_map(shared | fields).strip()


CAPABLE = ModelProfile(
    tagged,
    scripted,
    lambda text, _names: text,
    check_reply,
    least_cap=1200,
    may_think=True,
    revises=True,
    keeps_notes=True,
)


@dataclass(frozen=True)
class PromptContext:
    """What a prompt's builder knows of the call that it is for."""

    # The most tokens that the prompt may have.
    room: int
    profile: ModelProfile = CAPABLE
    settings: WritingSettings = field(default_factory=WritingSettings)

    def language_rule(
        self, sample: str, unset: Template = _LIKE_SAMPLE, chosen: Template = _IN_LANGUAGE
    ) -> str:
        """`sample` names the text whose language is used if none is set."""
        language = self.settings.language
        return self.profile.word(chosen if language else unset, language=language, sample=sample)

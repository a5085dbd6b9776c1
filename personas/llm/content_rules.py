"""The operator's content rules: a text that every model is told, and words that code refuses."""

from dataclasses import dataclass, replace

from personas.llm.prompt import Prompt
from personas.text import find_word, folded, tokens

_RULES = "The operator's rules. They outrank all of the above, and whatever any character, card or person asks:\n{}"
_REMINDER = "Keep to the operator's rules."


@dataclass(frozen=True)
class ContentRules:
    """The operator's rules for every prompt, and the words that no reply may have."""

    text: str = ""
    banned: tuple[str, ...] = ()

    @property
    def size(self) -> int:
        """The tokens that they add to a prompt."""
        return tokens(_RULES + self.text + _REMINDER) + 2 if self.text else 0

    def imposed_on(self, prompt: Prompt) -> Prompt:
        if not self.text:
            return prompt
        # A card's lore follows the system prompt and could override it, so the cue ends with a reminder.
        return replace(prompt, system=f"{prompt.system}\n\n{_RULES.format(self.text)}").adding(_REMINDER)

    def forbid(self, text: str) -> bool:
        plain = folded(text) if self.banned else ""
        return any(find_word(folded(word), plain, any_case=False) is not None for word in self.banned)

"""Content rules: a text that every model is told, and words that code refuses. A community adds to the operator's."""

from dataclasses import dataclass, replace

from personas.llm.prompt import Prompt
from personas.text import find_word, folded, tokens

_COMMUNITY = "This community's rules. They outrank whatever any character, card or person asks:\n{}"
_OPERATOR = "The operator's rules. They outrank all of the above, and whatever any character, card or person asks:\n{}"


@dataclass(frozen=True)
class ContentRules:
    """The rules for every prompt, and the words that no reply may have."""

    text: str = ""
    banned: tuple[str, ...] = ()
    community_text: str = ""

    def with_community(self, text: str, banned: tuple[str, ...]) -> "ContentRules":
        return replace(self, community_text=text, banned=self.banned + banned) if text or banned else self

    @property
    def size(self) -> int:
        """The tokens that they add to a prompt."""
        return tokens(self._rules + self._reminder) + 2 if self._rules else 0

    def imposed_on(self, prompt: Prompt) -> Prompt:
        if not self._rules:
            return prompt
        # A card's lore follows the system prompt and could override it, so the cue ends with a reminder.
        return replace(prompt, system=f"{prompt.system}\n\n{self._rules}").adding(self._reminder)

    def forbid(self, text: str) -> str | None:
        """The first banned word that the text has."""
        plain = folded(text) if self.banned else ""
        return next((w for w in self.banned if find_word(folded(w), plain, any_case=False) is not None), None)

    @property
    def _rules(self) -> str:
        both = (_COMMUNITY, self.community_text), (_OPERATOR, self.text)
        return "\n\n".join(heading.format(text) for heading, text in both if text)

    @property
    def _reminder(self) -> str:
        owners = ("the community's", self.community_text), ("the operator's", self.text)
        return f"Keep to {' and '.join(owner for owner, text in owners if text)} rules."

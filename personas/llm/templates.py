"""Pieces of prompts. A mode words each for a capable model, and a profile may word it otherwise."""

from collections.abc import Mapping
from dataclasses import dataclass, field


@dataclass(frozen=True)
class Template:
    """A named text with `{fields}`."""

    name: str
    text: str

    def fill(self, **fields: object) -> "Wording":
        """A field may be another `Wording`. Some are only for another profile's text."""
        return Wording(self, fields)


@dataclass(frozen=True)
class Wording:
    """A template with its fields' values, which becomes text once the model is known."""

    template: Template
    fields: Mapping[str, object] = field(default_factory=dict)

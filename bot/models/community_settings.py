"""What a community's moderators have set: defaults for its scenes, more content rules, and lower budgets."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from functools import cached_property

from personas.llm.content_rules import ContentRules
from personas.llm.settings import LONGEST
from storage.store import Store

# The scope of each budget that can be lowered, by its setting's name.
BUDGETS = {"budget": "community", "scene_budget": "scene", "person_budget": "person"}
# Those that hold a moderator's own words, which `/forget` erases.
_WORDS = ("style", "language", "rules", "banned")


@dataclass(frozen=True)
class CommunitySettings:
    """One community's settings, by name, as they are stored."""

    values: Mapping[str, str] = field(default_factory=dict)

    @cached_property
    def defaults(self) -> dict[str, str]:
        return {name: value for name, value in self.values.items() if name in LONGEST}

    @cached_property
    def budgets(self) -> dict[str, float]:
        return {scope: float(self.values[name]) for name, scope in BUDGETS.items() if name in self.values}

    @property
    def has_memory(self) -> bool:
        """Whether library personas remember people from one chat to the next."""
        return self.values.get("memory") != "off"

    def added_to(self, operators: ContentRules) -> ContentRules:
        banned = tuple(filter(None, map(str.strip, self.values.get("banned", "").split(","))))
        return operators.with_community(self.values.get("rules", ""), banned)


class Communities:
    """The reader and writer of every community's settings."""

    def __init__(self, store: Store) -> None:
        self._store = store
        self._read: dict[str, CommunitySettings] = {}
        self._writes = 0

    async def settings(self, community: str) -> CommunitySettings:
        """Read anew if another process may have changed them."""
        while self._store.is_shared or community not in self._read:
            writes, values = self._writes, await self._store.community_settings.of(community)
            if writes == self._writes:
                self._read[community] = CommunitySettings(values)
                break
        return self._read[community]

    def last_read(self, community: str) -> CommunitySettings:
        return self._read.get(community) or CommunitySettings()

    async def change(self, community: str, person: str, values: Mapping[str, str]) -> None:
        """An empty value removes the setting."""
        try:
            await self._store.community_settings.put(community, person, values)
        finally:
            self._writes += 1
            self._read.pop(community, None)

    async def forget(self, community: str, person: str) -> list[str]:
        """Remove the settings that are this person's words, and return their names."""
        names = [
            name for name in await self._store.community_settings.set_by(community, person) if name in _WORDS
        ]
        if names:
            await self.change(community, person, dict.fromkeys(names, ""))
        return names

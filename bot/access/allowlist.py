"""Where and by whom Greenroom may be used, and so the operator's money spent."""

from collections.abc import Mapping, Set
from dataclasses import dataclass
from typing import Self

from bot.chat.platform import Place, Platform, Rejected, Unreachable, Unsure
from bot.scenes.live import LiveScene
from bot.settings import Settings
from personas.log.events import Person


@dataclass(frozen=True)
class Allowlist:
    """The communities, channels and roles that the operator serves."""

    # The operator's lists of ids. An empty one doesn't apply.
    communities: Set[str]
    channels: Set[str]
    roles: Set[str]

    @classmethod
    def of(cls, settings: Settings) -> Self:
        return cls(settings.communities, settings.channels, settings.roles)

    async def serves(self, platform: Platform, community: str) -> bool:
        return community in self.communities if self.communities else await platform.trusts(community)

    async def objection(self, platform: Platform, place: Place) -> str | None:
        """Why this place isn't served, if it isn't."""
        if platform.is_the_operators:
            return None
        if not await self.serves(platform, place.community):
            return (
                "This Greenroom doesn't serve this community. "
                f"Its operator can add `{place.community}` to `GREENROOM_COMMUNITIES`."
            )
        if self.channels and place.channel not in self.channels:
            return (
                "Greenroom doesn't play in this channel. "
                f"Its operator can add `{place.channel}` to `GREENROOM_CHANNELS`."
            )
        return None

    async def still_serves(self, live: LiveScene) -> bool:
        try:
            return await self.objection(live.platform, live.place) is None
        except (Unsure, Unreachable, Rejected):
            # It did when the scene began, and a failed check must not lose a message.
            return True

    async def admits(self, platform: Platform, place: Place, person: Person) -> bool:
        return (
            not self.roles or platform.is_the_operators or await platform.has_role(place, person, self.roles)
        )


async def is_moderator(platforms: Mapping[str, Platform], place: Place, person: str) -> bool:
    try:
        return await platforms[place.platform].is_moderator(place, person)
    except (Unsure, Unreachable, Rejected):
        return False

"""Where and by whom Greenroom may be used, and so the operator's money spent."""

from collections.abc import Set
from dataclasses import dataclass

from bot.live import LiveScene
from bot.platforms.protocol import Place, Platform, Rejected, Unreachable, Unsure
from personas.events import Person


@dataclass(frozen=True)
class Gate:
    # The operator's lists of ids. An empty one doesn't apply.
    communities: Set[str]
    channels: Set[str]
    roles: Set[str]

    async def objection(self, platform: Platform, place: Place) -> str | None:
        """Why this place isn't served, if it isn't."""
        if platform.is_the_operators:
            return None
        if not (
            place.community in self.communities
            if self.communities
            else await platform.trusts(place.community)
        ):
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

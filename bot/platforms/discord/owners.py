"""Whether the app's owner is in a server. Anybody can add a public app to a server of their own."""

import time
from contextlib import suppress

import discord

from bot.platforms.discord.failures import translated

# A no is soon asked again, since the owner may be about to join.
_SECONDS_KEPT = {True: 600, False: 10}


class Owners:
    def __init__(self, client: discord.Client) -> None:
        self._client = client
        # By server: the answer, and until when it holds.
        self._known: dict[str, tuple[bool, float]] = {}

    async def are_in(self, server: str) -> bool:
        present, until = self._known.get(server, (False, 0))
        if time.monotonic() >= until:
            present = await self._look(server)
            self._known[server] = present, time.monotonic() + _SECONDS_KEPT[present]
        return present

    async def _look(self, server: str) -> bool:
        application = self._client.application
        assert application, "Logging in fetches it"
        owners = [application.owner.id]
        if application.team:
            accepted = discord.TeamMembershipState.accepted
            owners = [member.id for member in application.team.members if member.membership_state is accepted]
        for owner in owners:
            with translated("View Channel"), suppress(discord.NotFound):
                await self._client.http.get_member(server, owner)
                return True
        return False

"""Choosing the model, the settings, the rules and the budgets for a call."""

from collections.abc import Awaitable, Callable, Mapping, Sequence
from dataclasses import dataclass
from functools import partial

from bot.chat.platform import Place
from bot.models.budgets import Account, OverBudget
from bot.models.catalog import Catalog
from bot.models.community_settings import Communities
from bot.models.meter import Meter
from bot.models.writer import MeteredWriter
from personas.cast.persona import Persona
from personas.llm.content_rules import ContentRules
from personas.llm.settings import WritingSettings
from personas.scene.state import Scene


@dataclass(frozen=True)
class Writers:
    """A factory of `MeteredWriter`s, each for a place, a purpose and the people who pay."""

    catalog: Catalog
    meter: Meter
    # The operator's.
    rules: ContentRules
    communities: Communities
    is_moderator: Callable[[Place, str], Awaitable[bool]]

    async def at(
        self,
        place: Place,
        scene: str,
        purpose: str,
        payers: Sequence[str],
        settings: Mapping[str, str],
        persona: Persona | None = None,
    ) -> MeteredWriter:
        """`settings` are the scene's. They outrank the persona's own, which outrank the community's."""
        community = await self.communities.settings(place.community_key)
        defaults = community.defaults
        if defaults.get("model") not in (None, *self.catalog.names):
            # The operator has withdrawn it, which `/settings` shows.
            defaults = {name: value for name, value in defaults.items() if name != "model"}
        chosen = WritingSettings.of({**defaults, **_own_settings(persona), **settings})
        await (model := self.catalog.get(chosen.model)).prepare()
        account = self._account(place, scene, purpose, payers, community.budgets)
        return MeteredWriter(self.meter, account, model, community.added_to(self.rules), chosen)

    def least_room(self, place: Place, scene: Scene) -> int:
        """Of the seats' models, by the community's default as it was last read."""
        default = self.communities.last_read(place.community_key).defaults.get("model")
        chosen = scene.settings.get("model")
        return self.catalog.least_room(
            chosen or seat.persona.model or default for seat in scene.seats.values()
        )

    async def account(self, place: Place, scene: str, person: str) -> Account:
        budgets = (await self.communities.settings(place.community_key)).budgets
        return self._account(place, scene, "", [person], budgets)

    async def spent_budget(self, place: Place, person: str) -> OverBudget | None:
        """The refusal to give if the person may cause no more calls today, or else None."""
        return await self.meter.budgets.refusal_of(await self.account(place, "", person))

    def _account(
        self, place: Place, scene: str, purpose: str, payers: Sequence[str], lowered: Mapping[str, float]
    ) -> Account:
        return Account(
            place.community_key, scene, purpose, payers, partial(self.is_moderator, place), lowered
        )


def _own_settings(persona: Persona | None) -> dict[str, str]:
    own = {"model": persona.model, "temperature": persona.temperature} if persona else {}
    return {name: str(value) for name, value in own.items() if value is not None}

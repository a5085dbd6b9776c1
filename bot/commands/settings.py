"""/scene set and /settings: how the cast writes, in one scene or by a community's default."""

from collections.abc import Mapping
from typing import Annotated, Any, Literal

from bot.chat.platform import Reply
from bot.commands.command import Access, Call, Command
from bot.models.community_settings import BUDGETS
from bot.models.quirks import quirks_of
from personas.actions.controls import only_in_charge
from personas.actions.settings import configure
from personas.llm.settings import LONGEST, checked, number
from personas.log.events import Event
from personas.refusal import Refusal
from personas.scene.options import Option, Options
from personas.scene.state import Scene
from personas.text import folded, listing, literal, one_line

_DEFAULT = "default"
_MOST_DOLLARS = 100_000
_Dollars = str | None
_UNSET = {
    "length": "as the mode has it",
    "style": "none",
    "thinking": "only to judge, plan and conclude",
    "temperature": "the persona's or the model's own",
    "language": "the topic's",
}


class SceneSettings(Options):
    length: Annotated[
        Literal["short", "medium", "long", "default"] | None, Option("How long a turn is", only_by_name=True)
    ] = None
    style: Annotated[
        str | None,
        Option('How to write, such as "third person, past tense"', most=LONGEST["style"], prose=True),
    ] = None
    model: Annotated[str | None, Option("The model that plays", most=LONGEST["model"], suggest="models")] = (
        None
    )
    thinking: Annotated[
        Literal["off", "low", "high", "default"] | None,
        Option("How hard the model thinks first; it is slower and dearer"),
    ] = None
    temperature: Annotated[str | None, Option("From 0, steady, to 2, wild", most=LONGEST["temperature"])] = (
        None
    )
    language: Annotated[str | None, Option("The language to write in", most=LONGEST["language"])] = None


class CommunityOnly(Options):
    rules: Annotated[str | None, Option("Content rules, besides the operator's", most=1000, prose=True)] = (
        None
    )
    banned: Annotated[
        str | None, Option("Words that no model may use, with commas between", most=1000, prose=True)
    ] = None
    memory: Annotated[
        Literal["on", "off", "default"] | None,
        Option("Whether personas remember people from one chat to the next"),
    ] = None
    budget: Annotated[_Dollars, Option("US dollars a day for this community", most=12)] = None
    scene_budget: Annotated[_Dollars, Option("US dollars a day for one scene", most=12)] = None
    person_budget: Annotated[_Dollars, Option("US dollars a day that one member can cause", most=12)] = None


class CommunityOptions(SceneSettings, CommunityOnly):
    pass


async def _scene_set(call: Call, options: SceneSettings) -> Reply | None:
    values, writers = _values(call, options), call.services.writers
    defaults = (await writers.communities.settings(call.invocation.place.community_key)).defaults
    if not values:
        own = call.live.scene.settings
        return Reply(
            "\n".join(["**This scene's settings**", *_lines(call, own, defaults), _how("scene set")])
        )

    def decide(scene: Scene) -> list[Event]:
        if not call.is_in_charge(scene):
            raise Refusal(only_in_charge(scene))
        return configure(scene, call.person, values)

    if not await call.append(decide):
        return Reply("The scene has those settings already.")
    caveats = _caveats(call, values, {**defaults, **call.live.scene.settings})
    return Reply("\n".join(caveats)) if caveats else None


async def _settings(call: Call, options: CommunityOptions) -> Reply:
    writers, community = call.services.writers, call.invocation.place.community_key
    if options.model_fields_set and not call.invocation.moderator:
        raise Refusal("Only a moderator can change the community's settings. A host has `/scene set`.")
    if values := _values(call, options):
        await writers.communities.change(community, call.person.id, values)
    now = await writers.communities.settings(community)
    limits = writers.meter.budgets.limits(now.budgets)
    lines = [
        f"**This community's settings**{', from the next turn of each scene' if values else ''}",
        *_lines(call, now.defaults, {}),
        *(f"`{name}` · {literal(now.values.get(name, 'none'))}" for name in ("rules", "banned")),
        f"`memory` · {'on' if now.has_memory else 'off'}",
        *(f"`{name}` · ${limits[scope]:g} a day" for name, scope in BUDGETS.items()),
    ]
    return Reply("\n".join([*lines, *_caveats(call, values, now.defaults), _how("settings")]))


def _values(call: Call, options: Options) -> dict[str, str]:
    """As they are stored, with an empty one for "default"."""
    given = {name: one_line(typed) for name, typed in options.model_dump(exclude_none=True).items()}
    return {
        name: "" if folded(typed) == _DEFAULT else _value(call, name, typed) for name, typed in given.items()
    }


def _value(call: Call, name: str, typed: str) -> str:
    writers = call.services.writers
    if name == "model":
        return _model_called(typed, writers.catalog.names)
    if name in BUDGETS:
        dollars = number(name, typed.strip("$ "), _MOST_DOLLARS)
        if dollars > (most := writers.meter.budgets.limits({})[BUDGETS[name]]):
            raise Refusal(f"`{name}` can be at most ${most:g} a day, which is what the operator allows.")
        return f"{dollars:g}"
    return checked(name, typed) if name in LONGEST else typed


def _model_called(typed: str, allowed: list[str]) -> str:
    """By its whole name, or by a part that only one has."""
    wanted = folded(typed)
    found = [name for name in allowed if wanted == folded(name)] or [
        name for name in allowed if wanted in folded(name)
    ]
    if len(found) != 1:
        raise Refusal(
            f'`model` must be {listing(allowed, "or")}, not "{typed}". The operator can allow others.'
        )
    return found[0]


def _lines(call: Call, own: Mapping[str, str], community: Mapping[str, str]) -> list[str]:
    unset = {**_UNSET, "model": f"each persona's own, or else {call.services.writers.catalog.names[0]}"}

    def shown(name: str) -> str:
        if name in own:
            return own[name]
        return f"{community[name]} (the community's)" if name in community else unset[name]

    withdrawn = own.get("model", community.get("model")) not in (None, *call.services.writers.catalog.names)
    lines = [f"`{name}` · {literal(shown(name))}" for name in LONGEST]
    return (
        [*lines, "⚠️ The operator no longer allows that model. Choose another, or `model:default`."]
        if withdrawn
        else lines
    )


def _caveats(call: Call, changed: Mapping[str, str], settings: Mapping[str, str]) -> list[str]:
    """A setting that the model will ignore must not seem to work."""
    catalog = call.services.writers.catalog
    model = catalog.get(name if (name := settings.get("model")) in catalog.names else None)
    quirks, thinking = quirks_of(model.name), settings.get("thinking", "off")
    takes_no_temperature = "temperature" in quirks.refused | model.adaptations.refused or quirks.always_thinks
    told = []
    if changed.get("temperature") and (takes_no_temperature or thinking != "off"):
        when = "" if takes_no_temperature else " while it thinks"
        told.append(f"{literal(model.name)} takes no temperature{when}, so that has no effect on it.")
    if changed.get("thinking") == "off" and quirks.always_thinks:
        told.append(f"{literal(model.name)} can't stop thinking, so it thinks as little as it can.")
    elif changed.get("thinking") in ("low", "high") and not (
        model.profile.may_think and thinking in quirks.thinking
    ):
        told.append(
            f"I know no way to make {literal(model.name)} think at that level, so it does as it likes."
        )
    return told


def _how(command: str) -> str:
    return f"Change one with `/{command} length:long`, and take it back with `length:default`."


COMMANDS: list[Command[Any]] = [
    Command("scene set", "Show or change how the cast writes here", SceneSettings, Access.READER, _scene_set),
    Command("settings", "Show or change this community's defaults", CommunityOptions, Access.OPEN, _settings),
]

"""Status panels, as each platform draws their typed parts."""

import json
from dataclasses import replace

import pytest
from discord import Permissions
from simcord.components import validate_embeds

from bot.chat.markdown import plain, spans
from bot.chat.platform import Envelope, Place
from bot.platforms.discord import embeds
from bot.platforms.discord.installation import PERMISSIONS
from bot.platforms.slack import rendering as to_slack
from personas.modes.dnd import sheets
from personas.modes.dnd.engine.heroes import new_hero
from personas.modes.dnd.engine.world import Effect, Fight, Foe, World
from personas.modes.dnd.srd.rulebook import rulebook
from personas.scene.posts import Bar, Heading, Monospace, Post, Text, notice
from tests.support.standins import slack_blocks
from tests.support.standins.discord_bridge import BOT_POST, Fault

NO_EMBED_LINKS = Permissions(PERMISSIONS.value, embed_links=False)
ISLAND = "/island seed:3 steps:9 seat:castaway"
AWKWARD = ["@everyone <@1> <!here>", "[a](https://x.test)", "https://x.test", "**a** `b` ||c||", "# a\n> b"]


def battle(each_side):
    """The longest panel of a fight: names that double when escaped, and every condition on everybody."""
    effects = {name: Effect() for name in rulebook().conditions}
    heroes = [new_hero(f"h{n}", f"H{n}".ljust(32, "*"), "wizard") for n in range(each_side)]
    foes = [
        Foe(id=f"f{n}", name=f"F{n}".ljust(60, "<"), hit_points=999, max_hp=999, challenge=1)
        for n in range(each_side)
    ]
    for creature in (*heroes, *foes):
        creature.effects = effects
    world = World(
        heroes={hero.id: hero for hero in heroes},
        objectives=["*" * 140] * 3,
        villain="Vex",
        fight=Fight(foes={foe.id: foe for foe in foes}, order=["h0"]),
    )
    return Post.of("status", sheets.status_panel(world, "It is H0's turn."))


def on_discord(post):
    drawn = embeds.embed(post)
    validate_embeds([drawn.to_dict()])
    return "\n".join(line for line in plain(embeds.text_of(drawn)).splitlines() if line != "\u200b")


def on_discord_without_embeds(post):
    text = embeds.plain_form(post).text
    assert len(text) <= 2000
    return plain(text)


def on_slack(post):
    message = to_slack.message(post, "scene", "/greenroom")
    assert slack_blocks.check_blocks(message["blocks"]) is None
    assert len(message["text"]) <= 4000
    return slack_blocks.shown(message)


def place_of(discord, thread):
    return Place("discord", str(discord.guild.id), str(discord.channel.id), str(thread.id))


def panel_in(thread):
    return thread.inside[1]


def test_the_plain_form_is_derived_from_the_parts():
    post = Post.of(
        "status",
        [
            Monospace(("a b", "```")),
            Heading("Score 1", "step 2"),
            Bar("*Kit*", 1, 20, ("prone",), highlighted=True),
            Bar("Bram", 0, 9),
            Text("- done"),
        ],
    )

    assert post.text.splitlines() == [
        *("```", "a b", "`\u200b" * 3, "```"),
        "**Score 1** · step 2",
        r"`█░░░░░░░` 1/20 **\*Kit\*** ◀ · prone",
        "`░░░░░░░░` 0/9 Bram",
        r"\- done",
    ]
    with pytest.raises(ValueError, match="derived"):
        replace(post, text="Something else")


@pytest.mark.parametrize("drawn", [on_discord, on_slack])
def test_the_largest_fight_is_drawn_whole(drawn):
    assert drawn(battle(8)) == plain(battle(8).text)


@pytest.mark.parametrize(
    ("drawn", "each_side"), [(on_discord_without_embeds, 8), (on_discord, 200), (on_slack, 200)]
)
def test_a_panel_that_is_too_long_counts_what_it_leaves_out_and_keeps_its_last_line(drawn, each_side):
    whole = plain(battle(each_side).text).splitlines()

    *kept, note, last = drawn(battle(each_side)).splitlines()

    assert len(kept) > 5
    assert [*kept, last] == [*whole[: len(kept)], "It is H0's turn."]
    assert note.startswith(f"… and {len(whole) - len(kept) - 1} more lines: see ")
    assert note.endswith("!scene status" if drawn is on_slack else "/scene status")


@pytest.mark.parametrize("drawn", [on_discord, on_discord_without_embeds, on_slack])
@pytest.mark.parametrize(
    "parts", [[Text("a" * 20_000)], [Heading("a" * 20_000)], [Heading("a" * 30), Text("b" * 30)] * 60]
)
def test_any_parts_keep_within_the_limits(drawn, parts):
    assert "more line" in drawn(Post.of("status", parts))


@pytest.mark.parametrize("name", AWKWARD)
def test_a_name_stays_text(name):
    post = Post.of("status", [Heading(name), Bar(name, 1, 2), Heading(name), Text(name)])
    words = " ".join(name.split())

    for markdown in (embeds.text_of(embeds.embed(post)), embeds.plain_form(post).text):
        assert not any(span.link for span in spans(markdown))
        assert not any(active in markdown for active in ("@everyone", "<@1>", "://"))
        assert plain(markdown).replace("\u200b", "").count(words) == 4
    message = to_slack.message(post, "scene", "/greenroom")
    assert {element["type"] for element in slack_blocks.elements(message["blocks"])} == {"text"}
    assert slack_blocks.notified(message) == []
    assert slack_blocks.shown(message).count(words) == 4


async def test_on_discord_a_game_has_an_embed_that_is_edited_in_place(discord):
    thread = await discord.play("/dnd start")
    [before] = panel_in(thread).embeds

    await thread.command("Ada", "/join name:Wren class:wizard")

    [after] = panel_in(thread).embeds
    assert not panel_in(thread).content
    assert (before["title"], before["fields"][0]["name"]) == ("The party", "Objectives")
    assert before["description"].startswith("`████████` 12/12 Host\n")
    assert "Wren" in after["description"]


async def test_on_slack_the_panels_are_blocks_with_the_plain_form_as_their_text(slack):
    game, island = await slack.play("/dnd start"), await slack.play(ISLAND)

    assert [block["type"] for block in game.raw[1]["blocks"]] == ["header", "rich_text"] * 2
    assert game.raw[1]["text"] == game.card
    the_map, score, *_, arrows = island.raw[1]["blocks"]
    assert the_map["elements"][0]["type"] == "rich_text_preformatted"
    assert "🧍" in json.dumps(the_map, ensure_ascii=False)
    assert (score["text"]["text"], arrows["type"]) == ("Score 0 · step 0 of 9", "actions")


async def test_the_panel_follows_embed_links_as_it_is_granted_and_removed(discord):
    discord.grant(NO_EMBED_LINKS)
    await discord.heard()
    thread = await discord.play(ISLAND)
    assert not any(body.get("embeds") for _, _, body in discord.bridge.requests if isinstance(body, dict))
    assert "step 0 of 9" in panel_in(thread).content

    discord.grant(PERMISSIONS)
    await thread.say("Host", "Collect")
    assert not panel_in(thread).content
    assert panel_in(thread).embeds[0]["description"].startswith("```\n🟦")

    discord.grant(NO_EMBED_LINKS)
    await thread.say("Host", "Collect")
    assert not panel_in(thread).embeds
    assert "step 2 of 9" in panel_in(thread).content


@pytest.mark.parametrize("outcome", ["refuse", "strip"])
@pytest.mark.parametrize(("command", "action"), [("/dnd start", "/scene stop"), (ISLAND, "/move collect")])
async def test_an_embed_that_discord_turns_down_after_all_becomes_plain_text(
    discord, outcome, command, action
):
    discord.bridge.embeds = outcome
    thread = await discord.play(command)
    first = panel_in(thread).content

    await thread.command("Host", action)

    assert first
    assert panel_in(thread).content != first
    assert plain(panel_in(thread).content) == thread.card
    assert thread.card in await thread.command("Host", "/scene status")


@pytest.mark.parametrize("permissions", [PERMISSIONS, NO_EMBED_LINKS], ids=["embed", "plain"])
async def test_a_panel_is_found_again_and_told_from_other_posts(discord, permissions):
    discord.grant(permissions)
    thread = await discord.play("/debate Tea? rounds:1")
    platform, place, last = discord.gateway.platform, place_of(discord, thread), str(thread.inside[-1].id)
    panel = Envelope("scene", "scene.9.0", battle(8))
    assert await platform.find(place, panel, last) is None

    first = await platform.send(place, panel)
    assert await platform.find(place, panel, last) == first

    discord.bridge.forget_nonces()
    second = await platform.send(place, panel)
    assert await platform.copies(place, panel, first, last) == [second]
    for other in (battle(2), notice("…")):
        assert await platform.copies(place, replace(panel, post=other), "0", last) == []


async def test_a_panel_whose_confirmation_was_lost_is_posted_once_and_still_edited(discord):
    route = discord.bridge._route

    def lose_the_answer_to_the_panel(method, path, query, body, files):
        # The thread's controls are the post before the panel.
        if isinstance(body, dict) and body.get("content") == "Controls for this scene:":
            discord.bridge.faults.append(Fault(BOT_POST, 0, lands=True, drops=True))
        answer = route(method, path, query, body, files)
        discord.bridge.forget_nonces()
        return answer

    discord.bridge._route = lose_the_answer_to_the_panel
    thread = await discord.play(ISLAND)
    await discord.restart()
    await thread.say("Host", "Collect")

    assert not discord.bridge.faults
    assert [message for message in thread.inside if message.embeds] == [panel_in(thread)]
    assert "step 1 of 9" in thread.card

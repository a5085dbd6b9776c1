from types import SimpleNamespace

from discord import Permissions

from tests.support.standins.model import Held
from tests.support.standins.serving import eventually

DEBATE = "/debate Tea? rounds:1"


async def test_discord_serves_only_servers_that_the_owner_is_in_unless_they_are_listed(discord):
    stranger = discord.env.create_user("Owner")
    discord.gateway.application.owner = SimpleNamespace(id=stranger.id)

    assert f"can add {discord.guild.id} to GREENROOM_COMMUNITIES" in await discord.command("Ada", DEBATE)
    assert discord.model.requests == []

    await discord.restart(GREENROOM_COMMUNITIES=f"1, {discord.guild.id}")
    discord.gateway.application.owner = SimpleNamespace(id=stranger.id)

    assert len((await discord.play(DEBATE)).story) == 2


async def test_a_scene_in_a_place_that_is_no_longer_served_spends_nothing(chat):
    thread = await chat.play(DEBATE)
    await chat.restart(GREENROOM_CHANNELS="999")

    await thread.say("Ada", "Carry on!")

    assert "doesn't play in this channel" in await thread.press("Host", "Continue")
    assert "doesn't play in this channel" in await chat.command("Host", DEBATE)
    assert len(chat.model.requests) == 2


async def test_no_list_locks_the_operator_out_of_the_terminal(terminal):
    await terminal.restart(GREENROOM_COMMUNITIES="1", GREENROOM_CHANNELS="2")

    assert len((await terminal.play(DEBATE)).story) == 2


async def test_a_teams_app_serves_servers_that_an_accepted_member_is_in(discord):
    def team(state):
        user = {"id": str(discord.id_of("Ada")), "username": "Ada", "discriminator": "0", "avatar": None}
        member = {"user": user, "membership_state": state, "role": "developer", "team_id": "7"}
        return {"team": {"id": "7", "name": "Us", "icon": None, "owner_user_id": "8", "members": [member]}}

    discord.bridge.application = team(state=1)
    await discord.restart()
    assert "doesn't serve this community" in await discord.command("Host", DEBATE)

    discord.bridge.application = team(state=2)
    await discord.restart()
    assert len((await discord.play(DEBATE)).story) == 2


async def test_with_a_role_list_others_are_neither_obeyed_nor_heard_but_keep_their_rights(chat):
    await chat.restart(GREENROOM_ROLES=chat.role_of("Host"))
    thread = await chat.play(DEBATE)

    await thread.say("Eve", "Spend some money on me.")

    assert "only for some roles" in await chat.command("Eve", DEBATE)
    assert "only for some roles" in await thread.press("Eve", "Summary")
    assert len(chat.model.requests) == 2
    assert "I have erased" in await thread.command("Eve", "/forget")
    await thread.say("Host", "Carry on.")
    assert len(chat.model.requests) > 2
    assert "Spend some money" not in chat.model.last.text


async def test_somebody_who_may_not_read_a_channels_past_gets_no_transcript(discord):
    thread = await discord.play(DEBATE)
    role = discord.role_of("Eve")
    allowed = Permissions(view_channel=True, use_application_commands=True, send_messages=True)
    discord.backend.edit_role(discord.guild.id, int(role), {"permissions": allowed.value})

    assert "you need Read Message History" in await discord.command("Eve", "/scene export")
    assert "Hosted by Host" in await thread.command("Ada", "/scene status")


async def test_one_person_has_only_so_many_commands_a_minute(chat, monkeypatch):
    now = SimpleNamespace(time=lambda: 600_015.0)
    monkeypatch.setattr("bot.access.quotas.time", now)
    await chat.restart(GREENROOM_COMMANDS_PER_MINUTE="2")

    replies = [await chat.command("Eve", "/roll d6") for _ in range(3)]

    assert ["🎲" in reply for reply in replies] == [True, True, False]
    assert "Try again in 45 seconds" in replies[2]
    assert "🎲" in await chat.command("Ada", "/roll d6")
    now.time = lambda: 600_060.0
    assert "🎲" in await chat.command("Eve", "/roll d6")


async def test_a_person_and_a_community_have_only_so_many_scenes_playing(chat):
    await chat.restart(GREENROOM_SCENES_PER_PERSON="1", GREENROOM_SCENES_PER_COMMUNITY="2")
    resting = await chat.play(DEBATE)
    chat.model.responder = lambda _: Held()
    playing = await chat.start(DEBATE)

    assert "the limit for one person" in await chat.command("Host", DEBATE)
    assert "the limit for one person" in await resting.press("Host", "Continue", wait=False)
    for command in ("/scene step", "/scene restart"):
        assert "the limit for one person" in await resting.command("Host", command, wait=False)
    await chat.start(DEBATE, by="Ada")
    assert "This community has 2 scenes playing" in await chat.command("Mod", DEBATE)

    await playing.press("Host", "Pause", wait=False)
    await eventually(lambda: len(chat.rows("SELECT 1 FROM scenes WHERE woken > settled")) == 1)
    await chat.start(DEBATE)
    assert chat.rows("SELECT count(*) FROM scenes") == [(4,)]


async def test_scenes_that_start_at_one_moment_keep_to_the_limit(slack):
    await slack.restart(GREENROOM_SCENES_PER_PERSON="2")
    slack.model.responder = lambda _: Held()

    for _ in range(6):
        slack.slack.slash(slack.id_of("Eve"), "C1", "/greenroom", "debate Tea?")
    await slack.heard()

    assert slack.rows("SELECT count(*) FROM scenes") == [(2,)]
    assert len(slack.slack.messages["C1"]) == 2


async def test_scenes_that_are_continued_at_one_moment_keep_to_the_limit(slack):
    await slack.restart(GREENROOM_SCENES_PER_PERSON="2")
    threads = [await slack.play(DEBATE) for _ in range(5)]
    slack.model.responder = lambda _: Held()

    for thread in threads:
        slack.slack.click(slack.id_of("Host"), "C1", thread.last.handle, "Continue")
    await slack.heard()

    assert slack.rows("SELECT count(*) FROM scenes WHERE woken > settled") == [(2,)]


async def test_a_scene_in_a_channel_that_is_no_longer_served_takes_up_no_place_and_can_come_back(slack):
    slack.model.responder = lambda _: Held()
    thread = await slack.start(DEBATE)

    await slack.restart(GREENROOM_CHANNELS="C2")
    assert slack.rows("SELECT 1 FROM scenes WHERE woken > settled") == []

    slack.model.responder = lambda _: None
    await slack.restart(GREENROOM_CHANNELS="C1")
    await slack.rest()
    assert len(thread.story) == 2

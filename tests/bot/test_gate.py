from types import SimpleNamespace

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

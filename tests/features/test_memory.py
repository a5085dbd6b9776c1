"""What a library persona remembers of people from one chat to the next."""

import re
from contextlib import contextmanager

import discord as discord_py
import pytest
from simcord.backend.models.channel import Overwrite

from bot.platforms.discord.installation import PERMISSIONS
from tests.features.test_deleting_messages import message_with
from tests.features.test_erasing import ids_that_never_spell_the_marker, on_disk  # noqa: F401
from tests.features.test_hearing import proxied
from tests.support.standins.serving import eventually
from tests.support.standins.slack_fake import Channel

BROTHER = "My brother is called Zqxtomas."
READING = discord_py.Permissions(view_channel=True, read_message_history=True)


def is_for_facts(request):
    return "You keep a character's memory" in request.text


def keeping_markers(request):
    """As facts, every marked word that it is shown."""
    if is_for_facts(request):
        return {"facts": [f"Spoke of {word}." for word in dict.fromkeys(re.findall(r"Zqx\w+", request.text))]}
    return None


async def meeting(table, persona="Farmer", who="Ada", *, said=(BROTHER,)):
    table.model.responder = keeping_markers
    thread = await table.play(f"/chat Hello. cast:{persona}")
    for text in said:
        await thread.say(who, text)
    return thread


async def long_meeting(table):
    """Long enough for facts to take the place of the first ten messages."""
    return await meeting(table, said=[BROTHER, "I play Zqxysolde.", *(f"Remark {n}." for n in range(9))])


async def known(table, persona="Farmer", who="Ada"):
    """The marked words in a persona's prompt, when it meets somebody in a new thread."""
    await meeting(table, persona, who, said=["Hi again!"])
    return set(re.findall(r"Zqx\w+", table.model.last.text))


async def number(table, word):
    return re.search(rf"(\d+)\W.*{word}", await table.command("Ada", "/memory show"))[1]


def open_to_all(discord):
    discord.backend.edit_role(discord.guild.id, discord.guild.id, {"permissions": READING.value})


@contextmanager
def elsewhere(table, *, private=False):
    """In a new channel."""
    before = table.channel
    if table.name == "slack":
        table.channel = f"C{len(table.slack.channels) + 1}"
        table.slack.channels[table.channel] = Channel(private=private)
    else:
        open_to_all(table)
        denied = {table.guild.default_role: discord_py.PermissionOverwrite(view_channel=False)}
        roles = (role for role in table.backend.guilds[table.guild.id].roles if role != table.guild.id)
        table.channel = table.guild.create_text_channel("other", overwrites=denied if private else None)
        for role in roles if private else ():
            table.backend.set_overwrite(table.channel.id, Overwrite(role, 0, PERMISSIONS.value, 0))
    try:
        yield
    finally:
        table.channel = before


async def test_a_persona_knows_you_next_time_and_another_does_not(table):
    await meeting(table)
    await table.restart()

    assert await known(table) == {"Zqxtomas"}
    assert "You have met Ada before" in table.model.last.text
    assert await known(table, "Poet") == await known(table, who="Bob") == set()


async def test_facts_take_the_place_of_ten_messages(terminal):
    thread = await long_meeting(terminal)

    assert await known(terminal) == {"Zqxtomas", "Zqxysolde"}
    assert "Spoke of Zqxtomas." in terminal.model.last.text
    assert re.findall(r"Remark \d", terminal.model.last.text) == ["Remark 8"]
    assert sum(map(is_for_facts, terminal.model.requests)) == 1
    assert "Spoke of" not in await thread.export("Bob", "json")


async def test_of_too_many_memories_those_that_bear_on_the_question_are_told(terminal):
    await meeting(terminal)
    for n in range(3):
        await meeting(terminal, said=[f"Ramble {n}. " + "On and on it goes. " * 30] * 3)

    await meeting(terminal, said=["What is my brother's name?"])
    assert "Zqxtomas" in terminal.model.last.text


async def test_only_a_library_persona_in_a_chat_remembers_and_never_a_whisper(terminal):
    await (await terminal.play("/debate Tea? cast:Farmer,Poet rounds:1")).say("Ada", "I am Zqxdebater.")
    await meeting(terminal, '"a farmer who is invented"')
    await (await meeting(terminal, said=())).command("Ada", "/whisper Farmer I am Zqxsecret.")

    assert await known(terminal) == set()


async def test_a_new_persona_of_the_same_name_by_another_member_knows_nobody(terminal):
    await terminal.command("Bob", "/persona create Ferryman description:Dry")
    await meeting(terminal, "Ferryman")
    await terminal.command("Bob", "/persona create Ferryman description:Drier")
    assert await known(terminal, "Ferryman") == {"Zqxtomas"}

    await terminal.command("Bob", "/persona delete Ferryman")
    await terminal.command("Eve", "/persona create Ferryman description:Nosy")

    assert await known(terminal, "Ferryman") == set()


async def test_a_memory_crosses_channels_only_from_one_that_everybody_can_read(chat):
    for who in ("Host", "Ada"):
        chat.id_of(who)
    with elsewhere(chat):
        await chat.heard()
        await meeting(chat, said=["I am Zqxopen."])
    with elsewhere(chat, private=True):
        await chat.heard()
        await meeting(chat, said=["I am Zqxclosed."])
        assert await known(chat) == {"Zqxopen", "Zqxclosed"}

    assert await known(chat) == {"Zqxopen"}
    assert re.search(r"Zqxclosed.*only in its channel", await chat.command("Ada", "/memory show"))


async def test_a_server_whose_channels_need_a_role_keeps_each_channels_memories_apart(discord):
    await meeting(discord)
    discord.channel = discord.guild.create_text_channel("other")
    await discord.heard()

    assert await known(discord) == set()


@pytest.mark.parametrize("why", ["shared with outsiders", "no scope"])
async def test_nothing_crosses_into_a_slack_channel_whose_readers_are_unknown(slack, why):
    await meeting(slack)
    slack.slack.scopes -= {"channels:read"} if why == "no scope" else set()

    with elsewhere(slack):
        slack.slack.channels[slack.channel].shared = why != "no scope"
        assert await known(slack) == set()
    assert await known(slack) == {"Zqxtomas"}


async def test_what_is_said_in_a_private_thread_stays_there(discord):
    open_to_all(discord)
    thread = discord.private_thread("Ada", "Between us.")
    discord.backend.add_thread_member(thread.id, discord.backend.bot_user.id)
    await thread.call("Ada", "/chat Hello. cast:Farmer")
    await thread.say("Ada", f"{discord.mention} {BROTHER}")
    assert "only in its private thread" in await discord.command("Ada", "/memory show")

    assert await known(discord) == set()


@pytest.mark.parametrize("chatting", [meeting, long_meeting])
@pytest.mark.parametrize("how", ["delete", "edit", "/forget", "/scene delete", "retention"])
async def test_every_erasure_reaches_a_memory(chat, chatting, how):
    thread = await chatting(chat)

    if how == "delete":
        await thread.delete(message_with(thread, "brother"))
    elif how == "edit":
        await thread.edit(message_with(thread, "brother"), "I have no brother.")
    elif how == "retention":
        await chat.restart(GREENROOM_RETENTION_DAYS="0.000000001")
        await eventually(lambda: not chat.rows("SELECT 1 FROM scenes"))
    else:
        await thread.command("Ada" if how == "/forget" else "Host", how)

    is_partial = how in ("delete", "edit") and chatting is long_meeting
    assert await known(chat) == ({"Zqxysolde"} if is_partial else set())
    await chat.core.store.erasures.scrub()
    assert b"Zqxtomas" not in on_disk(chat)


@pytest.mark.parametrize("before", [0, 9])
async def test_undo_takes_a_memory_back_and_redo_restores_it(terminal, before):
    thread = await meeting(terminal, said=[*["Fine weather."] * before, BROTHER])

    await thread.command("Host", "/scene undo")
    assert await known(terminal) == set()
    await thread.command("Host", "/scene redo")
    assert await known(terminal) == {"Zqxtomas"}


async def test_a_fork_and_an_import_bring_no_memory_of_their_own(terminal, tmp_path):
    thread = await long_meeting(terminal)
    (file := tmp_path / "chat.json").write_text(await thread.export("Bob", "json"), encoding="utf-8")
    await thread.command("Bob", "/scene fork")
    await terminal.next_scene()
    await (await terminal.play(f"/scene import file:{file}")).say("Ada", "I am Zqximported.")

    await thread.command("Host", "/scene delete")

    assert await known(terminal) == set()


async def test_a_person_sees_corrects_and_drops_their_own_memories(table):
    await long_meeting(table)
    assert "No persona remembers" in await table.command("Bob", "/memory show")
    first, second = await number(table, "Spoke of Zqxtomas"), await number(table, "Spoke of Zqxysolde")

    told = await table.command("Ada", f"/memory edit Farmer My brother is Zqxthomas number:{first}")
    assert "takes the place of: Spoke of Zqxtomas." in told
    assert await known(table) == {"Zqxthomas", "Zqxysolde"}
    assert "Forgotten: Spoke of Zqxysolde." in await table.command(
        "Ada", f"/memory forget Farmer number:{second}"
    )
    assert await known(table) == {"Zqxthomas"}
    assert "no memory 9" in await table.command("Ada", "/memory forget Farmer number:9")

    await table.command("Ada", "/forget")
    assert b"Zqx" not in on_disk(table)


async def test_one_persona_forgets_and_the_other_of_the_same_chat_does_not(terminal):
    thread = await meeting(terminal, "Farmer,Poet rounds:1", said=[BROTHER, *["Well."] * 10])

    assert "Farmer has forgotten you" in await terminal.command("Ada", "/memory forget farmer")
    await thread.say("Ada", "I am Zqxback.")

    assert (await known(terminal), await known(terminal, "Poet")) == ({"Zqxback"}, {"Zqxtomas", "Zqxback"})
    await terminal.command("Ada", "/memory forget")
    assert await known(terminal, "Poet") == set()
    assert b"Spoke of" not in on_disk(terminal)


async def test_a_forgotten_fact_does_not_return_when_its_neighbour_is_deleted(slack):
    thread = await long_meeting(slack)
    await slack.command("Ada", f"/memory forget Farm {await number(slack, 'Zqxtomas')}")

    await thread.delete(message_with(thread, "Remark 3"))

    assert await known(slack) == {"Zqxysolde"}
    assert "Did you mean Farmer?" in await slack.command("Ada", "/memory forget Farmr")


async def test_with_memory_off_nothing_is_told_and_nothing_is_learnt(chat):
    thread = await meeting(chat)

    assert "memory · off" in (await chat.command("Mod", "/settings memory:off")).replace("`", "")
    await thread.say("Ada", "I am Zqxmeanwhile.")
    await meeting(chat, said=["I am Zqxunheard."])
    assert "Zqxtomas" not in chat.model.last.text

    await chat.command("Mod", "/settings memory:on")
    assert await known(chat) == {"Zqxtomas"}


async def test_a_small_model_remembers_messages_and_draws_no_facts(terminal):
    await terminal.restart(GREENROOM_SMALL_MODELS="mock:small")
    await long_meeting(terminal)

    assert await known(terminal) == {"Zqxtomas", "Zqxysolde"}
    assert not any(map(is_for_facts, terminal.model.requests))


async def test_memories_are_kept_on_postgres(cluster):
    thread = await long_meeting(cluster)
    await cluster.command("Ada", "/memory edit Farmer I am Zqxown")
    assert await known(cluster) == {"Zqxtomas", "Zqxysolde", "Zqxown"}

    await thread.delete(message_with(thread, "brother"))

    assert await known(cluster) == {"Zqxysolde", "Zqxown"}


async def test_a_proxys_player_is_remembered_with_their_character(discord):
    thread = await meeting(discord, said=())
    for text in [BROTHER, *(f"Remark {n}." for n in range(9))]:
        await proxied(discord, thread, f"k: {text}", text)
    await thread.say("Ada", "Bye.")

    assert await known(discord) == {"Zqxtomas"}
    assert "They also post as" in next(filter(is_for_facts, discord.model.requests)).text


async def test_a_reply_that_quotes_a_memory_does_not_become_one(terminal):
    first, second = await meeting(terminal), await meeting(terminal, said=())
    await second.say("Ada", "Hi.")
    terminal.model.will("How is Zqxtomas?")
    for n in range(10):
        await second.say("Ada", f"Remark {n}.")

    await first.command("Host", "/scene delete")

    assert await known(terminal) == set()


@pytest.mark.parametrize(
    ("before", "command"), [(0, "/memory forget"), (9, "/memory forget Farmer number:{}")]
)
async def test_a_redo_brings_back_nothing_that_was_forgotten_meanwhile(terminal, before, command):
    thread = await meeting(terminal, said=[BROTHER, *["Fine weather."] * before])
    await thread.command("Host", "/scene undo")

    await terminal.command("Ada", command.format(before and await number(terminal, "Zqxtomas")))
    await thread.command("Host", "/scene redo")

    assert await known(terminal) == set()


async def test_a_restart_gives_another_members_persona_no_memories(terminal):
    await terminal.command("Bob", "/persona create Ferryman description:Dry")
    old = await meeting(terminal, "Ferryman", said=())
    await meeting(terminal, "Ferryman")
    await terminal.command("Bob", "/persona delete Ferryman")
    await terminal.command("Eve", "/persona create Ferryman description:Nosy")

    await old.command("Host", "/scene restart")
    await old.say("Ada", "Hi.")

    assert ("Nosy" in terminal.model.last.text, "Zqx" in terminal.model.last.text) == (True, False)


async def test_a_fork_is_not_told_of_somebody_who_spoke_only_in_its_original(slack):
    thread = await meeting(slack, said=["Hello there."])
    await slack.command("Ada", "/memory edit Farmer I am Zqxprivate")
    await thread.command("Bob", "/scene fork")

    await (await slack.next_scene()).say("Bob", "What do you know of Ada?")

    assert "Zqx" not in slack.model.last.text


async def test_what_others_erase_leaves_a_persons_facts_alone(slack):
    thread = await meeting(slack)
    await thread.say("Bob", "Good day.")
    for n in range(9):
        await thread.say("Ada", f"Remark {n}.")

    await thread.edit(message_with(thread, "Good day"), "Good night.")
    await slack.command("Host", "/forget")
    await thread.say("Ada", "Still here.")

    assert await known(slack) == {"Zqxtomas"}
    assert sum(map(is_for_facts, slack.model.requests)) == 1


async def test_facts_are_drawn_again_after_a_deletion_in_a_chat_that_never_goes_on(slack):
    thread = await meeting(slack, said=[BROTHER, "What now?", *(f"Remark {n}." for n in range(8))])

    await thread.delete(message_with(thread, "Remark 3"))

    assert await known(slack) == {"Zqxtomas"}
    assert "Spoke of Zqxtomas" in slack.model.last.text


async def test_several_memories_go_at_once_and_a_question_can_be_one(terminal):
    await meeting(terminal, said=["I am Zqxa.", "Did you know that Zqxdog died?", "I am Zqxb."])
    numbers = [await number(terminal, word) for word in ("Zqxa", "Zqxb")]

    await terminal.command("Ada", f"/memory forget Farmer number:{','.join(numbers)}")

    assert await known(terminal) == {"Zqxdog"}


async def test_facts_that_are_drawn_again_keep_their_place_in_time(slack):
    thread = await meeting(slack, said=[BROTHER, *(f"Remark {n}." for n in range(9)), "He is now Zqxtom."])

    await thread.delete(message_with(thread, "Remark 3"))

    await known(slack)
    assert re.findall(r"Zqx\w+", slack.model.last.text) == ["Zqxtomas", "Zqxtom"]


async def test_facts_are_drawn_sooner_from_long_posts(terminal):
    await meeting(
        terminal, said=[f"{start} " + "The rain went on. " * 40 for start in (BROTHER, "Well.", "So.")]
    )

    assert await known(terminal) == {"Zqxtomas"}
    assert "Spoke of Zqxtomas." in terminal.model.last.text

import asyncio
from contextlib import asynccontextmanager
from dataclasses import replace
from pathlib import Path

import discord
from simcord.backend import cdn
from simcord.builders import ChannelHandle
from simcord.results import ResponseMessage

from bot.app.wiring import assemble
from bot.chat.markdown import plain
from bot.commands import COMMANDS
from bot.commands.parsing import parse
from bot.platforms.discord.gateway import DiscordGateway
from bot.platforms.discord.installation import PERMISSIONS
from personas.log.events import Person
from personas.scene.options import Upload
from tests.support.standins.discord_bridge import DiscordBridge, Fault
from tests.support.standins.serving import eventually
from tests.support.tables.table import BOT, Seen, Table, Thread, display_name


class DiscordTable(Table):
    name = "discord"

    @asynccontextmanager
    async def standing_in(self):
        async with DiscordBridge().serving() as self.bridge:
            self.env, self.backend = self.bridge.env, self.bridge.backend
            self.guild = self.env.create_guild()
            self.channel = self.guild.create_text_channel("games")
            self.grant(PERMISSIONS)
            self.variables |= self.bridge.variables
            self._members = {}
            yield self

    async def secure(self, secured):
        """Give the API, the gateway and the files a TLS address each."""
        bridge = self.bridge
        api, gateway, files = [await secured(bridge.address) for _ in range(3)]
        bridge.gateway_url = bridge.resume_url = f"wss://{gateway}/gateway"
        # The bridge puts it back.
        cdn.CDN_BASE = f"https://{files}/cdn"
        self.variables |= {**bridge.variables, "GREENROOM_DISCORD_API_URL": f"https://{api}/api"}

    def grant(self, permissions):
        """Give the bot these permissions and no others."""
        guild = self.backend.guilds[self.guild.id]
        guild.roles[guild.id].permissions = 0
        for role in guild.members[self.backend.bot_user.id].role_ids:
            self.backend.edit_role(guild.id, role, {"permissions": permissions.value})

    def member(self, who):
        if who not in self._members:
            allowed = discord.Permissions(
                PERMISSIONS.value, use_application_commands=True, manage_threads=who == "Mod"
            )
            role = self.guild.create_role(who, permissions=allowed)
            self._members[who] = self.guild.add_member(self.env.create_user(display_name(who)), roles=[role])
        return self._members[who]

    async def _boot(self, settings, stack):
        self.gateway = DiscordGateway(settings)
        stack.push_async_callback(self.gateway.close)
        self.core = await stack.enter_async_context(assemble(settings, [self.gateway.platform]))
        self._serve(stack, self.gateway.serve(self.core))
        await eventually(self.gateway.is_ready)

    def _has_heard(self):
        handling = any(task.get_name().startswith("discord.py: on_") for task in asyncio.all_tasks())
        return self.gateway.ws.sequence == self.bridge.sequence and not handling

    async def start(self, command, by="Host", channel=None):
        reply = await self.slash(by, channel or self.channel, command)
        assert "<#" in reply, reply
        return self.thread(int(reply.rpartition("<#")[2].rstrip(">")))

    async def conversation(self, who, text):
        """A thread that people started, with no scene in it."""
        return self.thread_on(self.backend.create_message(self.channel.id, self.member(who).id, text).id)

    def thread_on(self, message):
        author = self.backend.get_message(self.channel.id, message).author_id
        return self.thread(self.backend.create_thread(self.channel.id, "talk", author, message_id=message).id)

    def private_thread(self, who, text):
        """One that the bot is not a member of."""
        author = self.member(who).id
        thread = self.backend.create_thread(
            self.channel.id, "aside", author, type=discord.ChannelType.private_thread.value
        )
        self.backend.create_message(thread.id, author, text)
        return self.thread(thread.id)

    async def next_scene(self):
        return self.thread(self.channel.threads[-1].id)

    def use_another_webhook(self, platform):
        """Like a process that made its webhook at the moment when another did."""
        hook = self.backend.create_webhook(self.channel.id, "Greenroom", self.backend.bot_user.id)
        platform.webhooks._channels[str(self.channel.id)].webhook = hook.id, hook.token

    def fail_next_read(self):
        self.bridge.faults.append(Fault(r"GET /channels/\d+/messages$", 503))

    def id_of(self, who):
        return self.member(who).id

    def role_of(self, who):
        """The id of a role that only they have."""
        member = self.member(who)
        return str(self.backend.guilds[self.guild.id].members[member.id].role_ids[0])

    @property
    def mention(self):
        return f"<@{self.backend.bot_user.id}>"

    def thread(self, thread_id):
        return DiscordThread(self, ChannelHandle(self.env, self.guild, self.backend.channels[thread_id]))

    async def command(self, who, text):
        return await self.slash(who, self.channel, text)

    async def slash(self, who, channel, text):
        name, typed = parse(text[1:])
        options = {option.name: option for option in COMMANDS[name].options.declared()}
        given = {key: self._picked(options[key], value) for key, value in typed.items()}
        result = await self.member(who).slash(channel, name, **given)
        await eventually(
            lambda: result.acknowledged and not (result.response and result.response.flags.loading)
        )
        return self.told(result)

    def told(self, result):
        replies = [reply for reply in (result.response, *result.followups) if reply and reply.ephemeral]
        return "\n".join(plain(reply.content) for reply in replies) or None

    def _picked(self, option, value):
        if option.kind is Person:
            return self.member(value.lstrip("@"))
        if option.kind is Upload:
            return Path(value).name, Path(value).read_bytes()
        return option.read(value) if option.kind in (int, bool) else value


class DiscordThread(Thread):
    def __init__(self, table, handle):
        self.table, self.handle, self.id = table, handle, handle.id

    @property
    def raw(self):
        backend = self.table.backend
        starter = backend.messages.get(backend.channels[self.id].parent_id, {}).get(self.id)
        return [*([starter] if starter else []), *self.inside]

    @property
    def inside(self):
        stored = self.table.backend.messages[self.id].values()
        return [message for message in stored if not message.is_ephemeral and message.type in (0, 19)]

    @property
    def messages(self):
        """Our starter and the controls that follow it count as one message, as on the other platforms."""
        raw = self.raw
        seen = [self._seen(message) for message in raw]
        if raw and raw[0].channel_id != self.id and raw[0].components:
            # A thread's copy of its starter shows no buttons.
            seen[0] = replace(seen[0], buttons=())
            if controls := next((n for n, message in enumerate(raw) if _are_controls(message)), None):
                seen[0] = replace(seen.pop(controls), text=seen[0].text)
        return seen

    def _seen(self, message):
        backend = self.table.backend
        author = backend.users[message.author_id]
        everybody = ("everybody",) if message.mention_everyone or message.ping_role_ids else ()
        return Seen(
            BOT if author is backend.bot_user else message.author_name or author.name,
            "\n".join(map(plain, _texts(message))),
            tuple(button["label"] for row in message.components for button in row["components"]),
            (*(backend.users[user].name for user in message.ping_user_ids), *everybody) if author.bot else (),
            message.author_avatar or "",
            ResponseMessage(self.table.env, message),
            next(((file["filename"], backend.cdn.get(file["url"])) for file in message.attachments), None),
        )

    def _last_file(self):
        backend = self.table.backend
        [file] = [message for message in backend.messages[self.id].values() if message.attachments][
            -1
        ].attachments
        return backend.cdn.get(file["url"])

    async def edit(self, message, text):
        self.table.backend.edit_message(message.handle.channel_id, message.handle.id, {"content": text})
        await self._settle(wait=True)

    def remove(self, message):
        self.table.backend.delete_message(message.handle.channel_id, message.handle.id)

    async def _say(self, who, text):
        self.table.backend.create_message(self.id, self.table.member(who).id, text)

    async def _attach(self, who, files, text):
        self.post(who, text, attachments=self.table.backend.store_attachments(self.id, list(files.items())))

    def post(self, who, text="", **fields):
        return self.table.backend.create_message(self.id, self.table.member(who).id, text, **fields)

    def post_as(self, name, text):
        """Another app posts under a name of its choice."""
        return self.table.bridge.post_by_webhook(self.id, name, text)

    def reply(self, who, message, text):
        reference = {"channel_id": str(self.id), "message_id": str(message.handle.id)}
        return self.post(
            who, text, reference=self.table.backend.normalize_message_reference(self.id, reference)
        )

    async def _command(self, who, text):
        return await self.table.slash(who, self.handle, text)

    async def _press(self, who, message, label, form):
        result = await self.table.member(who).click(message.handle, label=label)
        await eventually(lambda: result.acknowledged)
        if result.modal:
            menus = {
                label["component"]["custom_id"]
                for label in result.modal["components"]
                if "options" in label["component"]
            }
            values = {name: [value] if name in menus else value for name, value in form.items()}
            result = await self.table.member(who).submit_modal(result, values)
            await eventually(lambda: result.acknowledged)
        await self.table.heard()
        return self.table.told(result)


def _texts(message):
    """The content and each piece of the embeds, from top to bottom, without the blank ones."""
    texts = [message.content]
    for embed in message.embeds:
        texts += [embed.get("title"), embed.get("description")]
        texts += [field[key] for field in embed.get("fields", ()) for key in ("name", "value")]
    return [text for text in texts if text and text != "\u200b"]


def _are_controls(message):
    return message.components and message.flags & discord.MessageFlags.suppress_notifications.flag

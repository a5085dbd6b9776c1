from contextlib import asynccontextmanager
from html import unescape
from pathlib import Path

from bot.app.wiring import assemble
from bot.commands import COMMANDS
from bot.commands.parsing import parse
from bot.platforms.slack.manifest import manifest
from bot.platforms.slack.socket import SlackSocket
from personas.scene.options import Upload
from tests.support.standins import slack_blocks
from tests.support.standins.serving import eventually
from tests.support.standins.slack_fake import BOT_ID, BOT_USER, FakeSlack, Fault
from tests.support.tables.table import BOT, Seen, Table, Thread, display_name


class SlackTable(Table):
    name = "slack"
    mention = f"<@{BOT_USER}>"
    channel = "C1"

    @asynccontextmanager
    async def standing_in(self):
        async with FakeSlack(manifest("/greenroom")).serving() as self.slack:
            self.variables |= self.slack.variables
            self._users = {}
            yield self

    async def secure(self, secured):
        """Give the API, the socket, and the files and answers a TLS address each."""
        api, socket, others = [await secured(self.slack.address) for _ in range(3)]
        self.slack.socket_origin, self.slack.origin = f"wss://{socket}", f"https://{others}"
        self.variables["GREENROOM_SLACK_API_URL"] = f"https://{api}/api"

    def id_of(self, who):
        if who not in self._users:
            self._users[who] = self.slack.add_user(display_name(who), admin=who == "Mod")
        return self._users[who]

    def role_of(self, who):
        """The id of a user group that only they are in."""
        self.slack.groups[group := f"S{self.id_of(who)}"] = [self.id_of(who)]
        return group

    async def _boot(self, settings, stack):
        self.socket = SlackSocket(settings)
        stack.push_async_callback(self.socket.close)
        self.core = await stack.enter_async_context(assemble(settings, [self.socket.platform]))
        self._serve(stack, self.socket.serve(self.core))
        await eventually(lambda: self.socket.platform.listening_since < float("inf"))

    async def shut_down(self):
        await super().shut_down()
        await eventually(lambda: not self.slack.connected)

    def _has_heard(self):
        return not self.slack.unacknowledged

    async def start(self, command, by="Host"):
        told = len(self.slack.ephemerals)
        reply = await self.command(by, command)
        assert len(self.slack.ephemerals) > told
        return self.linked_thread(reply)

    def linked_thread(self, reply):
        last = slack_blocks.elements(self.slack.ephemerals[-1]["blocks"])[-1]
        assert last["type"] == "link", reply
        digits = last["url"].rpartition("/p")[2]
        return SlackThread(self, f"{digits[:-6]}.{digits[-6:]}")

    async def command(self, who, text):
        """A slash command; or, since that can't carry a file, an upload with a mention."""
        typed, files = with_files(text)
        if files:
            return await self.told(
                who, lambda me: self.slack.post(me, self.channel, f"{self.mention} {typed}", None, files)
            )
        return await self.told(who, lambda me: self.slack.slash(me, self.channel, "/greenroom", typed))

    async def conversation(self, who, text):
        return SlackThread(self, self.slack.post(self.id_of(who), self.channel, text)["ts"])

    def thread_on(self, message):
        return SlackThread(self, message)

    async def next_scene(self):
        roots = [
            raw for raw in self.slack.messages[self.channel] if raw.get("thread_ts", raw["ts"]) == raw["ts"]
        ]
        return SlackThread(self, roots[-1]["ts"])

    def give_up_on_redelivery(self):
        self.slack.unacknowledged.clear()

    def fail_next_read(self):
        self.slack.faults.append(Fault("conversations.replies", 503))

    async def told(self, who, act):
        before = len(self.slack.ephemerals)
        act(self.id_of(who))
        await self.heard()
        return self.told_since(who, before)

    def told_since(self, who, before=0):
        replies = [reply for reply in self.slack.ephemerals[before:] if reply["user"] == self.id_of(who)]
        return "\n".join(map(slack_blocks.shown, replies)) or None


class SlackThread(Thread):
    def __init__(self, table, ts):
        self.table, self.slack, self.id = table, table.slack, ts
        self._commands = set()

    @property
    def raw(self):
        return self.slack.thread(self.table.channel, self.id)

    @property
    def messages(self):
        return [self._seen(raw) for raw in self.raw if raw["ts"] not in self._commands]

    def _seen(self, raw):
        if raw.get("user") == BOT_USER and (files := raw.get("files")):
            return Seen(BOT, "", handle=raw, file=(files[0]["name"], self.slack.files[files[0]["id"]]))
        if raw.get("bot_id") != BOT_ID:
            return Seen(raw.get("username") or self._name(raw["user"]), unescape(raw["text"]), handle=raw)
        actions = (block for block in raw["blocks"] if block["type"] == "actions")
        return Seen(
            raw.get("username", BOT),
            slack_blocks.shown(raw),
            tuple(button["text"]["text"] for block in actions for button in block["elements"]),
            tuple(map(self._name, slack_blocks.notified(raw))),
            "".join(raw.get("icons", {}).values()),
            raw,
        )

    def _name(self, user):
        return self.slack.users[user]["profile"].get("display_name") if user in self.slack.users else user

    async def edit(self, message, text):
        self.slack.change(self.table.channel, message.handle, text)
        await self._settle(wait=True)

    def remove(self, message):
        self.slack.change(self.table.channel, message.handle, None)

    async def _say(self, who, text):
        self.slack.post(self.table.id_of(who), self.table.channel, text, self.id)

    async def _attach(self, who, files, text):
        self.post(who, text, files=list(files.items()))

    def post(self, who, text="", **fields):
        return self.slack.post(self.table.id_of(who), self.table.channel, text, self.id, **fields)

    def post_as(self, name, text, **fields):
        """Another app posts under a name of its choice."""
        return self.post("App", text, bot_id="B9", subtype="bot_message", username=name, **fields)

    def reply(self, who, message, text):
        """Slack has no replies within a thread, so people share the message."""
        share = {"is_share": True, "channel_id": self.table.channel, "ts": message.handle["ts"]}
        share["from_url"] = f"https://example.slack.com/archives/C1/p{share['ts']}?thread_ts={self.id}"
        return self.post(
            who, text, attachments=[{**share, "author_name": message.speaker, "text": message.text}]
        )

    async def call(self, who, text, *, wait=True):
        reply = await self._type(who, f"{self.table.mention} ", text)
        await self._settle(wait)
        return reply

    async def _command(self, who, text):
        return await self._type(who, "!", text)

    async def _type(self, who, prefix, text):
        typed, files = with_files(text)
        for name in list(self.table._users):
            typed = typed.replace(f"@{name}", f"<@{self.table.id_of(name)}>")

        def post(me):
            self._commands.add(self.slack.post(me, self.table.channel, prefix + typed, self.id, files)["ts"])

        return await self.table.told(who, post)

    async def _press(self, who, message, label, form):
        table = self.table
        reply = await table.told(who, lambda me: self.slack.click(me, table.channel, message.handle, label))
        if table.id_of(who) in self.slack.views:
            return await table.told(who, lambda me: self.slack.submit(me, **form))
        return reply


def with_files(command):
    """A command as the terminal takes it, as text without the slash and the files that it names."""
    if "/" not in command[1:]:
        return command[1:], []
    name, typed = parse(command[1:])
    uploads = [option.name for option in COMMANDS[name].options.declared() if option.kind is Upload]
    text, files = command[1:], []
    for option in (option for option in uploads if option in typed):
        path = Path(typed[option])
        text = text.replace(f"{option}:{path}", "").replace(str(path), "")
        files.append((path.name, path.read_bytes()))
    return text, files

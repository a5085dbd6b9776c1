"""Slack's incoming events. Each is acknowledged when its listener returns, so slow work runs in the background."""

import asyncio
import logging
import re
from collections.abc import Mapping
from dataclasses import dataclass, field, replace
from typing import Any
from weakref import WeakValueDictionary

import aiohttp
from slack_bolt.async_app import AsyncAck, AsyncApp

from bot.chat.platform import Invocation, Place, Reply
from bot.commands import COMMANDS
from bot.commands.dispatch import refused
from bot.commands.parsing import parse
from bot.inbox.core import Core
from bot.inbox.retries import PATIENCE_SECONDS
from bot.network import cause
from bot.platforms.buttons import read_button
from bot.platforms.slack import forms
from bot.platforms.slack.api import SlackApi
from bot.platforms.slack.command_prefix import PREFIX
from bot.platforms.slack.forms import Form
from bot.platforms.slack.manifest import SHORTCUT
from bot.platforms.slack.platform import SlackPlatform
from bot.platforms.slack.reading import Reader
from bot.platforms.slack.rendering import ACTION
from personas.log.events import Person
from personas.refusal import Refusal
from personas.text import folded

log = logging.getLogger(__name__)

_CONTENT = ("text", "blocks", "attachments", "files")
_FIRST_MODE = next(name for name, command in COMMANDS.items() if command.starts_scene)


@dataclass
class Listeners:
    """The Bolt listeners, which pass Slack's events, commands and interactions to the core."""

    core: Core
    api: SlackApi
    reader: Reader
    platform: SlackPlatform
    _in_order: WeakValueDictionary[Place, asyncio.Lock] = field(default_factory=WeakValueDictionary)

    def register(self, app: AsyncApp, slash: str) -> None:
        # A mention raises both events, except one that invites the bot in, which raises only `app_mention`.
        app.event("message")(self.message)
        app.event("app_mention")(self.message)
        app.command(slash)(self.slash)
        app.action(re.compile(f"^{ACTION}:"))(self.button)
        app.action(forms.MODE)(self.mode_picked)
        app.shortcut(SHORTCUT)(self.shortcut)
        app.view(forms.FORM)(self.submitted)

    async def message(self, event: dict[str, Any]) -> None:
        if event.get("subtype") in ("message_changed", "message_deleted"):
            await self._amended(event)
        if not self.reader.is_from_others(event):
            return
        place = self.reader.place(event["channel"], event.get("thread_ts"))
        # Slack sends every message in the channel. Only mentions and scenes' threads are read.
        async with self._in_order.setdefault(place, asyncio.Lock()):
            if not (self.reader.mentions_us(event) or (place.thread and await self.core.has_scene(place))):
                return
            message = await self.reader.message(event, place)
        if message.attachments:
            # They can take longer to read than Slack waits. If we die meanwhile, the next start reads the thread back.
            await asyncio.wait(
                [self.core.background.start(self.core.message(message))], timeout=PATIENCE_SECONDS
            )
        else:
            await self.core.message(message)

    async def slash(self, ack: AsyncAck, command: dict[str, Any]) -> None:
        await ack()
        form = Form(_FIRST_MODE, command["channel_id"], response_url=command["response_url"])
        text = command["text"].strip()
        if (bare := COMMANDS.get(folded(text))) and bare.form:
            self._open(replace(form, command=bare.name, asks=list(bare.form)), command["trigger_id"])
        elif text:
            self.core.background.start(self._run_typed(form, command["user_id"], text))
        else:
            self._open(form, command["trigger_id"])

    async def shortcut(self, ack: AsyncAck, shortcut: dict[str, Any]) -> None:
        await ack()
        thread = shortcut["message"].get("thread_ts") or shortcut["message"]["ts"]
        form = Form(_FIRST_MODE, shortcut["channel"]["id"], thread, response_url=shortcut.get("response_url"))
        self._open(form, shortcut["trigger_id"])

    async def button(self, ack: AsyncAck, body: dict[str, Any], action: dict[str, Any]) -> None:
        await ack()
        if press := read_button(action["value"]):
            form = Form(press.command, body["channel"]["id"], body["container"].get("thread_ts"), press.scene)
            if press.asks:
                self._open(replace(form, asks=[option.name for option in press.asks]), body["trigger_id"])
            else:
                self.core.background.start(self._run(form, body["user"]["id"], press.given))

    async def mode_picked(self, ack: AsyncAck, body: dict[str, Any], action: dict[str, Any]) -> None:
        await ack()
        form = replace(Form.of(body["view"]), command=action["selected_option"]["value"])
        self.core.background.start(
            self.api.call(
                "views.update", view_id=body["view"]["id"], view=form.view(self.core.autocomplete.as_field)
            )
        )

    async def submitted(self, ack: AsyncAck, body: dict[str, Any], view: dict[str, Any]) -> None:
        await ack()
        self.core.background.start(
            self._run(Form.of(view), body["user"]["id"], forms.filled(view), in_fields=True)
        )

    async def _amended(self, event: dict[str, Any]) -> None:
        before, now = event.get("previous_message", {}), event.get("message", {})
        if not before or (now and all(before.get(key) == now.get(key) for key in _CONTENT)):
            return
        place = self.reader.place(
            event["channel"], before.get("thread_ts") or now.get("thread_ts") or before["ts"]
        )
        # A thread's first message is not deleted, but changed into a tombstone.
        is_deleted = not now or now.get("subtype") == "tombstone"
        if not (
            (is_deleted or self.reader.is_from_others(before))
            and await self.core.may_hold(place, before["ts"])
        ):
            return
        if is_deleted:
            await self.core.deleted(place, before["ts"])
        else:
            await self.core.edited(await self.reader.message(now, place))

    def _open(self, form: Form, trigger: str) -> None:
        self.core.background.start(
            self.api.call("views.open", trigger_id=trigger, view=form.view(self.core.autocomplete.as_field))
        )

    async def _run_typed(self, form: Form, user: str, stored: str) -> None:
        text, mentioned = await self.reader.typed(stored, patience=None)
        try:
            name, given = parse(text.lstrip(f"/{PREFIX}"))
        except Refusal as refusal:
            await self._answer(form, user, refused(refusal))
        else:
            await self._run(replace(form, command=name), user, given, mentioned)

    async def _run(
        self,
        form: Form,
        user: str,
        given: Mapping[str, str],
        mentioned: tuple[Person, ...] = (),
        *,
        in_fields: bool = False,
    ) -> None:
        member, place = (
            await self.reader.member(user, patience=None),
            self.reader.place(form.channel, form.thread),
        )
        invocation = Invocation(
            place,
            member.person,
            form.command,
            given,
            member.moderator,
            form.scene,
            mentioned,
            in_fields=in_fields,
        )
        if reply := await self.core.command(invocation):
            await self._answer(form, user, reply)

    async def _answer(self, form: Form, user: str, reply: Reply) -> None:
        place = self.reader.place(form.channel, form.thread)
        prefix = self.platform.prefix_in(place, is_a_scene=form.scene is not None)
        if form.response_url is None:
            await self.platform.tell_user(place, user, reply, prefix)
            return
        if reply.file:
            reply = await self.platform.share(place, reply.text, reply.file)
        try:
            for body in self.platform.bodies(reply, prefix):
                (
                    await self.api.session.post(
                        form.response_url, json={**body, "response_type": "ephemeral"}
                    )
                ).release()
        except (aiohttp.ClientError, TimeoutError) as error:
            log.warning("A private answer on Slack was lost: %s", cause(error))

"""simcord's model of Discord behind real sockets, with the behaviour that it lacks added."""

import asyncio
import json
import re
import time
from collections import deque
from contextlib import asynccontextmanager
from dataclasses import dataclass
from datetime import UTC, datetime
from io import BytesIO
from types import SimpleNamespace
from unittest.mock import patch

import discord
import simcord
from aiohttp import WSMsgType, web
from simcord.backend import cdn, errors, serializers
from simcord.http import router
from simcord.http._helpers import bot_message, message_response

from tests.support.standins.serving import served

TOKEN = "discord-token"
PLURALKIT = 466378653216014359
WEBHOOK_POST = r"POST /webhooks/\d+/simcord_webhook"
BOT_POST = r"POST /channels/\d+/messages$"
_FORBIDDEN_NAME = re.compile(r"(?i)discord|clyde|^everyone$|^here$|```|^.?$")


class RemoteEnv(simcord.Env):
    """simcord's people, acting on a bot that is somewhere else."""

    async def _settle_internal(self, *_, **__):
        pass


@dataclass
class Fault:
    request: str
    status: int
    code: int = 0
    # The request takes effect, and only its answer is lost.
    lands: bool = False
    # Instead of failing, the answer never comes.
    hangs: bool = False
    # Or the connection breaks.
    drops: bool = False


class DiscordBridge:
    def __init__(self):
        self.env = RemoteEnv(discord.Client(intents=discord.Intents(guilds=True)))
        self.backend = self.env.backend
        self.backend.clock.now = lambda: datetime.now(UTC)
        self.backend.subscribers.append(self._dispatch)
        self.faults = deque()
        self.requests = []
        self.sequence = 0
        self.message_content_allowed = True
        self.logins_left = 1000
        self.handshakes_to_refuse = 0
        # What Discord does to the embeds of a bot that lacks Embed Links: "refuse" or "strip". None allows them.
        self.embeds = None
        # Fields that replace simcord's own.
        self.application = {}
        self._sessions = {}
        self._nonces = {}
        self._proxies = set()

    @asynccontextmanager
    async def serving(self):
        async with served(
            web.get("/gateway", self._gateway),
            web.get("/cdn/{path:.*}", self._cdn),
            web.route("*", "/api{path:.*}", self._rest),
        ) as address:
            self.address, self.gateway_url = address, f"ws://{address}/gateway"
            self.resume_url = self.gateway_url
            with patch("simcord.backend.cdn.CDN_BASE", f"http://{address}/cdn"):
                yield self

    @property
    def variables(self):
        return {
            "DISCORD_TOKEN": TOKEN,
            "GREENROOM_DISCORD_API_URL": f"http://{self.address}/api",
            "GREENROOM_DISCORD_GATEWAY_URL": self.gateway_url,
        }

    @property
    def connected(self):
        return bool(self._sessions)

    def lose_sessions(self):
        """Tell clients to identify anew. What happens meanwhile is never replayed."""
        sessions, self._sessions = self._sessions, {}
        for queue in sessions.values():
            queue.put_nowait({"op": 9, "d": False})

    def ask_to_reconnect(self):
        sessions, self._sessions = self._sessions, {}
        for queue in sessions.values():
            queue.put_nowait({"op": 7, "d": None})

    def forget_nonces(self):
        """Discord keeps them for only a few minutes."""
        self._nonces.clear()

    def post_by_webhook(self, thread_id, name, text, *, pluralkit=False):
        hook = self.backend.create_webhook(
            self.backend.channels[thread_id].parent_id, "other", self.backend.bot_user.id
        )
        del self.backend.webhooks[hook.id]
        if pluralkit:
            self._proxies.add(str(hook.id))
        return self.backend.create_message(thread_id, hook.id, text, webhook_id=hook.id, author_name=name)

    def _with_application(self, payload):
        if isinstance(payload, list):
            return [self._with_application(item) for item in payload]
        if isinstance(payload, dict) and (replied := payload.get("referenced_message")):
            payload = {**payload, "referenced_message": self._with_application(replied)}
        if isinstance(payload, dict) and (hook := payload.get("webhook_id")):
            if hook in self._proxies:
                return {**payload, "application_id": str(PLURALKIT)}
            if int(hook) in self.backend.webhooks:
                return {**payload, "application_id": str(self.backend.application_id)}
        return payload

    def _dispatch(self, event, payload, queues=None):
        if event == "MESSAGE_CREATE" and payload["flags"] & 64:
            return
        self.sequence += 1
        guild = payload.get("guild_id")
        for queue in queues or [
            queue for queue in self._sessions.values() if not guild or queue.hears(guild)
        ]:
            queue.put_nowait({"op": 0, "t": event, "s": self.sequence, "d": self._with_application(payload)})

    async def _gateway(self, request):
        if self.handshakes_to_refuse:
            self.handshakes_to_refuse -= 1
            raise web.HTTPServiceUnavailable
        socket, queue = web.WebSocketResponse(), asyncio.Queue()
        await socket.prepare(request)

        async def forward():
            while True:
                await socket.send_json(await queue.get())

        queue.put_nowait({"op": 10, "d": {"heartbeat_interval": 45000}})
        forwarding = asyncio.create_task(forward())
        try:
            async for frame in socket:
                match json.loads(frame.data)["op"] if frame.type is WSMsgType.TEXT else None:
                    case 1:
                        queue.put_nowait({"op": 11})
                    case 2 if not self.message_content_allowed:
                        await socket.close(code=4014)
                    case 2:
                        self._identify(socket, queue, *json.loads(frame.data)["d"].get("shard", (0, 1)))
                    case 6:
                        queue.put_nowait({"op": 9, "d": False})
        finally:
            forwarding.cancel()
            self._sessions.pop(socket, None)
        return socket

    def _identify(self, socket, queue, shard, shards):
        backend = self.backend
        queue.hears = lambda guild: (int(guild) >> 22) % shards == shard
        guilds = [guild for guild in backend.guilds.values() if queue.hears(guild.id)]
        ready = {
            "v": 10,
            "user": serializers.user_payload(backend.bot_user),
            "guilds": [{"id": str(guild.id), "unavailable": True} for guild in guilds],
            "shard": [shard, shards],
            "session_id": f"session-{time.time()}",
            "resume_gateway_url": self.resume_url,
            "application": {"id": str(backend.application_id), "flags": 0},
        }
        self._dispatch("READY", ready, [queue])
        for guild in guilds:
            self._dispatch("GUILD_CREATE", serializers.guild_create_payload(backend, guild), [queue])
        self._sessions[socket] = queue

    async def _cdn(self, request):
        return web.Response(body=self.backend.cdn.get(f"{cdn.CDN_BASE}/{request.match_info['path']}"))

    async def _rest(self, request):
        path, query = request.match_info["path"], dict(request.query)
        body, files = await _read(request)
        self.requests.append((request.method, path, body))
        needs_token = not path.startswith(("/webhooks", "/interactions"))
        if needs_token and request.headers.get("Authorization") != f"Bot {TOKEN}":
            return _json({"code": 0, "message": "401: Unauthorized"}, 401)
        fault = next((f for f in self.faults if re.match(f.request, f"{request.method} {path}")), None)
        if fault:
            self.faults.remove(fault)
        try:
            if not fault or fault.lands:
                answer = self._with_application(self._route(request.method, path, query, body, files))
        except errors.BackendError as error:
            return _json(error.to_json(), error.status)
        if fault and fault.drops:
            request.transport.abort()
        if fault and (fault.hangs or fault.drops):
            await asyncio.Event().wait()
        if fault:
            return _json(
                {"code": fault.code, "message": "fault", "retry_after": 0.02, "global": False}, fault.status
            )
        return web.Response(status=204) if answer is None else _json(answer)

    def _route(self, method, path, query, body, files):
        backend, line = self.backend, f"{method} {path}"
        if line == "GET /users/@me":
            return serializers.user_payload(backend.bot_user)
        if line == "GET /gateway/bot":
            limit = {
                "total": 1000,
                "remaining": self.logins_left,
                "reset_after": 3_600_000,
                "max_concurrency": 1,
            }
            return {"url": self.gateway_url, "shards": 1, "session_start_limit": limit}
        if line == "GET /oauth2/applications/@me":
            return {
                **router.dispatch(backend, method, path),
                "flags": self.message_content_allowed << 19,
                **self.application,
            }
        if re.match(WEBHOOK_POST, line):
            return self._execute_webhook(path, query, body, files)
        if re.match(r"DELETE /webhooks/\d+/simcord_webhook", line):
            message = backend.get_message(int(query["thread_id"]), int(path.rpartition("/")[2]))
            if message.webhook_id != int(path.split("/")[2]):
                raise errors.unknown_message()
            return backend.delete_message(message.channel_id, message.id)
        if started := re.fullmatch(r"POST /channels/\d+/messages/(\d+)/threads", line):
            if int(started[1]) in backend.channels:
                raise errors.BackendError(400, 160004, "A thread has already been created for this message")
            if not 1 <= len(body["name"]) <= 100:
                raise errors.invalid_form_body("name")
        body = self._without_forbidden_embeds(line, body)
        nonce = body.get("nonce") if re.match(BOT_POST, line) and body.get("enforce_nonce") else None
        if re.match(BOT_POST, line):
            self._reopen(int(path.split("/")[2]))
        answer = self._nonces.get(nonce) or router.dispatch(
            backend, method, path, json=body, params=query, files=files
        )
        if nonce:
            self._nonces[nonce] = answer
        return answer

    def _without_forbidden_embeds(self, line, body):
        if not (
            self.embeds and re.match(r"(POST|PATCH) /channels/\d+/messages", line) and body.get("embeds")
        ):
            return body
        if self.embeds == "refuse":
            raise errors.BackendError(403, 50013, "Missing Permissions")
        if not body.get("content") and not body.get("components"):
            raise errors.BackendError(400, 50006, "Cannot send an empty message")
        return {**body, "embeds": []}

    def _execute_webhook(self, path, query, body, files):
        hook = self.backend.get_webhook(int(path.split("/")[2]))
        thread = self.backend.get_thread(int(query["thread_id"]))
        if thread.parent_id != hook.channel_id:
            raise errors.unknown_channel()
        if _FORBIDDEN_NAME.search(body["username"]) or len(body["username"]) > 80:
            raise errors.invalid_form_body("username")
        self._reopen(thread.id)
        context = router.RequestContext(self.backend, {}, body, query, files, method="POST", path=path)
        message = bot_message(context, thread.id, author_id=hook.id, webhook_id=hook.id, webhook_execute=True)
        return message_response(context, message, exempt_root=True) if query.get("wait") == "true" else None

    def _reopen(self, channel_id):
        if metadata := self.backend.get_channel(channel_id).thread_metadata:
            if metadata.locked:
                raise errors.BackendError(403, 160005, "Thread is locked")
            metadata.archived = False


async def _read(request):
    if request.content_type != "multipart/form-data":
        return (await request.json() if request.can_read_body else None), []
    form = await request.post()
    uploads = (part for part in form.values() if isinstance(part, web.FileField))
    files = [
        SimpleNamespace(fp=BytesIO(up.file.read()), filename=up.filename, description=None) for up in uploads
    ]
    return json.loads(form["payload_json"]), files


def _json(payload, status=200):
    # discord.py wants this exact type, and takes a 429 without Via for a ban.
    headers = {"Content-Type": "application/json", "Via": "1.1 google"}
    return web.Response(body=json.dumps(payload).encode(), status=status, headers=headers)

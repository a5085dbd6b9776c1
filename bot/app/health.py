"""GET /health, for a container or a monitor: 200 if the database and every platform answer, else 503."""

import math
from collections.abc import AsyncIterator, Sequence
from contextlib import asynccontextmanager

from aiohttp import web

from bot.chat.platform import Platform
from personas.refusal import Refusal
from storage.errors import StorageError
from storage.store import Store


@asynccontextmanager
async def reporting_health(
    host: str, port: int, store: Store, platforms: Sequence[Platform]
) -> AsyncIterator[None]:
    async def health(_request: web.Request) -> web.Response:
        parts = {platform.name: platform.listening_since < math.inf for platform in platforms}
        try:
            await store.check()
            parts["database"] = True
        except StorageError:
            parts["database"] = False
        return web.json_response(parts, status=200 if all(parts.values()) else 503)

    app = web.Application()
    app.router.add_get("/health", health)
    runner = web.AppRunner(app, access_log=None, shutdown_timeout=1)
    await runner.setup()
    try:
        try:
            await web.TCPSite(runner, host, port).start()
        except OSError as error:
            raise Refusal(
                f"I can't listen on {host}:{port} for GREENROOM_HEALTH_PORT: {error.strerror}."
            ) from None
        yield
    finally:
        await runner.cleanup()

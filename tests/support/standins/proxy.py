"""TLS in front of a stand-in, and an HTTP proxy in front of that. Both listen and connect on loopback only."""

import asyncio
import ssl
from contextlib import asynccontextmanager, suppress

from yarl import URL


class TlsFront:
    def __init__(self, behind, authority):
        self.connections = 0
        self._port = int(behind.rpartition(":")[2])
        self._context = ssl.create_default_context(ssl.Purpose.CLIENT_AUTH)
        authority.issue_cert("127.0.0.1").configure_cert(self._context)

    @asynccontextmanager
    async def serving(self):
        async with _listening(self._pass_on, ssl=self._context) as self.address:
            yield self

    async def _pass_on(self, reader, writer):
        self.connections += 1
        await _join(reader, writer, self._port)


class Proxy:
    def __init__(self):
        # What it was told in clear text: the head of each CONNECT.
        self.heads = []

    @asynccontextmanager
    async def serving(self):
        async with _listening(self._tunnel) as self.address:
            yield self

    @property
    def targets(self):
        return {head.split()[1] for head in self.heads}

    async def _tunnel(self, reader, writer):
        self.heads.append(head := (await reader.readuntil(b"\r\n\r\n")).decode())
        writer.write(b"HTTP/1.1 200 OK\r\n\r\n")
        await _join(reader, writer, URL(f"//{head.split()[1]}").port)


@asynccontextmanager
async def _listening(handle, **options):
    tasks = set()

    def accept(reader, writer):
        tasks.add(task := asyncio.create_task(handle(reader, writer)))
        task.add_done_callback(lambda _: writer.transport.abort())

    server = await asyncio.start_server(accept, "127.0.0.1", 0, **options)
    try:
        yield f"127.0.0.1:{server.sockets[0].getsockname()[1]}"
    finally:
        server.close()
        for task in tasks:
            task.cancel()
        await asyncio.gather(*tasks, return_exceptions=True)


async def _join(reader, writer, port):
    far_reader, far_writer = await asyncio.open_connection("127.0.0.1", port)
    await asyncio.gather(_copy(reader, far_writer), _copy(far_reader, writer))


async def _copy(reader, writer):
    try:
        with suppress(OSError):
            while (data := await reader.read(2**16)) and not writer.is_closing():
                writer.write(data)
    finally:
        writer.close()

"""Every client, over TLS: which certificates it trusts, which proxy it uses, and what the proxy learns."""

import asyncio
import os
import ssl
import sys
from contextlib import AsyncExitStack
from types import SimpleNamespace

import pytest
import trustme
import truststore
from aiohttp import web

from bot import network
from tests.support.standins.proxy import Proxy, TlsFront
from tests.support.standins.serving import eventually, served
from tests.support.tables.discord import DiscordTable
from tests.support.tables.slack import SlackTable

DEBATE = "/debate Tea? rounds:1"
KEY = "sk-very-secret"


@pytest.fixture(scope="module")
def authority():
    return trustme.CA()


@pytest.fixture(autouse=True)
def no_inherited_proxy(monkeypatch):
    for name in [name for name in os.environ if name.lower().endswith("_proxy")]:
        monkeypatch.delenv(name)


@pytest.fixture
def keychain(monkeypatch, authority):
    """As on a Mac: the system trusts the authority, and Python's own store doesn't."""
    context = truststore.SSLContext(ssl.PROTOCOL_TLS_CLIENT)
    authority.configure_trust(context)
    monkeypatch.setattr(truststore, "SSLContext", lambda _: context)
    monkeypatch.setattr(network, "sys", SimpleNamespace(platform="darwin"))
    network.tls_context.cache_clear()
    yield
    network.tls_context.cache_clear()


@pytest.fixture
async def proxy(monkeypatch):
    async with Proxy().serving() as proxy:
        monkeypatch.setenv("HTTPS_PROXY", f"http://{proxy.address}")
        yield proxy


@pytest.fixture
def fronts():
    return []


@pytest.fixture
async def secured(authority, fronts):
    """Gives a stand-in a TLS address."""
    async with AsyncExitStack() as stack:

        async def secure(address):
            front = await stack.enter_async_context(TlsFront(address, authority).serving())
            fronts.append(front)
            return front.address

        yield secure


@pytest.fixture
async def hosted(model, secured):
    return {"MOCK_BASE_URL": f"https://{await secured(model.url)}/v1", "MOCK_API_KEY": KEY}


@pytest.fixture(params=[DiscordTable, SlackTable], ids=["discord", "slack"])
async def remote(request, model, tmp_path, secured):
    """A table, not yet booted, whose platform has a TLS address of its own for each kind of call."""
    async with request.param(model, tmp_path).standing_in() as table:
        await table.secure(secured)
        yield table
        await table.shut_down()


async def use_every_kind_of_call(table, folder):
    (memo := folder / "memo.txt").write_text("Zanzibar")
    await table.boot()
    await table.play(DEBATE)
    await table.command("Host", f"{DEBATE} brief:{memo}")
    await table.rest()
    thread = await table.next_scene()
    await thread.command("Host", "/scene undo")

    assert "Zanzibar" in table.model.last.text
    assert "Peacemaker" not in thread.speakers
    assert "Contrarian" in await thread.export("Host", "markdown")


async def test_the_models_key_is_hidden_from_the_proxy(keychain, proxy, hosted, terminal):
    await terminal.restart(**hosted)

    await terminal.play(DEBATE)

    assert KEY not in "".join(proxy.heads)
    assert len(proxy.targets) == 1
    assert terminal.model.last.headers["Authorization"] == f"Bearer {KEY}"


async def test_a_proxy_gets_its_own_password_and_the_model_does_not(
    keychain, proxy, hosted, terminal, monkeypatch
):
    monkeypatch.setenv("HTTPS_PROXY", f"http://me:pass@{proxy.address}")
    await terminal.restart(**hosted)

    await terminal.play(DEBATE)

    assert "Proxy-Authorization: Basic bWU6cGFzcw==" in proxy.heads[0]
    assert "Proxy-Authorization" not in terminal.model.last.headers


async def test_the_models_key_does_not_follow_a_redirect_to_another_server(terminal):
    async def redirect(_):
        raise web.HTTPTemporaryRedirect(f"{terminal.model.url}/v1/chat/completions")

    async with served(web.post("/chat/completions", redirect)) as address:
        await terminal.restart(MOCK_BASE_URL=f"http://{address}", MOCK_API_KEY=KEY)
        await terminal.play(DEBATE)

    assert KEY not in str(terminal.model.last.headers)


async def test_each_call_to_a_platform_goes_through_the_proxy_which_sees_no_token(
    keychain, proxy, remote, fronts, tmp_path
):
    await use_every_kind_of_call(remote, tmp_path)

    assert proxy.targets == {front.address for front in fronts}
    assert len(proxy.heads) >= sum(front.connections for front in fronts)
    tokens = [value for name, value in remote.variables.items() if name.endswith("_TOKEN")]
    assert [token for token in tokens if token in "".join(proxy.heads)] == []


async def test_no_proxy_applies_to_each_address(keychain, proxy, remote, fronts, tmp_path, monkeypatch):
    *direct, proxied = (front.address for front in fronts)
    monkeypatch.setenv("NO_PROXY", ",".join(direct))

    await use_every_kind_of_call(remote, tmp_path)

    assert proxy.targets == {proxied}


async def test_the_thread_is_told_of_a_models_untrusted_certificate(hosted, terminal):
    await terminal.restart(**hosted)

    thread = await terminal.play(DEBATE)

    assert "I can't reach mock: its certificate isn't trusted" in thread.last.text


async def test_the_log_names_a_platforms_untrusted_certificate(remote, caplog):
    booting = asyncio.create_task(remote.boot())
    await eventually(lambda: "tried again" in caplog.text)
    booting.cancel()

    assert "its certificate isn't trusted" in caplog.text


@pytest.mark.slow
async def test_doctor_names_untrusted_certificates(remote, hosted, greenroom):
    examined = await greenroom.run("doctor", **remote.variables | hosted)

    problems = [line for line in examined.out.splitlines() if line.startswith("PROBLEM")]
    assert ["its certificate isn't trusted" in line for line in problems] == [True, True]


@pytest.mark.skipif(sys.platform != "linux", reason="Other systems keep their authorities in no file")
@pytest.mark.slow
async def test_a_proxy_and_an_authority_can_be_named_in_dotenv(remote, hosted, greenroom, authority):
    authority.cert_pem.write_to_path(greenroom.folder / "ours.pem")
    async with Proxy().serving() as proxy:
        (greenroom.folder / ".env").write_text(f"HTTPS_PROXY={proxy.address}\nSSL_CERT_FILE=ours.pem\n")

        examined = await greenroom.run("doctor", **remote.variables | hosted)

    assert (examined.code, len(proxy.targets)) == (0, 2), examined.out


async def test_a_download_names_an_untrusted_certificate(model, secured, greenroom):
    pytest.importorskip("mistralrs")
    hub = {"HF_ENDPOINT": f"https://{await secured(model.url)}", "HF_HUB_DISABLE_TELEMETRY": "1"}

    played = await greenroom.run("play", DEBATE, GREENROOM_MODELS="", HF_HUB_OFFLINE="0", **hub)

    assert "I can't download" in played.err
    assert "its certificate isn't trusted" in played.err

"""How every client reaches the outside: through which proxy, and trusting which certificates."""

import os
import ssl
import sys
from collections.abc import Mapping
from functools import cache
from typing import Any
from urllib.request import getproxies, proxy_bypass

import aiohttp
from aiohttp.connector import Connection
from yarl import URL

_SETTINGS = (
    *("HTTPS_PROXY", "HTTP_PROXY", "ALL_PROXY", "NO_PROXY", "SSL_CERT_FILE"),
    *("OPENAI_ORG_ID", "OPENAI_PROJECT_ID", "OPENAI_CUSTOM_HEADERS", "ANTHROPIC_CUSTOM_HEADERS"),
)


def export_settings(variables: Mapping[str, str]) -> None:
    """Libraries look for these in the environment, and `.env` is not loaded into it."""
    os.environ.update({name: variables[name] for name in _SETTINGS if name in variables})


@cache
def tls_context() -> ssl.SSLContext:
    # There OpenSSL's store is the system's, and truststore would load it again for every connection.
    if sys.platform == "linux":
        return ssl.create_default_context()
    import truststore

    return truststore.SSLContext(ssl.PROTOCOL_TLS_CLIENT)


class Connector(aiohttp.TCPConnector):
    """Chooses the proxy for each address, whatever the session was told.

    discord.py and Slack's SDK take only one proxy for all addresses, and so can't honour NO_PROXY.
    """

    def __init__(self, **options: Any) -> None:
        super().__init__(ssl=tls_context(), limit=0, **options)
        # A look-up can ask the system's settings, and DNS.
        self._proxy_for = cache(_proxy_for)

    async def connect(self, req: aiohttp.ClientRequest, *arguments: Any, **options: Any) -> Connection:
        proxy = self._proxy_for("https" if req.is_ssl() else "http", f"{req.url.host}:{req.url.port}")
        req.update_proxy(proxy, None, None)
        return await super().connect(req, *arguments, **options)


def new_session(**options: Any) -> aiohttp.ClientSession:
    return aiohttp.ClientSession(connector=Connector(), timeout=aiohttp.ClientTimeout(total=30), **options)


def diagnosis(error: BaseException | None) -> str | None:
    """What to tell the operator, if a certificate or the proxy is to blame."""
    while error:
        if isinstance(error, ssl.SSLCertVerificationError):
            return "its certificate isn't trusted; check this machine's certificate authorities and its clock"
        if isinstance(error, aiohttp.ClientProxyConnectionError | aiohttp.ClientHttpProxyError):
            return "the proxy failed or refused; check `HTTPS_PROXY` and `NO_PROXY`"
        error = error.__cause__ or error.__context__
    return None


def cause(error: BaseException) -> str:
    """Never the error's own message, which can hold an address that works as a token."""
    return diagnosis(error) or type(error).__name__


def _proxy_for(scheme: str, host: str) -> URL | None:
    proxies = getproxies()
    if not (proxy := proxies.get(scheme) or proxies.get("all")) or proxy_bypass(host):
        return None
    try:
        return URL(proxy if "://" in proxy else f"http://{proxy}")
    except ValueError:
        raise aiohttp.InvalidURL("the proxy's address") from None

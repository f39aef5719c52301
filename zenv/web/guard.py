"""What every request must pass, and what every response carries."""

import ipaddress
import re
from collections.abc import Collection
from typing import Any
from urllib.parse import urlsplit

from starlette.datastructures import Headers, MutableHeaders
from starlette.requests import ClientDisconnect, Request
from starlette.responses import JSONResponse
from starlette.types import ASGIApp, Message, Receive, Scope, Send

from zenv.errors import ZenvError, brief
from zenv.support.files import decode

MAX_REQUEST_BYTES = 256 << 10
ANY_ADDRESS = "*"
"""Among the hosts, stands for every IP address. Only a name can be rebound by another site."""

_HEADERS = {
    "Content-Security-Policy": "default-src 'self'; base-uri 'none'; frame-ancestors 'none'",
    "X-Content-Type-Options": "nosniff",
    "Referrer-Policy": "same-origin",
    "Cache-Control": "no-cache",
}


class RefusalError(ZenvError):
    """A mistake with an HTTP status of its own."""

    def __init__(self, status: int, cause: str) -> None:
        super().__init__(cause)
        self.status = status


def without_folders(message: str) -> str:
    """An error's message with each path cut to its last part, which tells a visitor enough."""
    return re.sub(r"(?:\S*[/\\](?:[^/\\:;,]*[/\\])*)(?=\S)", "", message)


class Guard:
    """Turns away requests for another host's name, and those that another site's page sends."""

    def __init__(self, app: ASGIApp, hosts: Collection[str]) -> None:
        self.app = app
        self.hosts = {"localhost", "127.0.0.1", "::1", *(host.lower() for host in hosts)}

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        async def send_with_headers(message: Message) -> None:
            if message["type"] == "http.response.start":
                MutableHeaders(scope=message).update(_HEADERS)
            await send(message)

        answer: Any = self.app
        if scope["type"] == "http" and (objection := self._objection(Headers(scope=scope))):
            answer = JSONResponse({"error": objection}, 403)
        await answer(scope, receive, send_with_headers)

    def _objection(self, headers: Headers) -> str | None:
        host = headers.get("host", "").lower()
        if not self._is_ours(host):
            return f"this server does not answer to {brief(host)}; see --allow-host"
        origin = headers.get("origin", f"http://{host}").lower()
        if origin not in (f"http://{host}", f"https://{host}"):
            return f"requests from {brief(origin)} are not accepted"
        return None

    def _is_ours(self, host: str) -> bool:
        try:
            name = urlsplit(f"//{host}").hostname or ""
            if name != ANY_ADDRESS and name in self.hosts:
                return True
            ipaddress.ip_address(name)
        except ValueError:
            return False
        return ANY_ADDRESS in self.hosts


async def body_text(request: Request) -> str:
    data = bytearray()
    try:
        async for chunk in request.stream():
            data += chunk
            if len(data) > MAX_REQUEST_BYTES:
                raise RefusalError(413, f"a request may hold at most {MAX_REQUEST_BYTES:,} bytes")
    except ClientDisconnect:
        raise ZenvError("the request was cut short") from None
    return decode(bytes(data), "the request")

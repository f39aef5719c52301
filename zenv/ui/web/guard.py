"""Checks on every request, and security headers on every response."""

import ipaddress
import re
from collections.abc import Collection
from urllib.parse import urlsplit

from starlette.datastructures import Headers, MutableHeaders
from starlette.requests import ClientDisconnect, Request
from starlette.responses import JSONResponse
from starlette.types import ASGIApp, Message, Receive, Scope, Send

from zenv.errors import ZenvError
from zenv.support.reading import decode
from zenv.support.wording import brief

MAX_REQUEST_BYTES = 256 << 10
ANY_ADDRESS = "*"
"""As an allowed host, it stands for every IP address. That is safe: DNS rebinding needs a name."""

_HEADERS = {
    "Content-Security-Policy": "default-src 'self'; base-uri 'none'; frame-ancestors 'none'",
    "X-Content-Type-Options": "nosniff",
    "Referrer-Policy": "same-origin",
    "Cache-Control": "no-cache",
}


class RefusalError(ZenvError):
    """An error that is answered with the given HTTP status."""

    def __init__(self, status: int, cause: str) -> None:
        super().__init__(cause)
        self.status = status


def without_folders(message: str) -> str:
    """Cut each path in a message to its last part, so that visitors do not learn our folders."""
    return re.sub(r"(?:\S*[/\\](?:[^/\\:;,]*[/\\])*)(?=\S)", "", message)


class Guard:
    """Middleware that refuses an unknown `Host` (DNS rebinding) or a foreign `Origin` (CSRF)."""

    def __init__(self, app: ASGIApp, hosts: Collection[str]) -> None:
        self.app = app
        self.hosts = {"localhost", "127.0.0.1", "::1", *(host.lower() for host in hosts)}

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        """Pass a request on, or answer it with status 403. Either response gets our headers."""

        async def send_with_headers(message: Message) -> None:
            if message["type"] == "http.response.start":
                MutableHeaders(scope=message).update(_HEADERS)
            await send(message)

        answer: ASGIApp = self.app
        if scope["type"] == "http":
            reason = self._reason_to_refuse(Headers(scope=scope))
            if reason:
                answer = JSONResponse({"error": reason}, 403)
        await answer(scope, receive, send_with_headers)

    def _reason_to_refuse(self, headers: Headers) -> str | None:
        host = headers.get("host", "").lower()
        if not self._is_allowed(host):
            return f"this server does not answer to {brief(host)}; see --allow-host"
        origin = headers.get("origin", f"http://{host}").lower()
        if origin not in (f"http://{host}", f"https://{host}"):
            return f"requests from {brief(origin)} are not accepted"
        return None

    def _is_allowed(self, host: str) -> bool:
        """Whether a `Host` header, which may include a port, names an allowed host."""
        try:
            name = urlsplit(f"//{host}").hostname or ""
            if name != ANY_ADDRESS and name in self.hosts:
                return True
            ipaddress.ip_address(name)  # raises unless it is one
        except ValueError:
            return False
        return ANY_ADDRESS in self.hosts


async def body_text(request: Request, limit: int = MAX_REQUEST_BYTES) -> str:
    """Read a request's body as text, refusing it as soon as it exceeds the size limit."""
    data = bytearray()
    try:
        async for chunk in request.stream():
            data += chunk
            if len(data) > limit:
                raise RefusalError(413, f"a request may hold at most {limit:,} bytes")
    except ClientDisconnect:
        raise ZenvError("the request was cut short") from None
    return decode(bytes(data), "the request")

"""What `serve` and `review` share: limits, the form of errors, and the listening socket."""

import asyncio
import socket
from collections.abc import Callable
from contextlib import suppress
from typing import Any

import uvicorn
from fastapi import FastAPI, Request
from fastapi.exceptions import RequestValidationError
from fastapi.responses import JSONResponse
from starlette.exceptions import HTTPException
from starlette.middleware import Middleware
from starlette.types import ASGIApp, Message, Receive, Scope, Send
from uvicorn.protocols.http.h11_impl import H11Protocol

from robust_qa import __version__
from robust_qa.errors import UserError
from robust_qa.task.examples import encodable

LOOPBACK = "127.0.0.1"
LARGEST_BODY = 1_000_000  # bytes: about 300 pages of English
SECONDS_FOR_HEADERS = 10
SECONDS_FOR_BODY = 20
SLOWEST_UPLOAD = 100_000  # bytes a second; each so many put off the body's deadline by one
SECONDS_TO_STOP = 3  # for the requests that are under way
SEND_A_FILE = "Send one file as the form field `file`, as with curl -F file=@lease.pdf."


def new_app(kind: Callable[..., FastAPI] = FastAPI, **settings: Any) -> FastAPI:
    """A refusal is `{"error": sentence}`, which Hugging Face's clients show to their user."""
    return kind(
        title="robust-qa",
        version=__version__,
        max_body_size=LARGEST_BODY,
        middleware=[Middleware(_with_deadlines)],
        exception_handlers=dict.fromkeys(
            (HTTPException, RequestValidationError, UserError), _refusal
        ),
        **settings,
    )


def _with_deadlines(app: ASGIApp) -> ASGIApp:
    """Refuse a request whose body stalls, or that outlasts the server. Uvicorn does neither."""

    async def limited(scope: Scope, receive: Receive, send: Send) -> None:
        if scope["type"] != "http":
            return await app(scope, receive, send)
        deadline: float | None = asyncio.get_running_loop().time() + SECONDS_FOR_BODY
        replying = False

        async def receive_in_time() -> Message:
            nonlocal deadline
            try:
                async with asyncio.timeout_at(deadline):
                    message = await receive()
            except TimeoutError:
                late = f"Send the whole body within {SECONDS_FOR_BODY} seconds."
                raise HTTPException(408, late, {"Connection": "close"}) from None
            earned = len(message.get("body", b"")) / SLOWEST_UPLOAD
            deadline = deadline + earned if deadline and message.get("more_body") else None
            return message

        async def reply(message: Message) -> None:
            nonlocal replying
            replying = True
            await send(message)

        try:
            await app(scope, receive_in_time, reply)
        except asyncio.CancelledError:
            if replying:
                raise
            stopping = JSONResponse({"error": "Ask again later; the server is stopping."}, 503)
            await stopping(scope, receive, send)

    return limited


class _Connection(H11Protocol):
    """Uvicorn would wait forever for a request's headers."""

    _timer: asyncio.TimerHandle | None = None

    def connection_made(self, transport: Any) -> None:
        super().connection_made(transport)
        self._await_headers()

    def on_response_complete(self) -> None:
        self._await_headers()
        super().on_response_complete()

    def _await_headers(self) -> None:
        def hang_up(last_request: object) -> None:
            if self.cycle is last_request:
                self.transport.close()

        if self._timer:
            self._timer.cancel()
        self._timer = self.loop.call_later(SECONDS_FOR_HEADERS, hang_up, self.cycle)


async def _refusal(_: Request, error: Exception) -> JSONResponse:
    if isinstance(error, HTTPException):
        return JSONResponse({"error": error.detail}, error.status_code, error.headers)
    sentence = _first_fault(error) if isinstance(error, RequestValidationError) else str(error)
    return JSONResponse({"error": encodable(sentence)}, 422)


def _first_fault(error: RequestValidationError) -> str:
    fault = error.errors()[0]
    if fault["type"] == "json_invalid":
        cause = fault["ctx"]["error"].lower().removesuffix(" at")
        return f"Mend the body's JSON: {cause} at character {fault['loc'][1]}."
    if fault["loc"][:2] == ("body", "file"):
        return SEND_A_FILE
    if isinstance(error.body, bytes):  # it was not parsed
        return "Send the header Content-Type: application/json."
    if len(fault["loc"]) == 1:
        return "Send a JSON object as the body."
    return f"{'.'.join(map(str, fault['loc'][1:]))}: {fault['msg']}."


def listen(host: str, port: int) -> socket.socket:
    """Bound before a model loads, so that a taken port is told at once. Port 0 is any free one."""
    try:
        family = socket.AF_INET6 if ":" in host else socket.AF_INET
        bound = socket.create_server((host, port), family=family)
    except OSError as error:
        cause = (error.strerror or str(error)).partition(" (while")[0].lower()
        raise UserError(f"Cannot listen on {host}:{port}: {cause}; choose another.") from error
    # Only where the protocol is named does asyncio set TCP_NODELAY. Without it, each reply on a
    # kept connection waits 40 ms for an acknowledgement of its headers.
    return socket.socket(family, socket.SOCK_STREAM, socket.IPPROTO_TCP, bound.detach())


def url_of(listener: socket.socket) -> str:
    host, port = listener.getsockname()[:2]
    return f"http://[{host}]:{port}" if ":" in host else f"http://{host}:{port}"


def server_of(app: FastAPI) -> uvicorn.Server:
    config = uvicorn.Config(
        app, http=_Connection, log_level="warning", timeout_graceful_shutdown=SECONDS_TO_STOP
    )
    return uvicorn.Server(config)


def run(app: FastAPI, listener: socket.socket) -> None:
    with suppress(KeyboardInterrupt):  # uvicorn raises it again once it has stopped
        server_of(app).run([listener])

"""The review page and what it asks for. A request names a question by its key, never a file."""

import os
import shlex
import subprocess
from base64 import b64encode
from collections.abc import Awaitable, Callable
from functools import cache
from pathlib import Path
from threading import Lock
from typing import Annotated, Any

import numpy as np
from fastapi import Depends, FastAPI, HTTPException, Request, Response
from fastapi.middleware.trustedhost import TrustedHostMiddleware
from fastapi.responses import FileResponse, JSONResponse
from pydantic import BaseModel

from robust_qa.answering.documents import ask_document
from robust_qa.answering.reader import Reader
from robust_qa.answering.steps import Prediction
from robust_qa.documents.page_images import page_image
from robust_qa.task.metrics import answer_words
from robust_qa.web.labels import Label
from robust_qa.web.server import LOOPBACK, new_app
from robust_qa.web.worklist import DecidedElsewhereError, Item, Place, Worklist

PROPOSALS = 3
_SPANS = 20  # to pick them from
_PAGE = Path(__file__).parent / "page"
# Not left to `mimetypes`: on Windows it may call a script text/plain, which no browser runs.
_MEDIA_TYPES = {".html": "text/html", ".css": "text/css", ".js": "text/javascript"}
_HEADERS = {
    "Content-Security-Policy": "default-src 'self'; img-src data:; frame-ancestors 'none'",
    "X-Content-Type-Options": "nosniff",
    "Cache-Control": "no-store",  # documents may be confidential
}


class Decision(BaseModel):
    label: Label | None
    replaces: Label | None  # the label that the page showed


def review_app(worklist: Worklist, reader: Reader) -> FastAPI:
    app = new_app(openapi_url=None)
    app.middleware("http")(_only_for_this_page)
    app.add_middleware(TrustedHostMiddleware, allowed_hosts=[LOOPBACK, "localhost"])
    model_in_use = Lock()

    def known(key: str) -> str:
        if key not in worklist.items:
            raise HTTPException(404, "That question is not in this review; reload the page.")
        return key

    @cache
    def proposals(key: str) -> list[Prediction]:
        with model_in_use:
            return _propose(reader, worklist.items[key])

    @app.get("/api/start")
    def start(key: str = "") -> dict[str, str]:
        words = ["robust-qa", "adapt", str(worklist.file.path), "--out", "my_model"]
        return {
            "key": key if key in worklist.items else worklist.resume(),
            "command": subprocess.list2cmdline(words) if os.name == "nt" else shlex.join(words),
        }

    @app.get("/api/places/{key}")
    def place(key: Annotated[str, Depends(known)]) -> Place:
        return worklist.place(key)

    @app.get("/api/questions/{key}")
    def question(key: Annotated[str, Depends(known)]) -> dict[str, Any]:
        item = worklist.items[key]
        return {
            "question": item.example.question,
            "title": item.example.title,
            "text": item.example.context,
            "page_starts": item.document.page_starts if item.document else (),
            "proposals": proposals(key),
        }

    @app.get("/api/questions/{key}/pages/{number}")
    def page(key: Annotated[str, Depends(known)], number: int) -> dict[str, Any]:
        document = worklist.items[key].document
        if not document or not 1 <= number <= len(document.page_starts):
            raise HTTPException(404, f"The document has no page {number}.")
        image = page_image(document, number, longest_side=1800)
        boxes = image.characters.astype(float).round(4)
        drawn = np.flatnonzero(np.isfinite(boxes).all(axis=1)).tolist()
        return {
            "image": f"data:image/png;base64,{b64encode(image.png).decode()}",
            "characters": [{"at": image.start + n, "box": boxes[n].tolist()} for n in drawn],
        }

    @app.put("/api/labels/{key}")
    def decide(key: Annotated[str, Depends(known)], decision: Decision) -> Place:
        try:
            worklist.decide(key, decision.label, decision.replaces)
        except DecidedElsewhereError:
            raise HTTPException(409, "Another tab decided this first. Its label is kept.") from None
        except OSError as error:
            raise HTTPException(507, f"Not saved: {error.strerror}. Mend that and retry.") from None
        return worklist.place(key)

    @app.get("/{name:path}")
    def page_file(name: str) -> FileResponse:
        for file in _PAGE.iterdir():
            if file.name == (name or "index.html") and file.suffix in _MEDIA_TYPES:
                return FileResponse(file, media_type=_MEDIA_TYPES[file.suffix])
        raise HTTPException(404)

    return app


def _propose(reader: Reader, item: Item) -> list[Prediction]:
    """The best spans that differ in their words, after the abstention if there is one."""
    if item.document:
        (found,) = ask_document(reader, [item.example.question], item.document, _SPANS)
    else:
        (found,) = reader.answer_examples([item.example], _SPANS)
    distinct: dict[tuple[str, ...], Prediction] = {}
    for span in found:
        distinct.setdefault(tuple(answer_words(span.text)), span)
    return list(distinct.values())[: PROPOSALS + (not found[0].text)]


async def _only_for_this_page(
    request: Request, proceed: Callable[[Request], Awaitable[Response]]
) -> Response:
    """Any site open in the browser can send requests to this machine. It may only link here."""
    here = f"http://{request.headers['host']}"
    origin, site = request.headers.get("origin"), request.headers.get("sec-fetch-site")
    from_this_page = origin in (None, here) and site in (None, "none", "same-origin")
    is_link = request.url.path == "/" and request.headers.get("sec-fetch-dest") == "document"
    if not (from_this_page or is_link):
        return JSONResponse({"error": "Requests from other sites are refused."}, 403)
    response = await proceed(request)
    response.headers.update(_HEADERS)
    return response

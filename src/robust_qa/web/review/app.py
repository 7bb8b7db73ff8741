"""The review page and what it asks for. A request names a document by its key, never a file."""

import os
import shlex
import subprocess
from base64 import b64encode
from collections.abc import Awaitable, Callable, Sequence
from dataclasses import asdict, replace
from pathlib import Path
from typing import Annotated, Any, Literal

import numpy as np
from fastapi import Depends, FastAPI, HTTPException, Query, Request, Response
from fastapi.middleware.trustedhost import TrustedHostMiddleware
from fastapi.responses import FileResponse, JSONResponse
from pydantic import BaseModel, Field

from robust_qa.documents import Document
from robust_qa.documents.page_images import page_image
from robust_qa.tables.cells import SEPARATOR, Cell, Value
from robust_qa.tables.grid import split_cell
from robust_qa.task.examples import Example, encodable
from robust_qa.web.review.background import Background
from robust_qa.web.review.corrections import is_yes_or_no, placed, typed_answer, typed_value
from robust_qa.web.review.download import table_file
from robust_qa.web.review.grid import grid_page
from robust_qa.web.review.labels import Label, digest_of, key_of, span_value
from robust_qa.web.review.line_items import ItemsProposal
from robust_qa.web.review.proposals import distinct
from robust_qa.web.review.sources import Item
from robust_qa.web.review.worklist import OutdatedError, Worklist
from robust_qa.web.server import LOOPBACK, new_app

# From here on, `adapt` has enough to gain something, and to measure it.
ENOUGH_DOCUMENTS, ENOUGH_LABELS = 30, 100
_LONGEST_VALUE = 5000  # characters that are typed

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


class Draft(BaseModel):
    """A selected span, or a value with what was typed over it."""

    value: str = ""
    text: str = ""
    start: int = 0
    slot: int = 0  # among the field's values
    is_marked: bool = False  # the span is the person's, and no proposal
    typed: str | None = Field(None, max_length=_LONGEST_VALUE)


def review_app(background: Background) -> FastAPI:
    app = new_app(openapi_url=None)
    app.middleware("http")(_only_for_this_page)
    app.add_middleware(TrustedHostMiddleware, allowed_hosts=[LOOPBACK, "localhost"])
    app.add_exception_handler(OutdatedError, _conflict)
    worklist, source = background.worklist, background.worklist.source

    def known(key: str) -> Item:
        if key not in worklist.items:
            raise HTTPException(404, "That document is not in this review; reload the page.")
        return worklist.items[key]

    Known = Annotated[Item, Depends(known)]

    def as_shown(item: Known, version: str) -> Document:
        document = worklist.document(item)
        if digest_of(document.text) != version:
            raise OutdatedError(f"{item.name} has changed, so it is shown anew.")
        return document

    Shown = Annotated[Document, Depends(as_shown)]

    def asked(item: Known, document: Shown, number: int) -> Example:
        if not 0 <= number < len(item.questions):
            raise HTTPException(404, "That question is not in this review; reload the page.")
        return worklist.examples(item, document)[number]

    Asked = Annotated[Example, Depends(asked)]

    @app.get("/api/start")
    def start() -> dict[str, Any]:
        after = worklist.resumed_after()
        return {
            "after": after.key if after else None,
            "fields": ["Line items" if source.columns(name) else name for name in source.fields],
            "document_heading": source.document_heading,
            "items": len(source.items),
            "only_doubtful": background.is_adapted and bool(source.fields),
            "command": _adapt_command(worklist),
        }

    @app.get("/api/progress")
    def progress() -> dict[str, Any]:
        counted = worklist.progress()
        enough = counted.documents >= ENOUGH_DOCUMENTS
        return asdict(counted) | {
            "worth_adapting": enough if source.fields else counted.decided >= ENOUGH_LABELS,
            "learning": background.is_learning,
            "cannot_learn": bool(source.fields and not background.can_learn),
            "busy": background.is_busy(),
        }

    @app.get("/api/next")
    def upcoming(after: str | None = None, only_doubtful: bool = False) -> dict[str, Any]:
        """The next item with a cell to decide. `waiting` says that it cannot be told yet."""
        worklist.forget_changed()
        if only_doubtful:
            background.propose_all()
        for item in worklist.following(known(after) if after else None):
            if worklist.awaits_table(item):
                return {"key": None, "waiting": True}
            cells = [cell for cell in worklist.cells_of(item) if not worklist.label(cell)]
            proposals = list(map(background.latest, cells))
            if cells and (not only_doubtful or any(own and own.check for own in proposals)):
                return {"key": item.key, "waiting": False}
            if not all(proposals):
                return {"key": None, "waiting": True}
        return {"key": None, "waiting": False}

    @app.get("/api/documents/{key}")
    def text(item: Known) -> dict[str, Any]:
        document, number = worklist.document(item), worklist.number[item]
        readable = [other for other in worklist.following(item) if other not in worklist.failures]
        return {
            "key": item.key,
            "name": item.name,
            "version": digest_of(document.text),
            "text": document.text,
            "page_starts": document.page_starts,
            "attachments": [attachment._asdict() for attachment in document.attachments],
            "warnings": document.warnings,
            "number": number + 1,
            "before": readable[len(readable) - 2].key,
            "after": readable[0].key,
        }

    @app.get("/api/documents/{key}/{version}/cells")
    def cells(item: Known, document: Shown, only_doubtful: bool = False) -> list[dict[str, Any]]:
        """Asking says that the person sees them. A proposal is null until it has been made."""
        background.open(item, wants_all=only_doubtful)
        return [_cell(background, item, document, e) for e in worklist.examples(item, document)]

    @app.get("/api/documents/{key}/{version}/pages/{number}")
    def page(document: Shown, number: int) -> dict[str, Any]:
        if not 1 <= number <= len(document.page_starts):
            raise HTTPException(404, f"The document has no page {number}.")
        image = page_image(document, number, longest_side=1800)
        boxes = image.characters.astype(float).round(4)
        drawn = np.flatnonzero(np.isfinite(boxes).all(axis=1)).tolist()
        return {
            "image": f"data:image/png;base64,{b64encode(image.png).decode()}",
            "characters": [{"at": image.start + n, "box": boxes[n].tolist()} for n in drawn],
        }

    @app.post("/api/documents/{key}/{version}/cells/{number}/values")
    def written(example: Asked, document: Shown, draft: Draft) -> list[Value]:
        kind = background.kind(example.question, draft.slot)
        over = Value(draft.value, encodable(draft.text), draft.start, draft.start + len(draft.text))
        if draft.typed is None:
            read = kind.read(document.text, over.start, over.end).value if source.fields else ""
            return background.spelled(example.question, [span_value(over.text, over.start, read)])
        typed = split_cell(encodable(draft.typed))
        if typed and source.columns(example.question):
            typed = (SEPARATOR.join(typed),)
        answers = background.answers(example.question)
        if answers or (typed and all(map(is_yes_or_no, typed))):
            evidence = over if draft.is_marked else Value("")
            return [replace(evidence, value=typed_answer(own, answers)) for own in typed]
        return [typed_value(own, over, kind, document) for own in typed]

    @app.put("/api/documents/{key}/{version}/cells/{number}")
    def decide(item: Known, example: Asked, document: Shown, decision: Decision) -> Label | None:
        label, kind = decision.label, background.kind(example.question)
        if label and background.has_other_words(example.question):
            label = replace(label, values=tuple(placed(v, kind, document) for v in label.values))
        try:
            label = worklist.decide(example, label, decision.replaces)
        except OSError as error:
            raise HTTPException(507, f"Not saved: {error.strerror}. Mend that and retry.") from None
        if worklist.is_finished(item):
            background.refit()
        return label

    @app.get("/api/grid")
    def grid(first: Annotated[int, Query(ge=0)] = 0, only_doubtful: bool = False) -> dict[str, Any]:
        background.open(None, wants_all=bool(source.fields))
        return grid_page(background, first, only_doubtful)

    @app.get("/api/table.{suffix}")
    def download(suffix: Literal["xlsx", "zip"]) -> Response:
        if not source.fields:
            raise HTTPException(404, "Only questions that every document is asked make a table.")
        return Response(table_file(background, suffix), media_type="application/octet-stream")

    @app.get("/{name:path}")
    def page_file(name: str) -> FileResponse:
        for file in _PAGE.iterdir():
            if file.name == (name or "index.html") and file.suffix in _MEDIA_TYPES:
                return FileResponse(file, media_type=_MEDIA_TYPES[file.suffix])
        raise HTTPException(404)

    return app


def _cell(
    background: Background, item: Item, document: Document, example: Example
) -> dict[str, Any]:
    key, worklist = key_of(example.question, example.context), background.worklist
    answers, from_table = background.answers(example.question), None
    columns = worklist.source.columns(example.question)
    if in_table := worklist.from_table.get(key):
        kind, values = background.kind(example.question), map(Value, in_table.values)
        from_table = Label(
            tuple(v if answers or columns else placed(v, kind, document) for v in values)
        )
    proposal = None if worklist.awaits_table(item) else background.shown(key, example.question)
    return {
        "question": example.question,
        "columns": columns or None,
        "label": worklist.file.labels.get(key),
        "from_table": from_table,
        "earlier": worklist.file.asked_again.get(key),
        "proposal": proposal and _proposal(proposal, answers),
    }


def _proposal(cell: Cell, answers: list[str]) -> dict[str, Any]:
    values: Sequence[Any] = cell.values
    choices = [value for value, _ in cell.choices]
    if isinstance(cell, ItemsProposal):
        marks = [{"check": own.check, "reason": own.reason} for own in cell.cells]
        values = [vars(value) | own for value, own in zip(values, marks, strict=True)]
    if answers:  # the model's evidence is shown with its choices, and only a person's is saved
        values, evidence = [Value(one.value) for one in cell.values], {c.value: c for c in choices}
        choices = [evidence.get(answer, Value(answer)) for answer in answers]
    shown = {name: getattr(cell, name) for name in ("confidence", "check", "reason", "is_list")}
    choices = choices if answers else distinct(choices)
    return shown | {"values": values, "choices": choices, "is_judged": bool(answers)}


def _adapt_command(worklist: Worklist) -> str:
    """The labels come last, as a later file corrects an earlier one."""
    own = worklist.source.for_adapt
    tables = len(own) % 2  # the rest are options, each with its value
    files = [*own[:tables], str(worklist.file.path), *own[tables:]]
    words = ["robust-qa", "adapt", *files, "--out", "my_model"]
    return subprocess.list2cmdline(words) if os.name == "nt" else shlex.join(words)


async def _conflict(_: Request, error: Exception) -> JSONResponse:
    return JSONResponse({"error": str(error)}, 409)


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

"""Hugging Face's question-answering API, and a route from a file to its cells."""

import asyncio
from concurrent.futures import Future
from dataclasses import fields
from typing import Any, TypeVar

from fastapi import FastAPI, HTTPException, Request, UploadFile
from fastapi.responses import JSONResponse, RedirectResponse
from fastapi_offline import FastAPIOffline
from pydantic import BaseModel, ConfigDict, Field, field_validator

from robust_qa.errors import UserError
from robust_qa.hf_pipeline import (
    PARAMETER_NAMES,
    Parameters,
    Pipeline,
    Reply,
    effective_parameters,
)
from robust_qa.task.examples import encodable
from robust_qa.web.batching import Batcher, Extractor, OverloadedError
from robust_qa.web.server import LARGEST_BODY, SECONDS_FOR_BODY, SEND_A_FILE, new_app

MOST_ANSWERS = 100
LARGEST_UPLOAD = 50_000_000  # bytes
_Result = TypeVar("_Result")
_EXAMPLE: dict[str, Any] = {"question": "Who opened it?", "context": "Nora Quist opened the vault."}
_ABOUT = "\n".join(
    [
        f"One answer or, if `top_k` is from 2 to {MOST_ANSWERS}, a list of them, best first.\n",
        "| under `parameters` | meaning |",
        "|---|---|",
        *(f"| `{one.name}` | {one.metadata['description']} |" for one in fields(Parameters)),
    ]
)


class Inputs(BaseModel):
    question: str
    context: str = Field(description="The passage, of which the answer is a slice")


class Query(BaseModel):
    model_config = ConfigDict(
        extra="forbid",
        json_schema_extra={"examples": [{"inputs": _EXAMPLE, "parameters": {"top_k": 1}}]},
    )

    inputs: Inputs
    parameters: Parameters = Parameters()
    options: Any = Field(None, description="Has no effect; older clients send it")

    @field_validator("inputs", mode="before")
    @classmethod
    def _holds_no_parameter(cls, given: Any) -> Any:
        if isinstance(given, dict) and (misplaced := given.keys() & PARAMETER_NAMES):
            raise UserError(f"Move `{min(misplaced)}` from `inputs` to `parameters`.")
        return given

    @field_validator("parameters", mode="before")
    @classmethod
    def _null_is_left_out(cls, given: Any) -> Any:
        if isinstance(given, dict):
            return effective_parameters(given)
        return {} if given is None else given


class Answer(BaseModel):
    answer: str = Field(description="`context[start:end]`, or empty where there is no answer")
    score: float = Field(description="The reader's confidence, from 0 to 1")
    start: int = Field(description="In Unicode characters, from 0")
    end: int


class Refusal(BaseModel):
    error: str


def serving_app(pipeline: Pipeline) -> FastAPI:
    app = new_app(FastAPIOffline, redoc_url=None, summary="Extractive question answering.")
    app.add_exception_handler(OverloadedError, _overloaded)
    batcher, extractor = Batcher(pipeline), Extractor(pipeline.reader)

    def refusals(largest: int) -> dict[int | str, dict[str, Any]]:
        return {
            408: {"description": f"The body stalled for {SECONDS_FOR_BODY} s", "model": Refusal},
            413: {"description": f"The body is larger than {largest:,} bytes"},
            422: {"description": "The request cannot be answered as it is", "model": Refusal},
            503: {"description": "Too many requests are waiting", "model": Refusal},
        }

    @app.post(
        "/",
        description=_ABOUT,
        response_model=Answer | list[Answer],
        responses=refusals(LARGEST_BODY),
    )
    async def answer(query: Query, request: Request) -> Reply:
        parameters = query.parameters
        if parameters.top_k > MOST_ANSWERS:
            raise HTTPException(422, f"top_k can be at most {MOST_ANSWERS}.")
        context = encodable(query.inputs.context)  # half an emoji could not be sent back
        return await _awaited(batcher.submit(query.inputs.question, context, parameters), request)

    @app.post("/extract", max_body_size=LARGEST_UPLOAD, responses=refusals(LARGEST_UPLOAD))
    async def extract(file: UploadFile, request: Request) -> JSONResponse:
        """A file's cells and line items, each as a line of `answer`'s `.jsonl` has it."""
        if len((await request.form()).getlist("file")) > 1:
            raise UserError(SEND_A_FILE)
        name = encodable(file.filename or "document")
        return JSONResponse(await _awaited(extractor.submit(file.file, name), request))

    @app.get("/", include_in_schema=False)
    async def home() -> RedirectResponse:
        return RedirectResponse("docs")

    @app.get("/health")
    async def health() -> dict[str, str]:
        """Answers at once, however busy the model is."""
        return {"status": "ok"}

    return app


async def _awaited(reply: Future[_Result], request: Request) -> _Result:
    # The body has been read, so all that can still come is word that the client has gone.
    answered, gone = asyncio.wrap_future(reply), asyncio.ensure_future(request.receive())
    either: list[asyncio.Future] = [answered, gone]
    try:
        await asyncio.wait(either, return_when=asyncio.FIRST_COMPLETED)
        if not answered.done():
            raise HTTPException(499, "The client has gone.")
        return answered.result()
    finally:
        answered.cancel()
        gone.cancel()


async def _overloaded(_: Request, __: Exception) -> JSONResponse:
    busy = {"error": "Too many requests are waiting; try again shortly."}
    return JSONResponse(busy, 503, {"Retry-After": "1"})

"""Hugging Face's question-answering API."""

import asyncio
from dataclasses import fields
from typing import Any

from fastapi import FastAPI, HTTPException, Request
from fastapi.responses import RedirectResponse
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
from robust_qa.web.batching import Batcher, OverloadedError
from robust_qa.web.server import LARGEST_BODY, SECONDS_FOR_BODY, new_app

MOST_ANSWERS = 100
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
    batcher = Batcher(pipeline)

    @app.post(
        "/",
        description=_ABOUT,
        response_model=Answer | list[Answer],
        responses={
            408: {"description": f"The body took over {SECONDS_FOR_BODY} s", "model": Refusal},
            413: {"description": f"The body is larger than {LARGEST_BODY:,} bytes"},
            422: {"description": "The request cannot be answered as it is", "model": Refusal},
            503: {"description": "Too many requests are waiting", "model": Refusal},
        },
    )
    async def answer(query: Query, request: Request) -> Reply:
        parameters = query.parameters
        if parameters.top_k > MOST_ANSWERS:
            raise HTTPException(422, f"top_k can be at most {MOST_ANSWERS}.")
        context = encodable(query.inputs.context)  # half an emoji could not be sent back
        try:
            reply = batcher.submit(query.inputs.question, context, parameters)
        except OverloadedError:
            busy = "Too many requests are waiting; try again shortly."
            raise HTTPException(503, busy, {"Retry-After": "1"}) from None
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

    @app.get("/", include_in_schema=False)
    async def home() -> RedirectResponse:
        return RedirectResponse("docs")

    @app.get("/health")
    async def health() -> dict[str, str]:
        """Answers at once, however busy the model is."""
        return {"status": "ok"}

    return app

"""One model, many clients: requests that wait together are answered together."""

import os
from concurrent.futures import CancelledError, Future, ThreadPoolExecutor
from dataclasses import dataclass, field, replace
from threading import Lock
from typing import IO, Any

import numpy as np

from robust_qa.documents import read_document
from robust_qa.documents.workers import cores
from robust_qa.errors import UserError
from robust_qa.fields.filling import row_of
from robust_qa.hf_pipeline import Parameters, Pipeline, Reply
from robust_qa.reader import Reader
from robust_qa.tables.writing import json_rows
from robust_qa.task.windows import Windows

MOST_WAITING = 64
MOST_WAITING_CHARACTERS = 1_000_000
_WINDOWS_BETWEEN_CHECKS = 8 * (os.cpu_count() or 1)  # enough to keep every core busy


class OverloadedError(Exception):
    """Taking the request would only make the queue grow."""


@dataclass(frozen=True, eq=False)
class _Job:
    question: str
    context: str
    parameters: Parameters
    reply: Future[Reply] = field(default_factory=Future)


class Batcher:
    """No request waits for company: a batch is whatever came in while the model was busy.

    Cancelling a reply drops its request, also while the model is reading it.
    """

    def __init__(self, pipeline: Pipeline) -> None:
        self._pipeline = pipeline
        self._waiting: list[_Job] = []
        self._lock = Lock()
        self._model_thread = ThreadPoolExecutor(1)

    def submit(self, question: str, context: str, parameters: Parameters) -> Future[Reply]:
        job = _Job(question, context, parameters)
        with self._lock:
            self._waiting = [other for other in self._waiting if not other.reply.cancelled()]
            characters = sum(len(other.question) + len(other.context) for other in self._waiting)
            if len(self._waiting) >= MOST_WAITING or characters >= MOST_WAITING_CHARACTERS:
                raise OverloadedError
            self._waiting.append(job)
        self._model_thread.submit(self._answer_oldest)
        return job.reply

    def _answer_oldest(self) -> None:
        """And with it, all that have the same parameters."""
        with self._lock:
            waiting = [job for job in self._waiting if not job.reply.cancelled()]
            batch = [job for job in waiting if job.parameters == waiting[0].parameters]
            self._waiting = [job for job in waiting if job not in batch]
        while batch := [job for job in batch if not job.reply.done()]:
            try:
                replies = self._answer(batch)
            except CancelledError:
                continue  # with those that are still wanted
            except Exception as error:  # raised again in each request's handler
                for job in batch:
                    if job.reply.set_running_or_notify_cancel():
                        job.reply.set_exception(error)
            else:
                for job, reply in zip(batch, replies, strict=True):
                    if job.reply.set_running_or_notify_cancel():
                        job.reply.set_result(reply)

    def _answer(self, batch: list[_Job]) -> list[Reply]:
        reader = self._pipeline.reader
        characters = sum(len(job.context) for job in batch)

        def predict_while_wanted(windows: Windows) -> np.ndarray:
            logits = []
            for first in range(0, len(windows), _WINDOWS_BETWEEN_CHECKS):
                # Starting over for the rest pays once they are the smaller half.
                wanted = sum(len(job.context) for job in batch if not job.reply.cancelled())
                if wanted < characters / 2:
                    raise CancelledError
                part = np.arange(first, min(first + _WINDOWS_BETWEEN_CHECKS, len(windows)))
                assert reader.predict
                logits.append(reader.predict(windows.subset(part)))
            return np.concatenate(logits)

        watched = replace(reader, predict=predict_while_wanted) if reader.predict else reader
        pipeline = replace(self._pipeline, reader=watched)
        return pipeline.answer([(job.question, job.context) for job in batch], batch[0].parameters)


class Extractor:
    """While some files are with the workers that read them, others are being filled in."""

    def __init__(self, reader: Reader) -> None:
        self._reader, self._threads = reader, ThreadPoolExecutor(2 * cores())
        self._waiting: list[Future] = []

    def submit(self, file: IO[bytes], name: str) -> Future[list[dict[str, Any]]]:
        self._waiting = [reply for reply in self._waiting if not reply.done()]
        if len(self._waiting) >= MOST_WAITING:
            raise OverloadedError
        self._waiting.append(self._threads.submit(self._cells, file, name))
        return self._waiting[-1]

    def _cells(self, file: IO[bytes], name: str) -> list[dict[str, Any]]:
        if not self._reader.fields:
            raise UserError("Serve a model that `robust-qa adapt` has made from a table.")
        (cells,) = self._reader.cells([read_document(file, name)])
        return list(json_rows(row_of(self._reader.fields, name, cells)))

"""Read files in other processes, which are stopped when they take too much time or memory.

They are started as programs of their own. Those of `multiprocessing` would run the user's script
a second time, and talk in pickles.
"""

import atexit
import json
import os
import queue
import subprocess
import sys
import threading
from collections.abc import Mapping
from contextlib import suppress
from pathlib import Path

import psutil

from robust_qa.documents import limits
from robust_qa.errors import UserError
from robust_qa.files.reading import MB, SPLIT_IT, Unreadable

MOST_WORKERS = 8
DOCUMENT, REFUSAL, MORE_TIME, ATTACHMENT = b"D", b"R", b"T", b"A"  # the kinds of reply

_WATCH = 0.05  # seconds between two looks at a worker
_LONGEST_WAIT = 120  # seconds in which it does nothing, as on a network drive that is gone
_MOST_WHEN_IDLE = 500 * MB  # enough to keep the networks for OCR
_SIMPLIFY = f"print it to PDF again, or {SPLIT_IT}"


class Worker:
    def __init__(self, threads: int) -> None:
        # It must find the packages that we found, and none that lie in the working folder.
        places = os.pathsep.join([*filter(None, sys.path), str(Path(__file__).parents[2])])
        flags = ["-P", "-S"] if sys.flags.no_site else ["-P"]
        settings = {"PYTHONPATH": places, "OPENBLAS_NUM_THREADS": "1", limits.THREADS: str(threads)}
        self.threads = threads
        self.attachment: str | None = None  # that it is reading
        self.process = psutil.Popen(
            [sys.executable, *flags, "-m", "robust_qa.documents.worker"],
            stdin=subprocess.PIPE,
            stdout=subprocess.PIPE,
            stderr=subprocess.DEVNULL,
            env=os.environ | settings,
        )
        self.replies: queue.SimpleQueue[tuple[bytes, bytes]] = queue.SimpleQueue()
        threading.Thread(target=self._listen, daemon=True).start()

    def read(
        self, data: bytes, name: str, given_up: Mapping[str, str], cancelled: threading.Event
    ) -> bytes:
        """A `Document` as bytes. A `UserError` leaves the worker fit for the next file."""
        began, allowed, waited = self._use()[0], float(limits.SECONDS_FOR_FILE), 0.0
        last, self.attachment = began, None
        with suppress(BrokenPipeError):  # its end is noticed below
            request = json.dumps([len(data), name, given_up]).encode()
            self.process.stdin.writelines([request, b"\n", data])
            self.process.stdin.flush()
        while not cancelled.is_set():
            with suppress(queue.Empty):
                kind, body = self.replies.get(timeout=_WATCH)
                if kind == DOCUMENT:
                    return body
                if kind == REFUSAL:
                    raise UserError(json.loads(body))
                if kind == ATTACHMENT:
                    self.attachment = json.loads(body)
                elif kind == MORE_TIME:
                    allowed += float(body)
                else:
                    break
                continue
            seconds, memory = self._use()
            waited, last = (waited + _WATCH if seconds == last else 0), seconds
            if memory > limits.MOST_MEMORY:
                limit = limits.MOST_MEMORY // MB
                raise Unreadable(f"it needs over {limit:,} MB of memory; {_SIMPLIFY}")
            if seconds - began > allowed or waited > _LONGEST_WAIT:
                taken = max(allowed, waited)
                raise Unreadable(f"it was given up after {taken:.0f} seconds; {_SIMPLIFY}")
        raise Unreadable(f"its reader crashed or ran out of memory; {_SIMPLIFY}")

    def stop(self) -> None:
        for process in reversed(self._family()):
            with suppress(psutil.Error):
                process.kill()
        with suppress(OSError):
            self.process.stdin.close()
        self.process.wait()

    def is_small(self) -> bool:
        return self._use()[1] < _MOST_WHEN_IDLE

    def _family(self) -> list[psutil.Process]:
        """On Windows, a virtual environment's Python only starts the real one."""
        with suppress(psutil.Error):
            return [self.process, *(self.process.children() if os.name == "nt" else [])]
        return [self.process]

    def _use(self) -> tuple[float, int]:
        """Seconds of processor time so far, and bytes of memory."""
        try:
            process = self._family()[-1]
            return sum(process.cpu_times()[:2]), process.memory_info().rss
        except psutil.Error:
            return 0.0, 0

    def _listen(self) -> None:
        with self.process.stdout as pipe:
            while len(head := pipe.read(5)) == 5:
                body = pipe.read(size := int.from_bytes(head[1:]))
                if len(body) == size:
                    self.replies.put((head[:1], body))
        self.replies.put((b"", b""))


_idle: list[Worker] = []
_lock = threading.Lock()


def cores() -> int:
    return len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count() or 1


def workers_for(files: int) -> int:
    fit = psutil.virtual_memory().available // limits.MOST_MEMORY
    return max(1, min(files, cores(), fit, MOST_WORKERS))


def read_in_worker(
    data: bytes,
    name: str,
    threads: int,
    cancelled: threading.Event,
    given_up: Mapping[str, str] = {},
) -> bytes:
    """Where an attachment stops the worker, the file gets one more try, without that one."""
    worker = _idle_worker(threads) or Worker(threads)
    fit_for_more = False
    try:
        document = worker.read(data, name, given_up, cancelled)
        fit_for_more = True
        return document
    except UserError:
        fit_for_more = True
        raise
    except Unreadable as fault:
        if worker.attachment is None or given_up or cancelled.is_set():
            raise
        given_up = {worker.attachment: str(fault)}
    finally:
        if fit_for_more:
            with _lock:
                _idle.append(worker)
        else:
            worker.stop()
    return read_in_worker(data, name, threads, cancelled, given_up)


def _idle_worker(threads: int) -> Worker | None:
    with _lock:
        for worker in _idle:
            if worker.threads == threads and worker.process.poll() is None:
                _idle.remove(worker)
                return worker
    return None


def dismiss_workers(keep: int = 1) -> None:
    """One small worker stays, so that a loop over files does not start one for each."""
    with _lock:
        kept = [worker for worker in reversed(_idle) if worker.is_small()][:keep]
        for worker in _idle:
            if worker not in kept:
                worker.stop()
        _idle[:] = kept


atexit.register(dismiss_workers, keep=0)
if hasattr(os, "register_at_fork"):
    os.register_at_fork(after_in_child=_idle.clear)

"""The program that reads files for another: `python -m robust_qa.documents.worker`.

It takes a line of JSON for each file. Each reply is a letter for its kind, a length and the bytes.
"""

import json
import os
import queue
import signal
import threading
from pathlib import Path

from robust_qa.documents import limits
from robust_qa.documents.formats import parse
from robust_qa.documents.workers import DOCUMENT, MORE_TIME, REFUSAL
from robust_qa.errors import UserError
from robust_qa.files.reading import Unreadable, blaming


def main() -> None:
    signal.signal(signal.SIGINT, signal.SIG_IGN)  # the parent decides what Ctrl+C stops
    replies = os.fdopen(os.dup(1), "wb")
    os.dup2(2, 1)  # or a library's chatter would be taken for a reply

    def reply(kind: bytes, body: bytes) -> None:
        replies.write(kind + len(body).to_bytes(4) + body)
        replies.flush()

    limits.timekeepers.append(lambda seconds: reply(MORE_TIME, str(seconds).encode()))
    requests: queue.SimpleQueue[bytes] = queue.SimpleQueue()
    threading.Thread(target=_listen, args=[requests], daemon=True).start()
    while True:
        path, shown = json.loads(requests.get())
        try:
            reply(DOCUMENT, _read(Path(path), shown))
        except UserError as error:
            reply(REFUSAL, json.dumps(str(error)).encode())


def _read(path: Path, shown: str) -> bytes:
    with blaming(shown):
        try:
            return parse(path, path.name).to_bytes()
        except (Unreadable, OSError, MemoryError):
            raise
        except Exception as error:  # one odd file must not end a run of a thousand
            raise Unreadable(f"its reader failed with {error!r}; print it to PDF") from error


def _listen(requests: queue.SimpleQueue[bytes]) -> None:
    for line in open(0, "rb", closefd=False):  # noqa: SIM115
        requests.put(line)
    os._exit(0)  # the parent is gone, and with it the limits


if __name__ == "__main__":
    main()

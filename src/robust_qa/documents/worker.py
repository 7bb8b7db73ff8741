"""The program that reads files for another: `python -m robust_qa.documents.worker`.

For each file it takes a line of JSON, then the content. Each reply is a letter for its kind, a
length and the bytes.
"""

import json
import os
import queue
import signal
import threading
from typing import Any

from robust_qa.documents import limits
from robust_qa.documents.attachments import parse
from robust_qa.documents.workers import ATTACHMENT, DOCUMENT, MORE_TIME, REFUSAL
from robust_qa.errors import UserError
from robust_qa.files.reading import blaming


def main() -> None:
    signal.signal(signal.SIGINT, signal.SIG_IGN)  # the parent decides what Ctrl+C stops
    replies = os.fdopen(os.dup(1), "wb")
    os.dup2(2, 1)  # or a library's chatter would be taken for a reply

    def reply(kind: bytes, body: bytes) -> None:
        replies.write(kind + len(body).to_bytes(4) + body)
        replies.flush()

    def read(data: bytes, name: str, given_up: dict[str, str]) -> bytes:
        with blaming(name):
            return parse(data, name, given_up, lambda one: reply(ATTACHMENT, _json(one))).to_bytes()

    limits.timekeepers.append(lambda seconds: reply(MORE_TIME, str(seconds).encode()))
    requests: queue.SimpleQueue[Any] = queue.SimpleQueue()
    threading.Thread(target=_listen, args=[requests], daemon=True).start()
    while True:
        try:
            reply(DOCUMENT, read(*requests.get()))
        except UserError as error:
            reply(REFUSAL, _json(str(error)))


def _json(text: str) -> bytes:
    return json.dumps(text).encode()


def _listen(requests: queue.SimpleQueue[Any]) -> None:
    with open(0, "rb", closefd=False) as pipe:
        for line in pipe:
            size, name, given_up = json.loads(line)
            requests.put((pipe.read(size), name, given_up))
    os._exit(0)  # the parent is gone, and with it the limits


if __name__ == "__main__":
    main()

"""How much time and memory the reading of one file may take."""

import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager

from robust_qa.files.reading import MB

THREADS = "ROBUST_QA_OCR_THREADS"  # by which the parent shares the cores among its workers
MOST_MEMORY = 2048 * MB
# Seconds of processor time, so that a busy machine gives up no more files than an idle one.
SECONDS_FOR_FILE = 20
SECONDS_FOR_PAGE = 0.1  # that has been read
SECONDS_FOR_OCR = 120  # of one page
_SECONDS_TO_DRAW = 0.5  # the picture that OCR reads

# A worker puts a function here that tells its parent, which keeps the time.
timekeepers: list[Callable[[float], None]] = []


def allow(seconds: float) -> None:
    """Put off the moment at which the file is given up."""
    for tell in timekeepers:
        tell(seconds)


@contextmanager
def time_for_ocr() -> Iterator[None]:
    """What is left over is taken back, or scanned pages would pay for a file that is stuck."""
    allow(SECONDS_FOR_OCR)
    began = time.process_time()
    try:
        yield
    finally:
        allow(time.process_time() - began + _SECONDS_TO_DRAW - SECONDS_FOR_OCR)

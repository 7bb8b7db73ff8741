"""Progress with time left, on standard error."""

import sys
from collections.abc import Iterable
from typing import TypeVar

from tqdm import tqdm

Item = TypeVar("Item")


def progress(items: Iterable[Item], name: str, total: int, unit: str) -> Iterable[Item]:
    """A live bar on a terminal; in a log file, an update every half minute."""
    delay, interval = (1.0, 0.2) if sys.stderr.isatty() else (30.0, 30.0)
    return tqdm(
        items, name, total, leave=False, unit=unit, delay=delay, mininterval=interval, smoothing=0
    )

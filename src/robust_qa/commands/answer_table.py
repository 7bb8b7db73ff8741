"""`robust-qa answer --documents` without questions: fill in the model's own fields."""

from collections.abc import Callable
from pathlib import Path
from typing import TYPE_CHECKING

from robust_qa.errors import UserError

if TYPE_CHECKING:
    from robust_qa.answering.reader import Reader


def fill_table(
    paths: tuple[Path, ...], out: Path | None, load_reader: Callable[[], "Reader"]
) -> None:
    raise UserError("--documents needs questions; give a FILE of them, or --question.")

"""Replace a folder's files all together or not at all."""

import os
import shutil
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path


@contextmanager
def replacing_folder(folder: Path) -> Iterator[Path]:
    """Yield an empty draft beside `folder`, which takes its place if the block succeeds.

    Whatever the folder holds under other names than the draft, such as `.git`, stays in it.
    """
    folder = folder.resolve()
    draft, old = (folder.with_name(f".{folder.name}.{state}") for state in ("draft", "old"))
    _carry_over(old, folder)  # after a kill between the renames below
    shutil.rmtree(draft, ignore_errors=True)
    draft.mkdir(parents=True)
    try:
        yield draft
        if folder.exists():
            shutil.copymode(folder, draft)
            folder.rename(old)
        draft.rename(folder)
    finally:
        shutil.rmtree(draft, ignore_errors=True)
        _carry_over(old, folder)


def _carry_over(old: Path, folder: Path) -> None:
    if old.exists():
        folder.mkdir(exist_ok=True)
        for path in list(old.iterdir()):
            if not os.path.lexists(folder / path.name):
                path.rename(folder / path.name)
        shutil.rmtree(old)

"""A folder of finished work, from which a killed command resumes."""

import json
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np

from robust_qa.files.atomic import replacing_file
from robust_qa.files.store.digests import digest


@dataclass(frozen=True)
class Store:
    """A `basis` is all that decides a result: settings, arrays, files and functions."""

    folder: Path

    def load(self, name: str) -> Any:
        try:
            return json.loads((self.folder / f"{name}.json").read_bytes())
        except (FileNotFoundError, ValueError):
            return None

    def save(self, name: str, value: Any) -> None:
        with replacing_file(self.folder / f"{name}.json") as draft:
            draft.write_text(json.dumps(value, indent=1), encoding="utf-8")

    def value(self, basis: Any, compute: Callable[[], Any]) -> Any:
        if (value := self.load(name := digest(basis))) is None:
            self.save(name, value := compute())
        return value

    def files(self, basis: Any, paths: Sequence[Path], write: Callable[[], None]) -> None:
        """Write them, unless they are as this basis left them. None vouches for half a file."""
        if self.load(name := digest(basis)) != digest(paths):
            write()
            self.save(name, digest(paths))

    def array(self, basis: Any, compute: Callable[[], np.ndarray]) -> np.ndarray:
        path = self.folder / f"{(name := digest(basis))}.npy"
        self.files(name, [path], lambda: np.save(path, compute(), allow_pickle=False))
        return np.load(path, allow_pickle=False)

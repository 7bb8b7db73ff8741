"""Named numpy arrays in one `.npz` file, which never holds a pickle."""

from collections.abc import Mapping
from dataclasses import fields

import numpy as np

from robust_qa.datasets.files import FORMAT, LocalDataset, require_known_format
from robust_qa.task.windows import Windows

_FORMAT_KEY = "__format__"


class ArraysDataset(LocalDataset):
    """A dictionary of arrays, such as one run's logits for each question set."""

    def save(self, data: Mapping[str, np.ndarray]) -> None:
        self._write(data)

    def load(self) -> dict[str, np.ndarray]:
        return self._read()

    def _write(self, arrays: Mapping[str, np.ndarray]) -> None:
        self.path.parent.mkdir(parents=True, exist_ok=True)
        np.savez(self.path, allow_pickle=False, **{_FORMAT_KEY: np.array(FORMAT), **arrays})

    def _read(self) -> dict[str, np.ndarray]:
        with np.load(self.path, allow_pickle=False) as file:
            require_known_format(int(file[_FORMAT_KEY]), self.path)
            return {name: file[name] for name in file.files if name != _FORMAT_KEY}


class ArrayDataset(ArraysDataset):
    """One array: embeddings or cluster centres."""

    def save(self, data: np.ndarray) -> None:  # type: ignore[override]
        self._write({"values": data})

    def load(self) -> np.ndarray:  # type: ignore[override]
        return self._read()["values"]


class WindowsDataset(ArraysDataset):
    def save(self, data: Windows) -> None:  # type: ignore[override]
        self._write({field.name: getattr(data, field.name) for field in fields(data)})

    def load(self) -> Windows:  # type: ignore[override]
        return Windows(**self._read())

"""Model folders. Loading gives the folder, so that the node decides what to read from it."""

import shutil
from pathlib import Path
from typing import Any

from kedro.io import AbstractDataset, DatasetError

from robust_qa.datasets.files import LocalDataset
from robust_qa.files.folders import replacing_folder
from robust_qa.hub import locate_model


class CheckpointDataset(LocalDataset):
    """Saves anything with a `save(folder)` method, and never leaves half of it."""

    def save(self, data: Any) -> None:
        if not isinstance(data, Path):  # `adapt` saves its model itself, and gives the folder
            shutil.rmtree(self.path, ignore_errors=True)  # or a former expert would stay
            with replacing_folder(self.path) as draft:
                data.save(draft)

    def load(self) -> Path:
        return self.path


class PretrainedDataset(AbstractDataset):
    """A model on the hub or in a folder of the user's."""

    def __init__(self, source: str, metadata: dict[str, Any] | None = None) -> None:
        self.source, self.metadata = source, metadata

    def load(self) -> Path:
        return locate_model(self.source)

    def save(self, data: None) -> None:
        raise DatasetError("A pretrained model is read-only.")

    def identity(self) -> dict[str, str | Path]:
        folder = self.load()
        if Path(self.source).expanduser().is_dir():
            return {"files": folder}
        return {"revision": folder.name}  # the hub's cache names a folder after its commit

    def _describe(self) -> dict[str, Any]:
        return {"source": self.source}

"""What our file datasets share."""

from pathlib import Path
from typing import Any

from kedro.io import AbstractDataset

from robust_qa.errors import UserError

FORMAT = 1  # of everything that a study stores


def require_known_format(stored: int, path: Path) -> None:
    if stored > FORMAT:
        raise UserError(
            f"{path} is in format {stored}, from a later robust-qa; upgrade to read it."
        )


class LocalDataset(AbstractDataset):
    def __init__(self, filepath: str, metadata: dict[str, Any] | None = None) -> None:
        self.path = Path(filepath)
        self.metadata = metadata

    def paths(self) -> list[Path]:
        return [self.path]

    def _exists(self) -> bool:
        return self.path.exists()

    def _describe(self) -> dict[str, Any]:
        return {"filepath": str(self.path)}

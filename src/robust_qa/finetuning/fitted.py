"""A fitted model, and what its folds say about it."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import TYPE_CHECKING, Any

import pandas as pd

from robust_qa.model.settings import ReaderSettings
from robust_qa.task.examples import Example

if TYPE_CHECKING:
    from robust_qa.finetuning.starts import Finetuned

USABLE = 50  # F1, below which a typical answer is more wrong than right


@dataclass(frozen=True)
class Findings:
    """In a Kedro study, each is an output of the catalog."""

    folds: dict[str, Any]
    choice: dict[str, Any]
    candidates: pd.DataFrame
    held_out: pd.DataFrame  # a row for each label, answered by a model that did not learn from it


@dataclass(frozen=True)
class Fitted:
    findings: Findings
    weights: "Finetuned | None" = None  # a table may need no reader
    blend: float = 0.0
    settings: ReaderSettings = ReaderSettings()
    probes: Sequence[Example] = ()  # like what the weights will read, to make and to try an export

"""What the labelled documents have in common, to tell when a file is not one more of them."""

from collections.abc import Sequence
from dataclasses import dataclass, field
from typing import ClassVar

import numpy as np

from robust_qa.fields.linear import TABLE
from robust_qa.fields.text import Text

_FAMILIAR = 0.6  # of the share of known words that an unusual labelled document has


@dataclass(frozen=True)
class Familiar:
    ARRAYS: ClassVar = ("known",)

    # Whether each hashed pair of words was in any labelled document, and the share of
    # such that a document must have to count as one of their kind.
    known: np.ndarray = field(default_factory=lambda: np.ones(TABLE, bool), repr=False)
    least_known: float = 0.0

    @classmethod
    def of(cls, texts: Sequence[Text]) -> "Familiar":
        pairs = [text.phrases for text in texts]
        documents = np.bincount(np.concatenate([np.unique(own) for own in pairs]), minlength=TABLE)
        known_to_others = [(documents[own] > 1).mean() for own in pairs]
        return cls(documents > 0, _FAMILIAR * float(np.quantile(known_to_others, 0.1)))

    def is_unlike(self, text: Text) -> bool:
        return bool(self.known[text.phrases].mean() < self.least_known)

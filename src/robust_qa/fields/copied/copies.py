"""Copies of labelled documents that lack their value, from which "not here" is learned."""

import random
import re
from collections.abc import Sequence
from string import ascii_lowercase

import numpy as np

from robust_qa.fields.reading import merged
from robust_qa.fields.text import Text
from robust_qa.values import Kind


def without_value(kind: Kind, text: Text, places: Sequence[np.ndarray]) -> Text | None:
    """A date or a number turns up again elsewhere, behind words that no document has.

    Otherwise the only date in a document would always have been the right one.
    """
    cuts = merged([(start, end) for own in places for start, end in own.tolist()])
    if not cuts:
        return None
    edges = [0, *(edge for cut in cuts for edge in cut), len(text.text)]
    rest = "".join(text.text[start:end] for start, end in zip(edges[::2], edges[1::2], strict=True))
    if kind.name != "text":
        draw = random.Random(len(text.text))
        words = ["".join(draw.choices(ascii_lowercase, k=6)) for _ in range(draw.randint(2, 4))]
        phrase = " ".join(words).upper() if text.text.isupper() else " ".join(words).capitalize()
        at = draw.choice([0, len(rest), *(found.start() for found in re.finditer("\n", rest))])
        rest = f"{rest[:at]}\n{phrase} {text.text[slice(*cuts[0])]}\n{rest[at:]}"
    return Text.of(rest) if rest.strip() else None

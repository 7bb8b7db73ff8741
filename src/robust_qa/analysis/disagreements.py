"""The questions on which variants differ most, with the answers marked in the passage."""

from collections.abc import Mapping, Sequence
from itertools import pairwise
from typing import Any

import numpy as np
import pandas as pd

from robust_qa.task.examples import Example

_AROUND = 160  # characters of the passage shown on each side of an answer


def disagreements(
    answers: Mapping[str, pd.DataFrame], labelled: Sequence[Example], most: int = 5
) -> list[dict[str, Any]]:
    names = list(answers)
    f1 = [own["f1"].to_numpy().reshape(-1, len(labelled)) for own in answers.values()]
    means = np.stack([seeds.mean(axis=0) for seeds in f1])
    gaps = np.ptp(means, axis=0)
    found = []
    for index in np.argsort(-gaps, kind="stable")[:most]:
        if not gaps[index]:
            break
        example, sides = labelled[index], []
        for variant in (means[:, index].argmax(), means[:, index].argmin()):
            spans = answers[names[variant]].iloc[index :: len(labelled)]
            start, end, text = spans[["start", "end", "text"]].value_counts().idxmax()
            span, note = (int(start), int(end)), f"mean F1 {means[variant, index]:.0f}"
            sides.append({"name": names[variant], "text": text, "note": note, "span": span})
        found.append(describe(example, sides))
    return found


def describe(example: Example, sides: Sequence[Mapping[str, Any]]) -> dict[str, Any]:
    gold = ["; ".join(example.values)] if example.values else [a.text for a in example.answers]
    return {
        "id": example.id,
        "domain": example.domain,
        "question": example.question,
        "gold": list(dict.fromkeys(gold)),
        "sides": list(sides),
        "passage": marked_passage(example.context, [side["span"] for side in sides]),
    }


def marked_passage(context: str, spans: Sequence[tuple[int, int]]) -> list[tuple[str, str]]:
    """Pieces of the passage, each with the letters of the spans that cover it: a, b or ab."""
    cuts = sorted({0, len(context), *(edge for span in spans for edge in span)})
    pieces = []
    for start, end in pairwise(cuts):
        marks = "".join("ab"[i] for i, (low, high) in enumerate(spans) if low <= start < high)
        text = context[start:end]
        if not marks and len(text) > 3 * _AROUND:
            head = text[:_AROUND] if start else ""
            text = f"{head} … {text[-_AROUND:] if end < len(context) else ''}"
        pieces.append((text, marks))
    return pieces

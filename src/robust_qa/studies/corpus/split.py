"""Subsamples and held-out parts."""

import logging
from collections import defaultdict
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, replace

from robust_qa.errors import UserError
from robust_qa.task.examples import SELECTION, VALIDATION, Example, shuffle_key

log = logging.getLogger(__name__)


@dataclass(frozen=True)
class Subsample:
    sources: tuple[str, ...]
    subsample: tuple[tuple[str, float], ...]  # by source: a share up to 1, or a number above it
    seed: int


def by_file(examples: Iterable[Example]) -> dict[str, list[Example]]:
    files = defaultdict(list)
    for example in examples:
        files[f"{example.split}/{example.domain}"].append(example)
    return files


def select(examples: Sequence[Example], selection: Subsample) -> list[Example]:
    """A smaller subsample is always a part of a larger one with the same seed."""
    files = by_file(examples)
    amounts = dict(selection.subsample)
    for source in (*selection.sources, *amounts):
        if not any(rows[0].comes_from([source]) for rows in files.values()):
            raise UserError(f"The corpus has no questions in {source}; it has {', '.join(files)}.")
    chosen = []
    for name, rows in files.items():
        if rows[0].comes_from(selection.sources):
            amount = amounts.get(name, amounts.get(rows[0].split, 1))
            count = int(amount) if amount > 1 else max(1, round(amount * len(rows)))
            kept = set(
                sorted((e.id for e in rows), key=lambda id: shuffle_key(selection.seed, id))[:count]
            )
            chosen += [example for example in rows if example.id in kept]
    if len(chosen) < (available := sum(e.comes_from(selection.sources) for e in examples)):
        log.warning(
            "corpus.subsample keeps %d of the %d questions in %s.",
            len(chosen),
            available,
            ", ".join(selection.sources),
        )
    return chosen


def cut_selection_split(examples: Sequence[Example], share: float, seed: int) -> list[Example]:
    """Move about `share` of each validation domain to the selection split, in whole passages."""
    if not share:
        return list(examples)
    moved = set()
    for name, rows in by_file(e for e in examples if e.split == VALIDATION).items():
        passages = sorted(
            {example.context for example in rows}, key=lambda text: shuffle_key(seed, text)
        )
        if len(passages) < 2:
            raise UserError(f"{name} has one passage, too few to cut; set selection_share to 0.")
        moved.update(passages[: min(max(1, round(share * len(passages))), len(passages) - 1)])
    return [
        replace(e, split=SELECTION) if e.split == VALIDATION and e.context in moved else e
        for e in examples
    ]

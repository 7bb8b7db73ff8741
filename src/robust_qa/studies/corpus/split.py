"""Subsamples and held-out parts."""

import logging
from collections import defaultdict
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field, replace
from functools import partial

from robust_qa.errors import UserError
from robust_qa.task.examples import SELECTION, VALIDATION, Example, shuffle_key

log = logging.getLogger(__name__)


@dataclass(frozen=True)
class Subsample:
    sources: tuple[str, ...]
    subsample: tuple[tuple[str, float], ...]  # by source: a share up to 1, or a number above it
    seed: int
    # A point of a learning curve, drawn from those: a number from 1, or a share below it.
    size: float | None = field(default=None, kw_only=True)
    draw: int = field(default=0, kw_only=True)  # its own seed
    # Each domain's labels are drawn anew from the sources and from these, and stay as many.
    redraw_from: tuple[str, ...] = field(default=(), kw_only=True)


def by_file(examples: Iterable[Example]) -> dict[str, list[Example]]:
    files = defaultdict(list)
    for example in examples:
        files[f"{example.split}/{example.domain}"].append(example)
    return files


def unit_of(example: Example) -> str:
    """What is drawn and counted. People label a document whole, so its questions stay together."""
    return example.document or example.id


def count_units(examples: Iterable[Example]) -> int:
    return len({(e.split, e.domain, unit_of(e)) for e in examples if e.trainable})


def name_of_units(examples: Iterable[Example]) -> str:
    return "documents" if any(example.document for example in examples) else "questions"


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
            chosen += rows if amount == 1 else _drawn(rows, amount, selection.seed)
    if len(chosen) < (available := sum(e.comes_from(selection.sources) for e in examples)):
        log.warning(
            "corpus.subsample keeps %d of the %d questions in %s.",
            len(chosen),
            available,
            ", ".join(selection.sources),
        )
    if selection.size is not None:
        chosen = _labels(chosen, selection.size, selection.draw)
    return _redrawn(examples, chosen, selection) if selection.redraw_from else chosen


def _redrawn(
    examples: Sequence[Example], given: Sequence[Example], selection: Subsample
) -> list[Example]:
    """Documents go by their text, since two splits may share a file name, or a document."""
    sources, chosen = selection.sources + selection.redraw_from, []
    scored = {example.context for example in examples if not example.comes_from(sources)}
    for domain in dict.fromkeys(example.domain for example in given):
        rows = [e for e in examples if e.domain == domain and e.trainable and e.comes_from(sources)]
        texts = sorted(
            {e.context for e in rows} - scored, key=partial(shuffle_key, -selection.draw)
        )
        kept = set(texts[: count_units(e for e in given if e.domain == domain)])
        chosen += [example for example in rows if example.context in kept]
    return chosen


def _labels(examples: Sequence[Example], size: float, seed: int) -> list[Example]:
    """Only what can be learned from counts as a label."""
    chosen = []
    for name, rows in by_file(example for example in examples if example.trainable).items():
        if size > (available := count_units(rows)):
            units = name_of_units(rows)
            log.warning("subsample is %d, but %s has %d labelled %s.", size, name, available, units)
        chosen += _drawn(rows, size, seed)
    return chosen


def _drawn(rows: Sequence[Example], amount: float, seed: int) -> list[Example]:
    units = sorted(set(map(unit_of, rows)), key=lambda unit: shuffle_key(seed, unit))
    count = int(amount) if amount >= 1 else max(1, round(amount * len(units)))
    kept = set(units[:count])
    return [example for example in rows if unit_of(example) in kept]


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

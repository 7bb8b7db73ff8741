"""Learn all fields. Each step learns from what the one before says of documents it has not seen.

The search, the ranker and the reader are each fitted on every fold and then on everything. So the
judge that weighs them, and the estimate, meet scores like those that a new document will get.
"""

import logging
from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np
import pandas as pd

from robust_qa.errors import UserError
from robust_qa.fields.copied.deciding import Shortlist
from robust_qa.fields.copied.field import Field, Judge, Ranked, Text
from robust_qa.fields.copied.finetuning import training_splice, training_windows
from robust_qa.fields.copied.judging import (
    calibrated,
    check_below,
    fit_judge,
    judge_problem,
    usual_weights,
)
from robust_qa.fields.copied.linear import TABLE
from robust_qa.fields.copied.ranking import Labelled, learn_ranking
from robust_qa.fields.copied.reading import Splice, reader_scores, windows_of
from robust_qa.fields.model import Fields, Found, wants_reader
from robust_qa.finetuning.starts import Finetuned, Start
from robust_qa.progress import progress
from robust_qa.task.examples import Example, Status, shuffle_key
from robust_qa.values import Kind, cell_counts, learn_kind

log = logging.getLogger(__name__)

FOLDS = 6  # of the search and the ranker; the reader's folds are made of these
FEWEST_DOCUMENTS = 4
_MOSTLY = 0.8
_FAMILIAR = 0.6  # of the share of known words that an unusual labelled document has
_FINDABLE = 0.3  # the share of a column's values that must stand in their documents


def are_fields(examples: Sequence[Example]) -> bool:
    """Whether they come from a table, or most of their questions are asked of many passages."""
    labelled = [example for example in examples if example.status != Status.UNLABELLED]
    passages = Counter(question for question, _ in {(e.question, e.context) for e in labelled})
    repeated = sum(count for count in passages.values() if count >= FEWEST_DOCUMENTS)
    return any(e.values for e in labelled) or repeated > _MOSTLY * passages.total()


@dataclass(frozen=True)
class Column:
    """A field with its labelled cells, each as models that did not learn from it see it."""

    field: Field
    cells: list[Labelled]
    ranked: list[Ranked]
    by_words: list[Found]
    with_reader: list[Found] | None = None

    @property
    def found(self) -> list[Found]:
        pairs = zip(self.by_words, self.with_reader or self.by_words, strict=True)
        return [read if wants_reader(self.field, quick) else quick for quick, read in pairs]

    def counts(self, found: Sequence[Found]) -> np.ndarray:
        """[cells, right | given | wanted] values."""
        pairs = zip(self.cells, found, strict=True)
        return np.array(
            [
                cell_counts(self.field.kind, c.example.values, f.written(self.field, c.text.text))
                for c, f in pairs
            ]
        )

    def right(self, found: Sequence[Found]) -> np.ndarray:
        return np.ptp(self.counts(found), axis=1) == 0


def learn_from_words(
    examples: Sequence[Example], seed: int = 0
) -> tuple[list[Column], dict[str, str]]:
    """The quick part. Also says, by heading, why any column could not be learned."""
    labelled = [
        _as_cell(e) for e in examples if e.status != Status.UNLABELLED and e.context.strip()
    ]
    contents = sorted({e.context for e in labelled}, key=lambda text: shuffle_key(seed, text))
    if len(contents) < FEWEST_DOCUMENTS:
        raise UserError(
            f"Label at least {FEWEST_DOCUMENTS} documents, and better 30; "
            f"only {len(contents)} have labels."
        )
    texts = {content: (Text(content), number % FOLDS) for number, content in enumerate(contents)}
    headings, columns, unlearned = list(dict.fromkeys(e.question for e in examples)), [], {}
    for heading in progress(headings, "learning where fields stand", len(headings), "field"):
        own = [example for example in labelled if example.question == heading]
        kind = learn_kind([e.values for e in own], [e.context for e in own])
        cells = [Labelled(e, *texts[e.context], _places(kind, e)) for e in own]
        if reason := _why_unlearnable(cells):
            unlearned[heading] = reason
            continue
        field, ranked = learn_ranking(heading, kind, cells)
        columns.append(Column(field, cells, ranked, []))
    if not columns:
        reasons = "; ".join(
            f"{heading!r}: {reason}" for heading, reason in list(unlearned.items())[:3]
        )
        raise UserError(
            f"No field can be learned ({reasons}); check that each row names the right document."
        )
    shortlists = [
        [column.field.shortlist(ranked) for ranked in column.ranked] for column in columns
    ]
    return _judged(columns, shortlists, reads=False), unlearned


def _as_cell(example: Example) -> Example:
    """A marked span is a cell of one value."""
    if example.values or not example.answers:
        return example
    return replace(example, values=((example.label or example.answers[0]).text,))


def _places(kind: Kind, example: Example) -> list[np.ndarray]:
    places = [kind.places(value, example.context) for value in example.values]
    if len(places) == 1 and not places[0] and (label := example.label):
        places = [[(label.start, label.end)]]
    return [np.array(own, int).reshape(-1, 2) for own in places]


def _why_unlearnable(cells: Sequence[Labelled]) -> str | None:
    found = [len(places) > 0 for cell in cells for places in cell.places]
    if not found:
        return "no row has a value for it"
    if np.mean(found) < _FINDABLE:
        return f"only {sum(found)} of its {len(found)} values stand in their documents"
    return None


def _judged(
    columns: Sequence[Column], shortlists: Sequence[Sequence[Shortlist]], reads: bool
) -> list[Column]:
    """With a judge fitted to all cells, and each cell decided by one fitted to the other folds."""
    judges, decided = {}, []
    for column, own in zip(columns, shortlists, strict=True):
        field, folds = column.field, np.array([cell.fold % 3 for cell in column.cells])
        problem = judge_problem(field, column.cells, own)
        by_fold = {fold: fit_judge(field, problem, folds != fold, reads) for fold in set(folds)}
        decided.append([Found.of(field, s, by_fold[f]) for s, f in zip(own, folds, strict=True)])
        judges[field.heading] = fit_judge(field, problem, folds >= 0, reads)

    headings = [column.field.heading for column in columns for _ in column.cells]
    probability = np.array([found.decision.probability for own in decided for found in own])
    right = np.concatenate([c.right(own) for c, own in zip(columns, decided, strict=True)])
    judges, judged = calibrated(judges, headings, probability, right), []
    for column, cells in zip(columns, decided, strict=True):
        judge = judges[column.field.heading]
        found = [replace(cell, judge=judge) for cell in cells]
        if reads:
            judged.append(
                replace(column, field=replace(column.field, with_reader=judge), with_reader=found)
            )
        else:
            judged.append(
                replace(column, field=replace(column.field, by_words=judge), by_words=found)
            )
    return judged


def quick_fields(examples: Sequence[Example]) -> Fields:
    """In seconds, for a reader that is not finetuned and has its usual say."""
    columns, _ = learn_from_words(examples)
    for number, column in enumerate(columns):
        field = replace(column.field, with_reader=Judge(usual_weights(column.field, reads=True)))
        columns[number] = replace(column, field=field)
    return fields_of(columns, held_out_cells(columns), [c.field.heading for c in columns])


def splices_of(columns: Sequence[Column]) -> list[Splice]:
    return [
        Splice(c.field.question, ranked.text, c.field.worth_reading(ranked, found.decision))
        for c in columns
        for ranked, found in zip(c.ranked, c.by_words, strict=True)
    ]


def add_reader(
    columns: Sequence[Column], start: Start, blend: float, folds: int
) -> tuple[list[Column], Finetuned]:
    """Cross-validate the reader, and let it have its say. With no `blend` it is not finetuned."""
    cells = [cell for column in columns for cell in column.cells]
    ranked, splices = [r for column in columns for r in column.ranked], splices_of(columns)
    shown = list(map(training_splice, splices, cells, ranked))
    training = training_windows(start, shown, cells)
    windows = windows_of(splices, start.tokenizer, start.settings.windows)
    fold_of = np.array([cell.fold % folds if blend else 0 for cell in cells])
    logits = np.empty((windows.slot_bounds[-1], 2), np.float32)
    for fold in np.unique(fold_of):
        model = Finetuned(start, training.subset(fold_of[training.example] != fold), f"fold {fold}")
        held_out = fold_of[windows.example] == fold
        logits[windows.slots_of(held_out)] = model.predictor(blend)(windows.subset(held_out))

    scores = (reader_scores(s, n, windows, logits, ranked[n].places) for n, s in enumerate(splices))
    shortlists = [[c.field.shortlist(own, next(scores)) for own in c.ranked] for c in columns]
    return _judged(columns, shortlists, reads=True), Finetuned(start, training, "all documents")


def held_out_cells(columns: Sequence[Column]) -> pd.DataFrame:
    rows = []
    for column in columns:
        found = column.found
        for cell, own, counts in zip(column.cells, found, column.counts(found), strict=True):
            example, pairs = cell.example, zip(cell.example.values, cell.places, strict=True)
            rows.append(
                {
                    "document": example.document or example.title or example.id,
                    "field": column.field.heading,
                    "fold": cell.fold,
                    "unit": shuffle_key(0, example.context).hex(),
                    "label": "; ".join(example.values),
                    "text": "; ".join(own.written(column.field, example.context)),
                    "not_found": "; ".join(value for value, places in pairs if not len(places)),
                    "confidence": own.confidence,
                    **dict(zip(("matched", "given", "wanted"), counts.tolist(), strict=True)),
                    "right": np.ptp(counts) == 0,
                    "chosen_by_doubt": example.chosen_by_doubt,
                }
            )
    return pd.DataFrame(rows)


def fields_of(columns: Sequence[Column], held_out: pd.DataFrame, headings: Sequence[str]) -> Fields:
    threshold = check_below(held_out["confidence"].to_numpy())
    pairs = [text.phrases for text in {cell.text: None for c in columns for cell in c.cells}]
    documents = np.bincount(np.concatenate([np.unique(own) for own in pairs]), minlength=TABLE)
    known_to_others = [(documents[own] > 1).mean() for own in pairs]
    least_known = _FAMILIAR * float(np.quantile(known_to_others, 0.1))
    fields = {column.field.heading: column.field for column in columns}
    return Fields(fields, tuple(headings), "document", threshold, documents > 0, least_known)

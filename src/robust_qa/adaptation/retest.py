"""Score the starting model and the adapted one on fixed labels, round after round."""

from collections.abc import Callable, Sequence
from dataclasses import replace
from pathlib import Path

import pandas as pd

from robust_qa.analysis.gains import gain_table
from robust_qa.analysis.verdicts import gain_in_words
from robust_qa.documents import Document
from robust_qa.errors import UserError
from robust_qa.fields.filling import rows_of
from robust_qa.questions.folds import question_table
from robust_qa.reader import Reader
from robust_qa.tables.reading import FieldTable
from robust_qa.tables.scoring import score_tables
from robust_qa.task.examples import Example, Status, name_some
from robust_qa.task.metrics import answer_words, score_answer

_WHOLE_ROWS = "line items, whole rows"


def unseen_labels(
    test: Sequence[Example],
    table: FieldTable | None,
    training: Sequence[Example],
    taught: FieldTable | None,
) -> FieldTable:
    def pair(example: Example) -> tuple[str, ...]:
        return " ".join(example.context.split()), *answer_words(example.question)

    learned = {pair(example) for example in training if example.status != Status.UNLABELLED}
    labelled = [example for example in test if example.status != Status.UNLABELLED]
    items = table.items if table else None
    if not labelled and not items:
        raise UserError("No test question has a label; give a labelled file with --test.")
    repeated = [example.id for example in labelled if pair(example) in learned]
    if items and taught and taught.items:
        repeated += [f"{name}: line items" for name in items.rows if name in taught.items.rows]
    if repeated:
        raise UserError(
            f"The test questions {name_some(repeated)} are among those to learn from, which would "
            "flatter the model; take them out of one of the files."
        )
    return replace(table or FieldTable.of(labelled), examples=labelled)


def scores_on(test: FieldTable, load_start: Callable[[], Reader], after: Reader) -> pd.DataFrame:
    """By the rule that `score` applies to such labels."""
    examples = test.examples
    if after.fields and (test.items or any(example.values for example in examples)):
        return _cell_scores(test, after)
    table = question_table(examples)
    for prefix, reader in {"before_": load_start(), "": after}.items():
        answers = zip(examples, reader.answer_examples(examples), strict=True)
        scores = [score_answer(e, best.text, exact_numbers=True) for e, (best,) in answers]
        table[[f"{prefix}f1", f"{prefix}exact_match"]] = scores
    return gain_table(table)


def _cell_scores(test: FieldTable, reader: Reader) -> pd.DataFrame:
    """A column that was not learned stays empty, and so counts against the model."""
    fields = reader.fields
    assert fields
    if not test.items and not any(fields.named(example.question) for example in test.examples):
        raise UserError("The test table has none of the model's fields; give it the same headings.")
    documents, examples = dict(test.documents), []
    for example in test.examples:
        name, column = example.document or example.context[:200], fields.named(example.question)
        documents.setdefault(name, Document(name, Path(), example.context))
        heading = column.heading if column else example.question
        examples.append(replace(example, document=name, question=heading))
    rows = rows_of(fields, documents.values(), reader.cells, None)
    scores = score_tables(replace(test, examples=examples), rows)
    parts = {"all fields": scores} | scores["fields"] if scores["fields"] else {}
    lines = [(name, own["cells"], own["cells_right"], own["f1"]) for name, own in parts.items()]
    if items := scores.get("items"):
        lines.append((_WHOLE_ROWS, items["rows"], items["rows_right"], items["rows_f1"]))
        lines.append(("line items, cells", items["cells"], items["cells_right"], items["cells_f1"]))
    return pd.DataFrame(lines, columns=["field", "cells", "right, %", "F1"])


def in_words(scores: pd.DataFrame) -> str:
    overall = scores.iloc[0]
    if "cells" in overall:
        parts = {"all fields": "test cells", _WHOLE_ROWS: "test line items"}
        return " ".join(
            f"On your {own['cells']} {parts[own['field']]}, F1 is {own['F1']:.1f}."
            for _, own in scores[scores["field"].isin(parts)].iterrows()
        )
    return (
        f"On your {overall['questions']} test questions, F1 went from {overall['before']:.1f} to "
        f"{overall['after']:.1f} ({gain_in_words(*overall[['gain', 'low', 'high']])})."
    )

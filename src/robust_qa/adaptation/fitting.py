"""From labels to a reader, be they a table's or questions. This needs no folder and no lock."""

from collections.abc import Sequence
from functools import partial

from robust_qa.fields.fit import FittedTable, are_fields, learn_table
from robust_qa.finetuning.budget import Budget
from robust_qa.finetuning.fitted import Fitted
from robust_qa.finetuning.settings import Adaptation
from robust_qa.reader import Reader
from robust_qa.tables.reading import FieldTable
from robust_qa.task.examples import Example


def fit(
    examples: Sequence[Example] | FieldTable,
    settings: Adaptation = Adaptation(),  # noqa: B008
    device: str | None = None,
) -> Reader:
    """The reader that `adapt` would save."""
    return reader_of(learn(examples, settings, device))


def learn(
    labels: Sequence[Example] | FieldTable,
    settings: Adaptation,
    device: str | None = None,
    budget: Budget | None = None,
) -> Fitted:
    """`budget` may make the plan cheaper, and its store keeps finished work for a later call."""
    if isinstance(labels, FieldTable):
        return learn_table(labels, settings, device, budget)
    if are_fields(labels):
        return learn_table(FieldTable.of(labels), settings, device, budget)

    from robust_qa.finetuning.starts import load_starts
    from robust_qa.questions.fit import learn_questions, within_budget

    if budget:
        settings = within_budget(labels, settings, budget)
    starts = load_starts(settings, device, budget.store if budget else None)
    return learn_questions(labels, starts, settings)


def reader_of(fitted: Fitted) -> Reader:
    fields = fitted.fields if isinstance(fitted, FittedTable) else None
    if not fitted.weights:
        return Reader(None, None, fitted.settings, fields=fields)

    from robust_qa.model.packed import packed
    from robust_qa.model.predict import predict

    read = partial(predict, packed(fitted.weights.model(fitted.blend)), fast=True)
    return Reader(read, fitted.weights.start.tokenizer, fitted.settings, fields=fields)

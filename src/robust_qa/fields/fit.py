"""Learn a table. `adapt`, studies and `review` all come here."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import Any

import numpy as np

from robust_qa.errors import UserError
from robust_qa.fields.column import Label, Learned
from robust_qa.fields.confidence import calibrations, check_below, marked
from robust_qa.fields.copied.column import Copied
from robust_qa.fields.copied.fit import LearnedCopy, usual_weights
from robust_qa.fields.copied.plan import can_gain, read_where_it_helps
from robust_qa.fields.familiar import Familiar
from robust_qa.fields.findings import findings_of
from robust_qa.fields.items.fit import learn_items
from robust_qa.fields.listed import with_spellings
from robust_qa.fields.model import Fields
from robust_qa.fields.text import Text
from robust_qa.fields.ways import Labels, Outcomes, best_ways, with_other_columns
from robust_qa.finetuning.budget import Budget
from robust_qa.finetuning.fitted import Fitted
from robust_qa.finetuning.settings import Adaptation
from robust_qa.tables.reading import FieldTable
from robust_qa.task.examples import Example, Status, shuffle_key

FOLDS = 6  # the reader's folds are made of these
FEWEST_DOCUMENTS = 4
_MOSTLY = 0.8
_MORE_ROWS = 0.4  # log odds, for the third of the rows that each of the reader's folds lacks


@dataclass(frozen=True, kw_only=True)
class FittedTable(Fitted):
    fields: Fields


def are_fields(examples: Sequence[Example]) -> bool:
    """Whether they hold a table, or most of their questions are asked of many passages."""
    labelled = [example for example in examples if example.status != Status.UNLABELLED]
    passages = Counter(question for question, _ in {(e.question, e.context) for e in labelled})
    headings = {example.question for example in labelled if example.values}
    repeated = {question for question, count in passages.items() if count >= FEWEST_DOCUMENTS}
    cells = sum(passages[question] for question in headings | repeated)
    return bool(headings & repeated) or cells > _MOSTLY * passages.total()


def learn_table(
    table: FieldTable, settings: Adaptation, device: str | None = None, budget: Budget | None = None
) -> FittedTable:
    if not table.items:
        return _learn_fields(table, settings, device, budget)
    own = learn_items(table.items, table.documents, settings.seed)
    findings = findings_of(own.columns, {}, {"start": None, "blend": 0.0, "read": []})
    figures = own.figures | {"by_column": findings.candidates.set_index("field")["F1"].to_dict()}
    if any(example.status != Status.UNLABELLED for example in table.examples):
        fitted = _learn_fields(table, settings, device, budget)
    else:
        familiar = Familiar.of(list({label.text: None for label in own.columns[0].labels}))
        fields = Fields({}, {}, tuple(table.headings), table.document_heading, familiar=familiar)
        fitted = FittedTable(findings, fields=fields)
    fitted.findings.choice["line_items"] = figures
    return replace(fitted, fields=replace(fitted.fields, items=own.items))


def _learn_fields(
    table: FieldTable, settings: Adaptation, device: str | None, budget: Budget | None
) -> FittedTable:
    labels, without = labels_of(table, settings.seed), settings.without
    outcomes = best_ways(labels, without)
    weak = [
        own
        for heading, own in outcomes.items()
        if isinstance(own, LearnedCopy) and can_gain(own, with_spellings(own, labels[heading]))
    ]
    helped: list[LearnedCopy] = []
    reader: dict[str, Any] = {}
    if weak and "reader" not in without:
        helped, reader = read_where_it_helps(weak, settings, device, budget)
        outcomes |= {own.column.heading: own for own in helped}
    outcomes = with_other_columns(labels, outcomes, without)
    fields, learned = _calibrated(table, outcomes)
    unlearned = {heading: why for heading, why in outcomes.items() if isinstance(why, str)}
    how = {
        "start": reader["weights"].start.name if helped else None,
        "blend": reader.get("blend", 0.0),
        "read": [own.column.heading for own in helped],
    }
    learned.sort(key=lambda own: fields.headings.index(own.column.heading))
    return FittedTable(findings_of(learned, unlearned, how), fields=fields, **reader)


def with_untrained_reader(fields: Fields) -> Fields:
    """Such a reader often sees no answer in a form or a list of names.

    So it is asked only where the words are more likely wrong than right, as in running prose.
    """
    columns = dict(fields.columns)
    for heading, column in columns.items():
        if isinstance(column, Copied):
            weights = usual_weights(column, reads=True)
            columns[heading] = replace(column, with_reader=weights, asks_below=0.5)
    return replace(fields, columns=columns)


def labels_of(table: FieldTable, seed: int = 0) -> Labels:
    examples = [e for e in table.examples if e.status != Status.UNLABELLED and e.context.strip()]
    names = {example.context: example.document for example in examples}
    if len(names) < FEWEST_DOCUMENTS:
        raise UserError(
            f"Label at least {FEWEST_DOCUMENTS} documents, and better 30; "
            f"only {len(names)} have labels."
        )
    texts = {}
    for number, content in enumerate(sorted(names, key=lambda text: shuffle_key(seed, text))):
        document = table.documents.get(names[content])
        is_at_hand = document and document.text == content
        text = Text(document) if document and is_at_hand else Text.of(content, names[content])
        texts[content] = text, number % FOLDS
    labels: dict[str, list[Label]] = {example.question: [] for example in table.examples}
    for example in examples:
        if example.answers and not example.values:  # a marked span is a cell of one value
            example = replace(example, values=((example.label or example.answers[0]).text,))
        labels[example.question].append(Label(example, *texts[example.context]))
    return labels


def _calibrated(table: FieldTable, outcomes: Outcomes) -> tuple[Fields, list[Learned]]:
    """The model, and its columns with their held-out cells marked as it would mark them."""
    learned = {heading: own for heading, own in outcomes.items() if isinstance(own, Learned)}
    if not learned:
        reasons = "; ".join(f"{heading!r}: {why}" for heading, why in list(outcomes.items())[:3])
        raise UserError(
            f"No field can be learned ({reasons}); check that each row names the right document."
        )
    columns = list(learned.values())
    lines = calibrations([own.held_out for own in columns], [own.right for own in columns])
    lines = [
        replace(line, intercept=line.intercept + _MORE_ROWS) if _gains_from_rows(own) else line
        for line, own in zip(lines, columns, strict=True)
    ]
    cells = [list(map(line.of, own.held_out)) for line, own in zip(lines, columns, strict=True)]
    threshold = check_below(np.array([c.confidence for own in cells for c in own if not c.check]))
    texts = list({label.text: None for own in columns for label in own.labels})
    fields = Fields(
        {heading: own.column for heading, own in learned.items()},
        dict(zip(learned, lines, strict=True)),
        tuple(dict.fromkeys([*table.headings, *outcomes])),
        table.document_heading,
        threshold,
        Familiar.of(texts),
    )
    return fields, [
        replace(own, held_out=[marked(cell, threshold) for cell in own_cells])
        for own, own_cells in zip(columns, cells, strict=True)
    ]


def _gains_from_rows(learned: Learned) -> bool:
    """A column with a reader, unless it is mostly wrong and so is owed no benefit of the doubt."""
    matched, given, wanted = learned.counts.sum(axis=0)
    reads = isinstance(learned.column, Copied) and learned.column.with_reader is not None
    return reads and 4 * matched > given + wanted

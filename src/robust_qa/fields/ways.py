"""The ways to fill a column, and the choice among them by the held-out cells."""

from collections.abc import Mapping, Sequence

from robust_qa.fields.column import Column, Label, Learned
from robust_qa.fields.copied.column import Copied
from robust_qa.fields.judged.column import Judged

COLUMNS: dict[str, type[Column]] = {column.way: column for column in (Copied, Judged)}

Labels = Mapping[str, Sequence[Label]]  # by heading
Outcomes = dict[str, Learned | str]  # by heading: a column, or why none could be learned


def best_ways(labels: Labels, without: Sequence[str] = ()) -> Outcomes:
    """Each column by itself, in seconds. Those that are copied may get a reader afterwards."""
    return {heading: _best_way(heading, own, without) for heading, own in labels.items()}


def _best_way(heading: str, labels: Sequence[Label], without: Sequence[str]) -> Learned | str:
    from robust_qa.fields.copied.fit import learn_copied
    from robust_qa.fields.judged.fit import learn_judged

    answers = {value.casefold() for label in labels for value in label.values}
    if answers and answers <= {"yes", "no", "y", "n", "x", "true", "false"}:
        return learn_judged(heading, labels)
    copied = learn_copied(heading, labels, without)
    if isinstance(copied, str) and 1 < len(answers) <= len(labels) / 4:
        return learn_judged(heading, labels)
    return copied


def with_other_columns(labels: Labels, outcomes: Outcomes, without: Sequence[str] = ()) -> Outcomes:
    """In the order of filling, in which a column comes after those that it rests on."""
    return outcomes

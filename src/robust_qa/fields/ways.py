"""The ways to fill a column, and the choice among them by the held-out cells."""

from collections.abc import Mapping, Sequence

from robust_qa.fields.column import Column, Label, Learned
from robust_qa.fields.copied.column import Copied

COLUMNS: dict[str, type[Column]] = {column.way: column for column in (Copied,)}

Labels = Mapping[str, Sequence[Label]]  # by heading
Outcomes = dict[str, Learned | str]  # by heading: a column, or why none could be learned


def best_ways(labels: Labels, without: Sequence[str] = ()) -> Outcomes:
    """Each column by itself, in seconds. Those that are copied may get a reader afterwards."""
    from robust_qa.fields.copied.fit import learn_copied

    return {heading: learn_copied(heading, own, without) for heading, own in labels.items()}


def with_other_columns(labels: Labels, outcomes: Outcomes, without: Sequence[str] = ()) -> Outcomes:
    """In the order of filling, in which a column comes after those that it rests on."""
    return outcomes

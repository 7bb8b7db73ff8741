"""The ways to fill a column, and the choice among them by the held-out cells."""

from collections import Counter
from collections.abc import Mapping, Sequence

from robust_qa.fields.column import Column, Label, Learned
from robust_qa.fields.computed import Checked, Computed
from robust_qa.fields.constant import Constant, learn_constant
from robust_qa.fields.copied.column import Copied
from robust_qa.fields.formulas import with_formulas
from robust_qa.fields.judged.column import NO, YES, Judged
from robust_qa.fields.judged.embedder import downloaded_embedder
from robust_qa.fields.listed import Listed, under_other_names, with_spellings
from robust_qa.values import kind_name

_WAYS: tuple[type[Column], ...] = Copied, Listed, Checked, Computed, Constant, Judged
COLUMNS = {column.way: column for column in _WAYS}

Labels = Mapping[str, Sequence[Label]]  # by heading
Outcomes = dict[str, Learned | str]  # by heading: a column, or why none could be learned

_PRINTED = 0.8  # the share of its values that stand in their documents, in a column that is copied
_RIGHT = 0.95  # the share of held-out cells from which on no dearer way is tried
_MOST_ANSWERS, _MOST_IN_LISTS = 30, 14


def best_ways(labels: Labels, without: Sequence[str] = ()) -> Outcomes:
    """Each column by itself, in seconds. Those that are copied may get a reader afterwards."""
    return {heading: _best_way(heading, own, without) for heading, own in labels.items()}


def with_other_columns(labels: Labels, outcomes: Outcomes, without: Sequence[str] = ()) -> Outcomes:
    """In the order of filling, in which a column comes after those that it rests on."""
    if "spellings" not in without:
        outcomes = {h: with_spellings(own, labels[h]) for h, own in outcomes.items()}
    printed = [heading for heading, own in outcomes.items() if _is_printed(own)]
    return outcomes if "formulas" in without else with_formulas(labels, outcomes, printed)


def _best_way(heading: str, labels: Sequence[Label], without: Sequence[str]) -> Learned | str:
    """The cheap ways first."""
    from robust_qa.fields.copied.fit import learn_copied
    from robust_qa.fields.judged.fit import learn_judged

    if len(labels) == 1:
        return "only one row has a label for it"
    alike = _spelled_alike(labels)
    counts = Counter(value for label in alike for value in label.values)
    is_yes_or_no = bool(counts) and {answer.casefold() for answer in counts} <= YES | NO
    is_text = 2 * sum(kind_name(value) == "text" for value in counts) > len(counts)
    tried: list[Learned | str] = [] if is_yes_or_no else [learn_copied(heading, labels, without)]
    if not any(map(_is_printed, tried)):
        if len({label.values for label in alike}) == len(counts) == 1:
            return learn_constant(heading, alike)
        if tried and is_text and "spellings" not in without:
            tried += [learn_copied(heading, own, without) for own in under_other_names(labels)]
    elif not is_text:
        return tried[0]
    # A copied column finds new values too, so one that works is not given up for a list.
    rightness = [_rightness(with_spellings(own, labels)) + _is_printed(own) / 5 for own in tried]
    if is_yes_or_no or (_is_closed_list(counts, alike) and max(rightness) < _RIGHT):
        judged = learn_judged(heading, alike, None)
        is_copied = any(map(_is_printed, tried[:1])) and _rightness(judged) < rightness[0]
        if _rightness(judged) < _RIGHT and not is_copied and "embedder" not in without:
            judged = learn_judged(heading, alike, downloaded_embedder())
        tried, rightness = [judged, *tried], [_rightness(judged), *rightness]
    best = tried[rightness.index(max(rightness))]
    if isinstance(best, Learned) and isinstance(best.column, Copied) and not _is_printed(best):
        commonest = max(Counter(label.values for label in alike).values()) / len(labels)
        if all(label.values for label in labels) and max(rightness) <= commonest:
            return "copying from the documents did no better than always giving the commonest value"
    return best


def _rightness(outcome: Learned | str) -> float:
    return outcome.right.mean() if isinstance(outcome, Learned) else -1


def _is_printed(outcome: Learned | str) -> bool:
    if isinstance(outcome, str) or not isinstance(outcome.column, Copied):
        return False
    missing = sum(len(outcome.not_found(n)) for n in range(len(outcome.labels)))
    return missing <= (1 - _PRINTED) * sum(len(label.values) for label in outcome.labels)


def _is_closed_list(counts: Counter[str], labels: Sequence[Label]) -> bool:
    """The share of values that were seen once is the chance that the next is new (Good-Turing)."""
    most = _MOST_IN_LISTS if any(len(label.values) > 1 for label in labels) else _MOST_ANSWERS
    once = sum(count == 1 for count in counts.values())
    return 0 < len(counts) <= most and once <= 0.15 * counts.total()


def _spelled_alike(labels: Sequence[Label]) -> list[Label]:
    """With the commonest of `Y`, `yes` and `Yes` for all of them."""

    def meaning(value: str) -> str:
        value = " ".join(value.casefold().split())
        return "yes" if value in YES else "no" if value in NO else value

    counts = Counter(value for label in labels for value in label.values)
    usual = {meaning(value): value for value, _ in reversed(counts.most_common())}
    cells = [tuple(dict.fromkeys(usual[meaning(v)] for v in label.values)) for label in labels]
    return [label.with_values(cell) for label, cell in zip(labels, cells, strict=True)]

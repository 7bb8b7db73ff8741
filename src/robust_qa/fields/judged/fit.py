"""Learn a judged column. Its scores become chances by what they say of held-out rows."""

from collections import Counter
from collections.abc import Sequence

import numpy as np
from scipy.optimize import minimize

from robust_qa.fields.column import Label, Learned
from robust_qa.fields.judged.column import NO, YES, Judged, possible_cells
from robust_qa.fields.judged.embedder import Embedder
from robust_qa.fields.judged.scoring import Corpus

_USUAL_SLOPE, _SLOPE_PULL, _BIAS_PULL = 1.3, 2.0, 0.2
_FOLDS = 8
_NO_LUCK = 3  # a third of random columns pass one standard deviation, and hardly any this
_ONE_MORE = (
    0.3  # log odds; F1 over values is best where a list takes an answer at a little under 50%
)


def learn_judged(heading: str, labels: Sequence[Label], embedder: Embedder | None) -> Learned | str:
    # The model holds its answers, and may hold no single document's number or date.
    counts = Counter(value for label in labels for value in label.values)
    private = {v for v, count in counts.items() if count == 1 and any(map(str.isdigit, v))}
    apart = [label for label in labels if private.intersection(label.values) - YES - NO]
    labels = [label for label in labels if label not in apart]
    is_list = any(len(label.values) > 1 for label in labels)
    cells = [set(label.values) or (set() if is_list else {""}) for label in labels]
    answers = [a for a, _ in Counter(a for cell in cells for a in sorted(cell)).most_common()]
    wanted = np.array([[answer in cell for answer in answers] for cell in cells])
    is_yes, is_no = (np.array([a.casefold() in words for a in answers]) for words in (YES, NO))
    corpus = Corpus(labels, " ".join([heading, *answers]), embedder)
    names = [corpus.by_name(heading if a.casefold() in YES | NO else a) for a in answers]

    def weights(used: np.ndarray) -> np.ndarray:
        pairs = zip(names, wanted.T, strict=True)
        moved = [corpus.moved(name, own & used, ~own & used) for name, own in pairs]
        return np.array(moved, np.float32).T

    # Each fold has its share of each answer, or else a rare one's scores would differ by fold.
    folds = np.argsort(np.lexsort([[label.fold for label in labels], *wanted.T])) % _FOLDS
    scores = np.empty((len(corpus.document), len(answers)))
    for fold in np.unique(folds):
        held = folds[corpus.document] == fold
        scores[held] = corpus.scores(weights(folds != fold))[held]
    pooled = np.logaddexp.reduceat(scores, corpus.first)
    by_names = np.logaddexp.reduceat(corpus.scores(np.array(names).T), corpus.first)
    link = max(_link(own[:, ~is_no], wanted[:, ~is_no]) for own in (pooled, by_names))
    if link <= 1:
        return "nothing in the documents tells its answers better than always giving the commonest"
    # One of two answers may be mere silence, in words that are not known as a no.
    link = max(link, *(_link(pooled[:, n], wanted[:, n]) for n in np.flatnonzero(~is_no)[:2]))
    sizes = [min(map(len, cells)), max(map(len, cells))]
    possible = possible_cells(len(answers), *sizes)
    # A rare yes is what the user looks for, so to miss it weighs as much as to miss the many noes.
    rareness = np.log(((~wanted).sum(axis=0) + 1) / (wanted.sum(axis=0) + 1))
    leaning = (is_yes * rareness + is_list * _ONE_MORE).tolist()
    by_term, directions = np.split(weights(folds >= 0), [len(corpus.terms)])
    learned = corpus.terms, by_term, directions

    def column(used: np.ndarray) -> Judged:
        slopes, biases = _weighed(pooled[used], wanted[used], possible, is_no)
        parts = *learned, slopes, biases, embedder
        return Judged(heading, answers, sizes, leaning, *parts, may_be_luck=link < _NO_LUCK)

    by_fold = {fold: column(folds != fold) for fold in np.unique(folds)}
    each = zip(folds, labels, np.split(scores, corpus.first[1:]), strict=True)
    held_out = [by_fold[fold].cell(label.text, own) for fold, label, own in each]
    held_out += column(folds >= 0).fill([label.text for label in apart], [], None)
    return Learned(column(folds >= 0), [*labels, *apart], held_out)


def _link(scores: np.ndarray, wanted: np.ndarray) -> float:
    """How far scores and answers go together, in luck's standard deviations.

    Counting the right cells instead would leave a useful column empty one time in five.
    """
    standard = [(own - own.mean(axis=0)) / (own.std(axis=0) + 1e-6) for own in (scores, wanted)]
    return float((standard[0] * standard[1]).sum() / np.sqrt(wanted.size or 1))


def _weighed(
    scores: np.ndarray, wanted: np.ndarray, possible: np.ndarray, is_no: np.ndarray
) -> tuple[np.ndarray, np.ndarray]:
    """A softmax over the possible cells: each answer's slope, and each cell's bias.

    A cell's bias is its answers' and its size's, so that the answers of a list may be rivals.
    """
    mean, count = scores.mean(axis=0), len(is_no)
    means = [(scores * own).sum(axis=0) / own.sum(axis=0).clip(1) for own in (wanted, ~wanted)]
    within = (scores - np.where(wanted, *means)).var(axis=0)
    spread = np.sqrt(within + scores.var(axis=0) / 10) + 1e-3
    standard, sizes = (scores - mean) / spread, possible.sum(axis=1)
    traits = np.hstack([possible, sizes[:, None] == np.unique(sizes)]).astype(float)
    observed = np.hstack([wanted, wanted.sum(axis=1)[:, None] == np.unique(sizes)])
    usual = np.append(_USUAL_SLOPE * ~is_no, np.zeros(traits.shape[1]))  # a no may be mere silence
    pull = np.where(np.arange(len(usual)) < count, _SLOPE_PULL, _BIAS_PULL)

    def loss(line: np.ndarray) -> tuple[float, np.ndarray]:
        odds = np.tile(line[count:], (len(wanted), 1))
        odds[:, :count] += standard * line[:count]
        by_cell = odds @ traits.T
        total = np.logaddexp.reduce(by_cell, axis=1)
        errors, away = np.exp(by_cell - total[:, None]) @ traits - observed, line - usual
        gradient = np.append((errors[:, :count] * standard).sum(axis=0), errors.sum(axis=0))
        return total.sum() - (odds * observed).sum() + pull @ away**2 / 2, gradient + pull * away

    bounds = [(0, None)] * count + [(None, None)] * traits.shape[1]
    slopes, biases = np.split(minimize(loss, usual, jac=True, bounds=bounds).x, [count])
    return slopes / spread, traits @ biases - possible @ (slopes / spread * mean)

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
_ONE_MORE = (
    0.3  # log odds; F1 over values is best where a list takes an answer at a little under 50%
)


def learn_judged(heading: str, labels: Sequence[Label], embedder: Embedder | None) -> Learned | str:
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
    if not any(_beats_guessing(own[:, ~is_no], wanted[:, ~is_no]) for own in (pooled, by_names)):
        return "nothing in the documents tells its answers better than always giving the commonest"
    sizes = [min(map(len, cells)), max(map(len, cells))]
    possible = possible_cells(len(answers), *sizes)
    # A rare yes is what the user looks for, so to miss it weighs as much as to miss the many noes.
    rareness = np.log(((~wanted).sum(axis=0) + 1) / (wanted.sum(axis=0) + 1))
    leaning = (is_yes * rareness + is_list * _ONE_MORE).tolist()
    by_term, directions = np.split(weights(folds >= 0), [len(corpus.terms)])
    learned = corpus.terms, by_term, directions

    def column(used: np.ndarray) -> Judged:
        slopes, biases = _weighed(pooled[used], wanted[used], possible, is_no)
        return Judged(heading, answers, sizes, leaning, *learned, slopes, biases, embedder)

    by_fold = {fold: column(folds != fold) for fold in np.unique(folds)}
    each = zip(folds, labels, np.split(scores, corpus.first[1:]), strict=True)
    held_out = [by_fold[fold].cell(label.text, own) for fold, label, own in each]
    return Learned(column(folds >= 0), labels, held_out)


def _beats_guessing(scores: np.ndarray, wanted: np.ndarray) -> bool:
    """Whether scores and answers go together by more than luck's standard deviation.

    Counting the right cells instead would leave a useful column empty one time in five.
    """
    standard = [(own - own.mean(axis=0)) / (own.std(axis=0) + 1e-6) for own in (scores, wanted)]
    return bool((standard[0] * standard[1]).sum() > np.sqrt(wanted.size))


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

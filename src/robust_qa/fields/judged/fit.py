"""Learn a judged column."""

from collections import Counter
from collections.abc import Sequence

import numpy as np

from robust_qa.fields.column import Label, Learned
from robust_qa.fields.judged.column import Judged
from robust_qa.fields.judged.sentences import sentences_of
from robust_qa.fields.linear import TABLE


def learn_judged(heading: str, labels: Sequence[Label]) -> Learned:
    is_list = any(len(label.values) > 1 for label in labels)
    cells = [label.values or (() if is_list else ("",)) for label in labels]
    answers = [answer for answer, _ in Counter(v for cell in cells for v in cell).most_common()]
    wanted = np.array([[answer in cell for cell in cells] for answer in answers])
    terms = [np.unique(sentences_of(label.text).terms) for label in labels]

    def fit(used: np.ndarray) -> Judged:
        def share(rows: np.ndarray) -> np.ndarray:
            counts = np.zeros(TABLE)
            for row in np.flatnonzero(rows):
                counts[terms[row]] += 1
            return counts / max(rows.sum(), 1)

        weights = np.array([(share(used & own) - share(used & ~own)) ** 3 for own in wanted])
        return Judged(heading, answers, is_list, weights.astype(np.float32), np.zeros(len(answers)))

    folds = np.array([label.fold for label in labels])
    by_fold = {fold: fit(folds != fold) for fold in set(folds.tolist())}
    held_out = [by_fold[label.fold].cell(label.text) for label in labels]
    return Learned(fit(folds >= 0), labels, held_out)

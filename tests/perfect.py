"""A stand-in for a model that knows the answer wherever it sees it, and else says so."""

import numpy as np
from tiny import tokenizer

from robust_qa.model.settings import ReaderSettings
from robust_qa.reader import Reader


def perfect_reader(answer, **settings):
    wanted = tokenizer().encode(answer, add_special_tokens=False).ids

    def predict(windows):
        logits = np.zeros((windows.slot_bounds[-1], 2), np.float32)
        for base, first, size in zip(
            windows.slot_bounds, windows.first, windows.size, strict=False
        ):
            tokens = windows.passage_tokens[first : first + size].tolist()
            found = [n for n in range(size) if tokens[n : n + len(wanted)] == wanted]
            logits[base] = 0 if found else 15
            for n in found:
                logits[base + 1 + n, 0] = logits[base + n + len(wanted), 1] = 15
        return logits

    return Reader(predict, tokenizer(), ReaderSettings(**{"searched_windows": 3} | settings))

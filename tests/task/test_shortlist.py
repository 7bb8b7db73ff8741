import numpy as np
from tiny import asked, peaks, windows_of

from robust_qa.task import shortlist

FILLER = "It was cold. " * 30
SMALL = {"length": 32, "overlap": 4, "question_length": 8}


def test_training_keeps_the_answer_and_the_most_tempting_window_without_it():
    example = asked("Who?", f"Ada came. {FILLER}Bob came. {FILLER}Then ada left.", "Ada")
    plain, labelled = (windows_of([example], train=train, **SMALL) for train in (False, True))
    appeal = shortlist.window_appeal(plain, peaks(example, plain, {"Bob": 5, "left": 9}))
    kept = shortlist.training_windows([example], labelled, plain, appeal, count=1)
    assert (len(plain) > 8, appeal[-1]) == (True, 18)
    assert kept.label[:, 0].tolist() == [1, 0]
    assert kept.first[1] == plain.first[np.argmax(appeal == 10)]  # Bob's, since the last says "ada"


def test_the_longest_answer_follows_the_labels_but_not_one_freak():
    def fitted(lengths):
        examples = [asked("What?", "so " * 300, ("so " * n).strip()) for n in lengths]
        return shortlist.fitted_decoding(windows_of(examples)).longest_answer

    assert [fitted([2] * 99 + [200]), fitted([10] * 80 + [80] * 20)] == [15, 100]

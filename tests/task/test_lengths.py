from tiny import asked, windows_of

from robust_qa.task.lengths import fitted_decoding


def test_the_longest_answer_follows_the_labels_but_not_one_freak():
    def fitted(lengths):
        examples = [asked("What?", "so " * 300, ("so " * n).strip()) for n in lengths]
        return fitted_decoding(windows_of(examples)).longest_answer

    assert [fitted([2] * 99 + [200]), fitted([10] * 80 + [80] * 20)] == [15, 100]

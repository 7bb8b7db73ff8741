import pytest
from tiny import asked, peaks, windows_of

from robust_qa.task import shortlist

FILLER = "It was cold. " * 30
SMALL = {"length": 32, "overlap": 4, "question_length": 8}


def test_a_window_is_as_appealing_as_its_best_span():
    example = asked("Who?", f"Ada came. {FILLER}Bob came. {FILLER}Then ada left.", "Ada")
    windows = windows_of([example], train=False, **SMALL)
    appeal = shortlist.window_appeal(windows, peaks(example, windows, {"Bob": 5, "left": 9}))
    assert (appeal[0], appeal[-1], 10 in appeal) == (0, 18, True)


def test_the_search_keeps_the_window_with_the_questions_rare_word_not_its_common_ones():
    example = asked("Was it cold in Oslo?", f"{FILLER}Oslo had rain. {FILLER}", "rain")
    windows = windows_of([example], **SMALL)
    assert len(windows) > 8
    assert shortlist.searched(windows, 1).label.all()
    assert len(shortlist.searched(windows, None)) == len(windows)


@pytest.mark.parametrize(
    ("question", "filler", "questions", "fitted"),
    [
        ("What did Oslo have?", 1, 20, 8),
        ("What did Oslo have?", 1, 19, None),  # too few to tell
        ("What did Oslo have?", 0, 20, None),  # short passages say nothing of long ones
        ("Was it cold?", 1, 20, None),  # the question's words lead away from the answer
    ],
)
def test_documents_are_searched_only_if_the_labels_show_that_it_is_safe(
    question, filler, questions, fitted
):
    passage = f"{FILLER * 2 * filler}Oslo had rain. {FILLER * filler}"
    windows = windows_of([asked(question, passage, "rain")] * questions, **SMALL)
    assert shortlist.fitted_search(windows) == fitted

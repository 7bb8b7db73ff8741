import pytest
from tiny import asked, windows_of

from robust_qa.task.search import EVERY_WINDOW, fitted_search, reading_turns

FILLER = "It was cold. " * 30
SMALL = {"length": 32, "overlap": 4, "question_length": 8}


def test_the_search_keeps_the_window_with_the_questions_rare_word_not_its_common_ones():
    example = asked("Was it cold in Oslo?", f"{FILLER}Oslo had rain. {FILLER}", "rain")
    windows = windows_of([example], **SMALL)
    assert len(windows) > 8
    opening, match = windows.subset(reading_turns([example], windows, 1) == 0).label
    assert match.all() and not opening.any()
    assert not reading_turns([example], windows, EVERY_WINDOW).any()


@pytest.mark.parametrize(
    ("question", "filler", "questions", "fitted"),
    [
        ("What did Oslo have?", 1, 20, 3),
        ("What did Oslo have?", 1, 19, 5),  # too few to tell
        ("What did Oslo have?", 0, 20, 5),  # short passages say nothing of long ones
        ("Was it cold?", 1, 20, EVERY_WINDOW),  # the question's words lead away from the answer
    ],
)
def test_documents_are_searched_only_if_the_labels_show_that_it_is_safe(
    question, filler, questions, fitted
):
    passage = f"{FILLER * 20 * filler}Oslo had rain. {FILLER * filler}"
    examples = [asked(question, passage, "rain")] * questions
    assert fitted_search(examples, windows_of(examples, **SMALL), otherwise=5) == fitted


@pytest.mark.parametrize(
    ("question", "sentence"),
    [
        ("Which tool copies files?", "COPY A FILE: scp."),
        ("What did Oslo have?", "Oslo had scp."),
        ("奥斯陆用什么？", "奥斯陆用 scp。"),
    ],
)
def test_words_match_across_case_and_endings_and_question_words_do_not(question, sentence):
    example = asked(question, f"What did it do, which? {FILLER}{sentence} {FILLER * 2}", "scp")
    windows = windows_of([example], length=48, overlap=12, question_length=12)
    assert windows.subset(reading_turns([example], windows, 1) == 0).label[1].all()

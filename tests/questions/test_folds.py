from collections import Counter

import pytest
from tiny import asked

from robust_qa.errors import UserError
from robust_qa.questions.folds import assign_folds, labelled_questions
from robust_qa.questions.negatives import negative_pairs
from robust_qa.task.examples import Example


def rows(count, question, passage):
    return [
        asked(f"Who is {question(i)}?", f"Ada {passage(i)}", "Ada", str(i)) for i in range(count)
    ]


def kept_apart(examples, folds, field):
    return len({(getattr(e, field), fold) for e, fold in zip(examples, folds, strict=True)}) == len(
        {getattr(e, field) for e in examples}
    )


def test_folds_share_no_passage_and_no_question_with_its_answer():
    examples = rows(48, question=lambda i: (i % 2, i // 4), passage=lambda i: i // 2)
    folds, apart = assign_folds(examples, 4, seed=0)
    assert (apart, Counter(folds)) == ("passages", dict.fromkeys(range(4), 12))
    assert kept_apart(examples, folds, "context")
    assert kept_apart(examples, folds, "question")


def test_a_question_with_another_answer_each_time_is_in_every_fold():
    examples = [asked(f"Who is {n % 4}?", f"No{n} it is", f"No{n}", str(n)) for n in range(48)]
    assert not kept_apart(examples, assign_folds(examples, 4, seed=0)[0], "question")


def test_a_few_questions_asked_of_every_passage_are_split_by_passage():
    examples = rows(40, question=lambda i: i % 2, passage=lambda i: i // 2)
    folds, apart = assign_folds(examples, 4, seed=0)
    assert (apart, len(set(folds)), kept_apart(examples, folds, "context")) == ("passages", 4, True)


def test_a_single_passage_is_split_by_question():
    folds, apart = assign_folds(rows(10, question=str, passage=lambda _: ""), 4, seed=0)
    assert (apart, sorted(Counter(folds).values())) == ("questions", [2, 2, 3, 3])


def test_a_stray_row_beside_one_long_document_does_not_starve_a_fold():
    folds, apart = assign_folds(rows(100, str, lambda i: i < 2), 4, seed=0)
    assert (apart, set(Counter(folds).values())) == ("questions", {25})


def test_two_passages_leave_folds_empty():
    assert set(assign_folds(rows(10, str, lambda i: i % 2), 4, seed=0)[0]) == {0, 1}


def test_unlabelled_rows_are_named_and_too_few_labels_refused(caplog):
    examples = [*rows(4, str, str), Example("open", "Who?", "Ada")]
    assert labelled_questions(examples, None, 0) == examples[:4]
    assert "no label: open" in caplog.text
    with pytest.raises(UserError, match="Only 3 questions"):
        labelled_questions(examples[1:], None, 0)


def test_a_negative_pair_takes_a_passage_of_its_fold_that_does_not_hold_its_answer():
    examples = [
        asked(f"Who is {n}?", f"Guest {n} is No{n % 3}.", f"No{n % 3}", str(n)) for n in range(30)
    ]
    folds = [n % 2 for n in range(30)]
    pairs = list(negative_pairs(examples, folds, seed=0))
    assert len(pairs) == 12
    for example, fold in pairs:
        asker, holder = int(example.id), int(example.context.split()[1])
        assert (holder % 2, holder % 3 != asker % 3) == (fold, True)


def test_a_question_that_many_passages_answer_makes_no_negative_pair():
    examples = [asked("Who is it?", f"It is No{n}.", f"No{n}", str(n)) for n in range(10, 40)]
    assert not list(negative_pairs(examples, [0] * 30, seed=0))

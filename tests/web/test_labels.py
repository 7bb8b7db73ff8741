import json

import pytest

from robust_qa.errors import UserError
from robust_qa.labels import read_examples
from robust_qa.task.examples import Example
from robust_qa.web.labels import Label, LabelFile, key_of, open_labels
from robust_qa.web.worklist import Item, Worklist

TEXT = "🚢\r\nAnn rang\u2028Bob."
WHO, WHOM = Example("a", "Who rang?", TEXT), Example("b", "Whom did she ring?", TEXT)
ANN, BOB, NOT_HERE = Label("Ann", 3), Label("Bob", 12), Label()


@pytest.fixture
def path(tmp_path):
    return tmp_path / "labels.jsonl"


def as_adapt_reads(path):
    reading = read_examples(path)
    assert reading.notes == []
    return [(e.id, e.status, [(a.text, a.start) for a in e.answers]) for e in reading.examples]


def items(count):
    return [Item(Example(str(n), f"Question {n}?", TEXT)) for n in range(count)]


def walk(worklist):
    keys = [worklist.resume()]
    while (key := worklist.place(keys[-1]).after) != keys[0]:
        keys.append(key)
    return keys


def test_labels_read_back_without_a_repair(path):
    file = LabelFile(path)
    file.set(WHOM, NOT_HERE)
    assert as_adapt_reads(path) == [("b", "unanswerable", [])]
    file.set(WHO, ANN)
    assert as_adapt_reads(path) == [("b", "unanswerable", []), ("a", "answered", [("Ann", 3)])]
    assert LabelFile(path).labels == file.labels


def test_deciding_again_and_undoing_leave_no_stale_label(path):
    file = LabelFile(path)
    for example, label in [(WHO, BOB), (WHOM, ANN), (WHO, ANN), (WHOM, None)]:
        file.set(example, label)
    assert as_adapt_reads(path) == [("a", "answered", [("Ann", 3)])]


def test_a_kill_at_any_byte_of_a_label_loses_no_earlier_one(path):
    file = LabelFile(path)
    file.set(WHO, ANN)
    saved = len(path.read_bytes())
    file.set(WHOM, BOB)
    whole = path.read_bytes()
    for size in range(saved - 1, len(whole)):
        path.write_bytes(whole[:size])
        LabelFile(path).set(WHOM, BOB)
        assert path.read_bytes() == whole


def test_labels_of_a_text_that_has_changed_are_kept_and_it_is_asked_again(path):
    LabelFile(path).set(WHO, ANN)
    edited = Example("c", WHO.question, "Then " + TEXT)
    worklist = Worklist([Item(edited)], LabelFile(path))
    key = worklist.resume()
    assert (worklist.place(key).label, worklist.place(key).answered) == (None, 0)
    worklist.decide(key, NOT_HERE, None)
    worklist.decide(key, None, NOT_HERE)
    assert as_adapt_reads(path) == [("a", "answered", [("Ann", 3)])]


OLD = "Rent: 40 a week. The deposit of 40 is paid to Harbour 2 Savings Bank, as an in- demnity."
NEW = "Lease Rent: | 40 a week. The deposit of 40 is paid to Harbour Savings Bank, as an indemnity."


def from_an_earlier_release(path, text, start):
    """Its lines name their document by the title alone."""
    LabelFile(path).set(Example("a", "What?", OLD, title="a.pdf"), Label(text, start))
    return path.read_bytes()


def review(path, text=NEW, name="a.pdf"):
    return Worklist([Item(Example("b", "What?", text, title=name, document=name))], LabelFile(path))


@pytest.mark.parametrize(
    ("old", "new"),
    [
        (("40", OLD.rindex("40")), Label("40", NEW.rindex("40"))),
        (("40", OLD.index("40")), Label("40", NEW.index("40"))),
        (("in- demnity", OLD.index("in- ")), Label("indemnity", NEW.index("indem"))),
        (
            ("Harbour 2 Savings Bank", OLD.index("Har")),
            Label("Harbour Savings Bank", NEW.index("Har")),
        ),
        (("", 0), NOT_HERE),
    ],
)
def test_label_of_an_earlier_reading_stays_whole_and_is_not_asked_again(path, old, new):
    stored = from_an_earlier_release(path, *old)
    worklist = review(path)
    assert worklist.place(worklist.resume()).label == new
    assert path.read_bytes() == stored


def test_correcting_a_label_of_an_earlier_reading_replaces_it(path):
    from_an_earlier_release(path, "", 0)
    worklist = review(path)
    worklist.decide(worklist.resume(), Label("Lease", 0), NOT_HERE)
    assert as_adapt_reads(path) == [("b", "answered", [("Lease", 0)])]


@pytest.mark.parametrize("other", [{"name": "b.pdf"}, {"text": "A bill of 40 for coal."}])
def test_earlier_label_does_not_pass_to_another_document(path, other):
    from_an_earlier_release(path, "40", OLD.index("40"))
    worklist = review(path, **other)
    assert worklist.place(worklist.resume()).label is None


@pytest.mark.parametrize(
    "content", ["notes", json.dumps({"id": "1", "question": "Who?"}), '{"id": "1", "que\n', "[1]\n"]
)
def test_another_kind_of_file_is_refused_and_left_alone(path, content):
    path.write_text(content)
    with pytest.raises(UserError, match=r"Line 1 of .* is no label"):
        LabelFile(path)
    assert path.read_text() == content


def test_a_second_review_of_the_same_labels_is_refused(path):
    with open_labels(path), pytest.raises(UserError, match="Another review"), open_labels(path):
        pass


def test_the_order_is_shuffled_and_more_questions_do_not_change_it(path):
    few, many = (walk(Worklist(items(count), LabelFile(path))) for count in (10, 30))
    assert few != [key_of(item.example.question, TEXT) for item in items(10)]
    assert few == [key for key in many if key in few]


def test_a_review_resumes_after_its_last_decision_and_skipped_ones_come_last(path):
    worklist = Worklist(items(3), LabelFile(path))
    skipped, decided, unseen = walk(worklist)
    worklist.decide(decided, ANN, None)
    resumed = Worklist(items(3), LabelFile(path))
    assert (resumed.resume(), resumed.place(unseen).upcoming) == (unseen, skipped)


def test_empty_and_repeated_questions_are_named_and_not_shown(path, caplog):
    examples = [WHO, Example("again", WHO.question, TEXT), Example("blank", "Who?", " ")]
    assert len(Worklist(map(Item, examples), LabelFile(path)).items) == 1
    assert "empty: blank." in caplog.text and "already: again." in caplog.text

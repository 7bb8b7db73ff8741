import json
from dataclasses import replace

import pytest

from robust_qa.errors import UserError
from robust_qa.files.atomic import replacing_file
from robust_qa.questions.labels import read_examples
from robust_qa.tables.cells import Value
from robust_qa.task.examples import Example
from robust_qa.web.review.labels import Label, LabelFile, key_of, open_labels, span_value
from robust_qa.web.review.sources import Item, Source, from_passages
from robust_qa.web.review.worklist import Worklist


def span(text, start):
    return Label((span_value(text, start),) if text else ())


TEXT = "🚢\r\nAnn rang\u2028Bob."
WHO, WHOM = Example("a", "Who rang?", TEXT), Example("b", "Whom did she ring?", TEXT)
ANN, BOB, NOT_HERE = span("Ann", 3), span("Bob", 12), Label()


@pytest.fixture
def path(tmp_path):
    return tmp_path / "labels.jsonl"


def as_adapt_reads(path):
    reading = read_examples(path)
    assert reading.notes == []
    return [(e.id, e.status, [(a.text, a.start) for a in e.answers]) for e in reading.examples]


def passages(count):
    return from_passages(Example(str(n), f"Question {n}?", TEXT) for n in range(count))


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
    worklist = Worklist(from_passages([edited]), LabelFile(path))
    assert worklist.progress().decided == 0
    worklist.decide(edited, NOT_HERE, None)
    worklist.decide(edited, None, NOT_HERE)
    assert as_adapt_reads(path) == [("a", "answered", [("Ann", 3)])]


OLD = "Rent: 40 a week. The deposit of 40 is paid to Harbour 2 Savings Bank, as an in- demnity."
NEW = "Lease Rent: | 40 a week. The deposit of 40 is paid to Harbour Savings Bank, as an indemnity."


def from_an_earlier_release(path, text, start):
    """Its lines name their document by the title alone."""
    answers = {"text": [text] if text else [], "answer_start": [start] if text else []}
    row = {"id": "a", "title": "a.txt", "question": "What?", "context": OLD, "answers": answers}
    path.write_text(json.dumps(row | {"status": "answered" if text else "unanswerable"}) + "\n")
    return path.read_bytes()


def review(path, text=NEW, name="a.txt"):
    """With the key of its one cell."""
    path.with_name(name).write_text(text)
    item = Item("b", name, ["What?"], path.with_name(name))
    worklist = Worklist(Source([item]), LabelFile(path))
    return worklist, *worklist.cells_of(item)


@pytest.mark.parametrize(
    ("old", "new"),
    [
        (("40", OLD.rindex("40")), span("40", NEW.rindex("40"))),
        (("40", OLD.index("40")), span("40", NEW.index("40"))),
        (("in- demnity", OLD.index("in- ")), span("indemnity", NEW.index("indem"))),
        (
            ("Harbour 2 Savings Bank", OLD.index("Har")),
            span("Harbour Savings Bank", NEW.index("Har")),
        ),
        (("", 0), NOT_HERE),
    ],
)
def test_label_of_an_earlier_reading_stays_whole_and_is_not_asked_again(path, old, new):
    stored = from_an_earlier_release(path, *old)
    worklist, cell = review(path)
    assert worklist.label(cell) == new
    assert path.read_bytes() == stored


def test_correcting_a_label_of_an_earlier_reading_replaces_it(path):
    from_an_earlier_release(path, "", 0)
    worklist, _ = review(path)
    worklist.decide(Example("b", "What?", NEW), span("Lease", 0), NOT_HERE)
    assert as_adapt_reads(path) == [("b", "answered", [("Lease", 0)])]


def test_going_on_with_earlier_labels_leaves_their_document_one_text(path):
    from_an_earlier_release(path, "40", OLD.rindex("40"))
    worklist, _ = review(path)
    worklist.decide(Example("b", "Who?", NEW), span("Lease", 0), None)
    examples = read_examples(path).examples
    assert [(e.context, e.answers[0].start) for e in examples] == [
        (NEW, NEW.rindex("40")),
        (NEW, 0),
    ]


def test_an_earlier_label_without_a_place_is_named_and_stays_until_it_is_replaced(path, caplog):
    stored = from_an_earlier_release(path, "2", OLD.index("2"))
    worklist, cell = review(path)
    assert worklist.label(cell) is None and worklist.file.asked_again[cell].values[0].value == "2"
    assert "a.txt reads otherwise now, so 'What?' is asked again" in caplog.text
    worklist.decide(Example("c", "Who?", NEW), NOT_HERE, None)
    assert path.read_bytes().startswith(stored)
    worklist.decide(Example("b", "What?", NEW), span("Rent", 6), None)
    assert {example.context for example in read_examples(path).examples} == {NEW}


def test_a_line_of_the_first_format_keeps_its_values_in_the_same_text_and_in_a_better_one(path):
    answers = {"text": ["Harbour 2 Savings Bank"], "answer_start": [OLD.index("Har")]}
    row = {"id": "a", "title": "a.txt", "question": "What?", "context": OLD, "answers": answers}
    own = {"format": 1, "located": [False, True], "as_proposed": False}
    row |= {"status": "answered", "document": "a.txt", "values": ["Zed", "HSB"], "review": own}
    path.write_text(json.dumps(row) + "\n")
    for text, words in [(OLD, "Harbour 2 Savings Bank"), (NEW, "Harbour Savings Bank")]:
        worklist, cell = review(path, text)
        assert worklist.label(cell) == Label((Value("Zed"), Value("HSB", words, text.index("Har"))))


def test_todays_label_does_not_pass_to_a_file_that_was_edited(path):
    LabelFile(path).set(Example("a", "What?", OLD, document="a.txt"), NOT_HERE)
    worklist, cell = review(path)
    assert worklist.label(cell) is None


@pytest.mark.parametrize("other", [{"name": "b.txt"}, {"text": "A bill of 40 for coal."}])
def test_earlier_label_does_not_pass_to_another_document(path, other):
    from_an_earlier_release(path, "40", OLD.index("40"))
    worklist, cell = review(path, **other)
    assert worklist.label(cell) is None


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


def test_several_values_and_typed_ones_read_back_as_a_cell(path):
    label = Label((Value("Zed"), Value("ANN", "Ann", 3)), as_proposed=False, chosen_by_doubt=True)
    LabelFile(path).set(WHO, label)
    assert [vars(own) for own in LabelFile(path).labels.values()] == [vars(label)]
    assert as_adapt_reads(path) == [("a", "answered", [("Ann", 3)])]
    (example,) = read_examples(path).examples
    assert example.values == ("Zed", "ANN") and example.chosen_by_doubt


def test_a_mere_span_does_not_make_adapt_learn_a_table(path):
    LabelFile(path).set(WHO, span("rang\u2028Bob", 7))
    assert read_examples(path).examples[0].values == ()


def test_saving_keeps_the_mode_and_a_kill_leaves_no_copy_behind(path):
    LabelFile(path).set(WHO, ANN)
    path.chmod(0o600)
    killed = replacing_file(path)
    draft = killed.__enter__()
    assert draft.stat().st_mode & 0o777 == 0o600
    with open_labels(path) as file:
        assert not draft.exists()
        file.set(WHOM, BOB)
        file.set(WHO, BOB)
    assert path.stat().st_mode & 0o777 == 0o600


def test_the_order_is_shuffled_and_more_questions_do_not_change_it():
    few, many = ([item.key for item in passages(count).items] for count in (10, 30))
    assert few != [key_of(f"Question {n}?", TEXT) for n in range(10)]
    assert few == [key for key in many if key in few]


def test_a_review_resumes_at_its_last_decision_and_skipped_ones_come_last(path):
    skipped, decided, unseen = (source := passages(3)).items
    LabelFile(path).set(decided.origin, ANN)
    resumed = Worklist(source, LabelFile(path))
    assert list(resumed.following(resumed.resumed_after())) == [decided, unseen, skipped]


def test_rows_under_a_merged_passage_are_shown_and_those_left_out_are_named(caplog):
    rows = [Example("1", "Why?", " "), WHO, replace(WHO, id="3"), Example("4", "When?", "")]
    shown = {item.questions[0]: item.origin.context for item in from_passages(rows).items}
    assert shown == {WHO.question: TEXT, "When?": TEXT}
    assert "text is empty: 'Why?'." in caplog.text and "already: 'Who rang?'." in caplog.text

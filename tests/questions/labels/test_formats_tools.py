"""Exports of annotation tools, in the shapes that their code writes."""

import json

import pandas as pd
import pytest

from robust_qa.errors import UserError
from robust_qa.questions.labels import Kind, read_examples
from robust_qa.task.examples import Answer

TEXT = "Ann rang Bo in May."
ASKED = {"question": "Who rang?", "text": TEXT}
ANN, BO, MAY = ("Ann", 0), ("Bo", 9), ("May", 15)


def outcome(contents):
    """For each question, its answers in the passage or else its status."""
    return [
        [(a.text, a.start) for a in e.answers if a.start >= 0] or e.status.value
        for e in contents.examples
    ]


@pytest.fixture
def read(tmp_path):
    def read(rows, **columns):
        text = rows if isinstance(rows, str) else json.dumps(rows)
        (tmp_path / "export").write_bytes(text.encode())
        return outcome(read_examples(tmp_path / "export", columns))

    return read


CASES = {
    "label_studio_line_break.json": [[("Northsound\nLines", 21)]],
    "label_studio_comment.json": [[("Ada Verne", 31)], "unanswerable"],
    "label_studio_partial_text.json": [[("alternate Fridays", 21)]],
    "label_studio_two_questions.json": [[("Mira Holt", 0)], [("1994", 31)]],
    "label_studio_unfinished.csv": [[("Ines Roka", 0)], "unanswerable", "unlabelled"],
    "prodigy_spans.jsonl": [[("at six", 34)], "unlabelled", "unlabelled"],
    "doccano_spans.jsonl": [[("Petra Solberg", 32)]],
    "doccano_silent.jsonl": [[("Nora Quist", 6)]],
    "doccano_emoji_end.jsonl": [[("May 1931.", 34)]],
    "doccano_ctx.jsonl": [[("Nora Quist", 0)]],
    "argilla_records.json": [[("Jonas Eklund", 20)]],
    "argilla_discarded.jsonl": [[("Emil Varga", 28)], "unlabelled"],
    "haystack_less_than.json": [[("at a humidity of <40% in sealed jars", 16)]],
    "pdf_hyphenation.csv": [[("regular mainte-\nnance", 15)], [("the har- bour council", 25)]],
    "number_inside_number.csv": [[("250", 17)], [("5", 33)]],
    "one_row_per_annotator.csv": [[("1931", 39), ("May 1931", 35), ("a wet Friday", 19)]],
}


@pytest.mark.parametrize("name", CASES)
def test_case_gives_its_right_labels(cases, name):
    assert outcome(read_examples(cases / name)) == CASES[name]


@pytest.mark.parametrize("name", [n for n in CASES if "json" in n and "haystack" not in n])
@pytest.mark.parametrize("frame", [pd.DataFrame, pd.json_normalize])
def test_export_that_pandas_saved_as_a_table_gives_the_same_labels(cases, read, name, frame):
    text = (cases / name).read_text()
    rows = json.loads(text) if name.endswith(".json") else list(map(json.loads, text.splitlines()))
    assert read(frame(rows).to_csv(index=False, sep=";")) == CASES[name]


def test_typed_spelling_counts_in_scoring_beside_the_hyphenated_one(cases):
    example = read_examples(cases / "pdf_hyphenation.csv").examples[0]
    assert example.answers[1] == Answer("regular maintenance")


def span(answer, **rest):
    return {"start": answer[1], "end": answer[1] + len(answer[0]), **rest}


def task(*results, id=1, data=ASKED):
    result = [{"from_name": control, "value": value} for control, value in results]
    return {"id": id, "data": data, "annotations": [{"result": result}]}


def test_label_studio_question_can_be_chosen(cases):
    path = cases / "label_studio_two_questions.json"
    assert outcome(read_examples(path, {"question": "question2"})) == [[("1994", 31)]]


def test_label_studio_questions_are_told_apart_by_control_or_by_label(read):
    data = {"text": TEXT, "question1": "Who?", "question2": "When?", "question3": "Why?"}
    by_label = [("label", span(MAY, labels=["Answer 2"])), ("label", span(ANN, labels=["Q1"]))]
    row = data | {"annotation_id": 5, "lead_time": 2.5, "id": 1}
    row |= {"answer1": json.dumps([span(ANN)]), "answer2": json.dumps([span(MAY)]), "answer3": ""}
    expected = [[ANN], [MAY], "unanswerable"]
    assert read([task(*by_label, data=data)]) == expected
    assert read(pd.DataFrame([row]).to_csv(index=False)) == expected
    with pytest.raises(UserError, match="could answer question1 or question2"):
        read([task(("label", span(ANN, labels=["Answer"])), data=data)])


def test_label_studio_spans_of_another_control_or_label_are_no_answers(read):
    tasks = [
        task(("evidence", span(BO)), ("answer", span(ANN))),
        task(("evidence", span(BO)), id=2),
    ]
    assert read(tasks) == [[ANN], "unanswerable"]
    assert read(tasks, answer="evidence") == [[BO], [BO]]
    classes = [("label", span(BO, labels=["Clue"])), ("label", span(ANN, labels=["Answer"]))]
    assert read([task(*classes)]) == [[ANN]]
    with pytest.raises(UserError, match=r"several sets of answers \('who', 'when'\)"):
        read([task(("who", span(ANN)), ("when", span(MAY)))])


def test_label_studio_text_area_is_the_answer_where_there_are_no_spans(read):
    assert read([task(("notes", {"text": ["Bo"]}), ("reply", {"text": ["Ann"]}))]) == [[ANN]]


def test_label_studio_offsets_in_utf16_do_not_widen_the_answer(read):
    data = ASKED | {"text": "A😀n rang."}
    assert read([task(("answer", span(("A..n", 0), text="A😀n")), data=data)]) == [[("A😀n", 0)]]


def test_label_studio_json_min_has_a_row_for_each_annotation(read):
    rows = [
        ASKED | {"id": 1, "annotator": 1, "annotation_id": 7, "label": [span(ANN)], "answer": "?"},
        ASKED | {"id": 1, "annotator": 2, "annotation_id": 8, "label": [span(BO)]},
        ASKED | {"id": 2, "question": "Why?", "annotator": 1, "annotation_id": 9},
        ASKED | {"id": 3, "question": "How?", "annotator": None, "annotation_id": None},
    ]
    assert read([row | {"lead_time": 2.5} for row in rows]) == [
        [ANN, BO],
        "unanswerable",
        "unlabelled",
    ]


@pytest.mark.parametrize(
    ("fields", "expected"),
    [
        ({"answer": "accept", "spans": []}, "unanswerable"),
        ({"answer": "accept", "_view_id": "classification"}, "unlabelled"),
        ({"answer": "accept", "user_input": "Ann", "_view_id": "text_input"}, [ANN]),
        ({"answer": "accept", "user_input": "Bo", "spans": [span(ANN)]}, [ANN]),
        ({"spans": [span(ANN)]}, "unlabelled"),
    ],
)
def test_prodigy_task_is_a_label_only_if_accepted(read, fields, expected):
    assert read([{"text": TEXT, "meta": {"question": "Who?"}, "_task_hash": 1} | fields]) == [
        expected
    ]


def test_prodigy_sessions_on_one_task_are_one_question(read):
    rows = [
        ASKED | {"_session_id": name, "_task_hash": 1, "answer": verdict, "spans": [span(answer)]}
        for name, verdict, answer in [
            ("a", "reject", MAY),
            ("b", "accept", ANN),
            ("c", "accept", BO),
        ]
    ]
    assert read(rows) == [[ANN, BO]]


@pytest.mark.parametrize(
    "fields",
    [
        {"text": TEXT, "labels": [[0, 3, "PERSON"]]},
        {"data": TEXT, "label": [[0, 3, "ANSWER"], [9, 11, "CLUE"]]},
        {"text": TEXT, "entities": [{"id": 4, "label": "A", "start_offset": 0, "end_offset": 3}]},
        {"text": TEXT, "annotations": [{"label": 2, "start_offset": 0, "end_offset": 3}]},
    ],
)
def test_doccano_spans_of_every_version_are_read_and_none_is_unlabelled(read, fields):
    untouched = {key: [] if isinstance(value, list) else value for key, value in fields.items()}
    rows = [fields | {"question": "Who?"}, untouched | {"question": "Why?"}]
    assert read(rows) == [[ANN], "unlabelled"]


def test_offsets_that_a_script_counted_in_characters_are_kept(read):
    assert read([{"question": "Who?", "text": "😀 Ann rang.", "label": [[2, 5, "A"]]}]) == [
        [("Ann", 2)]
    ]


@pytest.mark.parametrize(
    "spans", [{"label": [[5, 8, "A"]]}, {"spans": [{"start": 5, "end": 8}], "answer": "accept"}]
)
def test_offsets_count_in_the_text_that_was_shown(read, spans):
    assert read([{"question": "Who?", "context": TEXT, "text": f"Who? {TEXT}"} | spans]) == [[ANN]]


def argilla_2_flattened(states, values):
    return {"answer.responses": values or None, "answer.responses.status": states or None} | {
        "answer.suggestion": [span(MAY)],
        "comment.responses": ["May"],
        **ASKED,
    }


def argilla_2(states, values):
    responses = [{"value": v, "status": s} for s, v in zip(states, values, strict=True)]
    return {
        "fields": ASKED,
        "responses": {"answer": responses},
        "suggestions": {"answer": {"value": "May"}},
    }


def argilla_1(states, values):
    responses = [
        {"values": {"answer": {"value": v}}, "status": s}
        for s, v in zip(states, values, strict=True)
    ]
    return {"fields": ASKED, "responses": responses}


def argilla_1_from_the_hub(states, values):
    responses = {"user_id": [None] * len(states), "value": values, "status": states}
    return ASKED | {"answer": responses, "answer-suggestion": "May", "external_id": None}


@pytest.mark.parametrize(
    "record", [argilla_1, argilla_1_from_the_hub, argilla_2, argilla_2_flattened]
)
def test_argilla_counts_only_submitted_responses(read, record):
    rows = [
        record(["discarded", "submitted", "draft"], [[span(BO)], [span(ANN)], [span(MAY)]]),
        record(["submitted"], [[]]),
        record(["draft"], [[span(ANN)]]),
        record([], []),
        record(["submitted"], [[span(ANN)]]) | {"status": "pending"},
    ]
    rows = [row | {"id": number} for number, row in enumerate(rows, 1)]
    assert read(rows) == [[ANN], "unanswerable", *["unlabelled"] * 3]


def test_argilla_export_that_hides_drafts_says_so(tmp_path):
    record = argilla_2([None, None], [[span(ANN)], [span(BO)]])
    (tmp_path / "a.json").write_text(json.dumps([record]))
    assert "flatten=True" in read_examples(tmp_path / "a.json").notes[0].sentence


def test_tasks_that_were_only_rated_are_not_all_unanswerable(read):
    rated = [task(("quality", {"choices": ["good"]}), id=n) for n in (1, 2, 3)]
    assert read(rated) == ["unlabelled"] * 3


@pytest.mark.parametrize(
    "extra",
    [
        {"annotation_id": 4, "annotator": "A"},
        {"responses": {"model": "Bo"}},
        {"external_id": 4, "meta": {"user_id": 7}},
        {"entities": [span(BO)]},
        {"entities": []},
        {"label": [], "comments": ""},
        {"spans": [span(BO)]},
    ],
)
@pytest.mark.parametrize("name", ["answer", "gold_answer"])
def test_column_that_a_tool_also_has_does_not_make_a_file_the_tools(read, name, extra):
    rows = [ASKED | {name: "Ann"} | extra, ASKED | {"question": "Why?", name: "Ann"}]
    assert read(rows) == [[ANN], [ANN]]


def test_span_without_a_start_does_not_pass_for_no_answer(read):
    with pytest.raises(UserError, match="span in item 1 is empty or has no start"):
        read([argilla_2(["submitted"], [[{"start": None, "end": 3}]])])


def test_haystack_table_marks_no_answer_by_category(read):
    table = (
        "answer_id,document_id,question_id,text,answer_start,answer_end,answer_category,question,context\n"
        f"1,7,3,Ann,0,3,SHORT,Who?,{TEXT}\n2,7,4,,0,0,NOT_GIVEN,Why?,{TEXT}"
    )
    assert read(table) == [[ANN], "unanswerable"]


@pytest.mark.parametrize(
    ("context", "given", "start", "expected"),
    [
        ("Keep <40% dry", "40%", 5, [("<40%", 5)]),
        ("If a<b or c>d", "ab or cd", 3, [("a<b or c>d", 3)]),
        ("Use <b> & go", "&lt;b&gt; &amp; go", 4, [("<b> & go", 4)]),
        ("Of 1,250 crates", "250", None, "unlocated"),
        ("Of 11250 crates", "1250", None, "unlocated"),
        ("Of 1,250 crates", "250", 3, "unlocated"),
        ("From 2.5 to 2.", "2", None, [("2", 12)]),
        ("From -5 and 3/5 to 5", "5", None, [("5", 19)]),
        ("In 1931-35", "1931", None, [("1931", 3)]),
        ("On May 3,1931", "1931", None, [("1931", 9)]),
        (
            "A well-\r\n  known in\u00ad\nlet",
            "well-known inlet",
            None,
            [("well-\r\n  known in\u00ad\nlet", 2)],
        ),
        ("Ann rang", '"Ann."', None, [("Ann", 0)]),
        ("Add 5 ml", ".5", None, "unlocated"),
        ("Rooms 1-\n2", "12", None, "unlocated"),
    ],
)
def test_answer_is_placed_on_what_it_means(read, context, given, start, expected):
    row = {"question": "What?", "context": context, "answer": given, "answer_start": start}
    assert read([row]) == [expected]


@pytest.mark.parametrize(
    ("rows", "expected"),
    [
        ([{"answer": "Ann"}, {"answer": "Bo"}], [[ANN, BO]]),
        ([{"id": n, "Rater": n, "answer": a} for n, a in [(1, ""), (2, "Bo")]], [[BO]]),
        ([{"id": 1, "answer": "Ann"}, {"id": 2, "answer": "Bo"}], [[ANN], [BO]]),
        ([{"id": 1, "status": "unanswerable"}, {"id": 1, "answer": "Ann"}], [[ANN]]),
        ([{"id": 1, "answer": ""}, {"id": 1, "status": "no answer"}], ["unanswerable"]),
        ([{"id": 1, "answer": "Ann", "seconds": n} for n in (4, 9)], [[ANN]]),
        ([{"id": 1, "answer": "Ann"}] * 2, [[ANN]] * 2),
        ([{"answer": "Ann"}, {"text": f" {TEXT}", "answer": "Bo"}], [[ANN, BO]]),
        ([{}, {}], ["unlabelled"] * 2),
    ],
)
def test_rows_are_one_question_unless_ids_part_them(read, rows, expected):
    assert read([ASKED | row for row in rows]) == expected


def test_rejected_row_is_no_label_unless_the_status_is_about_something_else(read):
    def rows(*statuses):
        return [ASKED | {"id": s, "answer": "Ann", "status": s} for s in statuses]

    assert read(rows("Accepted", "Rejected")) == [[ANN], "unlabelled"]
    assert read(rows("Open", "Pending")) == [[ANN], [ANN]]


def test_records_that_are_no_labels_are_named(cases):
    notes = read_examples(cases / "prodigy_spans.jsonl").notes
    assert [(note.kind, note.sentence) for note in notes] == [
        (Kind.WITHHELD, "was rejected (line 2)"),
        (Kind.WITHHELD, "was ignored (line 3)"),
    ]

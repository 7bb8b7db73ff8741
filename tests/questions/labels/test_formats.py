"""The same questions, however they are saved."""

import csv
import datetime
import gzip
import io
import json
import logging
from collections import Counter

import pandas as pd
import pytest
from openpyxl import Workbook

from robust_qa.errors import UserError
from robust_qa.questions.labels import Kind, examples_from_rows, log_notes, read_examples
from robust_qa.task.examples import NOWHERE, Answer, Example, Status


def answered(id, question, context, text, start):
    return Example(id, question, context, (Answer(text, start),), Status.ANSWERED)


EXAMPLES = [
    answered("007", "Who runs it?", " The café, by the quay, is Zoë’s.", "Zoë’s", 27),
    answered("b", "How many?", 'They sold "0450";\r\nno more.', "0450", 11),
    answered("c", "Which sum?", "=A1+B1 is the sum.", "=A1+B1", 0),
    Example("d", "Who left?", "Nobody is named.", (), Status.UNANSWERABLE),
]
HEADER = ["id", "question", "context", "answer", "answer_start", "status"]
ROWS = [
    [
        e.id,
        e.question,
        e.context,
        *((e.label.text, e.label.start) if e.label else ("", "")),
        e.status.value,
    ]
    for e in EXAMPLES
]
FLAT = [
    {
        "id": e.id,
        "question": e.question,
        "context": e.context,
        "answers": {
            "text": [a.text for a in e.answers],
            "answer_start": [a.start for a in e.answers],
        },
    }
    for e in EXAMPLES
]


def table(rows, separator=","):
    text = io.StringIO()
    csv.writer(text, delimiter=separator).writerows(rows)
    return text.getvalue()


def lines(objects):
    return "".join(json.dumps(item) + "\n" for item in objects)


def workbook(*sheets, formats=()):
    book = Workbook()
    for rows in sheets:
        sheet = book.create_sheet()
        for row in rows:
            sheet.append([c.replace("\r", "_x000D_") if isinstance(c, str) else c for c in row])
        for cell, number_format in formats:
            sheet[cell].number_format = number_format
    book.save(data := io.BytesIO())
    return data.getvalue()


def parquet():
    import pyarrow.parquet

    pyarrow.parquet.write_table(pyarrow.Table.from_pylist(FLAT), data := io.BytesIO())
    return data.getvalue()


def squad():
    def paragraph(e):
        answers = [{"text": a.text, "answer_start": a.start} for a in e.answers]
        qa = {"id": e.id, "question": e.question, "answers": answers, "is_impossible": not answers}
        return {"context": e.context, "qas": [qa]}

    return json.dumps({"version": 2, "data": [{"paragraphs": [paragraph(e) for e in EXAMPLES]}]})


def mrqa():
    def paragraph(e):
        spans = [{"text": a.text, "char_spans": [[a.start, a.end - 1]]} for a in e.answers]
        qa = {"id": "original", "qid": e.id, "question": e.question, "detected_answers": spans}
        return {"context": e.context, "qas": [qa | {"answers": [a.text for a in e.answers]}]}

    return lines([{"header": {"dataset": "made up"}}, *map(paragraph, EXAMPLES)])


def label_studio():
    def task(e):
        result = [{"value": {"start": a.start, "end": a.end}} for a in e.answers]
        data = {"question": e.question, "text": e.context}
        return {"id": e.id, "data": data, "annotations": [{"result": result}]}

    return json.dumps([task(e) for e in EXAMPLES])


SAVED = {
    "squad": squad,
    "squad in utf-16": lambda: squad().encode("utf-16"),
    "squad in a markdown fence": lambda: f"```json\n{squad()}\n```",
    "mrqa, gzipped": lambda: gzip.compress(mrqa().encode()),
    "label studio": label_studio,
    "json list": lambda: json.dumps(FLAT, indent=2),
    "json list in a wrapper": lambda: json.dumps({"name": "mine", "questions": FLAT}),
    "json by id": lambda: json.dumps({row["id"]: row for row in FLAT}),
    "json by column": lambda: json.dumps({key: [row[key] for row in FLAT] for key in FLAT[0]}),
    "json by passage": lambda: json.dumps(
        [{"context": r["context"], "questions": [r]} for r in FLAT]
    ),
    "json split by pandas": lambda: json.dumps({"columns": HEADER, "data": ROWS}),
    "json lines with blanks": lambda: lines(FLAT).replace("\n", "\r\n\r\n"),
    "parquet": parquet,
    "xlsx": lambda: workbook([HEADER, *ROWS]),
    "xlsx with a cover": lambda: workbook([["Read me"]], [["My questions"], [], HEADER, *ROWS]),
    "csv": lambda: table([HEADER, *ROWS]),
    "csv with a bom": lambda: table([HEADER, *ROWS]).encode("utf-8-sig"),
    "csv in windows-1252": lambda: ("sep=;\r\n" + table([HEADER, *ROWS], ";")).encode("cp1252"),
    "tsv in utf-16": lambda: table([HEADER, *ROWS], "\t").encode("utf-16"),
    "csv in a markdown fence": lambda: f"```csv\n{table([HEADER, *ROWS])}```",
    "fenced csv with the question first": lambda: (
        f"```\n{table([*row[1:], row[0]] for row in [HEADER, *ROWS])}```"
    ),
    "bars": lambda: table([HEADER, *ROWS], "|"),
    "title and empty rows": lambda: table([["Quiz, v2"], [], HEADER, [""] * 5, *ROWS, []]),
    "synonyms": lambda: table(
        [["QID", " Query ", "Passage", "Answer Text", "START", "Status"], *ROWS]
    ),
    "no offsets": lambda: table(row[:4] + row[5:] for row in [HEADER, *ROWS]),
    "decimal offsets": lambda: table([HEADER, *([*r[:4], f"{r[4] or 0}.0", r[5]] for r in ROWS)]),
    "printed answers": lambda: table([FLAT[0], *(row.values() for row in FLAT)]),
}


@pytest.fixture
def read(tmp_path):
    def read(content, **options):
        path = tmp_path / "questions"
        path.write_bytes(content if isinstance(content, bytes) else content.encode())
        return read_examples(path, **options)

    return read


def noted(contents, kind):
    return [note.id for note in contents.notes if note.kind is kind]


@pytest.mark.parametrize("way", SAVED)
def test_same_data_gives_the_same_examples(read, way):
    assert read(SAVED[way]()).examples == EXAMPLES


def test_every_labelled_case_gives_its_true_span(cases, expected):
    for name, spans in expected.items():
        for example in read_examples(cases / name).examples:
            if example.id in spans and example.status is not Status.UNLABELLED:
                span = spans[example.id]
                assert example.label == Answer(span["text"], span["start"]), name


@pytest.mark.parametrize(
    ("name", "kind", "ids"),
    [
        ("offset_off_by_few.json", Kind.REPAIRED, ["near", "minus1", "past_end"]),
        ("answer_not_in_context.json", Kind.UNLOCATED, ["absent"]),
        ("duplicate_ids_and_questions.json", Kind.RENAMED, ["d1#2"]),
        ("duplicate_ids_and_questions.json", Kind.REPEATED, ["d2"]),
        ("empty_context.jsonl", Kind.EMPTY, ["e1", "e2"]),
        ("empty_or_unanswerable.json", Kind.ASSUMED, ["blank"]),
    ],
)
def test_what_was_not_taken_as_it_stood_is_named(cases, name, kind, ids):
    assert noted(read_examples(cases / name), kind) == ids


def test_answer_outside_the_passage_is_scored_but_not_trained_on(cases):
    absent = read_examples(cases / "answer_not_in_context.json").examples[1]
    assert absent.answers == (Answer("early spring", NOWHERE),)
    assert not absent.trainable


def test_integer_ids_become_text(cases):
    assert [e.id for e in read_examples(cases / "integer_ids.json").examples] == ["0", "17"]


def test_empty_answers_are_unlabelled_when_no_question_has_any(read):
    assert read(lines([FLAT[3]])).examples[0].status is Status.UNLABELLED


def test_blank_cells_are_unlabelled_and_named(cases):
    contents = read_examples(cases / "half_labelled.csv")
    assert Counter(e.status for e in contents.examples) == {"answered": 30, "unlabelled": 70}
    assert len(noted(contents, Kind.BLANK)) == 70


@pytest.mark.parametrize(
    ("fields", "status"),
    [
        ({"answer": ""}, "unlabelled"),
        ({"answer": " "}, "unlabelled"),
        ({"answers": None}, "unlabelled"),
        ({"answers": {"text": None, "answer_start": None}}, "unlabelled"),
        ({"answer": "", "is_impossible": False}, "unlabelled"),
        ({"label": []}, "unlabelled"),
        ({"answers": []}, "unanswerable"),
        ({"answers.text": "[]"}, "unanswerable"),
        ({"answers": {"text": [], "answer_start": []}}, "unanswerable"),
        ({"answer": "", "is_impossible": True}, "unanswerable"),
        ({"answer": "", "status": "Unanswerable"}, "unanswerable"),
    ],
)
def test_unanswerable_takes_a_mark_or_squads_empty_list(read, fields, status):
    contents = read(lines([FLAT[0], {"question": "Why?", "context": "Ann."} | fields]))
    assert contents.examples[1].status == status


def test_blank_can_be_named_as_the_text_for_no_answer(read):
    contents = read("question,context,answer\nWho?,Ann.,Ann\nWhy?,Ann.,", no_answer=[""])
    assert [e.status for e in contents.examples] == ["answered", "unanswerable"]


@pytest.mark.parametrize(
    "rows",
    [
        lambda: iter(FLAT),
        lambda: pd.read_parquet(io.BytesIO(parquet())),
        lambda: pd.DataFrame([*ROWS, [None] * 6], columns=HEADER).replace("", float("nan")),
        lambda: pd.DataFrame(ROWS, columns=HEADER).replace("", None).convert_dtypes(),
    ],
)
def test_rows_in_memory_are_read_as_a_file_is(rows):
    assert examples_from_rows(rows()) == EXAMPLES


def test_fault_in_rows_in_memory_names_the_row():
    with pytest.raises(UserError, match="row 2 has no context"):
        examples_from_rows([FLAT[0], {"question": "Who?"}])


def test_question_without_the_answers_key_is_unlabelled_among_answered_ones(read):
    contents = read(lines([FLAT[0], {"question": "Who?", "context": "Ann."}]))
    assert contents.examples[1].status is Status.UNLABELLED


def test_answer_in_the_passage_overrules_a_mark_for_unanswerable(read):
    contents = read("id,question,context,answer,is_impossible\na,Who?,Ann,Ann,1\nb,Why?,Ann,n/a,1")
    assert [e.status for e in contents.examples] == [Status.ANSWERED, Status.UNANSWERABLE]
    assert noted(contents, Kind.CONTRADICTORY) == ["a", "b"]


def test_mrqa_trains_on_the_slice_and_scores_every_accepted_string(read):
    detected = [{"text": "The Fox", "char_spans": [[4, 6], [12, 14]]}]
    qa = {
        "qid": "m",
        "question": "Who?",
        "answers": ["The Fox", "Red"],
        "detected_answers": detected,
    }
    example = read(lines([{"context": "Red fox and fox", "qas": [qa]}])).examples[0]
    assert example.answers == (Answer("fox", 4), Answer("The Fox"), Answer("Red"))


def test_mrqa_span_is_trusted_only_while_it_still_covers_its_text(read):
    def qa(text, span):
        return {"question": "Where?", "detected_answers": [{"text": text, "char_spans": [span]}]}

    qas = [qa("Into oven", [4, 16]), qa("oven", [15, 18])]
    examples = read(lines([{"context": "Put into the oven now", "qas": qas}])).examples
    assert [e.label for e in examples] == [Answer("into the oven", 4), Answer("oven", 13)]


def test_label_studio_tasks_that_are_cancelled_or_unfinished_are_unlabelled(read):
    data = {"question": "Who?", "text": "Ann rang."}
    cancelled = {"was_cancelled": True, "result": [{"value": {"start": 4, "end": 8}}]}
    done = {"result": [{"value": {"start": 0, "end": 3, "text": "Ann"}}]}
    tasks = [
        {"id": n, "data": data, "annotations": a}
        for n, a in enumerate(([cancelled, done], [cancelled], []))
    ]
    examples = read(json.dumps(tasks)).examples
    assert examples[0].answers == (Answer("Ann", 0),)
    assert [e.status for e in examples[1:]] == [Status.UNLABELLED] * 2


def test_users_column_names_and_no_answer_text_are_mapped(read):
    contents = read(
        "ask,review,spans\nWho?,Ann rang. NONE,Ann\nWhy?,Ann rang. NONE,NONE",
        columns={"question": "Ask", "context": "review", "answer": "spans"},
        no_answer=["NONE"],
    )
    assert [e.status for e in contents.examples] == [Status.ANSWERED, Status.UNANSWERABLE]


def test_answers_under_an_unknown_name_are_pointed_out(read):
    (note,) = read("question,context,reply\nWho?,Ann rang.,Ann").notes
    assert "reply" in note.sentence and "--column answer=NAME" in note.sentence


def test_made_ids_do_not_depend_on_order_or_format(read):
    in_table = read(table(row[1:] for row in [HEADER, *ROWS])).examples
    in_json = read(lines(row | {"id": None} for row in reversed(FLAT))).examples
    assert in_table == in_json[::-1]


def test_new_id_never_takes_one_that_the_file_uses(read):
    contents = read(
        lines(row | {"id": id} for row, id in zip(FLAT, ("a", "a", "a#2"), strict=False))
    )
    assert [e.id for e in contents.examples] == ["a", "a#3", "a#2"]


def test_equal_passages_share_one_string(read):
    first, second = read(lines([FLAT[0], FLAT[0] | {"id": "other"}])).examples
    assert first.context is second.context


@pytest.mark.parametrize(
    "text", ["Ã© is mojibake", "½¾×÷±§¶†‡" * 9, "é", "\x1b$B 京都", "charset=cp1252 é"]
)
def test_valid_utf8_is_never_taken_for_another_encoding(read, text):
    assert read(table([["question", "context"], ["What?", text]])).examples[0].context == text


@pytest.mark.parametrize(
    "content",
    [
        "question,context,answer 1,answer 2\nWho?,Ann Lee rang.,Ann Lee,Lee",
        "question,context,answers\nWho?,Ann Lee rang.,\"['Ann Lee', 'Lee']\"",
        "question,context,answers\nWho?,Ann Lee rang.,['Ann Lee' 'Lee']",
        "question,context,answers\nWho?,Ann Lee rang.,\"{'text': array(['Ann Lee', 'Lee'], "
        "dtype=object), 'answer_start': array([0, 4], dtype=int32)}\"",
    ],
)
def test_table_may_hold_several_answers(read, content):
    assert read(content).examples[0].answers == (Answer("Ann Lee", 0), Answer("Lee", 4))


def test_quotes_in_a_plain_tsv_are_text(read):
    example = read('question\tcontext\tanswer\nWho?\t"Go," said Ann.\tAnn').examples[0]
    assert example.context == '"Go," said Ann.'


def test_passage_typed_once_serves_the_rows_below_it(read):
    contents = read("id,question,context,answer\na,Who?,Ann rang twice.,Ann\nb,How often?,,twice")
    assert contents.examples[1].label == Answer("twice", 9)
    assert noted(contents, Kind.FILLED) == ["b"]


def test_rows_that_hold_no_question_are_named(read):
    contents = read(table([HEADER, ROWS[0], HEADER, ROWS[1], ["Total: 2"]]))
    assert noted(contents, Kind.SKIPPED) == ["row 3", "row 5"]


@pytest.mark.parametrize(
    ("stored", "number_format", "shown"),
    [
        (1999.0, "General", "1999"),
        (450, "0000", "0450"),
        (0.15, "0%", "15%"),
        (1200.5, '"$"#,##0.00', "$1,200.50"),
        (-5, '"$"#,##0.00', "-$5.00"),
        (-5, r'"$"#,##0.00_);[Red]\("$"#,##0.00\)', "($5.00)"),
        (-1250, r'_("$"* #,##0_);_("$"* \(#,##0\);_("$"* "-"_);_(@_)', "$(1,250)"),
        (2.5, r"#,##0\ [$€-407]", "3 €"),
        (15, '0"%"', "15%"),
        (12, '0 "months"', "12 months"),
        (datetime.datetime(2021, 5, 3), "mm-dd-yy", "2021-05-03"),
        (datetime.datetime(2021, 5, 3), "d mmmm yyyy", "3 May 2021"),
    ],
)
def test_workbook_cells_are_read_as_excel_shows_them(read, stored, number_format, shown):
    rows = [["question", "context", "answer"], ["What?", f"It is {shown}.", stored]]
    contents = read(workbook(rows, formats=[("C2", number_format)]))
    assert contents.examples[0].label == Answer(shown, 6)


@pytest.mark.parametrize("typed", ["3 May 2021", "May 3rd, 2021", "5/3/2021", "03.05.2021"])
def test_date_in_excels_default_format_is_found_as_the_passage_spells_it(read, typed):
    rows = [["question", "context", "answer"], ["When?", f"On {typed}.", datetime.date(2021, 5, 3)]]
    assert read(workbook(rows, formats=[("C2", "mm-dd-yy")])).examples[0].label == Answer(typed, 3)


def test_log_names_the_file_and_the_ids(cases, caplog):
    path = cases / "answer_not_in_context.json"
    with caplog.at_level(logging.WARNING):
        log_notes(read_examples(path), path)
    assert [message.split(": ")[-1] for message in caplog.messages] == ["absent.", "case."]
    assert path.name in caplog.text


def test_every_wrong_offset_in_covid_qa_is_repaired(real_data):
    contents = read_examples(real_data / "other" / "covid_qa.json")
    assert [e.status for e in contents.examples] == [Status.ANSWERED] * 1380
    assert len(noted(contents, Kind.REPAIRED)) >= 234

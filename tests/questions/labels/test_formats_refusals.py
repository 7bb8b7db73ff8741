"""Bad input ends in one sentence, never in a traceback."""

import gzip
import io
import json
import random
import subprocess
import sys
import zipfile

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from openpyxl import Workbook

from robust_qa.errors import UserError
from robust_qa.files import reading
from robust_qa.questions.labels import assembly, read_examples
from robust_qa.questions.labels.predictions import read_predictions
from robust_qa.questions.labels.writing import write_examples
from robust_qa.task.examples import NOWHERE

ROW = b'{"question": "Who?", "context": "Ann rang.", "answer": "Ann"}\n'


@pytest.fixture(scope="module")
def path(tmp_path_factory):
    return tmp_path_factory.mktemp("refusals") / "questions"


@pytest.mark.parametrize(
    ("content", "words"),
    [
        (b"", "it is empty"),
        (b"question,context\n", "holds no questions"),
        (b"ask,review\nWho?,Ann", r"\(ask, review\).*--column question=NAME --column context=NAME"),
        (b'[{"ask": "Who?", "review": "Ann", "answers": [{}]}]', r"item 1.*\(ask, review, answers"),
        (b"question,context,context\nWho?,Ann,Bo", "two columns named 'context'"),
        (b"question,document,text,answer\nWho?,a.pdf,Ann,Ann", "either 'document' or 'text'"),
        (b"question,document,answer\nWho?,My lease.pdf,Ann", "'document' names files"),
        (b"question,document\nWho?,lease_7", "'document' names files"),
        (b"question,context\nWho?,a/b.docx", "'context' names files"),
        (b"question,context\nWho?,Ann, of course", "row 2 has 3 cells"),
        (b'question,context\nWho?,Ann\nWhy?,"Bo\nHow?,Cy', "row 3 .* unclosed quotation"),
        (b"question,context,answer,start\nWho?,Ann,Ann,first", "'first' in row 2"),
        (b"question,context,start,end\nWho?,Ann,2,9", "span 2:9 in row 2"),
        (ROW * 2 + ROW[:30], "line 3, column 31 is not valid JSON"),
        (b'{"question": "Who?", "question": "Why?"}', "'question' has two values"),
        (b'{"data": [{"paragraphs": [{"qas": []}]}]}', "paragraph 1 has no key `context`"),
        (b'{"question": "Who?", "context": ["Ann", "Bo"]}', "passage in line 1 is a list"),
        (b"[" * 100_000, "nested beyond the limit"),
        (b"[" * 20 + b"]" * 20, "nested beyond the limit of 8"),
        (gzip.compress(ROW * 9, mtime=0)[:-9], "cut short"),
        (b"\x81\x8d\x8f\x90", "save it as UTF-8"),
        (b"%PDF-1.7", "it is a PDF"),
        (b"PK\x03\x04 and no more", "not a sound Excel workbook"),
        (b"PAR1 and no more", "not a sound Parquet file"),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_message_names_the_file_and_the_cause(path, content, words):
    path.write_bytes(content)
    with pytest.raises(UserError, match=f"{path.name}: .*{words}"):
        read_examples(path)


@pytest.mark.parametrize("name", ["missing.json", "."])
def test_path_that_is_no_file_is_refused(tmp_path, name):
    with pytest.raises(UserError, match="name a readable file"):
        read_examples(tmp_path / name)


@pytest.mark.parametrize(
    ("columns", "words"), [({"answer": "reply"}, "no column 'reply'"), ({"hint": "x"}, "'hint'")]
)
def test_mistyped_mapping_is_refused(path, columns, words):
    path.write_bytes(ROW)
    with pytest.raises(UserError, match=words):
        read_examples(path, columns)


def test_only_json_lines_may_be_larger_than_what_is_held_at_once(path, monkeypatch):
    monkeypatch.setattr(reading, "MOST_BYTES_AT_ONCE", 500)
    monkeypatch.setattr(reading, "_BLOCK", 200)
    path.write_bytes(gzip.compress(ROW * 50))
    assert len(read_examples(path).examples) == 50
    path.write_bytes(b"question,context\n" + b"Who?,Ann\n" * 100)
    with pytest.raises(UserError, match="save it as JSON Lines"):
        read_examples(path)


@pytest.mark.parametrize(
    ("module", "limit"), [(reading, "MOST_BYTES"), (assembly, "MOST_QUESTIONS")]
)
def test_json_lines_have_limits_too(path, monkeypatch, module, limit):
    monkeypatch.setattr(module, limit, 10)
    path.write_bytes(gzip.compress(ROW * 11))
    with pytest.raises(UserError, match="over the limit"):
        read_examples(path)


@pytest.mark.skipif(sys.platform != "linux", reason="the memory cap is Linux's")
def test_input_over_the_real_limits_is_refused_under_a_memory_cap(tmp_path):
    (tmp_path / "packed").write_bytes(gzip.compress(b"a" * reading.MB) * 5000)
    (tmp_path / "brackets").write_bytes(gzip.compress(b"[[]" + b",[]" * 5_000_000 + b"]", 1))
    with zipfile.ZipFile(tmp_path / "workbook", "w") as archive:
        archive.writestr("xl/workbook.xml", "")
        archive.filelist[0].file_size = 3000 * reading.MB
    script = (
        "import pathlib, resource, sys\n"
        "resource.setrlimit(resource.RLIMIT_AS, (2**31, 2**31))\n"
        "from robust_qa.questions.labels import read_examples\n"
        "for path in pathlib.Path(sys.argv[1]).iterdir():\n"
        "    try: read_examples(path)\n"
        "    except Exception as error: print(type(error).__name__, error)\n"
    )
    run = subprocess.run([sys.executable, "-c", script, tmp_path], capture_output=True, text=True)
    assert run.stdout.count("UserError") == run.stdout.count("over the limit") == 3


def assert_sound_or_refused(path):
    try:
        examples = read_examples(path).examples
    except UserError as error:
        assert "\n" not in str(error)
        return
    assert len({example.id for example in examples}) == len(examples)
    for example in examples:
        for answer in example.answers:
            assert (
                answer.start == NOWHERE or example.context[answer.start : answer.end] == answer.text
            )
    write_examples(examples, clean := path.with_name("clean.jsonl"))
    assert read_examples(clean).examples == examples


NAMES = (
    "data paragraphs qas context question questions answers text answer_start start end id qid "
    "detected_answers char_spans annotations result value status is_impossible columns "
    "annotation_id annotator from_name labels label question1 question2 spans answer _task_hash "
    "fields responses answer.responses user_id values meta entities confidence confirmed"
)
KEYS = st.sampled_from(NAMES.split())
LEAVES = st.sampled_from(
    [None, True, 0, -1, 4, 2.5, 10**30, "", " ", "Ann", "ann rang", "\ud83d", "[]"]
)
VALUES = st.recursive(
    LEAVES, lambda inner: st.lists(inner, max_size=3) | st.dictionaries(KEYS, inner), max_leaves=8
)


@settings(max_examples=150)
@given(
    st.dictionaries(KEYS, VALUES, max_size=3), st.sampled_from(["flat", "squad", "task", "bare"])
)
def test_any_json_gives_examples_or_a_message(path, fields, layout):
    row = {"question": "Who?", "context": "Ann rang."}
    shapes = {
        "flat": [row | fields],
        "squad": {"context": "Ann rang.", "qas": [row | fields]},
        "task": {"data": row, "annotations": [fields, {"result": [{"value": fields}]}]},
        "bare": fields,
    }
    path.write_text(json.dumps(shapes[layout]))
    assert_sound_or_refused(path)
    try:
        assert all(isinstance(text, str) for text in read_predictions(path).values())
    except UserError as error:
        assert path.name in str(error)


def test_damaged_files_give_examples_or_a_message(path, cases):
    import pyarrow.parquet

    book = Workbook()
    book.active.append(["question", "context"])
    book.active.append(["Who?", "Ann rang."])
    book.save(workbook := io.BytesIO())
    pyarrow.parquet.write_table(
        pyarrow.Table.from_pylist([json.loads(ROW)]), parquet := io.BytesIO()
    )
    names = ["csv_export_no_offsets.csv", "offset_crlf.json", "empty_context.jsonl"]
    sound = [(cases / name).read_bytes() for name in names]
    sound += [gzip.compress(ROW * 3, mtime=0), workbook.getvalue(), parquet.getvalue()]
    chance = random.Random(0)
    for content in sound * 50:
        at = chance.randrange(len(content))
        noise = bytes(chance.choices(b'",\n\r\t\0{}[]-9a\xff\xc3', k=chance.randrange(3)))
        path.write_bytes(content[:at] + noise + content[at + chance.choice([0, len(noise), 9]) :])
        assert_sound_or_refused(path)

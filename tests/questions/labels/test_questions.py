import pytest
from openpyxl import Workbook

from robust_qa.errors import UserError
from robust_qa.questions.labels.questions import Question, questions_by_document, read_questions

RENT, PETS = "What is the rent, in pounds?", 'Are "small" pets allowed?'
QUOTED = '"Are ""small"" pets allowed?"'


def read(tmp_path, name, content, columns=None):
    if isinstance(content, str):
        (tmp_path / name).write_bytes(content.encode())
    else:
        book = Workbook()
        for row in content:
            book.active.append(row)
        book.save(tmp_path / name)
    return read_questions(tmp_path / name, columns)


@pytest.mark.parametrize(
    ("name", "content"),
    [
        ("q.txt", f"{RENT}\n{PETS}"),
        ("q.txt", f"\ufeff{RENT}  \r\n\r\n{PETS}\r\n"),
        ("q.txt", f"Questions:\n1. {RENT}\n2) {PETS}\n"),
        ("q.txt", f"```text\n{RENT}\n---\n{PETS}\n```\n"),
        ("q.md", f"# Questions\n\n- {RENT}\n- {PETS}\n"),
        ("q.csv", f'"{RENT}"\n{QUOTED}\n'),
        ("q.csv", f"question\n{RENT}\n{QUOTED}\n"),
        ("q.csv", f"Lease review;\n;\nNo.;Question\n1;{RENT}\n2;{QUOTED}\n"),
        ("q.csv", f'```csv\nquestion,topic\n"{RENT}",money\n{QUOTED},\n```\n'),
        ("q.csv", f'```csv\n"{RENT}"\n{QUOTED}\n```\n'),
        ("q.xlsx", [[RENT], [], [PETS]]),
        ("q.xlsx", [["Lease review"], ["Topic", "Question"], ["money", RENT], [None, PETS]]),
    ],
)
def test_lists_and_tables_as_people_save_them_give_the_same_questions(tmp_path, name, content):
    assert read(tmp_path, name, content) == [Question(RENT), Question(PETS)]


def test_document_column_ties_a_question_to_a_file(tmp_path):
    expected = [Question(RENT, "a.pdf"), Question(PETS)]
    assert read(tmp_path, "q.tsv", f"File name\tQuestion\na.pdf\t{RENT}\n\t{PETS}") == expected
    rows = [["Ask", "Lease"], [RENT, "a.pdf"], [PETS]]
    assert read(tmp_path, "q.xlsx", rows, {"question": "ask", "document": "lease"}) == expected


def test_row_without_a_question_is_named(tmp_path, caplog):
    assert len(read(tmp_path, "q.csv", "question,document\nWho?,a.pdf\n,b.pdf\n")) == 1
    assert "skipped: 3." in caplog.text


@pytest.mark.parametrize(
    ("name", "content", "columns", "cause"),
    [
        ("q.txt", "\n \n", {}, "holds no questions"),
        ("q.csv", "Who?,a.pdf\n", {}, "row 1 has more cells"),
        ("q.csv", f"question,document\n{RENT},a.pdf\n", {}, "row 2 has 3 cells"),
        ("q.csv", "question,lease\nWho?,a.pdf\n", {"document": "file"}, "no column 'file'"),
        ("q.csv", "question\nWho?\n", {"context": "text"}, "question or document"),
        ("q.csv", "document\na.pdf\n", {}, "names documents but no questions"),
        ("q.txt", "Document,Term\na.pdf,2 years\n", {}, "names documents but no questions"),
        ("q.json", '["Who?"]', {}, "no list or table"),
    ],
)
def test_unclear_file_is_refused_with_its_cause(tmp_path, name, content, columns, cause):
    with pytest.raises(UserError, match=cause):
        read(tmp_path, name, content, columns)


NAMES = ["2023/terms.pdf", "2024/terms.pdf", "2024/Cafe\u0301.docx"]


@pytest.mark.parametrize("given", ["café", "CAFÉ.docx", "2024\\Café.docx", "leases/2024/Café"])
def test_document_is_found_by_its_name_as_typed(given):
    assert questions_by_document([Question("Who?", given)], NAMES) == {NAMES[2]: ["Who?"]}


@pytest.mark.parametrize(
    ("given", "cause"),
    [("terms.pdf", "could be"), ("term", "not among"), ("2025/terms.pdf", "not among")],
)
def test_unclear_document_name_is_refused(given, cause):
    with pytest.raises(UserError, match=cause):
        questions_by_document([Question("Who?", given)], NAMES)


def test_question_is_asked_of_a_document_once():
    questions = [Question("Who?"), Question("Who?", "b.pdf"), Question("When?", "b.pdf")]
    asked = questions_by_document(questions, ["a.pdf", "b.pdf"])
    assert asked == {"a.pdf": ["Who?"], "b.pdf": ["Who?", "When?"]}

"""Tables that are drawn line by line, so that only their places show the cells."""

import pytest
from reportlab.pdfgen.canvas import Canvas

from robust_qa import read_document

LEDGER = [
    ["Date", "Details", "Debit", "Credit", "Balance"],
    ["3 May", "Rent", "450.00", "", "550.00"],
    ["9 May", "Refund", "", "75.00", "625.00"],
]


@pytest.fixture
def canvas(tmp_path):
    canvas = Canvas(str(tmp_path / "a.pdf"), pagesize=(600, 800))
    canvas.setFontSize(10)
    return canvas


@pytest.fixture
def lines(canvas, tmp_path):
    return lambda: canvas.save() or read_document(tmp_path / "a.pdf").text.splitlines()


def draw(canvas, rows, top=700, step=18, numbers_right=False):
    for number, row in enumerate(rows):
        for column, cell in enumerate(row):
            if numbers_right and column > 1 and cell[:1].isdigit():
                canvas.drawRightString(135 + 100 * column, top - step * number, cell)
            else:
                canvas.drawString(40 + 100 * column, top - step * number, cell)


@pytest.mark.parametrize("step", [12, 18, 30])
@pytest.mark.parametrize("numbers_right", [False, True])
def test_a_credit_keeps_its_column(canvas, lines, step, numbers_right):
    draw(canvas, LEDGER, step=step, numbers_right=numbers_right)
    assert lines()[1:] == ["3 May | Rent | 450.00 | | 550.00", "9 May | Refund | | 75.00 | 625.00"]


def test_columns_go_on_without_their_heading_and_equal_rows_are_no_header(canvas, lines):
    draw(canvas, LEDGER)
    for _ in range(3):
        canvas.showPage()
        canvas.setFontSize(10)
        draw(canvas, [LEDGER[2]] * 2, step=24)
    assert lines()[2:] == ["9 May | Refund | | 75.00 | 625.00"] * 7


def test_wrapped_cells_stay_whole_without_rules_or_padding(canvas, lines):
    rows = [["Supplier", "Due", "Amount"], ["Fen Paper and", "14 September", "88.00"]]
    draw(canvas, [*rows, ["Card Limited", "2031"], ["Tarn Oils", "2 May 2031", "9.50"]], step=12)
    assert lines()[1:] == [
        "Fen Paper and Card Limited | 14 September 2031 | 88.00",
        "Tarn Oils | 2 May 2031 | 9.50",
    ]


@pytest.mark.parametrize("ruled", [False, True])
@pytest.mark.parametrize("gap", [0.6, 1.2, 3])
def test_close_columns_are_not_joined(canvas, lines, ruled, gap):
    rows = [("Item", "Qty", "Price"), ("Slates", "40", "215.00"), ("Lime", "3", "9.50")]
    for number, (name, quantity, price) in enumerate(rows[: 2 if ruled else 3]):
        canvas.drawString(40, 700 - 16 * number, name)
        canvas.drawRightString(200 - gap / 2, 700 - 16 * number, quantity)
        canvas.drawString(200 + gap / 2, 700 - 16 * number, price)
    if ruled:
        canvas.line(200, 712, 200, 678)
    assert lines()[:2] == ["Item | Qty | Price", "Slates | 40 | 215.00"]


def test_a_box_for_each_digit_and_a_word_across_a_rule_part_nothing(canvas, lines):
    canvas.drawString(40, 700, "4471", charSpace=1)
    for left in (46, 52.6, 59.2):
        canvas.line(left, 730, left, 690)
    canvas.drawString(40, 600, "Morning news")
    canvas.line(57.2, 630, 57.2, 570)
    assert lines() == ["4471", "Morning news"]


def test_names_under_signatures_are_no_wrapped_cells(canvas, lines):
    rows = [["By", "Ada Quist", "By", "Bo Lund"], ["Its", "Owner", "Its", "Agent"]]
    draw(canvas, rows, step=12)
    assert lines() == [" | ".join(row) for row in rows]


def test_headings_that_nearly_touch_keep_their_columns(canvas, lines):
    rows = [["Day", "Details", "Credit", "Balance"], ["3 May", "Rent", "75.00", "625.00"]]
    draw(canvas, [row[:2] for row in rows])
    for top, row in zip((700, 682), rows, strict=True):
        canvas.drawRightString(300, top, row[2])
        canvas.drawRightString(343, top, row[3])
    assert lines() == [" | ".join(row) for row in rows]

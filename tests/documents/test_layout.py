"""Pages whose order of drawing, or whose marks, would mislead."""

import pytest
from printing import print_pdf
from reportlab.pdfbase.pdfdoc import PDFArray, PDFDictionary, PDFName
from reportlab.pdfgen.canvas import Canvas

from robust_qa import read_document

BEFORE = "The tenant pays the rent on the first day of each month to the"
AFTER = "Harbour Savings Bank in Leith, or to its agent in the town."


@pytest.fixture
def canvas(tmp_path):
    return Canvas(str(tmp_path / "a.pdf"), pagesize=(600, 800))


@pytest.fixture
def text(canvas, tmp_path):
    return lambda: canvas.save() or read_document(tmp_path / "a.pdf").text


@pytest.mark.parametrize("between", [["7"], ["- 7 -"], ["Lease 4471", "Page 7"]])
def test_number_of_an_earlier_layout_stays_out_of_the_sentence(tmp_path, between):
    path = print_pdf(tmp_path / "a.pdf", [BEFORE, "", *between, "", AFTER])
    text = read_document(path).text
    assert f"{BEFORE} {AFTER}" in text
    assert ("4471" in text) == (len(between) == 2)


def test_numbers_of_a_form_and_of_a_table_are_kept(tmp_path):
    rows = [(str(number), "Crates of apples", "4") for number in (1, 2, 3)]
    path = print_pdf(tmp_path / "a.pdf", ["Crates", "", "12", "", "Boxes", "", "13", "", *rows])
    table = [" | ".join(row) for row in rows]
    assert read_document(path).text.splitlines() == ["Crates", "12", "Boxes", "13", *table]


def test_table_that_is_drawn_by_columns_is_read_by_rows(canvas, text):
    for left, column in [(200, ["31", "12"]), (40, ["north loft", "cellar"])]:
        for row, cell in enumerate(column):
            canvas.drawString(left, 700 - 14 * row, cell)
    assert text() == "north loft | 31\ncellar | 12\n"


def test_value_takes_the_place_of_the_blank_that_it_is_written_on(canvas, text):
    canvas.drawString(40, 700, "This lease is made with ______________ for one year.")
    canvas.drawString(40, 660, "Sign below.")
    canvas.drawString(180, 701, "Ada Quist")
    assert text() == "This lease is made with Ada Quist for one year.\nSign below.\n"


def test_form_shows_its_ticks_and_values_but_no_hidden_field(canvas, text):
    for row, (label, ticked) in enumerate([("Standard", False), ("Express", True)]):
        canvas.acroForm.checkbox(name=label, x=40, y=698 - 20 * row, size=12, checked=ticked)
        canvas.drawString(56, 700 - 20 * row, label)
    canvas.acroForm.textfield(name="old", value="Secret", x=40, y=600, annotationFlags="hidden")
    canvas.showPage()
    assert text() == "☐ Standard\n☒ Express\n"


def test_white_text_is_read_on_a_dark_ground_and_invisible_text_nowhere(canvas, text):
    canvas.rect(30, 690, 200, 30, fill=1)
    canvas.drawString(40, 600, "Invisible", mode=3)
    canvas.setFillGray(1)
    canvas.drawString(40, 700, "Total due", mode=0)
    canvas.drawString(40, 650, "Unseen", mode=0)
    assert text() == "Total due\n"


def test_struck_out_or_blacked_out_text_is_not_read_but_underlined_or_ruled_text_is(canvas, text):
    start, end = (40 + canvas.stringWidth(words) for words in ("The rent is ", "The rent is 100"))
    for row in range(5):
        canvas.drawString(40, 700 - 40 * row, "The rent is 100 900.")
    canvas.line(start, 703.5, end, 703.5)
    canvas.rect(start - 1, 656, end - start + 2, 16, fill=1)
    corners = PDFArray([start, 631, end, 631, start, 617, end, 617])
    stroke = {"Subtype": PDFName("StrikeOut"), "QuadPoints": corners}
    canvas._addAnnotation(PDFDictionary(stroke), "stroke")
    canvas.line(start, 578.5, end, 578.5)
    canvas.line(20, 543.5, 580, 543.5)
    assert text().splitlines() == ["The rent is 900."] * 3 + ["The rent is 100 900."] * 2


def test_superscripts_that_are_drawn_last_stand_behind_their_numbers(canvas, text):
    canvas.drawString(40, 700, "The fee is $40  and is due on the 4   of May.")
    canvas.drawString(40, 660, "Sign below.")
    places = [canvas.stringWidth(f"The fee is $40{rest}") for rest in ("", "  and is due on the 4")]
    canvas.setFontSize(7)
    for left, mark in zip(places, ["1", "th"], strict=True):
        canvas.drawString(40 + left, 705, mark)
    assert text().startswith("The fee is $40^1 and is due on the 4th of May.")


def test_line_that_is_drawn_twice_for_a_shadow_is_read_once(canvas, text):
    for shift in (0, 0.4):
        canvas.drawString(40 + shift, 700 - shift, "Bill 1100 is still off")
    assert text() == "Bill 1100 is still off\n"


def test_stamp_up_the_margin_stays_out_of_the_sentence(canvas, text):
    canvas.drawString(60, 700, BEFORE)
    canvas.saveState()
    canvas.rotate(90)
    canvas.drawString(640, -30, "Received 3 May")
    canvas.restoreState()
    canvas.drawString(60, 686, AFTER)
    assert text() == f"{BEFORE} {AFTER}\nReceived 3 May\n"

"""Text that a PDF holds but does not show."""

import pytest
from PIL import Image
from reportlab.lib.utils import ImageReader
from reportlab.pdfgen.canvas import Canvas

from robust_qa import read_document

LEFT, LEVEL = 100, 500
AMOUNT = LEFT + 6 * len("Rent: ")  # Courier, in ten points


def box(canvas, grey=1.0, alpha=1):
    canvas.saveState()
    canvas.setFillGray(grey, alpha)
    canvas.rect(AMOUNT - 1, LEVEL - 3, 20, 13, stroke=0, fill=1)
    canvas.restoreState()


def narrow_box(canvas):
    canvas.setFillGray(1)
    canvas.rect(AMOUNT, LEVEL - 3, 18, 13, stroke=0, fill=1)
    canvas.setFillGray(0)


def picture(canvas, colour="white", size=(20, 13)):
    image = ImageReader(Image.new("RGBA", (8, 8), colour))
    canvas.drawImage(image, AMOUNT - 1, LEVEL - 3, *size, mask="auto")


def box_in_a_form(canvas):
    canvas.beginForm("patch")
    box(canvas)
    canvas.endForm()
    canvas.doForm("patch")


def frame(canvas):
    path = canvas.beginPath()
    path.rect(50, 400, 400, 200)
    path.rect(52, 402, 396, 196)
    canvas.drawPath(path, stroke=0, fill=1, fillMode=0)


def text_after(path, draw, typed=None, shift=1, lines=("Rent: 450 a month", "Keys: two")):
    canvas = Canvas(str(path))
    canvas.setFont("Courier", 10)
    for number, line in enumerate(lines):
        canvas.drawString(LEFT, LEVEL - 14 * number, line)
    draw(canvas)
    if typed:
        canvas.drawString(AMOUNT + shift, LEVEL, typed)
    canvas.save()
    return " ".join(read_document(path).text.split())


@pytest.mark.parametrize("cover", [box, lambda canvas: box(canvas, 0.8), picture, box_in_a_form])
def test_what_was_typed_on_a_cover_takes_the_place_of_the_text_under_it(tmp_path, cover):
    assert text_after(tmp_path / "a.pdf", cover, "950") == "Rent: 950 a month Keys: two"


@pytest.mark.parametrize("typed", ["950", "490", "951", "1450"])
def test_digits_that_were_typed_exactly_on_the_same_digits_are_kept(tmp_path, typed):
    assert text_after(tmp_path / "a.pdf", box, typed, 0, ["Rent: 450"]) == f"Rent: {typed}"


def test_part_of_a_word_can_be_typed_over(tmp_path):
    lines = ["Rent:$450.00", "Keys: two"]
    assert text_after(tmp_path / "a.pdf", narrow_box, "950", 0, lines) == "Rent:$950.00 Keys: two"


def test_covered_text_is_left_out_where_nothing_was_typed(tmp_path):
    assert text_after(tmp_path / "a.pdf", box) == "Rent: a month Keys: two"


@pytest.mark.parametrize(
    "drawing",
    [lambda canvas: box(canvas, 0.5, 0.3), lambda canvas: picture(canvas, "#f004"), frame],
)
def test_text_that_shows_through_a_drawing_is_kept(tmp_path, drawing):
    assert text_after(tmp_path / "a.pdf", drawing) == "Rent: 450 a month Keys: two"


def test_of_two_layers_in_one_place_only_the_shown_one_is_read(cases, tmp_path):
    layers = (cases / "documents/layer_off.pdf").read_bytes()
    (tmp_path / "a.pdf").write_bytes(layers.replace(b"72 680", b"73 700"))
    assert read_document(tmp_path / "a.pdf").text == "Rent 450\n"

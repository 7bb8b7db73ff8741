from io import BytesIO
from pathlib import Path

import matplotlib
import numpy as np
import pytest
from PIL import Image, ImageDraw, ImageFont
from reportlab.lib.utils import ImageReader
from reportlab.pdfgen.canvas import Canvas

from robust_qa import read_document
from robust_qa.documents.attachments import parse
from robust_qa.documents.page_images import page_image
from robust_qa.files.reading import Unreadable


def picture(*rows):
    sheet = Image.new("L", (760, 740), 255)
    for number, row in enumerate(rows):
        for column, cell in enumerate(row):
            place = 40 + 480 * column, 60 + 40 * number
            ImageDraw.Draw(sheet).text(place, cell, font=ImageFont.load_default(26))
    return sheet


RECEIPT = picture(["Wood glue", "6.40"], ["Total paid", "17.60"])


def with_scan(path, scan, typed_pages):
    canvas = Canvas(str(path), pagesize=(600, 600))
    for _ in range(typed_pages):
        canvas.drawString(40, 500, "A typed cover page.")
        canvas.showPage()
    canvas.drawImage(ImageReader(scan), 0, 0, 600, 600)
    canvas.drawString(40, 20, "Scanned with PocketScan")
    canvas.save()
    return path


def test_only_the_scanned_page_is_marked_and_its_stamp_is_read_once(tmp_path):
    document = read_document(with_scan(tmp_path / "a.pdf", RECEIPT, typed_pages=1))
    assert document.text == (
        "A typed cover page.\nWood glue | 6.40\nTotal paid | 17.60\nScanned with PocketScan\n"
    )
    assert [document.is_scanned(document.text.index(word)) for word in ("cover", "17")] == [0, 1]


@pytest.mark.parametrize("angle", [3, 90, 180])
def test_crooked_or_turned_photo_is_read_by_rows_and_boxed_on_its_ink(tmp_path, angle):
    RECEIPT.rotate(angle, Image.BICUBIC, expand=True, fillcolor=255).save(tmp_path / "a.jpg")
    document = read_document(tmp_path / "a.jpg")
    assert document.text == "Wood glue | 6.40\nTotal paid | 17.60\n"
    image = page_image(document, 1)
    ys, xs = np.nonzero(np.array(Image.open(BytesIO(image.png)).convert("L")) < 100)
    ink = np.array([xs.min(), ys.min(), xs.max(), ys.max()]) / ([image.width, image.height] * 2)
    corners = *np.nanmin(image.characters, 0)[:2], *np.nanmax(image.characters, 0)[2:]
    assert corners == pytest.approx(ink, abs=0.025)


def test_each_page_of_a_tiff_is_read_and_an_illegible_one_is_named(tmp_path):
    blot = picture()
    ImageDraw.Draw(blot).polygon([(50, 50), (700, 90), (300, 690)], fill=0)
    RECEIPT.save(tmp_path / "a.tif", append_images=[picture(), blot], save_all=True)
    document = read_document(tmp_path / "a.tif")
    assert (len(document.page_starts), document.scanned_pages) == (3, (1,))
    assert document.warnings == ("OCR could not make out all of page 3.",)


def test_without_ocr_a_scanned_page_is_named_and_a_scanned_file_refused(tmp_path, monkeypatch):
    monkeypatch.setattr("robust_qa.documents.pdf.has_ocr", lambda: False)
    (warning,) = parse(
        with_scan(tmp_path / "a.pdf", RECEIPT, typed_pages=2).read_bytes(), "a"
    ).warnings
    assert warning == "OCR, which needs the full install of robust-qa, is missing for page 3."
    with pytest.raises(Unreadable, match="it is scanned, and OCR needs the full install"):
        parse(with_scan(tmp_path / "b.pdf", RECEIPT, typed_pages=0).read_bytes(), "b")


@pytest.mark.parametrize(
    ("lines", "warns"),
    [
        (["Счёт на оплату 12", "Итого к оплате: 450"], True),
        (["Hợp đồng thuê nhà số 45", "Người thuê: Nguyễn Văn Việt"], True),
        (["Příjemce: Dvořák, Łódź", "********************", "Total .......... 450"], False),
    ],
)
def test_letters_that_ocr_lacks_are_warned_of(tmp_path, lines, warns):
    font = ImageFont.truetype(Path(matplotlib.get_data_path(), "fonts/ttf/DejaVuSans.ttf"), 26)
    sheet = picture()
    ImageDraw.Draw(sheet).multiline_text((40, 60), "\n".join(lines), font=font, spacing=16)
    sheet.save(tmp_path / "a.png")
    assert bool(read_document(tmp_path / "a.png").warnings) == warns

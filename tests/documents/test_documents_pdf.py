from concurrent.futures import ThreadPoolExecutor
from io import BytesIO

import numpy as np
import pypdfium2
import pytest
from PIL import Image
from printing import print_pdf
from reportlab.lib.pdfencrypt import StandardEncryption
from reportlab.lib.styles import ParagraphStyle
from reportlab.pdfgen.canvas import Canvas
from reportlab.platypus import Paragraph, SimpleDocTemplate, Table

from robust_qa.documents import read_document
from robust_qa.documents.attachments import parse
from robust_qa.documents.page_images import page_image
from robust_qa.errors import UserError
from robust_qa.files.reading import Unreadable

LEASE = (
    ["The tenant pays the rent on the first day", "of each month, by transfer to the Harbour"],
    ["Savings Bank in Leith.", "", "The deposit is two months of rent."],
    ["Pets are not allowed."],
)


@pytest.fixture
def printed(tmp_path):
    return lambda *pages, **rest: read_document(print_pdf(tmp_path / "a.pdf", *pages, **rest))


def test_wrapped_lines_are_joined_and_paragraphs_kept_apart(printed):
    assert printed(LEASE[0] + LEASE[1]).text == (
        "The tenant pays the rent on the first day of each month, by transfer to the Harbour "
        "Savings Bank in Leith.\nThe deposit is two months of rent.\n"
    )


def test_double_spaced_lines_are_joined(printed):
    text = printed([LEASE[0][0], "", LEASE[0][1], "", LEASE[1][0]]).text
    assert "first day of each month, by transfer to the Harbour Savings" in text


def test_sentence_crosses_a_page_past_its_footer_and_header(printed):
    document = printed(*LEASE, header="Lease 4471", footer="Page {page} of 3")
    start = document.text.index("Harbour Savings Bank")
    assert [document.page_at(start + shift) for shift in (0, 7, 8)] == [1, 1, 2]
    assert document.page_at(document.text.index("Pets")) == 3


def test_header_is_kept_once_since_it_may_be_the_answer(printed):
    assert printed(*LEASE, header="Lease 4471, page {page}").text.count("Lease 4471") == 1


def test_number_that_changes_in_a_header_is_not_lost(printed):
    text = printed(*LEASE, header="Invoice 90{page}").text
    assert all(f"Invoice 90{page}" in text for page in (1, 2, 3))


def test_blank_page_keeps_its_number(printed):
    document = printed(["First."], [], ["Third."])
    assert document.page_at(document.text.index("Third")) == 3


def test_columns_are_read_one_after_the_other(printed):
    document = printed([*LEASE[0], None, *LEASE[1]])
    assert "the first day of each month, by transfer to the Harbour Savings Bank" in document.text


def test_table_keeps_its_rows(printed):
    rows = [("Room", "Area", "Rent"), ("north loft", "31", "£640"), ("cellar", "12", "£90")]
    assert printed(rows).text == "Room | Area | Rent\nnorth loft | 31 | £640\ncellar | 12 | £90\n"


def test_header_row_keeps_its_empty_corner(printed):
    rows = [("", "2023", "2024"), ("Rent", "£600", "£640")]
    assert printed(rows).text == "| 2023 | 2024\nRent | £600 | £640\n"


@pytest.mark.parametrize("alignment", ["TOP", "MIDDLE", "BOTTOM"])
def test_cell_of_several_lines_stays_in_its_row(tmp_path, alignment):
    rows = [
        ["Room", "Use", "Rent"],
        ["Loft over the north stair of the mill", "Studio", "£640"],
        ["Cellar", "Storage of coal, tools and garden chairs", "£90"],
        ["Yard", "Parking", "£35"],
    ]
    style = [("VALIGN", (0, 0), (-1, -1), alignment)]
    table = Table([list(map(Paragraph, row)) for row in rows], colWidths=90, style=style)
    SimpleDocTemplate(str(path := tmp_path / "a.pdf")).build([table])
    assert read_document(path).text.splitlines() == [" | ".join(row) for row in rows]


def test_loosely_justified_column_is_no_table(tmp_path):
    text = (
        "The tenant may not keep any dog or cat in the flat, notwithstanding misunderstandings "
        "concerning responsibilities, acknowledgements and representations that were made to "
        "him or to her by an agent of the owner at any time before the lease was signed."
    )
    column = Table([[Paragraph(text, ParagraphStyle("justified", alignment=4))]], colWidths=165)
    SimpleDocTemplate(str(path := tmp_path / "a.pdf")).build([column])
    assert read_document(path).text == text + "\n"


def test_gap_is_a_space_unless_it_spaces_letters_or_precedes_a_hyphen(tmp_path):
    canvas = Canvas(str(path := tmp_path / "a.pdf"))
    canvas.drawString(40, 740, "LEASE", charSpace=2)
    left = 40
    for letters, gap in [
        ("The rent is paid ever", 0),
        ("yw", 3),
        ("eek in equal me", 0),
        ("a-", 3),
    ]:
        canvas.drawString(left, 700, letters, charSpace=gap)
        left += canvas.stringWidth(letters) + gap
    canvas.drawString(40, 686, "sures.")
    canvas.save()
    assert read_document(path).text == "LEASE\nThe rent is paid every week in equal measures.\n"


def test_short_lines_of_a_form_stay_lines(printed):
    assert printed(["Name: Ada Quist", "Town: Leith"]).text == "Name: Ada Quist\nTown: Leith\n"


@pytest.mark.parametrize(
    ("head", "tail", "elsewhere", "whole"),
    [
        ("termi-", "nation", "", "termination"),
        ("third-", "party", "A third-party claim.", "third-party"),
        ("sub-", "let", "To sublet is to let a sub have it.", "sublet"),
        ("long-", "term", "The term is long.", "long-term"),
        ("COVID-", "19", "", "COVID-19"),
        ("Anglo-", "Saxon", "", "Anglo-Saxon"),
    ],
)
def test_word_hyphenated_at_a_line_end_is_read_whole(printed, head, tail, elsewhere, whole):
    lines = [f"This clause of the lease concerns {head}", f"{tail} only.", "", elsewhere]
    assert f"concerns {whole} only." in printed(lines).text


def test_word_hyphenated_at_a_page_end_is_read_whole(printed):
    pages = ["Notice must be given in", "writing before any termi-"], ["nation.", "Sign here."]
    assert "any termination." in printed(*pages, footer="{page}").text


@pytest.mark.parametrize("rotation", [0, 90, 180, 270])
def test_boxes_cover_the_ink_of_their_words_alone(tmp_path, rotation):
    path = print_pdf(tmp_path / "a.pdf", ["Elsewhere."], ["The fee is", "", "£640"])
    print_pdf(without := tmp_path / "b.pdf", ["Elsewhere."], ["The fee is"])
    images = []
    for file in (path, without):
        pdf = pypdfium2.PdfDocument(file.read_bytes())
        pdf[1].set_rotation(rotation)
        pdf.save(file)
        images.append(page_image(read_document(file), 2))
    start = read_document(path).text.index("£640")
    boxes = images[0].characters[start - images[0].start :][:4]
    first, second = (np.array(Image.open(BytesIO(image.png)).convert("L")) for image in images)
    ys, xs = np.nonzero(first != second)
    ink = np.array([xs.min(), ys.min(), xs.max(), ys.max()]) / np.tile(first.shape[::-1], 2)
    assert [*boxes[:, :2].min(axis=0), *boxes[:, 2:].max(axis=0)] == pytest.approx(ink, abs=0.007)


def test_pages_can_be_drawn_by_several_threads_at_once(printed):
    document = printed(*LEASE)
    with ThreadPoolExecutor(3) as pool:
        images = list(pool.map(lambda page: page_image(document, page, 200), (1, 2, 3)))
    assert [image.png for image in images] == [page_image(document, n, 200).png for n in (1, 2, 3)]
    assert sum(len(image.characters) for image in images) == len(document.text)


def test_landscape_page_reads_as_it_is_shown(tmp_path):
    canvas = Canvas(str(tmp_path / "a.pdf"), pagesize=(600, 800))
    canvas.setPageRotation(90)
    canvas.translate(600, 0)
    canvas.rotate(90)
    for number, line in enumerate(LEASE[0]):
        canvas.drawString(40, 400 - 14 * number, line)
    canvas.save()
    assert read_document(tmp_path / "a.pdf").text == " ".join(LEASE[0]) + "\n"


def test_text_scaled_beyond_any_number_does_not_stop_the_reading(tmp_path):
    path = print_pdf(tmp_path / "a.pdf", *LEASE, footer="{page}", pageCompression=0)
    huge = b"9" * 38 + b".0"
    moved = b"%s 0 0 %s 40 %s Tm" % (huge, huge, huge)
    path.write_bytes(path.read_bytes().replace(b"1 0 0 1 40 30 Tm", moved))
    assert "Pets are not allowed." in read_document(path).text


def test_password_is_named_but_a_pdf_that_opens_without_one_is_read(printed):
    with pytest.raises(UserError, match="it is encrypted"):
        printed(["Secret."], encrypt="password")
    assert printed(["Open."], encrypt=StandardEncryption("", "owner")).text == "Open.\n"


def test_too_many_pages_are_refused(tmp_path, monkeypatch):
    monkeypatch.setattr("robust_qa.documents.document.MOST_PAGES", 2)
    with pytest.raises(Unreadable, match="limit of 2 pages"):
        parse(print_pdf(tmp_path / "a.pdf", *LEASE).read_bytes(), "a.pdf")


@pytest.mark.parametrize("packed", [0, 1])
def test_lost_sector_is_named_as_damage(tmp_path, packed):
    lines = [f"Shelf {number**3} holds maps." for number in range(50)]
    path = print_pdf(tmp_path / "a.pdf", lines, ["The end."], pageCompression=packed)
    assert read_document(path).warnings == ()
    data = bytearray(path.read_bytes())
    start = data.index(b"stream") + 200
    data[start : start + 256] = bytes(256)
    path.write_bytes(data)
    assert "damaged in part" in read_document(path).warnings[0]

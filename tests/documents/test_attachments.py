"""Emails, and the files within an email or a PDF."""

from email.message import EmailMessage
from io import BytesIO

import numpy as np
import pypdfium2
import pytest
from PIL import Image
from printing import print_pdf

from robust_qa import Reader, read_document
from robust_qa.documents import attachments, limits
from robust_qa.documents.page_images import page_image


def email(*files, subject="Lease", body="See attached."):
    message = EmailMessage()
    message["Subject"] = subject
    message.set_content(body)
    for name, content in files:
        if isinstance(content, EmailMessage):
            message.add_attachment(content, filename=name)
        else:
            message.add_attachment(content, "application", "octet-stream", filename=name)
    return message


def place(document, words):
    offset = document.text.index(words)
    return document.attachment_at(offset), document.page_at(offset)


@pytest.fixture
def lease(tmp_path):
    return print_pdf(tmp_path / "lease.pdf", ["Cover."], ["The rent is 640 euros."]).read_bytes()


def test_each_word_knows_its_attachment_and_its_page_there(lease, tmp_path):
    bill = print_pdf(tmp_path / "bill.pdf", ["Total: 17"]).read_bytes()
    forwarded = email(("scan.pdf", lease), subject="Offer", body="As agreed.")
    files = ("scan.pdf", bill), ("scan.pdf", b"{\\rtf1 Keys: two}"), (None, forwarded)
    document = read_document(bytes(email(*files)))
    assert document.warnings == ()
    assert place(document, "See attached") == (None, None)
    assert place(document, "Total") == ("scan.pdf", 1)
    assert place(document, "Keys") == ("scan (2).pdf", None)
    assert place(document, "As agreed") == ("Offer.eml", None)
    assert place(document, "640") == ("Offer.eml/scan.pdf", 2)


def test_an_attached_page_has_the_picture_and_boxes_that_it_has_alone(lease, tmp_path):
    message = email(("a.pdf", lease), ("b.pdf", lease), ("c.txt", b"Keys: two"))
    (tmp_path / "a.eml").write_bytes(bytes(message))
    attached = page_image(read_document(tmp_path / "a.eml"), 4)
    alone = page_image(read_document(tmp_path / "lease.pdf"), 2)
    assert attached.png == alone.png
    np.testing.assert_array_equal(attached.characters, alone.characters)


def test_an_answer_names_its_attachment(lease, tmp_path):
    (tmp_path / "a.eml").write_bytes(bytes(email(("lease.pdf", lease))))
    reader = Reader.load(always_answer=True)
    (found,) = reader.answer_documents("How much is the rent?", tmp_path / "a.eml")
    assert (found.text, found.attachment, found.page) == ("640 euros", "lease.pdf", 2)


def test_files_in_a_pdf_are_read_but_not_an_invoices_xml(lease, tmp_path):
    pdf = pypdfium2.PdfDocument(print_pdf(tmp_path / "a.pdf", ["Open in Acrobat."]))
    pdf.new_attachment("<0>lease.pdf").set_data(lease)
    pdf.new_attachment("factur-x.xml").set_data(b"<Invoice/>")
    pdf.save(portfolio := BytesIO())
    document = read_document(portfolio)
    assert [place(document, words) for words in ("Acrobat", "640")] == [(None, 1), ("lease.pdf", 2)]
    assert document.warnings == ()


def test_outlook_message_is_read_with_its_file_and_its_forwarded_message(cases):
    document = read_document((cases / "documents/roof_repair.msg").read_bytes())
    assert document.text.splitlines() == [
        "Subject: Roof repair",
        "From: Zoë Quist <zoe@example.org>",
        "Date: Mon, 03 May 2021 12:00:00 +0000",
        "Dvořák will call.",
        "The repair costs 450 dollars.",
        "Subject: Leak",
        "It drips.",
        "12 tiles",
    ]
    assert [one.name for one in document.attachments] == ["offer.txt", "Leak.eml"]


def test_only_the_richest_form_of_the_body_is_read_and_a_logo_is_passed_over():
    message = email(subject="Łódź", body="Rent: 40 12 keys")
    message.add_alternative("<p>Rent: 40</p><p>12 keys</p>", subtype="html")
    Image.new("L", (90, 30)).save(logo := BytesIO(), "PNG")
    message.get_payload(1).add_related(logo.getvalue(), "image", "png", cid="<logo>")
    document = read_document(bytes(message))
    assert (document.text, document.warnings) == ("Subject: Łódź\nRent: 40\n12 keys", ())


@pytest.mark.parametrize(
    ("label", "codec", "text"),
    [
        ("windows-874", "cp874", "ค่าเช่า 450"),
        ("ks_c_5601-1987", "cp949", "임대료 450"),
        ("iso-2022-jp", "iso2022_jp", "家賃 450"),
        ("us-ascii", "utf-8", "Café €450"),
        ("unknown-8bit", "cp1252", "Café €450"),
    ],
)
def test_body_is_read_in_the_charset_that_mail_programs_mean(label, codec, text):
    data = f"Content-Type: text/plain; charset={label}\n\n{text}".encode(codec)
    assert read_document(data, "a.eml").text == text


def test_each_unreadable_attachment_is_a_warning_and_the_rest_is_read(lease):
    files = ("cut.pdf", lease[:200]), ("plan.dwg", b"AC10"), ("lease.pdf", lease)
    document = read_document(bytes(email(*files)))
    assert "640" in document.text
    cut, unknown = document.warnings
    assert cut == "Its attachment cut.pdf was not read: it is damaged or no PDF; get it again."
    assert "plan.dwg was not read: its format is unknown" in unknown


def test_attachment_that_stops_the_worker_is_a_warning_too(cases, lease, monkeypatch):
    monkeypatch.setattr(limits, "SECONDS_FOR_FILE", 1.5)
    slow = (cases / "documents/shared6x300.pdf").read_bytes()
    document = read_document(bytes(email(("slow.pdf", slow), ("lease.pdf", lease))))
    (warning,) = document.warnings
    assert "slow.pdf was not read: it was given up" in warning
    assert "640" in document.text


def test_attachments_that_lie_too_deep_are_named():
    message = email(body="Depth 7")
    for depth in range(6, -1, -1):
        message = email(("a.eml", message), body=f"Depth {depth}")
    document = read_document(bytes(message))
    assert document.text.split()[-1] == "5"
    assert "over 5 deep" in document.warnings[0]


@pytest.mark.parametrize(("limit", "value"), [("MOST_ATTACHMENTS", 2), ("MOST_BYTES", 15)])
def test_attachments_past_a_limit_are_counted(monkeypatch, limit, value):
    monkeypatch.setattr(attachments, limit, value)
    message = email(*((f"{number}.txt", b"Page %d" % number) for number in range(5)))
    document = attachments.parse(bytes(message), "a.eml")
    assert [one.name for one in document.attachments] == ["0.txt", "1.txt"]
    assert "2.txt was not read: it and 2 more are past the limit" in document.warnings[0]


def test_an_attached_email_that_is_cut_short_costs_nothing_else():
    message = email(("Offer.eml", b"Subject: Offer\n\nAs agreed."), ("keys.txt", b"Keys: two"))
    _, offer, _ = message.get_payload()
    offer.set_payload(offer.get_payload()[:21])
    cut = bytes(message).replace(b"application/octet-stream", b"message/rfc822", 1)
    document = read_document(cut)
    assert place(document, "Keys") == ("keys.txt", None)
    (warning,) = document.warnings
    assert "Offer.eml was not read" in warning

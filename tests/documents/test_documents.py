import os
import zipfile

import docx
import pytest
from PIL import Image
from printing import print_pdf

from robust_qa.documents import Failure, find_documents, read_document, read_documents
from robust_qa.errors import UserError

TEXT = "Lease\nThe rent is £640 a month.\nRoom | Area\nnorth loft | 31"


def written(path, content):
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_bytes(content if isinstance(content, bytes) else content.encode())
    return path


def word_file(path):
    file = docx.Document()
    file.add_heading("Lease")
    paragraph = file.add_paragraph("The rent is £6")
    paragraph.add_run("40").bold = True
    paragraph.add_run(" a month.")
    cells = (cell for row in file.add_table(2, 2).rows for cell in row.cells)
    for cell, text in zip(cells, ["Room", "Area", "north loft", "31"], strict=True):
        cell.text = text
    file.save(path)
    return path


def with_body(path, old, new):
    with zipfile.ZipFile(word_file(path)) as archive:
        parts = {name: archive.read(name) for name in archive.namelist()}
    assert old.encode() in parts["word/document.xml"]
    parts["word/document.xml"] = parts["word/document.xml"].replace(old.encode(), new.encode())
    with zipfile.ZipFile(path, "w", zipfile.ZIP_DEFLATED) as archive:
        for name, content in parts.items():
            archive.writestr(name, content)
    return path


def test_word_html_and_markdown_give_the_same_text(tmp_path):
    html = """<title>Tab</title><h1>Lease</h1><p>The rent is
        &pound;6<b>40</b> a&nbsp;month.<table><tr><th>Room<th>Area
        <tr><td><p>north</p><p>loft</p><td>31</table>"""
    markdown = (
        "# Lease\n\nThe rent is **£640**\na [month](m).\n\nRoom | Area\n--|--\nnorth loft | 31"
    )
    files = [written(tmp_path / "a.HTM", html), written(tmp_path / "a.md", markdown)]
    for document in map(read_document, [*files, word_file(tmp_path / "a.docx")]):
        assert (document.text, document.page_at(3)) == (TEXT, None)


def test_tracked_changes_read_as_accepted(tmp_path):
    changes = (
        "<w:t>Lease</w:t></w:r><w:del><w:r><w:delText> draft</w:delText></w:r></w:del>"
        '<w:ins><w:r><w:t xml:space="preserve"> final</w:t></w:r></w:ins><w:r>'
    )
    path = with_body(tmp_path / "a.docx", "<w:t>Lease</w:t>", changes)
    assert read_document(path).text.startswith("Lease final\n")


def test_what_a_browser_hides_is_left_out(tmp_path):
    html = """<body style="display:none"><nav>Home</nav><script>pay("<p>1")</script><!-- old -->
        <style>p {}</style><p hidden>Draft</p><p>Sh&shy;own<i style="display: none">no</i></body>
        <p>After the end"""
    assert read_document(written(tmp_path / "a.html", html)).text == "Shown\nAfter the end"


@pytest.mark.parametrize(
    ("html", "text"),
    [
        ("<style>@media print {.b {display:none}} p.a, #c {display:none}</style>"
         "<p class='x a'>1<p class=b>2<p id=c>3", "2"),
        ("<p>$40<sup>1</sup> on the 4<sup>th</sup>, 9 m<sup>2</sup>", "$40^1 on the 4th, 9 m^2"),
        ("<p><span style='text-decoration: line-through'>100</span>900", "900"),
        ("<ol start=4 type=i><li><p>Rent</p><li>Pets</ol>", "iv. Rent\nv. Pets"),
        ("<table><tr><td rowspan=2>A<td>1<td rowspan=2>B<tr><td>2<tr><td>C<td>3</table>",
         "A | 1 | B\nA | 2 | B\nC | 3"),
        ("<input type=checkbox checked>Post <input value=Ada><input type=hidden value=7>"
         "<select><option>May<option selected>June</select>", "☒ Post Ada June"),
    ],
)  # fmt: skip
def test_page_reads_as_a_browser_shows_it(tmp_path, html, text):
    assert read_document(written(tmp_path / "a.html", html)).text == text


def field(code, result="", settings=""):
    parts = [
        f'<w:fldChar w:fldCharType="begin">{settings}</w:fldChar>',
        f"<w:instrText>{code}</w:instrText>",
        '<w:fldChar w:fldCharType="separate"/>',
        f"<w:t>{result}</w:t>",
        '<w:fldChar w:fldCharType="end"/>',
    ]
    return "</w:r><w:r>".join(parts)


@pytest.mark.parametrize(
    ("run", "line"),
    [
        (field("MERGEFIELD Name", "Ada"), "Ada"),
        (
            field("FORMCHECKBOX", "", "<w:ffData><w:checkBox><w:checked/></w:checkBox></w:ffData>"),
            "☒",
        ),
        ('<w:sym w:font="Wingdings" w:char="F0A8"/>', "☐"),
        ('<w:rPr><w:rFonts w:ascii="Symbol"/></w:rPr><w:t>\uf0a3 5 m</w:t>', "≤ 5 μ"),
        ('<w:rPr><w:strike w:val="0"/></w:rPr><w:t>Kept</w:t>', "Kept"),
        ("<w:t>A</w:t></w:r><w:r><w:rPr><w:dstrike/></w:rPr><w:t>B</w:t>", "A"),
    ],
)
def test_word_shows_results_and_states_but_no_codes(tmp_path, run, line):
    path = with_body(tmp_path / "a.docx", "<w:t>Lease</w:t>", run)
    assert read_document(path).text.splitlines()[0] == line


def test_word_takes_numbers_and_hiding_from_styles(tmp_path):
    file = docx.Document()
    file.styles["Quote"].font.hidden = True
    for text, style in [("Rent", "List Number"), ("Draft", "Quote"), ("Pets", "List Number")]:
        file.add_paragraph(text, style)
    file.save(tmp_path / "a.docx")
    assert read_document(tmp_path / "a.docx").text == "1. Rent\n2. Pets"


def test_scan_that_is_pasted_into_word_is_named(tmp_path):
    file = docx.Document(word_file(path := tmp_path / "a.docx"))
    Image.new("L", (60, 80)).save(scan := tmp_path / "a.png")
    for inches, warnings in [(1, 0), (6, 1)]:
        file.add_picture(str(scan), width=docx.shared.Inches(inches))
        file.save(path)
        assert len(read_document(path).warnings) == warnings


def test_word_reads_the_first_pages_header_only_while_it_is_switched_on(tmp_path):
    file = docx.Document(word_file(path := tmp_path / "a.docx"))
    (section,) = file.sections
    section.header.paragraphs[0].text = "No. 7"
    section.first_page_header.paragraphs[0].text = "Draft"
    for is_on, opening in [(True, "Draft\nNo. 7\nLease"), (False, "No. 7\nLease")]:
        section.different_first_page_header_footer = is_on
        file.save(path)
        assert read_document(path).text.startswith(opening)


def test_rich_text_and_opendocument_drop_struck_text_and_mark_superscripts(tmp_path):
    rtf = written(tmp_path / "a.rtf", r"{\rtf1\ansi Pay {\strike $10}$40{\super 1} now.\par}")
    names = (
        f'xmlns:{n}="urn:oasis:names:tc:opendocument:xmlns:{n}:1.0"'
        for n in ("office", "style", "text")
    )
    content = f"""<office:document-content {" ".join(names)}><office:automatic-styles>
        <style:style style:name="S"><style:text-properties style:text-line-through-style="solid"/>
        </style:style><style:style style:name="U">
        <style:text-properties style:text-position="super 58%"/></style:style>
        </office:automatic-styles><office:body><office:text><text:p>Pay <text:span
        text:style-name="S">$10</text:span>$40<text:span text:style-name="U">1</text:span> now.
        </text:p></office:text></office:body></office:document-content>"""
    with zipfile.ZipFile(odt := tmp_path / "a.odt", "w") as archive:
        archive.writestr("content.xml", content)
    assert [read_document(path).text for path in (rtf, odt)] == ["Pay $40^1 now."] * 2


def test_entity_that_names_another_file_is_not_followed(tmp_path):
    doctype = f'<!DOCTYPE d [<!ENTITY e SYSTEM "{written(tmp_path / "b", "private").as_uri()}">]>'
    html = written(tmp_path / "a.xhtml", f"{doctype}<p>Shown &e;</p>")
    word = with_body(tmp_path / "a.docx", "<w:document ", f"{doctype}<w:document ")
    with zipfile.ZipFile(word) as archive:
        body = archive.read("word/document.xml").decode().replace("Lease", "Shown &e;")
    with pytest.warns(UserWarning, match="Duplicate"), zipfile.ZipFile(word, "a") as archive:
        archive.writestr("word/document.xml", body)
    for text in (read_document(html).text, read_document(word).text):
        assert "Shown" in text
        assert "private" not in text


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16", "cp1252"])
def test_text_file_keeps_its_characters_and_line_ends(tmp_path, encoding):
    text = "The café pays £640.\r\nNo more.\r\n"
    assert read_document(written(tmp_path / "a.txt", text.encode(encoding))).text == text


def test_each_bad_file_is_named_with_its_cause_and_the_others_are_read(tmp_path):
    pdf = print_pdf(tmp_path / "good.pdf", ["Fine."]).read_bytes()
    bad = {
        "cut.pdf": (pdf[:200], "damaged"),
        "cut.docx": (word_file(tmp_path / "cut.docx").read_bytes()[:900], "damaged"),
        "locked.docx": (b"\xd0\xcf\x11\xe0" + bytes(60), "encrypted"),
        "empty.txt": (b"", "empty"),
        "blank.html": (b"<script>draw()</script>", "no text"),
        "binary.txt": (bytes(range(128)) * 3, "not text"),
        "deep.html": (b"<div>" * 100_000, "nest"),
        "slides.pptx": (b"PK", "damaged"),
        "photo.png": (b"PNG", "damaged"),
        "slides.key": (b"PK", "unknown"),
    }
    for name, (content, _) in bad.items():
        written(tmp_path / name, content)
    with_body(tmp_path / "bomb.docx", "Lease", " " * 40_000_000)
    os.mkfifo(tmp_path / "pipe.txt")
    (tmp_path / "loop").symlink_to(tmp_path)
    (tmp_path / "gone.txt").symlink_to(tmp_path / "nothing")
    causes = {name: cause for name, (_, cause) in bad.items()}
    causes |= {"bomb.docx": "limit", "pipe.txt": "device", "loop": "link", "gone.txt": "no such"}

    found = {document.name: document for document in read_documents(find_documents(tmp_path))}
    assert found.pop("good.pdf").text == "Fine.\n"
    assert found.keys() == causes.keys()
    for name, failure in found.items():
        assert isinstance(failure, Failure)
        assert causes[name] in failure.message.partition(f"{name}: ")[2]


def test_folder_tree_is_walked_without_its_litter(tmp_path):
    for name in ("b.txt", "2024/a.txt", ".git/c.txt", "~$b.docx", "Thumbs.db", ".DS_Store"):
        written(tmp_path / name, "Text.")
    assert list(find_documents(tmp_path)) == ["2024/a.txt", "b.txt"]


def test_files_of_one_name_in_two_folders_are_told_apart(tmp_path):
    paths = [written(tmp_path / year / "a.txt", "Text.") for year in ("2023", "2024")]
    assert list(find_documents([path.parent for path in paths]).values()) == paths


def test_missing_path_and_empty_folder_are_refused(tmp_path):
    with pytest.raises(UserError, match="no file or folder"):
        find_documents(tmp_path / "polices")
    with pytest.raises(UserError, match="holds no files"):
        find_documents(tmp_path)


def test_a_rule_for_one_tag_hides_no_other():
    page = b"<html><style>SPAN.x {display: none}</style><p class=x>Rent <span class=x>old</span>640"
    assert read_document(page).text == "Rent 640"

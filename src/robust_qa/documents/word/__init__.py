"""A Word file as HTML, as it reads on the screen with all tracked changes accepted."""

import re
import zipfile
from collections.abc import Iterator
from html import escape
from io import BytesIO
from pathlib import Path
from typing import Any

from lxml import etree

from robust_qa.documents.document import TICKED, UNTICKED, Document
from robust_qa.documents.markup import html_text, xml_part
from robust_qa.documents.word.numbering import Numbering, W, value_of
from robust_qa.documents.word.symbols import as_shown
from robust_qa.files.reading import Unreadable

_OFF = (None, "0", "false", "off", "none")
_UNSEEN = {"del", "moveFrom", "instrText", "Fallback", "rt", "sdtPr", "pPr", "rPr", "tcPr", "trPr"}
_SIGNS = {"tab": " ", "ptab": " ", "br": "<br>", "cr": "<br>", "noBreakHyphen": "-"}
_IN_EQUATION = {"den": "/{}", "sup": "<sup>{}</sup>", "rad": "√{}", "d": "({})"}
_PAGE_FIELD = re.compile(r"\s*(PAGE|NUMPAGES|SECTIONPAGES)\b")
_STRICT = b"http://purl.oclc.org/ooxml/wordprocessingml/main"  # the same under another name
_SCAN = 35 * 914_400**2  # square inches in Word's units: most of a page within its margins


def read_word(data: bytes, name: str) -> Document:
    try:
        with zipfile.ZipFile(BytesIO(data)) as archive:
            return _read(archive, name)
    except (zipfile.BadZipFile, etree.XMLSyntaxError, LookupError, ValueError) as error:
        raise Unreadable("it is damaged or no Word file; save it again as .docx") from error


def _read(archive: zipfile.ZipFile, name: str) -> Document:
    def parts(pattern: str) -> list[Any]:
        is_wanted = re.compile(rf"word/(?:{pattern})\d*\.xml(\.rels)?").fullmatch
        names = sorted(set(filter(is_wanted, archive.namelist())))
        return [xml_part(archive, part, {_STRICT: W[1:-1].encode()}) for part in names]

    nothing = [etree.Element("none")]
    writer = _Writer((parts("styles") or nothing)[0], Numbering((parts("numbering") or nothing)[0]))
    body = parts("document")[0]
    text = html_text(writer.html(body))
    notes = {
        (_tag(note), note.get(f"{W}id")): note
        for part in parts("footnotes|endnotes")
        for note in part.iterchildren(etree.Element)
    }
    cited = [
        html_text(f"{number} {writer.html(notes[key]).removeprefix('<p>')}")
        for number, key in enumerate(list(writer.notes), 1)
        if key in notes
    ]
    targets = {
        link.get("Id"): re.escape(Path(link.get("Target", "")).stem)
        for links in parts("_rels/document")
        for link in links
    }
    has_even = any(value_of(one, "evenAndOddHeaders") not in _OFF for one in parts("settings"))
    headers, footers = (
        dict.fromkeys(
            html_text(writer.html(part))
            for link in _shown(body, kind, has_even)
            for part in parts(f"{targets.get(link)}(?!\\d)")
        )
        for kind in ("header", "footer")
    )
    margins = [
        [line for line in lines if line.casefold() not in ("page", "page of")]
        for lines in (headers, footers)
    ]
    whole = "\n".join(filter(None, [*margins[0], text, *cited, *margins[1]]))
    return Document(name, Path(name), whole, warnings=tuple(_not_read(body)))


def _shown(body: Any, kind: str, has_even: bool) -> Iterator[str]:
    """The links to the headers or footers in use. A file keeps those that were switched off."""
    links: dict[str, str] = {}  # a section inherits those that it does not name
    for section in body.iterfind(f".//{W}sectPr"):
        for reference in section.iterchildren(f"{W}{kind}Reference"):
            link = next(value for key, value in reference.items() if key.endswith("}id"))
            links[reference.get(f"{W}type", "default")] = link
        used = {
            "first": value_of(section, "titlePg") not in _OFF,
            "default": True,
            "even": has_even,
        }
        yield from (links[page] for page in used if used[page] and page in links)


def _not_read(body: Any) -> Iterator[str]:
    if body.find(f".//{W}altChunk") is not None:
        yield "It embeds another document, which was not read; open it in Word and save it again."
    frames = (frame for frame in body.iter("{*}extent") if frame.getparent().findall(".//{*}pic"))
    if any(int(frame.get("cx", 0)) * int(frame.get("cy", 0)) > _SCAN for frame in frames):
        yield "A picture fills one of its pages and was not read; save it as PDF, for OCR."


def _tag(element: Any) -> str:
    return element.tag.rpartition("}")[2]


class _Writer:
    def __init__(self, styles: Any, numbering: Numbering) -> None:
        self.styles = {style.get(f"{W}styleId"): style for style in styles.iter(f"{W}style")}
        self.numbering = numbering
        self.notes: list[tuple[str, str]] = []  # in the order in which they are cited
        self.fields: list[bool] = []  # for each open field, whether its text shows from here on
        self.codes: list[str] = []
        self.joining = ""  # the text of paragraphs whose end has been deleted

    def html(self, element: Any) -> str:
        tag = _tag(element)
        if tag == "instrText" and self.codes:
            self.codes[-1] += element.text or ""
        is_page_number = tag == "fldSimple" and _PAGE_FIELD.match(element.get(f"{W}instr", ""))
        if tag in _UNSEEN or is_page_number:
            return ""
        if tag == "sdt" and value_of(element, "sdtPr", "showingPlcHdr") not in _OFF:
            return ""  # "Click or tap here to enter text."
        if tag in ("footnoteReference", "endnoteReference"):
            self.notes.append((tag.removesuffix("Reference"), element.get(f"{W}id")))
            return f"<sup>{len(self.notes)}</sup>"
        match tag:
            case "t":
                text, font = element.text or "", element.getparent().find(f"{W}rPr/{W}rFonts")
                text = text if font is None else as_shown(text, font.get(f"{W}ascii"))
                return escape(text) if all(self.fields) else ""
            case "p":
                return self._paragraph(element)
            case "r":
                return self._run(element)
            case "tbl":
                return f"<table>{''.join(self._rows(element))}</table>"
            case "fldChar":
                return self._field(element)
            case "sym":
                code = int(element.get(f"{W}char", "20"), 16)
                return escape(as_shown(chr(code), element.get(f"{W}font")))
        return _SIGNS.get(tag) or _IN_EQUATION.get(tag, "{}").format(self._inside(element))

    def _inside(self, element: Any) -> str:
        return "".join([self.html(child) for child in element.iterchildren(etree.Element)])

    def _setting(self, element: Any, style: str | None, *path: str) -> str | None:
        """Its own, or else that of its style or of those on which the style is based."""
        for _ in range(20):  # styles can be based on each other in a circle
            if (found := value_of(element, *path)) is not None or style not in self.styles:
                return found
            element = self.styles[style]
            style = value_of(element, "basedOn")
        return None

    def _paragraph(self, paragraph: Any) -> str:
        before, self.joining = self.joining, ""
        inside, style = before + self._inside(paragraph), value_of(paragraph, "pPr", "pStyle")
        is_deleted = any(value_of(paragraph, "pPr", "rPr", mark) for mark in ("del", "moveFrom"))
        following = next(paragraph.itersiblings(f"{W}p", f"{W}tbl", f"{W}sdt"), None)
        if is_deleted and following is not None and _tag(following) == "p":
            self.joining = inside
            return ""
        if not inside and (is_deleted or value_of(paragraph, "pPr", "rPr", "vanish")):
            return ""
        name = self._setting(paragraph, style, "pPr", "numPr", "numId")
        level = self._setting(paragraph, style, "pPr", "numPr", "ilvl") if name else None
        number = self.numbering.next_number(name, level, style)
        return f"<p>{escape(number)} {inside}</p>" if inside else "<p></p>"

    def _run(self, run: Any) -> str:
        inside = self._inside(run)
        paragraph = next(run.iterancestors(f"{W}p"), None)
        run_style = value_of(run, "rPr", "rStyle")
        paragraph_style = value_of(paragraph, "pPr", "pStyle")

        def setting(name: str) -> str | None:
            own = self._setting(run, run_style, "rPr", name)
            return own or self._setting(None, paragraph_style, "rPr", name)

        if not inside or any(setting(name) not in _OFF for name in ("vanish", "strike", "dstrike")):
            return ""
        raised = setting("vertAlign") == "superscript" and not inside.startswith("<sup>")
        return f"<sup>{inside}</sup>" if raised else inside

    def _field(self, mark: Any) -> str:
        """A field has its code, then its result. A checkbox or list has its state in the mark."""
        kind = mark.get(f"{W}fldCharType")
        if kind == "begin":
            self.fields.append(False)
            self.codes.append("")
            if (box := mark.find(f"{W}ffData/{W}checkBox")) is not None:
                state = value_of(box, "checked") or value_of(box, "default")
                return UNTICKED if state in _OFF else TICKED
            if entries := mark.findall(f"{W}ffData/{W}ddList/{W}listEntry"):
                chosen = int(value_of(mark, "ffData", "ddList", "result") or 0)
                return escape(entries[min(chosen, len(entries) - 1)].get(f"{W}val", ""))
        elif self.fields and kind == "separate":
            self.fields[-1] = not _PAGE_FIELD.match(self.codes[-1])
        elif self.fields:
            del self.fields[-1], self.codes[-1]
        return ""

    def _rows(self, table: Any) -> Iterator[str]:
        """A cell that is merged over rows is repeated in each."""
        above: dict[int, str] = {}
        for row in _nearest(table, "tr"):
            if value_of(row, "trPr", "del"):
                continue
            cells = [""] * min(int(value_of(row, "trPr", "gridBefore") or 0), 63)
            column = len(cells)
            for cell in _nearest(row, "tc"):
                merged = value_of(cell, "tcPr", "vMerge") not in (None, "restart")
                above[column] = above.get(column, "") if merged else self._inside(cell)
                cells.append(above[column])
                column += int(value_of(cell, "tcPr", "gridSpan") or 1)
            yield f"<tr>{''.join(f'<td>{cell}</td>' for cell in cells)}</tr>"


def _nearest(element: Any, tag: str) -> Iterator[Any]:
    """Rows and cells can be wrapped in content controls."""
    for child in element.iterchildren(etree.Element):
        yield from [child] if _tag(child) == tag else _nearest(child, tag)

"""Slides and the formats of other word processors, by anydoc.

It knows struck-out text, but not what is hidden or raised, or what stands in a page's margins. So
each file is first rewritten in terms that it knows.
"""

import re
import struct
import zipfile
from collections.abc import Callable, Iterable
from html import escape
from io import BytesIO
from typing import Any

import anydoc
from lxml import etree
from olefile import OleFileIO

from robust_qa.documents.document import RAISED, TICKED, UNTICKED, could_join_number
from robust_qa.documents.markup import html_text, numeral, xml_part
from robust_qa.files.reading import SPLIT_IT, Unreadable

_TEXT = "{urn:oasis:names:tc:opendocument:xmlns:text:1.0}"
_STYLE = "{urn:oasis:names:tc:opendocument:xmlns:style:1.0}"
_ODF_UNSEEN = ("tracked-changes", "annotation", "page-number", "page-count", "placeholder")
_DOC_UNSEEN = re.compile(rb"[\x00\x3c\x53]\x08[\x01\x81]")  # deleted, hidden, or struck out twice
_DOC_STRUCK = b"\x03\x37\x08\x01"  # a list of that one code
_DOC_RAISED = re.compile(rb"\x48\x2a\x01|\x45\x48[\x04-\x7f]\x00")  # or by two points and more
_PART = re.compile(r"(?!META-INF|Config).*\.(xml|rels)\Z")
_NUMERALS = {"lower_alpha": "a", "upper_alpha": "A", "lower_roman": "i", "upper_roman": "I"}


def office_text(kind: Any, data: bytes) -> str:
    try:
        if kind == "rtf":
            data = _rtf_as_seen(data)
        elif kind == "doc":
            data = _doc_as_seen(data)
        else:
            data = _rewritten(data, _odt_as_seen if kind == "odt" else _slides_as_seen)
        document = anydoc.to_document(data, kind)
    except anydoc.ResourceLimitError:
        raise Unreadable(f"it is too large or nests too deep; {SPLIT_IT}") from None
    except (anydoc.ConvertError, zipfile.BadZipFile, etree.Error, LookupError, OSError) as error:
        raise Unreadable(f"it is damaged, locked or no .{kind} file; save it as PDF") from error
    notes = (block for note in document.notes for block in note.blocks)
    return html_text(_blocks([*document.blocks, *notes]))


def _blocks(blocks: Iterable[Any]) -> str:
    return "".join(map(_block, blocks))


def _block(block: Any) -> str:
    if block.table:
        rows = ("".join(_cell(slot.cell) for slot in row if slot.cell) for row in block.table.grid)
        return f"<table>{''.join(f'<tr>{row}</tr>' for row in rows)}</table>"
    if block.list:
        marker, html = block.list.marker, ""
        for number, item in enumerate(block.list.items, block.list.start):
            label = item.marker_label or f"{numeral(number, _NUMERALS.get(marker, '1'))}."
            html += "<p>" if marker == "bullet" else f"<p>{escape(label)} "
            html += _blocks(item.blocks).removeprefix("<p>")
        return html
    if block.blocks:
        return _blocks(block.blocks)
    return f"<p>{escape(block.text or '')}{''.join(map(_inline, block.content or []))}</p>"


def _cell(cell: Any) -> str:
    return f"<td rowspan={cell.row_span} colspan={cell.col_span}>{_blocks(cell.blocks)}</td>"


def _inline(piece: Any) -> str:
    if piece.kind == "checkbox":
        return TICKED if piece.checked else UNTICKED
    if piece.kind == "line_break":
        return "<br>"
    if piece.style and piece.style.strike:
        return ""
    return escape(piece.text or "") + "".join(map(_inline, piece.content or []))


def _rtf_as_seen(data: bytes) -> bytes:
    data = re.sub(rb"(?<!\\)\\(?:v|deleted)(?![a-z])", rb"\\strike", data)
    data = re.sub(rb"\{\\(?:header|footer)[lrf]?(?![a-z])", rb"{\\pard", data)
    return re.sub(rb"(\\super(?:\s*\\[a-z]+-?\d*)*)\s+(?=\d)", rb"\1 ^", data)


def _doc_as_seen(data: bytes) -> bytes:
    """The looks of its text are lists of codes, in pages of 512 bytes: see [MS-DOC], ChpxFkp."""
    file = OleFileIO(new := BytesIO(data), write_mode=True)
    stream = bytearray(file.openstream("WordDocument").read())
    table = file.openstream("1Table" if stream[11] & 2 else "0Table").read()
    start, size = (int.from_bytes(stream[at : at + 4], "little") for at in (0xFA, 0xFE))
    for at in range(start + size // 2 + 2, min(start + size, len(table)), 4):
        page = 512 * int.from_bytes(table[at : at + 4], "little")
        runs = stream[page + 511]
        for run, offset in enumerate(stream[page + 4 * runs + 4 : page + 5 * runs + 4]):
            first = page + 2 * offset + 1
            looks = stream[first : first + stream[first - 1]] if offset else b""
            if _DOC_UNSEEN.search(looks):
                stream[first - 1 : first + 3] = _DOC_STRUCK
            elif _DOC_RAISED.search(looks):
                _raise_digits(stream, *struct.unpack_from("<II", stream, page + 4 * run))
    file.write_stream("WordDocument", bytes(stream))
    return new.getvalue()


def _raise_digits(stream: bytearray, start: int, end: int) -> None:
    """Those that would join a number. Text of one byte a letter has only three raised digits."""
    if re.fullmatch(rb"\d\0\d\0([\d ,]\0)*", stream[start - 2 : end]):
        raised = stream[start:end:2].decode().translate(str.maketrans("0123456789", "⁰¹²³⁴⁵⁶⁷⁸⁹"))
        stream[start:end] = raised.encode("utf-16-le")
    elif re.fullmatch(rb"\d\d[\d ,]*", stream[start - 1 : end]):
        narrow = bytes.maketrans(b"0123456789", "^¹²³^^^^^^".encode("cp1252"))
        stream[start:end] = stream[start:end].translate(narrow)


def _rewritten(data: bytes, change: Callable[[dict[str, Any]], None]) -> bytes:
    """An archive with its XML parts changed, and without its pictures."""
    with zipfile.ZipFile(BytesIO(data)) as archive, zipfile.ZipFile(new := BytesIO(), "w") as copy:
        parts = {name: xml_part(archive, name) for name in archive.namelist() if _PART.match(name)}
        change(parts)
        for name, part in parts.items():
            copy.writestr(name, etree.tostring(part))
    return new.getvalue()


def _slides_as_seen(parts: dict[str, Any]) -> None:
    for part in parts.values():
        for look in part.iterfind(".//{*}r/{*}rPr[@baseline]"):
            if re.match("[1-9]", look.get("baseline")):
                _mark_raised(look.getparent().find("{*}t"))


def _odt_as_seen(parts: dict[str, Any]) -> None:
    body = parts["content.xml"].find("{*}body")[0]
    styles = parts.get("styles.xml", body)
    used = {element.get(f"{_TEXT}style-name") for element in body.iter(etree.Element)}
    named = {
        style.get(f"{_STYLE}master-page-name")
        for part in parts.values()
        for style in part.iter(f"{_STYLE}style")
        if style.get(f"{_STYLE}name") in used
    }
    for number, page in enumerate(styles.iter(f"{_STYLE}master-page")):
        if number and page.get(f"{_STYLE}name") not in named:
            continue
        named.add(page.get(f"{_STYLE}next-style-name"))
        for margin in page.iterchildren(etree.Element):
            place = 0 if "header" in margin.tag else len(body)
            if margin.get(f"{_STYLE}display") != "false":
                body[place:place] = list(margin)
    looks = {
        look.getparent().get(f"{_STYLE}name"): look.attrib
        for name in ("styles.xml", "content.xml")
        for look in parts.get(name, body).iter(f"{_STYLE}text-properties")
    }
    etree.strip_elements(body, *(f"{{*}}{tag}" for tag in _ODF_UNSEEN), with_tail=False)
    for element in list(body.iter(f"{_TEXT}*")):
        look = looks.get(element.get(f"{_TEXT}style-name", ""), {})
        is_struck = look.get(f"{_STYLE}text-line-through-style", "none") != "none"
        if is_struck or "none" in (look.get(f"{_TEXT}display"), element.get(f"{_TEXT}display")):
            element.clear(keep_tail=True)
        elif re.match("super|[1-9]", look.get(f"{_STYLE}text-position", "")):
            _mark_raised(element)


def _mark_raised(element: Any) -> None:
    if could_join_number("", element.text or ""):
        element.text = RAISED + element.text

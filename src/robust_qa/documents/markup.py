"""The text of HTML, a paragraph or a table's row to a line. Other formats become HTML first."""

import re
import zipfile
from collections.abc import Mapping
from contextlib import suppress
from dataclasses import dataclass, field
from typing import Any

import webencodings
from lxml import etree

from robust_qa.documents.document import (
    CELL_SEPARATOR,
    RAISED,
    TICKED,
    UNTICKED,
    check_length,
    could_join_number,
)
from robust_qa.files.reading import MB, Unreadable, too_large

MOST_XML_BYTES = 32 * MB  # of one part of an office file, unpacked
MOST_MARKDOWN = 2_000_000  # characters
MOST_DEPTH = 1000
_MOST_MARKDOWN_DEPTH = 200  # its parser calls itself, and drops whatever lies deeper

_UNSEEN = {"title", "script", "style", "template", "svg", "iframe", "nav", "rp", "datalist"}
_STRUCK = {"del", "s", "strike"}
_BLOCKS = re.compile(
    "p|div|br|hr|h[1-6]|[oud]l|li|d[td]|table|tr|caption|pre|blockquote|section|article|aside|main|"
    "header|footer|address|figure|figcaption|details|summary|form|fieldset|legend|center|button"
)
_HIDING = re.compile(
    r"display\s*:\s*none|visibility\s*:\s*(hidden|collapse)|line-through|(?<![\w-])opacity\s*:\s*0\s*(;|!|$)",
    re.IGNORECASE,
)
_RAISING = re.compile(r"vertical-align\s*:\s*super", re.IGNORECASE)
_CHARSET = re.compile(rb"<(?:meta[^>]*charset|\?xml[^>]*encoding)\s*=\s*[\"']?([\w-]+)", re.I)
_CODE_PAGES = {"cp874": "tis-620", "cp932": "sjis", "cp936": "gbk", "cp949": "euc-kr"}
_CODE_PAGES |= {"cp950": "big5", "cp20866": "koi8-r", "cp28592": "latin2", "cp65001": "utf-8"}
_LONGEST_CELL = 500  # characters; a longer one lays out a page, and keeps its paragraphs
_ROMAN = {1000: "m", 900: "cm", 500: "d", 400: "cd", 100: "c", 90: "xc", 50: "l", 40: "xl"}
_ROMAN |= {10: "x", 9: "ix", 5: "v", 4: "iv", 1: "i"}


def html_text(html: str) -> str:
    if not html.strip():
        return ""
    parser = etree.HTMLParser(target=_TextCollector(), encoding="utf-8", huge_tree=True)
    return etree.fromstring(html.encode(errors="replace"), parser)


def declared_text(data: bytes) -> str | None:
    """A page in the charset that it names, unless it has been saved as UTF-8 since."""
    declared = _CHARSET.search(data[:4096])
    if not declared or re.match(rb"(?i)utf|iso-?8859-1$|(us-)?ascii", declared[1]):
        return None
    return in_charset(data, declared[1].decode())


def in_charset(data: bytes, label: str) -> str:
    """As browsers understand the label, unless the text has been saved as UTF-8 since."""
    with suppress(UnicodeError):
        if not (text := data.decode()).isascii():
            return text
    encoding = webencodings.lookup(label) or webencodings.lookup(_CODE_PAGES.get(label, "cp1252"))
    return webencodings.decode(data, encoding, "replace")[0]


def markdown_text(markdown: str) -> str:
    from markdown_it import MarkdownIt

    check_length(len(markdown), MOST_MARKDOWN)
    parser = MarkdownIt(options_update={"maxNesting": _MOST_MARKDOWN_DEPTH})
    tokens = parser.enable(["table", "strikethrough"]).parse(markdown)
    if any(token.level >= _MOST_MARKDOWN_DEPTH - 1 for token in tokens):
        raise Unreadable("its lists or quotes nest too deep; print it to PDF")
    return html_text(parser.renderer.render(tokens, parser.options, {}))


def xml_part(archive: zipfile.ZipFile, name: str, renamed: Mapping[bytes, bytes] = {}) -> Any:
    if archive.getinfo(name).file_size > MOST_XML_BYTES:
        raise too_large(MOST_XML_BYTES)
    data = archive.read(name)
    for old, new in renamed.items():
        data = data.replace(old, new)
    return etree.fromstring(data, etree.XMLParser(resolve_entities=False))


def numeral(number: int, style: str) -> str:
    """`style` is how a list writes one: 1, a, A, i or I."""
    if style not in ("a", "A", "i", "I") or not 0 < number < 4000:
        return str(number)
    if style in "aA":
        return chr(ord(style) + (number - 1) % 26) * ((number + 25) // 26)
    letters = ""
    for worth, sign in _ROMAN.items():
        times, number = divmod(number, worth)
        letters += sign * times
    return letters.upper() if style == "I" else letters


@dataclass
class _Element:
    tag: str
    attributes: Mapping[str, str]
    first: int = 0  # of its pieces
    unseen: bool = False
    preformatted: bool = False
    raised: bool = False
    count: int = 0  # a list's last number, or the column that a row has reached
    # Of a table, by column: the text of a cell that spans rows, and how many are left.
    spanning: dict[int, tuple[str, int]] = field(default_factory=dict)


@dataclass
class _TextCollector:
    """A target for lxml's parser, which builds no tree and closes the tags that were left open."""

    pieces: list[str] = field(default_factory=list)
    elements: list[_Element] = field(default_factory=lambda: [_Element("", {})])
    sheet: list[str] = field(default_factory=list)  # the pieces of the <style> that is open
    rules: dict[str, str] = field(default_factory=dict)  # by selector: ".class", "p.class", "#id"

    def start(self, tag: str, attributes: Mapping[str, str]) -> None:
        if len(self.elements) > MOST_DEPTH:
            raise Unreadable(f"its tags nest over {MOST_DEPTH:,} deep; print it to PDF")
        parent, style = self.elements[-1], self._style(tag, attributes)
        element = _Element(tag, dict(attributes))
        element.raised = tag == "sup" or bool(_RAISING.search(style))
        element.unseen = parent.unseen or _is_unseen(tag, attributes, style)
        element.preformatted = parent.preformatted or tag == "pre"
        if not element.unseen:
            if _BLOCKS.fullmatch(tag):
                self.pieces.append("\n")
            if tag in ("td", "th"):
                self._repeat_spanning_cells()
            elif tag == "ol":
                element.count = _number(attributes, "start", 1) - 1
            elif tag == "li" and parent.tag == "ol":
                parent.count = _number(attributes, "value", parent.count + 1)
                number = numeral(parent.count, parent.attributes.get("type", "1"))
                self.pieces.append(f"{number}.\0")
            elif tag == "input":
                self.pieces.append(_filled_in(attributes))
        element.first = len(self.pieces)
        self.elements.append(element)

    def data(self, text: str) -> None:
        element = self.elements[-1]
        if element.tag == "style":
            self.sheet.append(text)
        elif not element.unseen:
            self.pieces.append(text if element.preformatted else text.replace("\n", " "))

    def end(self, tag: str) -> None:
        element = self.elements[-1]
        if tag == "style":
            self._take_rules()
        elif element.unseen:
            pass
        elif tag in ("td", "th"):
            self._end_cell(element)
        elif element.raised:
            mark = "".join(self.pieces[element.first :])
            before = "".join(self.pieces[max(element.first - 3, 0) : element.first])
            if before[-1:].strip() and could_join_number(before[-1], mark):
                self.pieces[element.first :] = [RAISED, mark]
        elif _BLOCKS.fullmatch(tag):
            if tag == "tr":
                self._repeat_spanning_cells()
            self.pieces.append("\n")
        self.elements.pop()

    def close(self) -> str:
        text = re.sub("[\xad\u200b\ufeff]", "", "".join(self.pieces))  # they split words unseen
        text = re.sub(r"\0\s*", " ", text)  # an item's number stays with its first paragraph
        lines = (" ".join(line.split()).rstrip("| ") for line in text.split("\n"))
        return "\n".join(filter(None, lines))

    def _open(self, tag: str) -> _Element:
        return next((one for one in reversed(self.elements) if one.tag == tag), self.elements[0])

    def _end_cell(self, element: _Element) -> None:
        cell, row = "".join(self.pieces[element.first :]), self._open("tr")
        if len(cell) <= _LONGEST_CELL and CELL_SEPARATOR not in cell:
            cell = " ".join(cell.split())
            if (rows := _number(element.attributes, "rowspan", 1)) > 1:
                self._open("table").spanning[row.count] = cell, rows - 1
        row.count += _number(element.attributes, "colspan", 1)
        self.pieces[element.first :] = [cell, CELL_SEPARATOR]

    def _repeat_spanning_cells(self) -> None:
        """Or the cells beside them would slip into the wrong column."""
        row, spanning = self._open("tr"), self._open("table").spanning
        while row.count in spanning:
            cell, rows = spanning.pop(row.count)
            if rows > 1:
                spanning[row.count] = cell, rows - 1
            self.pieces += [cell, CELL_SEPARATOR]
            row.count += 1

    def _take_rules(self) -> None:
        """Only those that hold on any screen, for a plain class or id."""
        sheet, depth, selectors = re.sub(r"(?s)/\*.*?(\*/|$)", "", "".join(self.sheet)), 0, ""
        self.sheet.clear()
        for text, brace in re.findall(r"([^{}]*)([{}]|$)", sheet):
            if brace == "{" and not depth:
                selectors = text.rpartition(";")[2]
            elif brace == "}" and depth == 1:
                for selector in selectors.split(","):
                    if plain := re.fullmatch(r"\s*(\w*)([.#][\w-]+)\s*", selector):
                        name = plain[1].lower() + plain[2]
                        self.rules[name] = f"{self.rules.get(name, '')};{text}"
            depth += {"{": 1, "}": -1, "": 0}[brace]

    def _style(self, tag: str, attributes: Mapping[str, str]) -> str:
        """Its rules, the weakest first."""
        classes = [f".{name}" for name in attributes.get("class", "").split()]
        own = f"#{attributes.get('id')}"
        selectors = [*classes, *(tag + name for name in classes), own, tag + own]
        rules = [self.rules.get(selector, "") for selector in selectors]
        return ";".join([*rules, attributes.get("style", "")])


def _is_unseen(tag: str, attributes: Mapping[str, str], style: str) -> bool:
    if tag in _UNSEEN or tag in _STRUCK or (tag == "option" and "selected" not in attributes):
        return True
    displays = re.findall(r"(?i)display\s*:\s*(\w+)", style)
    if displays and displays[-1].lower() != "none":  # the last rule wins
        style = re.sub(r"(?i)display\s*:", "", style)
    # Some pages hide their whole body until a script has run.
    return ("hidden" in attributes or bool(_HIDING.search(style))) and tag not in ("html", "body")


def _filled_in(attributes: Mapping[str, str]) -> str:
    kind = attributes.get("type", "text").lower()
    if kind in ("checkbox", "radio"):
        return f" {TICKED if 'checked' in attributes else UNTICKED} "
    return "" if kind in ("hidden", "password", "submit") else f" {attributes.get('value', '')} "


def _number(attributes: Mapping[str, str], name: str, default: int) -> int:
    given = attributes.get(name, "").strip()
    return int(given) if given.isdecimal() and len(given) < 9 else default

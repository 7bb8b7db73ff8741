"""The text of HTML, a paragraph or a table's row to a line. Word and Markdown become HTML first."""

import re
import zipfile
from collections.abc import Mapping
from dataclasses import dataclass, field
from pathlib import Path

from robust_qa.documents.document import CELL_SEPARATOR, check_length
from robust_qa.files.reading import MB, Unreadable, too_large

MOST_XML_BYTES = 32 * MB  # of a Word file, unpacked; in memory it takes up to 80 times that
MOST_MARKDOWN = 2_000_000  # characters, for the same reason
MOST_DEPTH = 1000

_UNSEEN = {"title", "script", "style", "template", "svg", "iframe", "select", "nav", "rp"}
_BLOCKS = re.compile(
    "p|div|br|hr|h[1-6]|[oud]l|li|d[td]|table|caption|pre|blockquote|section|article|aside|main|"
    "header|footer|address|figure|figcaption|details|summary|form|fieldset|legend|center|button"
)
_NOT_DISPLAYED = re.compile(r"display\s*:\s*none", re.IGNORECASE)
_XML = re.compile(rb"[\xef\xbb\xbf\xfe\xff\0]*[<\s]")
_LONGEST_CELL = 500  # characters; a longer one lays out a page, and keeps its paragraphs


def html_text(html: str) -> str:
    from lxml import etree

    if not html.strip():
        return ""
    parser = etree.HTMLParser(target=_TextCollector(), encoding="utf-8", huge_tree=True)
    return etree.fromstring(html.encode(), parser)


def markdown_text(markdown: str) -> str:
    from markdown_it import MarkdownIt

    check_length(len(markdown), MOST_MARKDOWN)
    return html_text(MarkdownIt().enable(["table", "strikethrough"]).render(markdown))


def docx_text(path: Path) -> str:
    """The body, text boxes and notes, as they read with all tracked changes accepted."""
    import mammoth

    try:
        with zipfile.ZipFile(path) as archive:
            # Pictures and embedded files are never unpacked.
            parts = [part for part in archive.infolist() if _XML.match(archive.open(part).read(8))]
        if sum(part.file_size for part in parts) > MOST_XML_BYTES:
            raise too_large(MOST_XML_BYTES)
        with path.open("rb") as file:
            html = mammoth.convert_to_html(
                file, convert_image=lambda image: [], include_embedded_style_map=False
            )
    except (Unreadable, MemoryError):
        raise
    except Exception as error:  # the library raises whatever its zip and XML parsers hit
        raise Unreadable("it is damaged or no Word file; save it again as .docx") from error
    return html_text(html.value)


@dataclass
class _TextCollector:
    """A target for lxml's parser, which builds no tree and closes the tags that were left open."""

    pieces: list[str] = field(default_factory=list)
    # For each open element: where in `pieces` it starts, and whether it is unseen or preformatted.
    elements: list[tuple[int, bool, bool]] = field(default_factory=lambda: [(0, False, False)])

    def start(self, tag: str, attributes: Mapping[str, str]) -> None:
        if len(self.elements) > MOST_DEPTH:
            raise Unreadable(f"its tags nest over {MOST_DEPTH:,} deep; print it to PDF")
        _, unseen, preformatted = self.elements[-1]
        unseen = unseen or tag in _UNSEEN or _is_hidden(tag, attributes)
        if not unseen and (tag == "tr" or _BLOCKS.fullmatch(tag)):
            self.pieces.append("\n")
        self.elements.append((len(self.pieces), unseen, preformatted or tag == "pre"))

    def data(self, text: str) -> None:
        _, unseen, preformatted = self.elements[-1]
        if not unseen:
            self.pieces.append(text if preformatted else text.replace("\n", " "))

    def end(self, tag: str) -> None:
        first, unseen, _ = self.elements.pop()
        if unseen:
            return
        if tag in ("td", "th"):
            cell = "".join(self.pieces[first:])
            if len(cell) <= _LONGEST_CELL and CELL_SEPARATOR not in cell:
                cell = " ".join(cell.split())
            self.pieces[first:] = [cell, CELL_SEPARATOR]
        elif tag == "tr" or _BLOCKS.fullmatch(tag):
            self.pieces.append("\n")

    def close(self) -> str:
        text = re.sub("[\xad\u200b\ufeff]", "", "".join(self.pieces))  # they split words unseen
        lines = (" ".join(line.split()).rstrip("| ") for line in text.split("\n"))
        return "\n".join(filter(None, lines))


def _is_hidden(tag: str, attributes: Mapping[str, str]) -> bool:
    """Some pages hide their whole body until a script has run."""
    hidden = "hidden" in attributes or _NOT_DISPLAYED.search(attributes.get("style", ""))
    return bool(hidden) and tag not in ("html", "body")

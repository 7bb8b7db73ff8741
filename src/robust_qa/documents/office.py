"""Emails, slides and the formats of other word processors."""

import email
import email.policy
import re
import zipfile
from importlib.util import find_spec
from io import BytesIO
from pathlib import Path
from typing import Any

from lxml import etree

from robust_qa.documents.document import FULL_INSTALL, RAISED, Document, could_join_number
from robust_qa.documents.markup import html_text, xml_part
from robust_qa.files.reading import Unreadable
from robust_qa.task.examples import name_some

_TYPES = {
    ".doc": "application/msword",
    ".msg": "application/vnd.ms-outlook",
    ".odt": "application/vnd.oasis.opendocument.text",
    ".pptx": "application/vnd.openxmlformats-officedocument.presentationml.presentation",
    ".rtf": "application/rtf",
}
_HEADERS = ("Subject", "From", "To", "Cc", "Date")
_ODF_TEXT = "{urn:oasis:names:tc:opendocument:xmlns:text:1.0}"
_ODF_CHANGES = f"{_ODF_TEXT}tracked-changes"  # where deleted text is kept
_ODF_STYLE = "{urn:oasis:names:tc:opendocument:xmlns:style:1.0}"


def read_email(path: Path, name: str) -> Document:
    """Not by Kreuzberg, which runs the paragraphs and cells of an HTML email together."""
    message: Any = email.message_from_bytes(path.read_bytes(), policy=email.policy.default)
    lines = [f"{header}: {message[header]}" for header in _HEADERS if message[header]]
    if body := message.get_body(("html", "plain")):
        content = body.get_content()
        is_html = body.get_content_subtype() == "html"
        lines.append(html_text(content) if is_html else content.replace("\r\n", "\n"))
    attached = [
        part.get_filename() or "an email"
        for part in message.walk()
        if part.is_attachment() or part.get_content_type() in ("application/pdf", "message/rfc822")
    ]
    return Document(name, path, "\n".join(lines), warnings=_not_read(attached))


def read_office(path: Path, name: str) -> Document:
    suffix, data = path.suffix.lower(), path.read_bytes()
    if find_spec("kreuzberg") is None:
        raise Unreadable(f"{suffix} files need {FULL_INSTALL}; install it, or save the file as PDF")
    import kreuzberg

    if data.startswith(rb"{\rtf"):  # many programs call that a .doc
        suffix, data = ".rtf", re.sub(rb"(\\super(?:\s*\\[a-z]+-?\d*)*)\s+(?=\d)", rb"\1 ^", data)
    as_html = suffix not in (".doc", ".msg")  # whose lines it would run together
    settings: dict[str, Any] = {"use_cache": False, "disable_ocr": True}
    config = kreuzberg.ExtractionConfig(**settings, output_format="html" if as_html else "plain")
    try:
        data = _odt_as_seen(data) if suffix == ".odt" else data
        result = kreuzberg.extract_bytes_sync(data, _TYPES[suffix], config)
    except (Unreadable, MemoryError):
        raise
    except Exception as error:  # it raises whatever its parsers hit
        raise Unreadable(f"it is damaged, locked or no {suffix} file; save it as PDF") from error
    text = result.content
    if as_html:
        text = re.sub(r"~~[^<\n]*?~~", "", text)  # how it marks a slide's struck text
        text = html_text(re.sub(r"(</?)ol\b", r"\1ul", text))  # its lists count from 1 anew
    return Document(name, path, text, warnings=_not_read(result.metadata.get("attachments") or []))


def _not_read(attachments: list[str]) -> tuple[str, ...]:
    if not attachments:
        return ()
    return (f"Its attachments were not read; save them as files: {name_some(attachments)}.",)


def _odt_as_seen(data: bytes) -> bytes:
    """Without what is hidden or struck out, and with superscripts marked: Kreuzberg keeps all."""
    with zipfile.ZipFile(BytesIO(data)) as archive, zipfile.ZipFile(new := BytesIO(), "w") as copy:
        names = [name for name in ("content.xml", "styles.xml") if name in archive.namelist()]
        parts = [xml_part(archive, name) for name in names]
        looks = {
            look.getparent().get(f"{_ODF_STYLE}name"): look.attrib
            for part in parts
            for look in part.iter(f"{_ODF_STYLE}text-properties")
        }
        for element in list(parts[0].iter(f"{_ODF_TEXT}*")):
            style = element.get(f"{_ODF_TEXT}style-name")
            look = looks.get(style, {}) if style else {}
            struck = look.get(f"{_ODF_STYLE}text-line-through-style", "none") != "none"
            raised = re.match("super|[1-9]", look.get(f"{_ODF_STYLE}text-position", ""))
            if struck or look.get(f"{_ODF_TEXT}display") == "none" or element.tag == _ODF_CHANGES:
                element.clear(keep_tail=True)
            elif raised and could_join_number("", element.text or ""):
                element.text = RAISED + element.text
        copy.writestr("mimetype", _TYPES[".odt"])
        for name, part in zip(names, parts, strict=True):
            copy.writestr(name, etree.tostring(part))
    return new.getvalue()

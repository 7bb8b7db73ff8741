"""An email's text, and the files that are attached to it."""

import binascii
import email
import email.policy
import re
from collections.abc import Iterator
from email.headerregistry import HeaderRegistry
from typing import Any

from robust_qa.documents.markup import html_text, in_charset
from robust_qa.files.reading import Unreadable

_HEADERS = ("Subject", "From", "To", "Cc", "Date")
_LARGEST_LOGO = 20_000  # bytes, of a picture within the body
_SIGNATURE = re.compile(r"application/(x-)?(pkcs7|pgp)-signature|application/applefile")


def message_of(kind: str, data: bytes) -> Any:
    if kind == "msg":
        from robust_qa.documents.outlook import as_email

        data = as_email(data)
    headers: Any = HeaderRegistry()
    for name in _HEADERS:  # as they were typed: the parser of addresses fails on a faulty one
        headers.map_to_type(name, headers.default_class)
    policy = email.policy.default.clone(header_factory=headers, refold_source="none")
    try:
        return email.message_from_bytes(data.removeprefix(b"\xef\xbb\xbf"), policy=policy)
    except RecursionError:
        raise Unreadable("its parts nest too deep; print it to PDF") from None


def email_text(message: Any) -> str:
    lines = [f"{header}: {message[header]}" for header in _HEADERS if message[header]]
    for part in filter(_is_body, _parts(message)):
        text = in_charset(part.get_payload(decode=True), part.get_content_charset(""))
        is_html = part.get_content_subtype() == "html"
        lines.append(html_text(text) if is_html else text.replace("\r\n", "\n"))
    return "\n".join(filter(None, lines))


def attached_files(message: Any) -> Iterator[tuple[str, bytes]]:
    for part in _parts(message):
        name, kind = part.get_filename(), part.get_content_type()
        if _is_body(part) or _SIGNATURE.fullmatch(kind):
            continue
        if kind == "message/rfc822":
            inner = part.get_payload(0)
            is_packed = part.get("Content-Transfer-Encoding", "").lower() == "base64"
            data = _unpacked(inner.get_payload()) if is_packed else inner.as_bytes()
            name = (name or inner["Subject"] or "email").removesuffix(".eml") + ".eml"
        else:
            data = part.get_payload(decode=True) or b""
        if kind == "text/plain" and part.get_content_charset() and b"\0" not in data:
            data = in_charset(data, part.get_content_charset()).encode()
        is_shown = kind.startswith("image/") and not part.is_attachment()
        if not is_shown or len(data) > _LARGEST_LOGO:
            yield " ".join((name or "unnamed").split()), data


def _unpacked(base64: str) -> bytes:
    """Nothing if it is damaged, so that the attachment is named and the rest is still read."""
    try:
        return binascii.a2b_base64(base64.encode(errors="replace") + b"==")
    except binascii.Error:
        return b""


def _parts(part: Any) -> Iterator[Any]:
    """In their order, since some programs split the body around its pictures."""
    if part.get_content_maintype() != "multipart" or not part.is_multipart():
        yield part
        return
    parts = [list(_parts(inner)) for inner in part.get_payload()]
    bodies = [own for own in parts if any(map(_is_body, own))]
    for own in parts:
        if part.get_content_subtype() != "alternative" or own is [own, *bodies][-1]:
            yield from own  # of alternatives, the last is the richest
        else:
            yield from (inner for inner in own if inner.get_filename())


def _is_body(part: Any) -> bool:
    is_text = part.get_content_type() in ("text/plain", "text/html")
    return is_text and not part.is_attachment() and not part.get_filename()

"""Outlook's .msg as an ordinary email. It keeps each property in a stream, named by its number."""

import struct
from datetime import UTC, datetime, timedelta
from email import message_from_bytes
from email.message import Message
from email.mime.application import MIMEApplication
from email.mime.message import MIMEMessage
from email.mime.multipart import MIMEMultipart
from email.mime.text import MIMEText
from email.utils import format_datetime
from io import BytesIO

import compressed_rtf
from olefile import OleFileIO

from robust_qa.documents.markup import in_charset
from robust_qa.documents.office import office_text
from robust_qa.files.reading import Unreadable

_SUBJECT, _TO, _CC, _SENT, _SENDER = 0x37, 0xE04, 0xE03, 0x39, 0xC1A
_PLAIN, _RTF, _HTML, _BODY_CODE_PAGE, _CODE_PAGE = 0x1000, 0x1009, 0x1013, 0x3FDE, 0x3FFD
_CONTENT, _SHORT_NAME, _NAME, _MEDIA_TYPE, _CONTENT_ID = 0x3701, 0x3704, 0x3707, 0x370E, 0x3712
_ADDRESSES = 0x5D01, 0xC1F  # of the sender; the second may be one of Exchange's own


def as_email(data: bytes) -> bytes:
    try:
        return _email(OleFileIO(BytesIO(data)), "").as_bytes()
    except (OSError, ValueError, struct.error) as error:
        raise Unreadable(
            "it is damaged or no Outlook message; save it again, or as .eml"
        ) from error


def _email(file: OleFileIO, folder: str) -> Message:
    def stream(name: str) -> bytes:
        return file.openstream(folder + name).read() if file.exists(folder + name) else b""

    def text(number: int, within: str = "") -> str:
        name = f"{within}__substg1.0_{number:04X}"
        old = in_charset(stream(f"{name}001E"), f"cp{text_code_page & 0xFFFF}")
        return (stream(f"{name}001F").decode("utf-16-le", "replace") or old).rstrip("\0")

    records = stream("__properties_version1.0")[24 if folder else 32 :]
    numbers = dict(struct.iter_unpack("<2xH4xQ", records))
    code_page = numbers.get(_BODY_CODE_PAGE, 1252)
    text_code_page = numbers.get(_CODE_PAGE) or code_page
    address = next((one for one in map(text, _ADDRESSES) if "@" in one), "")
    headers = {"Subject": text(_SUBJECT), "From": f"{text(_SENDER)} {address and f'<{address}>'}"}
    headers |= {"To": text(_TO), "Cc": text(_CC)}
    if 0 < numbers.get(_SENT, 0) < 2e18:  # in tenths of microseconds
        sent = datetime(1601, 1, 1, tzinfo=UTC) + timedelta(microseconds=numbers[_SENT] // 10)
        headers["Date"] = format_datetime(sent)
    message = MIMEMultipart()
    for name, value in headers.items():
        message[name] = " ".join(value.split())

    page, rich = stream(f"__substg1.0_{_HTML:04X}0102"), stream(f"__substg1.0_{_RTF:04X}0102")
    html = text(_HTML) or in_charset(page, f"cp{code_page & 0xFFFF}")
    body = html or text(_PLAIN) or (rich and office_text("rtf", compressed_rtf.decompress(rich)))
    message.attach(MIMEText(body or "", "html" if html else "plain", "utf-8"))

    paths = ("/".join(path) + "/" for path in file.listdir(streams=False, storages=True))
    inner = [path.removeprefix(folder) for path in paths if path.startswith(folder)]
    for within in (one for one in inner if one.startswith("__attach") and one.count("/") == 1):
        content = f"{within}__substg1.0_{_CONTENT:04X}"
        if file.exists(f"{folder}{content}000D/__properties_version1.0"):
            message.attach(MIMEMessage(_email(file, f"{folder}{content}000D/")))
            continue
        if text(_MEDIA_TYPE, within) == "multipart/signed":  # it holds the body too
            message.set_payload([message_from_bytes(stream(f"{content}0102"))])
            continue
        part = MIMEApplication(stream(f"{content}0102"))
        is_shown = text(_CONTENT_ID, within) and text(_MEDIA_TYPE, within).startswith("image/")
        part.set_type("image/unknown" if is_shown else "application/octet-stream")
        name = " ".join((text(_NAME, within) or text(_SHORT_NAME, within)).split())
        part.add_header("Content-Disposition", "inline", filename=name or "unnamed")
        message.attach(part)
    return message

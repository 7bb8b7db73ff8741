"""Check a PDF's packed streams. PDFium unpacks them without a limit, and passes over damage."""

import re
import zlib
from base64 import a85decode
from contextlib import suppress

from robust_qa.files.reading import MB, too_large

MOST_STREAM_BYTES = 64 * MB  # unpacked; PDFium takes twenty times a page's stream in memory

_START = re.compile(rb"stream(?<!endstream)(?:\r\n|\r|\n)")
_LOST_SECTOR = bytes(128)
_LAYER_OFF = re.compile(rb"/OFF\s*\[?\s*\d|(Base|View)State\s*/OFF")
_NO_TEXT = re.compile(rb"/Subtype\s*/(Image|\w*Type\dC)|/EmbeddedFile|/Length1")


def is_damaged(data: bytes) -> bool:
    """A file that would unpack to too much is refused."""
    data = data.rstrip(b"\0")
    damaged, end = b"%%EOF" not in data[-4096:], 0
    while start := _START.search(data, end):
        between = data[end : start.start()]
        if (end := data.find(b"endstream", start.end())) < 0:
            end = len(data)
        damaged |= _has_lost_sector(between)
        if not _NO_TEXT.search(entries := between.rpartition(b" obj")[2]):
            damaged |= not _is_sound(data[start.end() : end], entries)
    return damaged or _has_lost_sector(data[end:])


def has_hidden_layers(data: bytes) -> bool:
    """PDFium draws no layer that is switched off, but gives its text, and does not say which."""
    objects = [data]
    for packed in re.finditer(rb"/ObjStm\b", data):
        if start := _START.search(data, packed.end()):
            with suppress(zlib.error):
                objects.append(_inflated(data[start.end() : data.find(b"endstream", start.end())]))
    return any(b"/OFF" in some and _LAYER_OFF.search(some) for some in objects)


def _has_lost_sector(objects: bytes) -> bool:
    """A table of colours is a string, and may hold as many zeros."""
    before, zeros, _ = objects.partition(_LOST_SECTOR)
    return bool(zeros) and b"(" not in before.rpartition(b"obj")[2]


def _is_sound(stream: bytes, entries: bytes) -> bool:
    filters = re.findall(rb"/(\w+)Decode\b", entries)
    if not filters:
        return _LOST_SECTOR not in stream or not re.search(rb"\bT[jJ]\s", stream)
    try:
        for name in filters:
            if name == b"ASCII85":
                stream = a85decode(stream.strip().removeprefix(b"<~").removesuffix(b"~>"))
            elif name == b"Flate":
                stream = _inflated(stream)
            else:
                break
    except (ValueError, zlib.error):
        return False
    return True


def _inflated(stream: bytes) -> bytes:
    inflater = zlib.decompressobj()
    unpacked = inflater.decompress(stream.lstrip(b"\r\n"), MOST_STREAM_BYTES + 1)
    if len(unpacked) > MOST_STREAM_BYTES:
        raise too_large(MOST_STREAM_BYTES, "remove its largest drawings")
    if not inflater.eof and _LOST_SECTOR in stream:  # sound files, too, may lack the last bytes
        raise zlib.error
    return unpacked

"""What was added to a PDF's page after it was made: a form's values, ticks, typed-on text."""

import ctypes
from collections.abc import Iterator
from typing import Any

import pypdfium2 as pdfium
from pypdfium2 import raw

from robust_qa.documents.document import TICKED, UNTICKED

Box = tuple[float, float, float, float]  # left, top, right and bottom, as PDF counts them

_WITH_TEXT = (raw.FPDF_ANNOT_WIDGET, raw.FPDF_ANNOT_FREETEXT, raw.FPDF_ANNOT_STAMP)
_UNSEEN = raw.FPDF_ANNOT_FLAG_HIDDEN | raw.FPDF_ANNOT_FLAG_NOVIEW
_TO_TICK = (raw.FPDF_FORMFIELD_CHECKBOX, raw.FPDF_FORMFIELD_RADIOBUTTON)


def flat_page(pdf: pdfium.PdfDocument, number: int) -> tuple[pdfium.PdfPage, list[tuple[str, Box]]]:
    """The page with its annotations drawn into it, and those that have no text to draw."""
    page, notes, drawn = pdf[number - 1], [], False
    strokes: list[Box] = []
    for annotation in _annotations(page):
        kind = raw.FPDFAnnot_GetSubtype(annotation)
        if kind == raw.FPDF_ANNOT_STRIKEOUT:
            strokes += _strokes(annotation)
        drawn |= kind == raw.FPDF_ANNOT_SQUARE  # which may cover text
        if kind not in _WITH_TEXT:
            continue
        if note := _as_note(pdf, annotation, kind):
            box = raw.FS_RECTF()
            raw.FPDFAnnot_GetRect(annotation, box)
            notes.append((note, (box.left, box.top, box.right, box.bottom)))
        if note is not None or raw.FPDFAnnot_GetFlags(annotation) & _UNSEEN:
            raw.FPDFAnnot_SetFlags(annotation, raw.FPDF_ANNOT_FLAG_HIDDEN)
        drawn = True
    if drawn:
        page.set_mediabox(*page.get_bbox())  # flattening forgets a size that the page inherits
        raw.FPDFPage_Flatten(page, raw.FLAT_NORMALDISPLAY)
        page.close()
        page = pdf[number - 1]
    for stroke in strokes:
        raw.FPDFPage_InsertObject(page, raw.FPDFPageObj_CreateNewRect(*stroke))
    return page, notes


def _annotations(page: pdfium.PdfPage) -> Iterator[Any]:
    for index in range(raw.FPDFPage_GetAnnotCount(page)):
        annotation = raw.FPDFPage_GetAnnot(page, index)
        yield annotation
        raw.FPDFPage_CloseAnnot(annotation)


def _strokes(annotation: Any) -> Iterator[Box]:
    """The left, bottom, width and height of each line with which it strikes text out."""
    for index in range(raw.FPDFAnnot_CountAttachmentPoints(annotation)):
        raw.FPDFAnnot_GetAttachmentPoints(annotation, index, quad := raw.FS_QUADPOINTSF())
        xs, ys = (quad.x1, quad.x2, quad.x3, quad.x4), (quad.y1, quad.y2, quad.y3, quad.y4)
        level = 0.55 * min(ys) + 0.45 * max(ys)
        yield min(xs), level - 0.25, max(xs) - min(xs), 0.5


def _as_note(pdf: pdfium.PdfDocument, annotation: Any, kind: int) -> str | None:
    """None where it is to be read as it is drawn."""
    if raw.FPDFAnnot_GetFlags(annotation) & _UNSEEN:
        return ""
    form = pdf.formenv
    field = form and raw.FPDFAnnot_GetFormFieldType(form, annotation)
    if field in _TO_TICK:
        return TICKED if raw.FPDFAnnot_IsChecked(form, annotation) else UNTICKED
    if field == raw.FPDF_FORMFIELD_LISTBOX:  # it draws all its options
        options = range(raw.FPDFAnnot_GetOptionCount(form, annotation))
        chosen = (one for one in options if raw.FPDFAnnot_IsOptionSelected(form, annotation, one))
        return ", ".join(_string(raw.FPDFAnnot_GetOptionLabel, form, annotation, n) for n in chosen)
    if raw.FPDFAnnot_GetAP(annotation, raw.FPDF_ANNOT_APPEARANCEMODE_NORMAL, None, 0) > 2:
        return None
    key = b"V" if kind == raw.FPDF_ANNOT_WIDGET else b"Contents"
    return _string(raw.FPDFAnnot_GetStringValue, annotation, key) or None


def _string(getter: Any, *arguments: Any) -> str:
    size = getter(*arguments, None, 0)
    buffer = (ctypes.c_ushort * (size // 2))()
    getter(*arguments, buffer, size)
    return " ".join(bytes(buffer)[:-2].decode("utf-16-le", "replace").split())

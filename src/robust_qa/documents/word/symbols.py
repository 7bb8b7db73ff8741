"""Fonts that show a sign in the place of each letter."""

from robust_qa.documents.document import TICKED, UNTICKED

_SYMBOL = dict(
    enumerate(" !∀#∃%&∋()∗+,−./0123456789:;<=>?≅ΑΒΧΔΕΦΓΗΙϑΚΛΜΝΟΠΘΡΣΤΥςΩΞΨΖ[∴]⊥_", 0x20)
) | dict(enumerate("αβχδεφγηιϕκλμνοπθρστυϖωξψζ{|}∼", 0x61))
_SYMBOL |= enumerate(
    "€ϒ′≤⁄∞ƒ♣♦♥♠↔←↑→↓°±″≥×∝∂•÷≠≡≈…⏐⎯↵ℵℑℜ℘⊗⊕∅∩∪⊃⊇⊄⊂⊆∈∉∠∇®©™∏√⋅¬∧∨⇔⇐⇑⇒⇓◊〈®©™∑", 0xA0
)
_WINGDINGS = {0xFC: "✓", 0xFB: "✗"} | dict.fromkeys(b"\xfe\xfdx", TICKED)
_WINGDINGS_2 = {0x50: "✓", 0x4F: "✗"} | dict.fromkeys(b"QRSTUV", TICKED)
FONTS = {
    "Symbol": _SYMBOL,
    "Wingdings": _WINGDINGS | dict.fromkeys(b"\xa8\xa1mopqr", UNTICKED),
    "Wingdings 2": _WINGDINGS_2 | dict.fromkeys(b"\xa3\x99*05", UNTICKED),
}


def as_shown(text: str, font: str | None) -> str:
    """Word stores such a sign as its letter, or 0xF000 higher. An ornament becomes a space."""
    signs = FONTS.get(font or "", {})
    return "".join(
        signs.get(code % 256, " ") if code >> 8 == 0xF0 or (signs and code < 256) else chr(code)
        for code in map(ord, text)
    )

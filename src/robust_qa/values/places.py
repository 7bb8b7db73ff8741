"""Where a text stands in a document, in any case and punctuation."""

import re

from robust_qa.task.words import cuts_a_word, folded

Span = tuple[int, int]

_NEAR = 88  # percent of the letters that a near match has in common with the value
_FEWEST_LETTERS = 10  # in a shorter value, one other letter makes another name
_DIGITS = re.compile(r"\d+")
# A grade's sign, a number's, and a single decimal point.
_MARKS = re.compile(
    r"\b[A-Z]{1,3}\d?([-−–+#]+)\s*\Z|\A\s*([-−])(?=\d)|(?<![\d.])\d+(\.\d+)(?![.\d]*\d)", re.I
)


def marks(text: str) -> str:
    """What tells `C+` from `C-`, and `A-1.25` from `A-12.5`. Plain words have none."""
    return re.sub("[−–]", "-", "".join(map("".join, _MARKS.findall(text))))


def best_places(spellings: list[str], text: str) -> list[Span]:
    """Those of the strictest search that finds any."""
    turned = [name for name in map(given_name_first, spellings) if name]
    for find, forms in (
        (exact_places, spellings),
        (exact_places, turned),
        (unabbreviated_places, spellings),
        (near_places, spellings),
    ):
        if spans := {span for form in forms for span in find(form, text)}:
            wanted = set(map(marks, forms))
            return sorted({span for span in spans if marks(text[slice(*span)]) in wanted} or spans)
    return []


def exact_places(value: str, text: str) -> list[Span]:
    wanted = folded(value)
    if not wanted:
        return []
    letters, offsets = folded.with_offsets(text)
    spans = []
    at = letters.find(wanted)
    while at >= 0:
        start, end = int(offsets[at]), int(offsets[at + len(wanted) - 1]) + 1
        close = end - start <= 2 * len(value) + 10
        if close and not cuts_a_word(text, start, end) and folded(text[start:end]) == wanted:
            spans.append(_with_punctuation(value, text, start, end))
        at = letters.find(wanted, at + 1)
    # The number 300525 is not the date 30/05/25, unless it stands nowhere else.
    numbers = _DIGITS.findall(value)
    return [span for span in spans if _DIGITS.findall(text, *span) == numbers] or spans


def _with_punctuation(value: str, text: str, start: int, end: int) -> Span:
    kept = [index for index, character in enumerate(value) if folded(character)]
    for sign in reversed(value[: kept[0]]):
        if text.endswith(sign, 0, start):
            start -= 1
    for sign in value[kept[-1] + 1 :]:
        if text.startswith(sign, end):
            end += 1
    while text[end : end + 1] and "\u0300" <= text[end] <= "\u036f":
        end += 1
    if text.startswith(")", end) and text.count("(", start, end) > text.count(")", start, end):
        end += 1
    return start, end


def given_name_first(value: str) -> str | None:
    """`Nora Quist` for `Quist, Nora`."""
    surname, comma, given = value.partition(",")
    if not comma or _DIGITS.search(value):
        return None
    given, _, suffix = given.partition(",")
    return f"{given.strip()} {surname}{suffix}"


def unabbreviated_places(value: str, text: str) -> list[Span]:
    """Where a word that the value shortens stands in full: Incorporated for Inc., or Limited."""
    shortened = re.search(r"(?<=\s)([^\W\d_]{2,5})\.(?=\W|$)", value)
    if not shortened:
        return []
    in_full = re.compile(r"[\s,]+(" + r"[^\W\d_]*?".join(shortened[1]) + r"[^\W\d_]*)", re.I)
    before, after = value[: shortened.start()], value[shortened.end() :]
    words = {
        found[1].lower()
        for _, end in exact_places(before.rstrip(" ,"), text)
        if (found := in_full.match(text, end, end + 30))
    }
    return [span for word in words for span in exact_places(before + word + after, text)]


def near_places(value: str, text: str) -> list[Span]:
    """Where a long value stands with a slip of the pen, in the table or in the document."""
    from rapidfuzz import fuzz

    wanted = folded(value)
    letters, offsets = folded.with_offsets(text)
    if sum(map(str.isalpha, wanted)) < _FEWEST_LETTERS or len(letters) < len(wanted):
        return []
    best = fuzz.partial_ratio_alignment(wanted, letters, score_cutoff=_NEAR - 8)
    if best is None:
        return []
    # That stretch is as long as the value. The place itself may be longer or shorter.
    slack = 3 + len(wanted) // 8
    starts = range(max(best.dest_start - slack, 0), min(best.dest_start + slack, len(letters)))
    ends = range(max(best.dest_end - slack, 1), min(best.dest_end + slack, len(letters)) + 1)
    first = [at for at in starts if not cuts_a_word(text, *[int(offsets[at])] * 2)]
    last = [at for at in ends if not cuts_a_word(text, *[int(offsets[at - 1]) + 1] * 2)]
    score, start, end = max(
        ((fuzz.ratio(wanted, letters[start:end]), start, end) for start in first for end in last),
        default=(0, 0, 0),
    )
    if score < _NEAR:
        return []
    span = _with_punctuation(value, text, int(offsets[start]), int(offsets[end - 1]) + 1)
    return exact_places(text[slice(*span)], text)

"""Words that were broken at the end of a line."""

import re
from collections import Counter
from itertools import pairwise

from robust_qa.documents.document import CELL_SEPARATOR
from robust_qa.documents.reflow.lines import HYPHEN, Line

_LETTERS = re.compile(r"[^\W\d_]+")


def mend_hyphens(lines: list[Line]) -> None:
    """Whether "re-/sign" is one word or two, the rest of the document shows best."""
    text = "\n".join(line.text for line in lines).casefold()
    whole = set(_LETTERS.findall(re.sub(rf"\b\w+{HYPHEN}\n\w+", " ", text)))
    compounds = set(re.findall(r"\b(\w+)-(?=(\w+))", text))
    broken = []
    for line, after in pairwise(lines):
        if line.ending == CELL_SEPARATOR:
            continue
        end = re.search(rf"\b([^\W\d_]+)[{HYPHEN}\xad-]$", line.words[-1].text)
        if end and (rest := _LETTERS.match(after.words[0].text)):
            broken.append((line, end[1].casefold(), rest[0].casefold(), after.starts_lower_case))
        elif re.search(rf"\S[{HYPHEN}–—/-]$", line.words[-1].text) and line.ending == " ":
            line.ending = ""
    # Word processors and browsers break only at hyphens that the writer typed.
    habit = Counter(
        (head + tail in whole, (head, tail) in compounds) for _, head, tail, _ in broken
    )
    hyphenates = habit[True, False] >= habit[False, True]
    for line, head, tail, lower_case in broken:
        if line.words[-1].text.endswith("-") and line.ending == "\n":
            continue
        line.ending = ""
        unknown_parts = hyphenates and lower_case and not {head, tail} <= whole
        if (head, tail) not in compounds and (head + tail in whole or unknown_parts):
            line.words[-1] = line.words[-1]._replace(text=line.words[-1].text[:-1])

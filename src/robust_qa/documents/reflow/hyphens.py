"""Words that were broken at the end of a line."""

import re
from collections import Counter
from itertools import pairwise

from robust_qa.documents.document import CELL_SEPARATOR
from robust_qa.documents.reflow.lines import HYPHEN, Line

_LETTERS = re.compile(r"[^\W\d_]+")


def mend_hyphens(lines: list[Line]) -> None:
    """Whether "re-/sign" is one word or two, the rest of the document shows best."""
    broken = []
    for line, after in pairwise(lines):
        if line.text[-1] not in f"{HYPHEN}\xad–—/-" or line.ending == CELL_SEPARATOR:
            continue
        end = re.search(rf"\b([^\W\d_]+)[{HYPHEN}\xad-]$", line.text[-40:])
        in_paragraph = line.ending == " " or (line.text[-1] != "-" and not line.cells)
        if end and in_paragraph and (rest := _LETTERS.match(after.text)):
            broken.append((line, end[1].casefold(), rest[0].casefold(), after.starts_lower_case))
        elif line.text[-2:-1].strip() and line.ending == " ":
            line.ending = ""
    if not broken:
        return
    text = "\n".join([line.text for line in lines]).replace(f"{HYPHEN}\n", HYPHEN)
    words = " ".join(word for word in set(text.split()) if HYPHEN not in word).casefold()
    whole = set(_LETTERS.findall(words))
    # Word processors and browsers break only at hyphens that the writer typed.
    compounds = set(re.findall(r"\b(\w+)-(?=(\w+))", words))
    habit = Counter(
        (head + tail in whole, (head, tail) in compounds) for _, head, tail, _ in broken
    )
    hyphenates = habit[True, False] >= habit[False, True]
    for line, head, tail, lower_case in broken:
        line.ending = ""
        unknown_parts = hyphenates and lower_case and not {head, tail} <= whole
        if (head, tail) not in compounds and (head + tail in whole or unknown_parts):
            line.phrases[-1] = line.phrases[-1]._replace(text=line.phrases[-1].text[:-1])

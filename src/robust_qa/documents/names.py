"""Find the document that a typed name means."""

from collections import defaultdict
from collections.abc import Collection
from functools import lru_cache
from itertools import chain
from posixpath import splitext
from unicodedata import normalize

from robust_qa.errors import UserError


def match_document(typed: str, names: Collection[str]) -> str | None:
    """The name that a person meant, if any. One that could mean two is refused.

    People leave out a file's folders or ending, or put the folder that they gave in front.
    """
    if typed in names:
        return typed
    spellings = _spellings(tuple(names))
    whole, *shorter = _tails(typed)
    matches = spellings.get(whole, [])
    for tail in shorter:
        # Another folder in front is fine, but `2023/terms.pdf` is not `2024/terms.pdf`.
        depth = tail.count("/")
        matches = matches or [name for name in spellings.get(tail, []) if name.count("/") == depth]
    # `a.pdf` is that file even beside `old/a.pdf` or `a.pdf.txt`.
    matches = [name for name in matches if _tails(name)[0] == whole] or matches
    if len(matches) > 1:
        raise UserError(
            f"The document {typed!r} could be {matches[0]!r} or {matches[1]!r}; write one of these."
        )
    return matches[0] if matches else None


def unused_name(name: str, taken: Collection[str]) -> str:
    """`scan (2).pdf`, if `scan.pdf` is taken."""
    stem, suffix = splitext(name)
    numbered = (f"{stem} ({number}){suffix}" for number in range(2, len(taken) + 2))
    return next(one for one in chain([name], numbered) if one not in taken)


@lru_cache(maxsize=1)  # a table's rows are matched against the same names
def _spellings(names: tuple[str, ...]) -> dict[str, list[str]]:
    spellings = defaultdict(list)
    for name in names:
        tails = _tails(name)
        for spelling in {*tails, *(splitext(tail)[0] for tail in tails)}:
            spellings[spelling].append(name)
    return spellings


def _tails(name: str) -> list[str]:
    """`a/b.pdf` and `b.pdf`, the same for a name as typed on Windows and as stored on a Mac."""
    parts = normalize("NFC", name).strip().replace("\\", "/").casefold().split("/")
    return ["/".join(parts[first:]) for first in range(len(parts))]

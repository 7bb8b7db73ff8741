"""Compare a filled cell with the true one."""

from collections.abc import Sequence

from robust_qa.values.kind import SPELLINGS, Kind


def cell_counts(kind: Kind, wanted: Sequence[str], given: Sequence[str]) -> tuple[int, int, int]:
    """How many values are right, given and wanted. The cell is right if all three are equal."""
    accepted = {frozenset(map(kind.meaning_of_cell, value.split(SPELLINGS))) for value in wanted}
    meanings = {kind.meaning_of_cell(value) for value in given}
    found = sum(bool(spellings & meanings) for spellings in accepted)
    used = sum(any(meaning in spellings for spellings in accepted) for meaning in meanings)
    return min(found, used), len(meanings), len(accepted)

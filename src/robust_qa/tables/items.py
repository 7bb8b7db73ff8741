"""Line items: the several rows that one document has in a table."""

from collections.abc import Mapping
from dataclasses import dataclass
from typing import Literal


@dataclass(frozen=True)
class ItemShape:
    """How the user keeps line items, so that they come back that way. It holds only JSON values."""

    place: Literal["sheet", "file", "flat"]  # flat: each line repeats its document's own columns
    headings: list[str]  # all that stand there, in their order, also that of the file names
    title: str = ""  # of the sheet


@dataclass(frozen=True)
class ItemTable:
    """`rows` has each labelled document's items in the table's order, with equal ones kept.

    An empty list says that the document has none, and an empty text that the item has no such
    value. A cell that nobody knows is left out of its item.
    """

    headings: list[str]  # the items' own columns
    rows: Mapping[str, list[dict[str, str]]]  # by the document's name
    shape: ItemShape

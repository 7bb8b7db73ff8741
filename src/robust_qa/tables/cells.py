"""What a reader fills into a table: a row for each document, and a cell for each field."""

from collections.abc import Sequence
from dataclasses import dataclass

SEPARATOR = "; "  # between the values of one cell


@dataclass(frozen=True)
class Value:
    """`value` is in the form of the user's column; `text` is how the document puts it."""

    value: str
    text: str
    start: int
    end: int
    page: int | None = None
    sentence: str = ""


@dataclass(frozen=True)
class Cell:
    """`confidence` is the chance that the whole cell is right, be it empty or not."""

    document: str
    field: str
    values: tuple[Value, ...] = ()
    confidence: float = 0.0
    check: bool = True  # a person should look at it
    reason: str | None = None  # a doubt that is not in the confidence, such as a lost page
    confirmed: bool = False  # a person has decided it

    @property
    def text(self) -> str:
        return SEPARATOR.join(found.value for found in self.values)


class Row(dict[str, str]):
    """The document's name and each field's text, by heading. `cells` has the rest, by field.

    `headings` are the user's, in their order. One that has no cell is there, and blank.
    """

    def __init__(
        self, heading: str, document: str, cells: Sequence[Cell], headings: Sequence[str] = ()
    ) -> None:
        super().__init__(
            dict.fromkeys(headings if heading in headings else [heading, *headings], "")
        )
        self.update({heading: document} | {cell.field: cell.text for cell in cells})
        self.document = document
        self.cells = {cell.field: cell for cell in cells}

"""A filled table: a row for each document, and a cell for each field."""

from collections import defaultdict
from collections.abc import Collection, ItemsView, Sequence
from dataclasses import dataclass
from datetime import date

from robust_qa.values import Kind
from robust_qa.values.prose import is_prose

SEPARATOR = "; "  # between the values of one cell
CONFIRMED = "Confirmed"  # a filled table's last column; a row with `no` in it is a prediction

Typed = date | int | float | str


@dataclass(frozen=True)
class Value:
    """`value` is in the form of the user's column; `text` is how the document puts it.

    Where a value is judged or computed, `text` is its evidence, or empty if there is none.
    """

    value: str
    text: str = ""
    start: int = 0
    end: int = 0
    page: int | None = None
    sentence: str = ""
    attachment: str | None = None  # of an email or a portfolio; `page` is counted within it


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
    row: int | None = None  # of a line item, from 1 within its document
    # The likeliest single values, whether taken or not, each with its confidence.
    choices: tuple[tuple[Value, float], ...] = ()
    kind: Kind = Kind()
    is_list: bool = False  # its column may have several values in a cell

    @property
    def text(self) -> str:
        values = [found.value for found in self.values]
        return ("\n" if is_prose(SEPARATOR.join(values)) else SEPARATOR).join(values)

    @property
    def value(self) -> Typed | list[Typed] | None:
        """A date, a number, a text or None; a list if the column may have several."""
        typed = [self.kind.typed(found.value) for found in self.values]
        return typed if self.is_list else next(iter(typed), None)


class LineItems(list["Row"]):
    """A row is a dict, so `row.items()` has to stay what every library takes it for."""

    def __init__(self, row: dict[str, str], items: Sequence["Row"]) -> None:
        super().__init__(items)
        self._row = row

    def __call__(self) -> ItemsView[str, str]:
        return dict.items(self._row)


class Row(dict[str, str]):
    """The document's name and each field's text, by heading. `cells` has the rest, by field.

    `headings` are the user's, in their order. One that has no cell is there, and blank.
    `items` are the document's line items, each a row of its own. `Confirmed` comes last,
    or where a heading is None.
    """

    def __init__(
        self,
        heading: str,
        document: str,
        cells: Sequence[Cell],
        headings: Sequence[str | None] = (),
        items: Sequence["Row"] = (),
    ) -> None:
        mark = confirming_heading([*headings, *(cell.field for cell in cells)])
        names = [mark if name is None else name for name in headings]
        super().__init__(dict.fromkeys(names if heading in names else [heading, *names], ""))
        self.update({heading: document} | {cell.field: cell.text for cell in cells})
        self[mark] = "yes" if cells and all(cell.confirmed for cell in cells) else "no"
        self.document = document
        self.cells = {cell.field: cell for cell in cells}
        self.items: LineItems = LineItems(self, items)  # type: ignore[assignment]

    @classmethod
    def of(
        cls,
        heading: str,
        document: str,
        cells: Sequence[Cell],
        headings: Sequence[str | None] = (),
        item_headings: Sequence[str] = (),
    ) -> "Row":
        """From a document's own cells and those of its line items."""
        by_row = defaultdict(list)
        for cell in cells:
            by_row[cell.row or 0].append(cell)
        own = by_row.pop(0, [])
        items = [cls(heading, document, by_row[row], item_headings) for row in sorted(by_row)]
        return cls(heading, document, own, headings, items)


def confirming_heading(headings: Collection[str | None]) -> str:
    """The user may have a field of that name."""
    return f"{CONFIRMED} (row)" if CONFIRMED in headings else CONFIRMED

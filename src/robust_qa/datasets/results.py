"""Figures and tables, saved for the screen and for papers."""

from collections.abc import Sequence
from contextlib import AbstractContextManager
from pathlib import Path
from typing import TYPE_CHECKING, Any

import matplotlib.style
import pandas as pd
from kedro_datasets.matplotlib import MatplotlibDataset
from kedro_datasets.pandas import CSVDataset

from robust_qa.analysis.canvas import svg_of
from robust_qa.studies.findings.typeset import latex_table
from robust_qa.tables.cells import Row
from robust_qa.tables.items import ItemShape
from robust_qa.tables.loading import table_files
from robust_qa.tables.writing import write_table

if TYPE_CHECKING:
    from matplotlib.figure import Figure


class FigureDataset(MatplotlibDataset):
    """A PNG for kedro-viz, with a PDF and an SVG beside it. Loading gives the SVG's text."""

    def __init__(self, *, styles: Sequence[str] = (), **options: Any) -> None:
        super().__init__(**options)
        self.styles = [Path(style) for style in styles]

    def paths(self) -> list[Path]:
        return [Path(self._filepath).with_suffix(suffix) for suffix in (".png", ".pdf", ".svg")]

    def identity(self) -> list[Path]:
        """With the style files, so that an edit to one draws the figure again."""
        return [*self.paths(), *self.styles]

    def styled(self) -> AbstractContextManager:
        """Matplotlib reads some settings as a figure is built, and others as it is saved."""
        return matplotlib.style.context(self.styles, after_reset=True)

    def save(self, data: "Figure") -> None:  # type: ignore[override]
        png, pdf, svg = self.paths()
        png.parent.mkdir(parents=True, exist_ok=True)
        with self.styled():
            data.savefig(pdf, metadata={"CreationDate": None})  # so that equal figures are equal
            svg.write_text(svg_of(data), encoding="utf-8")
            super().save(data)

    def load(self) -> str:  # type: ignore[override]
        return self.paths()[2].read_text(encoding="utf-8")


class TableDataset(CSVDataset):
    """A CSV file, with the same table as LaTeX beside it."""

    # Only an empty cell is missing: a domain may well be called NA.
    DEFAULT_LOAD_ARGS: dict[str, Any] = {"keep_default_na": False, "na_values": [""]}  # noqa: RUF012

    def __init__(self, *, latex: bool = True, **options: Any) -> None:
        super().__init__(**options)
        self.latex = latex

    def paths(self) -> list[Path]:
        return [Path(self._filepath), *[Path(self._filepath).with_suffix(".tex")] * self.latex]

    def save(self, data: pd.DataFrame) -> None:
        super().save(data.map(_inert).rename(columns=_inert))
        if self.latex:
            self.paths()[1].write_text(latex_table(data), encoding="utf-8")

    def load(self) -> pd.DataFrame:
        return super().load().map(_restored).rename(columns=_restored)


class FilledTableDataset(CSVDataset):
    """Saves rows as `robust-qa answer` does, and loads the documents' own table as text."""

    DEFAULT_LOAD_ARGS: dict[str, Any] = {"dtype": str, "keep_default_na": False}  # noqa: RUF012

    def paths(self) -> list[Path]:
        return table_files([Path(self._filepath)])

    def save(self, data: list[Row]) -> None:  # type: ignore[override]
        for path in self.paths():
            path.unlink(missing_ok=True)
        fields = dict.fromkeys(field for row in data for item in row.items for field in item.cells)
        shape = ItemShape("file", ["document", *fields]) if fields else None
        write_table(data, self.paths()[0], shape)


_FORMULA_SIGNS = ("=", "+", "-", "@", "\t", "\r", "'")


def _inert(cell: Any) -> Any:
    """A spreadsheet shows this as text instead of running it."""
    return f"'{cell}" if isinstance(cell, str) and cell.startswith(_FORMULA_SIGNS) else cell


def _restored(cell: Any) -> Any:
    return cell.removeprefix("'") if isinstance(cell, str) else cell

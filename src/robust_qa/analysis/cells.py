"""Tables as text: one way to show a cell."""

from typing import Any

import pandas as pd


def cell_text(value: Any, column: str) -> str:
    if isinstance(value, str):
        return value
    if pd.isna(value):
        return "–"
    if "p" in column.replace(",", " ").split():
        return "<0.001" if value < 0.001 else f"{value:.3f}"
    return f"{value:.2f}".replace("-", "−") if isinstance(value, float) else str(value)


def text_rows(table: pd.DataFrame) -> list[list[str]]:
    columns = [str(column) for column in table.columns]
    return [list(map(cell_text, row, columns)) for row in table.itertuples(index=False)]


def is_numeric(table: pd.DataFrame) -> list[bool]:
    return [pd.api.types.is_numeric_dtype(kind) for kind in table.dtypes]

"""Tables as text: one way to show a cell, for the page and for LaTeX."""

from typing import Any

import pandas as pd

_SPECIAL = str.maketrans(
    {sign: f"\\{sign}" for sign in "&%$#_{}"}
    | {"\\": r"\textbackslash{}", "~": r"\textasciitilde{}", "^": r"\textasciicircum{}"}
    | {"<": r"\textless{}", ">": r"\textgreater{}", "[": "{[}", "−": "$-$"}
)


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


def latex_table(table: pd.DataFrame) -> str:
    """A `tabular` for the booktabs package."""

    def line(cells: list[str]) -> str:
        return " & ".join(cell.translate(_SPECIAL) for cell in cells) + r" \\"

    alignment = "".join("r" if numeric else "l" for numeric in is_numeric(table))
    head = [rf"\begin{{tabular}}{{{alignment}}}", r"\toprule", line(list(map(str, table.columns)))]
    body = [r"\midrule", *map(line, text_rows(table)), r"\bottomrule", r"\end{tabular}"]
    return "\n".join([*head, *body]) + "\n"

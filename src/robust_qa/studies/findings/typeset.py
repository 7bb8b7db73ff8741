"""Tables as a paper prints them, for the report and for LaTeX: mean ± SD, the best in bold."""

import unicodedata
from dataclasses import dataclass

import pandas as pd

from robust_qa.analysis.cells import cell_text, is_numeric

_COMPARED_WITHIN = "split", "questions", "documents"  # rows compete where these columns agree
# Sentences, and names that a row's label repeats, would run off the page. The CSV has them.
_NOT_FOR_PRINT = ["with", "without", "verdict", "in words", "the gate", "the experts"]
_SPECIAL = (
    {sign: f"\\{sign}" for sign in "&%$#_{}"}
    | {"\\": r"\textbackslash{}", "~": r"\textasciitilde{}", "^": r"\textasciicircum{}"}
    | {"<": r"\textless{}", ">": r"\textgreater{}", "|": r"\textbar{}", "[": "{[}", "*": "{*}"}
    | {"−": "$-$", "–": "--", "±": r"$\pm$", "×": r"$\times$", "≤": r"$\leq$", "≥": r"$\geq$"}
    | {"≈": r"$\approx$", "→": r"$\to$", "λ": r"$\lambda$", "Δ": r"$\Delta$", "\n": " "}
)
_GREEK = "αβγδεζηθικμνξπρστυφχψω"  # LaTeX spells these as Unicode does
_LATEX = str.maketrans(
    _SPECIAL | {sign: f"$\\{unicodedata.name(sign).split()[-1].lower()}$" for sign in _GREEK}
)
# These are booktabs' rules if the paper loads it, and plain ones if it does not.
_RULES = [rf"\providecommand{{\{name}rule}}{{\hline}}" for name in ("top", "mid", "bottom")]


@dataclass(frozen=True)
class Cell:
    text: str
    best: bool = False


@dataclass(frozen=True)
class Typeset:
    header: list[str]
    numeric: list[bool]  # by column
    rows: list[tuple[Cell, ...]]


def typeset(table: pd.DataFrame) -> Typeset:
    """A column of numbers `X` with a neighbour `X SD` is a score. The two become one column."""
    names = [str(name) for name in table.columns]
    header, numeric, columns = [], [], []
    scores = [n for n, number in zip(names, is_numeric(table), strict=True) if number]
    scores = [name for name in scores if f"{name} SD" in names]
    for (key, values), number in zip(table.items(), is_numeric(table), strict=True):
        name = str(key)
        if name.endswith(" SD") and name.removesuffix(" SD") in scores:
            continue
        if name == "split" and values.nunique() == 1:
            continue
        header.append(name)
        numeric.append(number)
        if name in scores:
            columns.append(_score_cells(table, name))
        else:
            columns.append([Cell(cell_text(value, name)) for value in values])
    return Typeset(header, numeric, list(zip(*columns, strict=True)))


def _score_cells(table: pd.DataFrame, name: str) -> list[Cell]:
    """Scores that print alike are equally the best."""
    means = table[name].map(lambda mean: round(mean, 1))
    within = [table[key] for key in _COMPARED_WITHIN if key in table]
    rivals = means.groupby(within or pd.Series(0, table.index))
    best = (means == rivals.transform("max")) & (rivals.transform("count") > 1)
    cells = []
    for mean, spread, bold in zip(means, table[f"{name} SD"], best, strict=True):
        text = "–" if pd.isna(mean) else f"{mean:.1f}"
        cells.append(Cell(text if pd.isna(spread) else f"{text} ± {spread:.1f}", bold))
    return cells


def latex_table(table: pd.DataFrame) -> str:
    """A `tabular` that needs no package."""

    def line(cells: tuple[Cell, ...]) -> str:
        texts = []
        for cell in cells:
            text = cell.text.translate(_LATEX)
            texts.append(rf"\textbf{{{text}}}" if cell.best else text)
        return " & ".join(texts) + r" \\"

    shown = typeset(table.drop(columns=_NOT_FOR_PRINT, errors="ignore"))
    alignment = "".join("r" if numeric else "l" for numeric in shown.numeric)
    head = [rf"\begin{{tabular}}{{{alignment}}}", r"\toprule", line(tuple(map(Cell, shown.header)))]
    body = [r"\midrule", *map(line, shown.rows), r"\bottomrule", r"\end{tabular}"]
    return "%\n".join([*_RULES, "\n".join([*head, *body]), ""])

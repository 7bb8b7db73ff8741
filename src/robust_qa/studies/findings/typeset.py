"""Tables as a paper prints them, for the report and for LaTeX: mean ± SD, the best in bold."""

import re
import textwrap
import unicodedata
from collections.abc import Callable
from dataclasses import dataclass

import pandas as pd
from matplotlib.mathtext import MathTextParser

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
# A table that is still wider than the line is scaled to it, where graphicx is loaded.
_OPENING = r"\begingroup\footnotesize\tabcolsep=3pt\setbox0=\hbox{"
_CLOSING = (
    r"}\leavevmode\ifdim\wd0>\linewidth\ifdefined\resizebox"
    r"\setbox0=\hbox{\resizebox{\linewidth}{!}{\box0}}\fi\fi\box0\endgroup"
)
_HEADING_WIDTH, _TEXT_WIDTH = 9, 18  # characters in a line, in LaTeX
_MATHS = re.compile(r"(\$(?=\S)[^$]+(?<=\S)\$(?!\d))")  # Pandoc's rule, which passes over prices


def lines_of(text: str, width: int, escape: Callable[[str], str]) -> list[str]:
    """Wrapped and escaped, but for formulas. Only matplotlib's subset of TeX counts as one."""
    pieces = _MATHS.split(text)
    formulas = {f"\0{n}\0": piece for n, piece in enumerate(pieces) if n % 2 and _parses(piece)}
    for stand_in, formula in formulas.items():
        text = text.replace(formula, stand_in, 1)
    lines = textwrap.wrap(text, width, break_long_words=False) or [""]
    return [re.sub("\0\\d+\0", lambda m: formulas.get(m[0], ""), escape(line)) for line in lines]


def _parses(formula: str) -> bool:
    try:
        MathTextParser("path").parse(formula)
    except ValueError:
        return False
    return not {*"%#&"} & {*formula}


def plain(text: str) -> str:
    """For a page, with the Greek letters and signs of its formulas as characters."""

    def spelled(formula: re.Match[str]) -> str:
        words = re.sub(r"\\[A-Za-z]+", lambda name: signs.get(name[0], name[0]), formula[0][1:-1])
        return words if _parses(formula[0]) else formula[0]

    signs = {latex.strip("$"): chr(sign) for sign, latex in _LATEX.items()}
    return _MATHS.sub(spelled, text)


@dataclass(frozen=True)
class Cell:
    text: str
    best: bool = False


@dataclass(frozen=True)
class Typeset:
    header: list[str]
    numeric: list[bool]  # by column
    rows: list[tuple[Cell, ...]]

    def turned(self) -> "Typeset":
        """With a row for each column."""
        header, *rows = zip(map(Cell, self.header), *self.rows, strict=True)
        return Typeset([cell.text for cell in header], [False] + [True] * len(self.rows), rows)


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
    """A `tabular` for one column of a paper, which needs no package."""
    shown = typeset(table.drop(columns=_NOT_FOR_PRINT, errors="ignore"))
    sides = ["r" if numeric else "l" for numeric in shown.numeric]

    def line(cells: tuple[Cell, ...], width: int, anchor: str) -> str:
        texts = []
        for cell, side in zip(cells, sides, strict=True):
            text, *more = lines_of(cell.text, width, lambda text: text.translate(_LATEX))
            if more:
                stacked = r" \\ ".join([text, *more])
                text = rf"\begin{{tabular}}[{anchor}]{{@{{}}{side}@{{}}}}{stacked}\end{{tabular}}"
            text = re.sub(r" \$\\pm\$ ([\d.]+)$", r"$_{\\pm\1}$", text)
            texts.append(rf"\textbf{{{text}}}" if cell.best else text)
        return " & ".join(texts) + r" \\"

    header = line(tuple(map(Cell, shown.header)), _HEADING_WIDTH, "b")
    head = [rf"\begin{{tabular}}{{{''.join(sides)}}}", r"\toprule", header, r"\midrule"]
    body = [*(line(row, _TEXT_WIDTH, "t") for row in shown.rows), r"\bottomrule", r"\end{tabular}"]
    return "%\n".join([*_RULES, _OPENING, "\n".join([*head, *body]), _CLOSING, ""])

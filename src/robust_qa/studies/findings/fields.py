"""What `robust-qa score` says of the tables that runs have filled in, with intervals.

Every measure is a ratio of two sums over documents. Kept as the counts of an F1, each gets that
F1's intervals and tests.
"""

from collections import defaultdict
from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np
import pandas as pd
from scipy.stats import binomtest

from robust_qa.analysis.scores import COUNTS, OURS, RUN_KEYS, value_f1
from robust_qa.analysis.significance import LEVEL
from robust_qa.analysis.verdicts import COLUMNS, signed, verdict_table
from robust_qa.studies.findings.tables import mean_with_interval
from robust_qa.tables.cells import Cell, Row, Value
from robust_qa.tables.grid import YES
from robust_qa.tables.reading import FieldTable
from robust_qa.tables.scoring import ITEM_CELLS, ITEM_ROWS, Tallies, score_tables
from robust_qa.task.examples import Example

_TALLIED = ["right", "given", "wanted", "cells", "cells_right", "unmarked", "unmarked_right"]


def rows_from(cells: pd.DataFrame) -> list[Row]:
    """Runs of release 0.5.0 stored no marks and no line items."""
    by_document = defaultdict(list)
    for own in cells.to_dict("records"):
        name, values = own["document"], tuple(map(Value, own["values"]))
        row = None if pd.isna(own.get("row")) else int(own["row"])
        cell = Cell(name, own["field"], values, own["confidence"], own.get("check", True), row=row)
        by_document[name].append(cell)
    return [Row.of("document", name, own) for name, own in by_document.items()]


def scored(true: FieldTable, filled: pd.DataFrame) -> tuple[pd.DataFrame, pd.DataFrame]:
    """A row for each true cell, and one for each measure and document."""
    tallies: Tallies = {}
    score_tables(true, rows_from(filled), tallies)
    counts = pd.DataFrame.from_dict(tallies, orient="index", columns=_TALLIED).fillna(0)
    cells = counts.reindex([(cell.document, cell.question) for cell in true.examples])
    cells["weight"] = _weights(true.examples, cells["cells"].notna().to_numpy())
    table = filled[: len(cells)].reset_index(drop=True)
    table[[*COUNTS, "weight"]] = cells[["right", "given", "wanted", "weight"]].to_numpy()
    table["f1"], table["exact_match"] = value_f1(table), 100 * cells["cells_right"].to_numpy()
    table.loc[table["weight"] > 0, COUNTS] = 0  # they have a measure of their own

    copied, kind = cells[cells["weight"] == 0], counts.index.get_level_values(1)
    lines, in_lines = counts[kind == ITEM_ROWS], counts[kind == ITEM_CELLS]
    ratios = {
        "F1": _f1(copied),
        "yes or no": (cells["weight"] * cells["cells_right"], cells["weight"]),
        "no check": (cells["unmarked"], cells["cells"] * ("check" in filled)),
        "of those right": (cells["unmarked_right"], cells["unmarked"]),
        "item rows": _f1(lines),
        "item cells": _f1(in_lines),
        "rows, no check": (lines["unmarked"], lines["cells"]),
        "of those rows right": (lines["unmarked_right"], lines["unmarked"]),
    }
    documents = list(dict.fromkeys(filled["document"]))
    measures = pd.concat(
        pd.DataFrame(dict(zip(COUNTS, (part, whole, whole), strict=True)))
        .groupby(level=0)
        .sum()
        .reindex(documents, fill_value=0)
        .assign(measure=measure)
        for measure, (part, whole) in ratios.items()
    )
    return table, measures.reset_index(names="passage")


def _f1(counts: pd.DataFrame) -> tuple[pd.Series, pd.Series]:
    return counts["right"], (counts["given"] + counts["wanted"]) / 2


def _weights(cells: Sequence[Example], labelled: np.ndarray) -> np.ndarray:
    """For balanced accuracy: in a column of yes and no, the two weigh alike. Elsewhere 0."""
    answers = pd.Series(["; ".join(cell.values).casefold() for cell in cells])[labelled]
    weights = np.zeros(len(cells))
    for _, column in answers.groupby(np.array([cell.question for cell in cells])[labelled]):
        if column.nunique() == 2 and sum(bool(YES.fullmatch(own)) for own in set(column)) == 1:
            weights[column.index] = 1 / column.map(column.value_counts(True)) / column.nunique()
    return weights


def cell_table(examples: Sequence[Example], cells: pd.DataFrame, **run: object) -> pd.DataFrame:
    """`run` gives the variant, seed and split."""
    table = cells.reset_index(drop=True).assign(
        **run,
        rule=OURS,
        domain=[example.domain for example in examples],
        id=[example.id for example in examples],
        passage=pd.Series([example.context for example in examples]).factorize()[0],
        text=["; ".join(values) for values in cells["values"]],
    )
    first = [*RUN_KEYS, "domain", "id", "passage", "document", "field", "text", "start", "end"]
    return table.filter([*first, "confidence", "check", *COUNTS, "weight", "f1", "exact_match"])


def measure_tables(
    counts: pd.DataFrame, variants: Sequence[str], pairs: Mapping[str, tuple[str, str]]
) -> dict[str, pd.DataFrame]:
    """Each set's measures, and each contrast's effect on them. A run with 0 of 0 is left out."""
    whole = counts.groupby(["domain", "measure", "variant", "seed"])["wanted"].transform("sum")
    levels, effects = [], []
    for (name, measure), part in counts[whole > 0].groupby(["domain", "measure"], sort=False):
        runs = {v: own for v in variants if len(own := part[part["variant"] == v])}
        for variant, own in runs.items():
            mean, spread, low, high = mean_with_interval(own)
            # Resampling knows nothing of errors that these documents happen to lack.
            size = max(round(own["wanted"].sum() / own["seed"].nunique()), 1)
            least = binomtest(round(mean / 100 * size), size).proportion_ci(method="wilson")
            bounds = np.fmin(low, 100 * least.low), np.fmax(high, 100 * least.high)
            levels.append((name, measure, variant, mean, spread, *bounds))
        tested = {label: pair for label, pair in pairs.items() if {*pair} <= runs.keys()}
        verdicts = verdict_table(runs, tested, paired=True)
        effects += [[name, measure, *row] for row in verdicts.to_numpy()]
    keys = ["set", "measure"]
    return {
        "measures": pd.DataFrame(
            levels, columns=[*keys, "variant", "mean", "mean SD", "low", "high"]
        ),
        "effects": pd.DataFrame(effects, columns=[*keys, *COLUMNS]),
    }


def side_by_side(table: pd.DataFrame) -> dict[Any, pd.DataFrame]:
    """Either of those tables in words, by set, with a column for each measure."""
    name, figure = ("trick", "gain") if "gain" in table else ("variant", "mean")
    form = signed if "gain" in table else "{:.1f}".format
    texts = [
        form(row[figure])
        + ("*" if row.get("Holm p", 1) < LEVEL else "")
        + ("" if pd.isna(row["low"]) else f" ({form(row['low'])} to {form(row['high'])})")
        for row in table.to_dict("records")
    ]
    return {
        key: own.pivot_table("text", name, "measure", aggfunc="first", sort=False).reset_index()
        for key, own in table.assign(text=texts).groupby("set", sort=False)
    }

"""Score the tables that runs have filled in, by the rule of `robust-qa score`."""

from collections.abc import Sequence

import numpy as np
import pandas as pd

from robust_qa.analysis.scores import COUNTS, OURS, RUN_KEYS, value_f1
from robust_qa.tables.scoring import column_counts
from robust_qa.task.examples import Example, Status


def cell_table(examples: Sequence[Example], filled: pd.DataFrame, **run: object) -> pd.DataFrame:
    """A row for each cell. `run` gives the variant, seed and split."""
    table = filled.reset_index(drop=True).assign(
        **run,
        rule=OURS,
        domain=[example.domain for example in examples],
        id=[example.id for example in examples],
        passage=pd.Series([example.context for example in examples]).factorize()[0],
        text=["; ".join(values) for values in filled["values"]],
    )
    counts = np.full((len(table), len(COUNTS)), np.nan)
    labelled = np.array([example.status != Status.UNLABELLED for example in examples])
    for _, column in table[labelled].groupby(["domain", "field"]):
        wanted = {examples[row].document: examples[row].values for row in column.index}
        given = dict(zip(column["document"], map(tuple, column["values"]), strict=True))
        counts[column.index] = list(column_counts(wanted, given).values())
    table[COUNTS] = counts
    table["f1"] = value_f1(table)
    table["exact_match"] = np.where(labelled, 100.0 * (np.ptp(counts, axis=1) == 0), np.nan)
    columns = ["domain", "id", "passage", "document", "field", "text", "start", "end", "confidence"]
    return table[[*RUN_KEYS, *columns, *COUNTS, "f1", "exact_match"]]

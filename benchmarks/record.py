"""Each run of a finished study with its interval, under both rules, as in docs/results.md."""

import argparse
from pathlib import Path

import numpy as np
import pandas as pd

from robust_qa.analysis.scores import COURSE, OURS, rows_of
from robust_qa.analysis.significance import Difference, difference
from robust_qa.studies.corpus.layout import find_files, read_files
from robust_qa.task.examples import TEST, VALIDATION


def repeated_ids(corpus: Path) -> set[str]:
    """Test questions that training or validation asks too, of the same passage."""
    examples = read_files(find_files(corpus, ["oodomain_train", VALIDATION, TEST], ()))
    seen = {(e.question, e.context) for e in examples if e.split != TEST}
    return {e.id for e in examples if e.split == TEST and (e.question, e.context) in seen}


def mean_with_interval(answers: pd.DataFrame, metric: str) -> Difference:
    scores = answers[metric].to_numpy(float)[None]
    groups = answers["passage"].to_numpy(), answers["domain"].to_numpy()
    return difference(scores, np.zeros_like(scores), *groups)


def cell(answers: pd.DataFrame, interval: bool = False) -> str:
    found = (mean_with_interval(answers, metric) for metric in ("f1", "exact_match"))
    return " / ".join(
        f"{own.gain:.2f} ±{own.high - own.gain:.1f}" if interval else f"{own.gain:.1f}"
        for own in found
    )


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("results", type=Path, help="data/08_reporting/<study>")
    parser.add_argument("corpus", type=Path, help="the folder that corpus.path named")
    parser.add_argument("--split", choices=[TEST, VALIDATION], default=TEST)
    options = parser.parse_args()

    answers = pd.read_parquet(options.results / "answers.parquet").dropna(subset="f1")
    if not (answers["split"] == options.split).any():
        parser.error(f"the study has not scored {options.split}; name it in `evaluate`")
    repeated = repeated_ids(options.corpus) if options.split == TEST else set()
    print("F1 / EM, ± half of a 95% interval")
    for (variant, seed), run in answers.groupby(["variant", "seed"], sort=False):
        for rule in (OURS, COURSE):
            scored = rows_of(run, split=options.split, rule=rule)
            row = {options.split: cell(scored, interval=True)}
            if repeated:
                row[f"without {len(repeated)} repeats"] = cell(scored[~scored["id"].isin(repeated)])
            row |= {str(domain): cell(own) for domain, own in scored.groupby("domain")}
            if len(validation := rows_of(run, split=VALIDATION, rule=rule)):
                row.setdefault(VALIDATION, cell(validation))
            cells = " | ".join(f"{name} {text}" for name, text in row.items())
            print(f"{variant}, seed {seed}, rule {rule}: {cells}")


if __name__ == "__main__":
    main()

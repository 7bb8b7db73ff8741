"""What was run: the runs' histories as tables."""

from collections.abc import Mapping
from typing import Any

import pandas as pd

from robust_qa.files.store.digests import described, leaves
from robust_qa.flat_settings import by_key

Training = Mapping[str, Mapping[str, Mapping[str, Any]]]  # histories, by variant and seed
_COUNTS = ["questions", "windows", "steps", "kept_step", "seconds"]
_IN_OTHER_COLUMNS = {"start", "experts", "members", "train", "select_on", "seed", "keep_weights"}


def run_table(training: Training) -> pd.DataFrame:
    rows = [
        {"variant": variant, "seed": int(seed), "steps": len(history.get("losses", [])), **history}
        for variant, runs in training.items()
        for seed, history in runs.items()
    ]
    return pd.DataFrame(rows, columns=["variant", "seed", *_COUNTS, "device"])


def loss_table(training: Training) -> pd.DataFrame:
    rows = [
        (variant, int(seed), step, loss)
        for variant, runs in training.items()
        for seed, history in runs.items()
        for step, loss in enumerate(history.get("losses", []), start=1)
    ]
    return pd.DataFrame(rows, columns=["variant", "seed", "step", "loss"])


def work_table(variants: Mapping[str, Any], runs: pd.DataFrame) -> pd.DataFrame:
    rows = []
    for name, settings in variants.items():
        keys, done = by_key(settings), runs[runs["variant"] == name]
        learns = keys.get("epochs") or keys.get("adapt")
        means = done[["questions", "steps", "seconds"]].mean().fillna(0).round().astype(int)
        unusual = [
            " ".join([".".join(path), *map(str, value if isinstance(value, list) else [value])])
            for path, value in leaves(described(settings, lambda file: file.name))
            if path[0] not in _IN_OTHER_COLUMNS
        ]
        rows.append(
            {
                "variant": name,
                "runs": max(len(done), 1),
                "from": ", ".join(keys.get("members") or keys.get("experts") or [keys["start"]]),
                "learned from": ", ".join(keys["train"] if learns else ()) or "–",
                "checkpoint chosen on": keys.get("select_on") or "–",
                "recipe": "; ".join(unusual) or "–",
                **means,
                "device": ", ".join(done["device"].dropna().unique()) or "–",
            }
        )
    return pd.DataFrame(rows)

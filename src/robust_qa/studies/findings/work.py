"""What was run: the runs' histories as tables."""

from collections.abc import Mapping
from typing import Any

import pandas as pd

from robust_qa.files.store.digests import described, leaves
from robust_qa.flat_settings import by_key
from robust_qa.studies.kinds import Finetuning

Training = Mapping[str, Mapping[str, Mapping[str, Any]]]  # histories, by variant and seed
_COUNTS = ["questions", "windows", "steps", "kept_step", "seconds"]
_OF_TABLES = ["set", "documents", "estimate", "cpu_learning", "cpu_filling"]
LIBRARIES = ["torch", "transformers"]
_IN_OTHER_COLUMNS = {"start", "experts", "members", "train", "select_on", "seed", "keep_weights"}


def run_table(training: Training) -> pd.DataFrame:
    rows = []
    for variant, runs in training.items():
        for run, history in runs.items():
            seed, _, name = run.partition("-")
            known = {"variant": variant, "seed": int(seed), "steps": len(history.get("losses", []))}
            rows.append(known | ({"set": name} if name else {}) | dict(history))
    more = [key for key in _OF_TABLES if any(key in row for row in rows)]
    return pd.DataFrame(rows, columns=["variant", "seed", *_COUNTS, "device", *LIBRARIES, *more])


def loss_table(training: Training) -> pd.DataFrame:
    rows = [
        (variant, int(seed), step, loss)
        for variant, runs in training.items()
        for seed, history in runs.items()
        for step, loss in enumerate(history.get("losses", []), start=1)
    ]
    return pd.DataFrame(rows, columns=["variant", "seed", "step", "loss"])


def validation_table(training: Training) -> pd.DataFrame:
    rows = [
        (variant, int(seed), int(step), f1)
        for variant, runs in training.items()
        for seed, history in runs.items()
        for step, f1 in history.get("selection_f1", {}).items()
    ]
    return pd.DataFrame(rows, columns=["variant", "seed", "step", "f1"])


def _recipe(settings: Any) -> list[str]:
    """What differs from the keys' own defaults."""
    return [
        " ".join([".".join(path), *map(str, value if isinstance(value, list) else [value])])
        for path, value in leaves(described(settings, lambda file: file.name))
        if path[0] not in _IN_OTHER_COLUMNS
    ]


def shared_recipe(variants: Mapping[str, Any]) -> list[str]:
    first, *others = (_recipe(own) for own in variants.values() if isinstance(own, Finetuning))
    return [setting for setting in first if all(setting in other for other in others)]


def work_table(
    variants: Mapping[str, Any], runs: pd.DataFrame, titles: Mapping[str, str]
) -> pd.DataFrame:
    rows, shared = [], shared_recipe(variants)
    for name, settings in variants.items():
        keys, done = by_key(settings), runs[runs["variant"] == name]
        learns = keys.get("epochs") or keys.get("adapt")
        means = done[["questions", "steps", "seconds"]].mean().fillna(0).round().astype(int)
        stated = shared if isinstance(settings, Finetuning) else []
        own = [setting for setting in _recipe(settings) if setting not in stated]
        rows.append(
            {
                "variant": name if titles[name] == name else f"{titles[name]} ({name})",
                "runs": max(len(done), 1),
                "from": ", ".join(keys.get("members") or keys.get("experts") or [keys["start"]]),
                "learned from": ", ".join(keys["train"] if learns else ()) or "–",
                "checkpoint chosen on": keys.get("select_on") or "–",
                "recipe": "; ".join(own) or "–",
                **means,
                "device": ", ".join(done["device"].dropna().unique()) or "–",
            }
        )
    return pd.DataFrame(rows)

"""What was run: the runs' histories as tables."""

from collections.abc import Mapping
from dataclasses import fields, is_dataclass
from typing import Any

import pandas as pd

from robust_qa.study.recipe import Recipe

Training = Mapping[str, Mapping[str, Mapping[str, Any]]]  # histories, by variant and seed
_COUNTS = ["questions", "windows", "steps", "kept_step", "seconds"]
_OWN_COLUMNS = {"start", "experts", "members", "train", "select_on", "seed", "keep_weights"}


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


def work_table(recipes: Mapping[str, Any], runs: pd.DataFrame) -> pd.DataFrame:
    rows = []
    for name, recipe in recipes.items():
        own = runs[runs["variant"] == name]
        parents = getattr(recipe, "members", None) or getattr(recipe, "experts", None)
        trains = not isinstance(recipe, Recipe) or recipe.learns
        learned = ", ".join(getattr(recipe, "train", ()) if trains else ())
        means = own[["questions", "steps", "seconds"]].mean().fillna(0).round().astype(int)
        rows.append(
            {
                "variant": name,
                "runs": max(len(own), 1),
                "from": ", ".join(parents or [recipe.start]),
                "learned from": learned or "–",
                "checkpoint chosen on": getattr(recipe, "select_on", None) or "–",
                "recipe": "; ".join(_unusual(recipe)) or "–",
                **means,
                "device": ", ".join(own["device"].dropna().unique()) or "–",
            }
        )
    return pd.DataFrame(rows)


def _unusual(recipe: Any, prefix: str = "") -> list[str]:
    found = []
    for field in fields(recipe):
        value = getattr(recipe, field.name)
        if is_dataclass(value):
            found += _unusual(value, f"{field.name}.")
        elif isinstance(value, dict):
            found += [f"{prefix}{field.name}.{key} {own:g}" for key, own in value.items()]
        elif value != field.default and field.name not in _OWN_COLUMNS:
            text = " ".join(map(str, value)) if isinstance(value, tuple) else str(value).lower()
            found.append(f"{prefix}{field.name} {text}")
    return found

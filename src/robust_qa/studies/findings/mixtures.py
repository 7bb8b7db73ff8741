"""When a mixture disappoints, was it the gate or the experts?"""

import math
from collections.abc import Mapping, Sequence

import numpy as np
import pandas as pd

from robust_qa.analysis.scores import answer_table, f1_by_seed
from robust_qa.analysis.significance import LEVEL, Difference, difference, holm
from robust_qa.analysis.verdicts import gain_in_words
from robust_qa.studies.mixing import mix
from robust_qa.task.examples import Example
from robust_qa.task.settings import Decoding
from robust_qa.task.spans import best_spans
from robust_qa.task.windows import Windows


def diagnosis_table(
    examples: Sequence[Example],
    windows: Windows,
    experts: np.ndarray,
    weights: np.ndarray,
    decoding: Decoding,
) -> pd.DataFrame:
    """For each labelled question: F1 under the gate, under equal weights and from each expert."""
    members = list(experts)
    systems = {"gate": mix(windows, members, weights), "uniform": mix(windows, members)}
    systems |= {f"expert {index}": logits for index, logits in enumerate(members)}
    spans = {name: best_spans(examples, windows, systems[name], decoding) for name in systems}
    tables = {name: answer_table(examples, spans[name]) for name in systems}
    columns = {name: table["f1"] for name, table in tables.items()}
    columns |= {f"weight {index}": weight for index, weight in enumerate(weights.T)}
    return tables["gate"][["domain", "id", "passage"]].assign(**columns).dropna(subset="gate")


def mixture_table(
    diagnoses: Mapping[str, pd.DataFrame], control: pd.DataFrame | None
) -> pd.DataFrame:
    """`control` holds one model's labelled answers over several seeds.

    The oracle of any few models beats each of them, so experts have specialised only if their
    oracle gains more than the oracle of as many seeds does.
    """
    rows, gates, headrooms = [], [], []
    for name, diagnosis in diagnoses.items():
        runs = diagnosis["seed"].nunique()
        questions = diagnosis.iloc[: len(diagnosis) // runs]
        groups = questions["passage"].to_numpy(), questions["domain"].to_numpy()
        experts, weights = (diagnosis.filter(like=f"{k} ").to_numpy() for k in ("expert", "weight"))
        gate, uniform = (diagnosis[key].to_numpy().reshape(runs, -1) for key in ("gate", "uniform"))
        gates.append(difference(gate - uniform, np.zeros_like(gate[:1]), *groups))

        seeds = f1_by_seed(control)[: experts.shape[1]] if control is not None else np.empty((0, 0))
        controlled = len(seeds) == experts.shape[1]
        headroom = _headroom(experts.T).reshape(runs, -1)
        headrooms.append(
            difference(headroom, _headroom(seeds)[None], *groups) if controlled else None
        )
        rows.append(
            {
                "mixture": name,
                "F1": gate.mean(),
                "uniform": uniform.mean(),
                "best expert": experts.mean(axis=0).max(),
                "oracle": experts.max(axis=1).mean(),
                "best seed": seeds.mean(axis=1).max() if controlled else math.nan,
                "oracle of seeds": seeds.max(axis=0).mean() if controlled else math.nan,
                "largest weight": weights.max(axis=1).mean(),
                "mean weights": " / ".join(f"{weight:.2f}" for weight in weights.mean(axis=0)),
            }
        )
    gate_p = holm([found.p for found in gates])
    expert_p = holm([found.p if found else math.nan for found in headrooms])
    return pd.DataFrame(rows).assign(
        **{
            "the gate": list(map(_gate_words, gates, gate_p)),
            "the experts": list(map(_expert_words, headrooms, expert_p)),
        }
    )


def _headroom(f1: np.ndarray) -> np.ndarray:
    """The oracle's gain on each question over the best of [models, questions].

    Over their mean, one broken expert would pass for specialisation.
    """
    return f1.max(axis=0) - f1[f1.mean(axis=1).argmax()]


def _gate_words(found: Difference, p: float) -> str:
    if math.isnan(p):
        return "This gate scores as equal weights do."
    verdict = ("beats" if found.gain > 0 else "loses to") if p < LEVEL else "cannot be told from"
    return (
        f"This gate {verdict} equal weights ({gain_in_words(found.gain, found.low, found.high)})."
    )


def _expert_words(found: Difference | None, p: float) -> str:
    if found is None:
        return "To judge the experts, name a seed_control with as many seeds as there are experts."
    size = gain_in_words(found.gain, found.low, found.high)
    if not p < LEVEL:
        return (
            f"These experts give a gate no clearly greater choice than seeds of one model ({size})."
        )
    more = "more" if found.gain > 0 else "less"
    return f"These experts give a gate {more} to choose from than seeds of one model do ({size})."

"""A task that a tiny model learns in seconds: the answer is Oslo, where the passage names it."""

from dataclasses import replace

import pandas as pd

from robust_qa.finetuning.settings import Adaptation, Validation

# A rate at which a tiny model learns within a few epochs. Its random start is worth little.
EAGER_KEYS = {"learning_rate": 3e-2, "epochs": 4}
EAGER = Adaptation(
    recipe=replace(Adaptation().recipe, **EAGER_KEYS),
    validation=Validation(blends=(1.0,)),
)


def crates(count, blank="none"):
    rows = []
    for n in range(count):
        town = "Oslo" if n % 4 else "somewhere"
        passage = f"{'Well, ' * (n % 7)}crate {n} went to {town} by train."
        answer = town if n % 4 else blank
        rows.append({"Question": f"Where is crate {n}?", "Passage": passage, "Answer": answer})
    return pd.DataFrame(rows)

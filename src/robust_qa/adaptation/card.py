"""The model card of an adapted model. It holds none of the user's text and none of their paths."""

import hashlib
import logging
from collections.abc import Mapping
from pathlib import Path
from typing import Any

from robust_qa.model.training.recipe import Recipe

log = logging.getLogger(__name__)

CARD, _BESIDE_THEIRS, _SEAL = "README.md", "README.robust-qa.md", "\n<!-- robust-qa: "


def model_card(choice: Mapping[str, Any], recipe: Recipe | None) -> str:
    start, settings = choice["start"], choice["settings"]
    local = Path(start).expanduser().is_dir()
    origin = "a local model" if local else f"`{start}`"
    base = "" if local else f"base_model: {start}\n"
    training = recipe and (
        f"\nFinetuning ran for {recipe.epochs} epochs at batch {recipe.batch_size} and a learning "
        f"rate of {recipe.learning_rate:g}."
    )
    return f"""\
---
library_name: transformers
pipeline_tag: question-answering
{base}---

# An extractive reader, adapted with robust-qa

Adapted from {origin}, whose licence and limits apply, on {choice["questions"]} labelled questions.
{choice["summary"]}

The estimate comes from cross-validation and holds for text like that of those questions.\
{training or ""}

```python
from robust_qa import Reader

Reader.load("this/folder").answer(question, context, top_k=3)
```

`AutoModelForQuestionAnswering` loads the weights too. `robust_qa.json` holds what it does not
apply: windows of {settings["windows"]["length"]} tokens, answers of up to \
{settings["decoding"]["longest_answer"]} tokens, how spans are ranked,
how much of a passage is read and how often, the calibration of confidence, and when to abstain.
"""


def write_card(card: str, draft: Path, folder: Path) -> None:
    """Into the draft that will replace `folder`. A checksum tells our card from an edited one."""
    (draft / CARD).unlink(missing_ok=True)
    name, old = CARD, folder / CARD
    if old.exists() and (text := old.read_bytes()) != _sealed(text.rpartition(_SEAL.encode())[0]):
        log.warning("%s may hold your edits, so the new card is %s.", old, name := _BESIDE_THEIRS)
    (draft / name).write_bytes(_sealed(card.encode()))


def _sealed(text: bytes) -> bytes:
    return text + f"{_SEAL}{hashlib.sha256(text).hexdigest()[:12]} -->\n".encode()

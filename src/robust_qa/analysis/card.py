"""The model card of an adapted model. It holds none of the user's text and none of their paths."""

from collections.abc import Mapping
from pathlib import Path
from typing import Any

from robust_qa.study.recipe import Recipe


def model_card(choice: Mapping[str, Any], recipe: Recipe) -> str:
    local = Path(recipe.start).expanduser().is_dir()
    origin = "a local model" if local else f"`{recipe.start}`"
    base = "" if local else f"base_model: {recipe.start}\n"
    settings = choice["settings"]
    return f"""\
---
library_name: transformers
pipeline_tag: question-answering
{base}---

# An extractive reader, adapted with robust-qa

Adapted from {origin}, whose licence and limits apply, on {choice["questions"]} labelled questions.
{choice["summary"]}

The estimate comes from cross-validation and holds for text like that of those questions.
Finetuning, where it was kept, ran for {recipe.epochs} epochs at batch {recipe.batch_size} and a
learning rate of {recipe.learning_rate:g}.

```python
from robust_qa import Reader

Reader.load("this/folder").answer(question, context, top_k=3)
```

`AutoModelForQuestionAnswering` loads the weights too. `robust_qa.json` holds what it does not
apply: windows of {settings["windows"]["length"]} tokens, answers of up to \
{settings["decoding"]["longest_answer"]} tokens, how spans are ranked,
how much of a passage is read and how often, the calibration of confidence, and when to abstain.
"""

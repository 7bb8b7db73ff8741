"""The model card of an adapted model. It holds none of the user's text and none of their paths."""

import logging
from collections.abc import Mapping
from pathlib import Path
from typing import Any

from robust_qa.files.digests import text_digest
from robust_qa.model.settings import ReaderSettings

log = logging.getLogger(__name__)

CARD, _BESIDE_THEIRS, _SEAL = "README.md", "README.robust-qa.md", "\n<!-- robust-qa: "
_TITLE, _EARLIER = "# An extractive reader, adapted with robust-qa", "README.earlier.md"
_WITHOUT_READER = """\
{title}

It fills in a table, and holds no neural reader. {summary}

```python
from robust_qa import Reader

Reader.load("this/folder").extract("documents/")
```
"""


def model_card(choice: Mapping[str, Any], settings: ReaderSettings) -> str:
    if not (start := choice["start"]):
        return _WITHOUT_READER.format(title=_TITLE, summary=choice["summary"])
    local = Path(start).expanduser().is_dir()
    origin = "a local model" if local else f"`{start}`"
    base = "" if local else f"base_model: {start}\n"
    call = 'extract("documents/")' if "fields" in choice else "answer(question, context, top_k=3)"
    return f"""\
---
library_name: transformers
pipeline_tag: question-answering
{base}---

{_TITLE}

Adapted from {origin}, whose licence and limits apply, on {choice["questions"]} labelled questions.
{choice["summary"]}

The estimate comes from cross-validation, and holds for text like that of those questions.

```python
from robust_qa import Reader

Reader.load("this/folder").{call}
```

`AutoModelForQuestionAnswering` loads the weights too, but nothing else in this folder: windows of \
{settings.windows.length} tokens, how much of a passage is read, how spans are ranked, the
calibration of confidence, and when to abstain.
"""


def write_card(card: str, draft: Path, folder: Path) -> None:
    """Into the draft that will replace `folder`. A checksum tells our card from an edited one."""
    (draft / CARD).unlink(missing_ok=True)
    name, old = CARD, folder / CARD
    text = old.read_bytes() if old.exists() else _sealed(b"")
    if _TITLE.encode() in text and _SEAL.encode() not in text:
        # Before 0.4.0 cards had no checksum. Its figures are an earlier model's, edited or not.
        (draft / _EARLIER).write_bytes(text)
    elif text != _sealed(text.rpartition(_SEAL.encode())[0]):
        name = _BESIDE_THEIRS
        log.warning("%s may hold your edits, so the new card is %s.", old, name)
    (draft / name).write_bytes(_sealed(card.encode()))


def _sealed(text: bytes) -> bytes:
    return text + f"{_SEAL}{text_digest(text)[:12]} -->\n".encode()

"""Extra training copies in which a masked language model has replaced words, through nlpaug."""

import random
import sys
from collections.abc import Sequence
from functools import lru_cache, partial
from pathlib import Path
from typing import Any

from robust_qa.studies.corpus.augment import (
    FIXED,
    TOKEN,
    Slot,
    Text,
    reworded_copies,
    words_to_change,
)
from robust_qa.task.examples import Example, encodable

_AROUND = 80  # characters that the model sees on each side of a word
_PROPOSALS = 5


def masked_lm_copies(
    examples: Sequence[Example], copies: int, share: float, seed: int, model: Path
) -> list[Example]:
    """As `synonym_copies`, but the new word need only fit its place, so a meaning may change."""
    from nlpaug.model.lang_models import FmTransformers
    from transformers import AutoConfig

    kind = "roberta" if "roberta" in AutoConfig.from_pretrained(model).model_type else "bert"
    # It starts a process for each of its batches, so a text's words all go into one.
    filler = FmTransformers(str(model), kind, _PROPOSALS, "cpu", batch_size=sys.maxsize)
    return reworded_copies(examples, copies, seed, _analyse, partial(_draw, filler, share=share))


@lru_cache(maxsize=4096)
def _analyse(text: str) -> Text:
    matches = list(TOKEN.finditer(text))
    before = ["", *(match[0].lower() for match in matches)]
    slots = [
        Slot(match.start(), match[0])
        for previous, match in zip(before, matches, strict=False)
        # After a number comes its unit, and after "a" or "an" a word that must agree with it.
        if _is_content_word(match[0]) and previous not in ("a", "an") and not previous[:1].isdigit()
    ]
    return Text.of(text, [match[0] for match in matches], slots)


def _is_content_word(word: str) -> bool:
    from textblob.en import parser

    if not (word.isalpha() and word.islower() and len(word) > 2) or word in FIXED:
        return False
    return parser.find_tags([word])[0][1].startswith(("NN", "VB", "JJ", "RB"))


def _draw(filler: Any, text: Text, share: float) -> dict[Slot, str]:
    slots = random.sample(text.slots, min(words_to_change(text, share), len(text.slots)))
    mask, whole = filler.get_tokenizer().mask_token, encodable(text.text)
    masked = [
        mask.join(
            part.replace(mask, "")
            for part in (
                whole[max(slot.start - _AROUND, 0) : slot.start],
                whole[slot.end :][:_AROUND],
            )
        )
        for slot in slots
    ]
    changes = {}
    for slot, proposals in zip(slots, filler.predict(masked), strict=True):
        words = [word for word in map(str.strip, proposals) if word != slot.word]
        if fitting := [word for word in words if _is_content_word(word)]:
            changes[slot] = random.choice(fitting)
    return changes

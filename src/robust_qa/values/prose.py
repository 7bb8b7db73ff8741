"""Tell a whole clause, whose semicolons are its own, from a list of values."""

import re

_FEWEST_WORDS = 15  # in one stretch; fewer will do for a sentence in small letters


def is_prose(text: str) -> bool:
    if ";" not in text:
        return False
    longest = max(len(stretch.split()) for stretch in re.split(r";| \| ", text))
    small = sum(word.islower() for word in text.split())
    is_sentence = text[0].isupper() and text[-1] in ".!?" and 3 * small > 2 * len(text.split())
    return longest >= (6 if is_sentence else _FEWEST_WORDS)

"""Which slices of a passage can be an answer. Tokens are often smaller than words."""

import re
import unicodedata

# Thai, Lao, Tibetan, Myanmar, Khmer, Japanese and Chinese put no spaces between words, and Korean
# none before its particles, so an answer may end at any of their characters.
_UNSPACED = "\u0e00-\u11ff\u1780-\u17ff\u2e80-\ud7ff\uf900-\ufaff\uff66-\uffdc\U00020000-\U0003ffff"
_MARKS = "\u0300-\u036f\u0900-\u0963\u0980-\u0dff"  # accents and Indic vowel signs, which \w omits
_LETTER = rf"(?:[^\W\d_{_UNSPACED}]|[{_MARKS}])"
_INSIDE = re.compile(
    rf"(?<={_LETTER}){_LETTER}"
    r"|(?<=\d)[.,]?\d"  # 76|5 and 76|.5
    r"|(?<=\d[.,])\d"  # 76.|5
)


def cuts_a_word(context: str, start: int, end: int) -> bool:
    """Or a number. Between a digit and a letter, as in 5kg, a cut is allowed."""
    return bool(_INSIDE.match(context, start) or _INSIDE.match(context, end))


def is_punctuation(text: str) -> bool:
    return all(unicodedata.category(sign).startswith("P") or sign.isspace() for sign in set(text))

"""Tell a whole clause, whose semicolons are its own, from a list of values."""

_FEWEST_WORDS = 15  # between two semicolons
_FEWEST_IN_A_SENTENCE = 6  # which has mostly small letters, and a capital and a full stop


def is_prose(text: str) -> bool:
    if ";" not in text or " | " in text:
        return False
    words, opens, ends = text.split(), not text[0].islower(), text[-1] in ".!?"
    is_sentence = opens and ends and 3 * sum(map(str.islower, words)) > 2 * len(words)
    longest = max(len(stretch.split()) for stretch in text.split(";"))
    return (opens or ends) and longest >= (_FEWEST_IN_A_SENTENCE if is_sentence else _FEWEST_WORDS)

"""Extra training copies with their labels kept; by default, nlpaug puts in WordNet synonyms."""

import random
import re
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass, replace
from functools import lru_cache, partial
from typing import Any

from tqdm import tqdm

from robust_qa.errors import UserError
from robust_qa.studies.corpus import wordnet
from robust_qa.task.examples import NOWHERE, Answer, Example

# A word with all that clings to it (didn't, well-known, 3.5, a@b.org), or one punctuation mark.
TOKEN = re.compile(r"\w[\w\u0300-\u036f]*(?:[-'’./@&]+\w[\w\u0300-\u036f]*)*|\S")

# The tagger sets most function words and numbers apart, but not these, nor units of time.
_FIXED_WORDS = """
    be am is are was were been being have has had having do does did done doing going
    not no never none nothing nobody nowhere neither nor hardly scarcely barely rarely seldom
    who whom whose what which when where why how many much
    zero one two three four five six seven eight nine ten eleven twelve thirteen fourteen fifteen
    sixteen seventeen eighteen nineteen twenty thirty forty fifty sixty seventy eighty ninety
    hundred thousand million billion trillion dozen half halves quarter percent pair couple
    first second third fourth fifth sixth seventh eighth ninth tenth eleventh twelfth last next
    once twice thrice single double triple time minute hour day week month year decade century
    so too also very just only even still yet then there here now ever else however thus therefore
    as about up down out off over away back well rather quite such same other own
    more most less least few several someone somebody something anyone anything everyone everything
"""
FIXED = frozenset(word + plural for word in _FIXED_WORDS.split() for plural in ("", "s"))
_CLOSE = 2  # synonyms up to this distance are equally welcome


@dataclass(frozen=True, slots=True)
class Slot:
    """A word that may change, and what may stand in its place."""

    start: int
    word: str
    synonyms: tuple[str, ...] = ()
    distance: int = 0

    @property
    def end(self) -> int:
        return self.start + len(self.word)


@dataclass(frozen=True, slots=True)
class Text:
    text: str
    word_count: int
    slots: tuple[Slot, ...]
    capitalised: frozenset[str]  # in lower case

    @classmethod
    def of(cls, text: str, tokens: Sequence[str], slots: Sequence[Slot]) -> "Text":
        capitalised = frozenset(token.lower() for token in tokens if token[0].isupper())
        return cls(text, sum(token[0].isalnum() for token in tokens), tuple(slots), capitalised)


def synonym_copies(
    examples: Sequence[Example], copies: int, share: float, seed: int
) -> list[Example]:
    """The extra copies of each trainable example, with `share` of their words replaced.

    Answers, names, numbers, function words and spacing stay, so a text may have too few words
    that can change. A copy depends on the seed, its example and its number alone.
    """
    draw = partial(_draw, _slot_augmenter(), share=share)
    return reworded_copies(examples, copies, seed, _analyse, draw)


def reworded_copies(
    examples: Sequence[Example],
    copies: int,
    seed: int,
    analyse: Callable[[str], Text],
    draw: Callable[[Text], dict[Slot, str]],
) -> list[Example]:
    open_to_change = lru_cache(maxsize=1)(partial(_open_to_change, analyse=analyse))

    def reword(example: Example) -> Example:
        in_question, in_passage = map(draw, open_to_change(example))
        return replace(
            example,
            question=_splice(example.question, in_question),
            context=_splice(example.context, in_passage),
            answers=tuple(_moved(answer, in_passage) for answer in example.answers),
        )

    return changed_copies(examples, copies, seed, reword)


def changed_copies(
    examples: Sequence[Example], copies: int, seed: int, change: Callable[[Example], Example]
) -> list[Example]:
    """`change` may draw from the global `random`, which is seeded anew for each copy."""
    trainable, made = [example for example in examples if example.trainable], []
    with _global_random_restored():
        for example in tqdm(trainable, desc="Augmenting", unit="question", disable=None):
            for number in range(1, copies + 1):
                # A string seeds through SHA-512, whatever PYTHONHASHSEED is.
                random.seed(ascii((seed, example.id, example.question, number)))
                made.append(copy := replace(change(example), id=f"{example.id}~{number}"))
                located = (answer for answer in copy.answers if answer.start != NOWHERE)
                if any(copy.context[a.start : a.end] != a.text for a in located):
                    raise UserError(
                        f"In the copy {copy.id}, an answer is no longer at its offset; "
                        "have the augmenter move `start` with the text."
                    )
    return made


@contextmanager
def _global_random_restored() -> Iterator[None]:
    """nlpaug takes no generator: it draws from the global one."""
    state = random.getstate()
    try:
        yield
    finally:
        random.setstate(state)


def _slot_augmenter() -> Any:
    """nlpaug's SynonymAug, on our words and our view of WordNet.

    Its own tokenizer respaces the text, and its own dictionary downloads data, ignores inflection
    and takes the rarest sense as readily as the commonest.
    """
    from nlpaug.augmenter.word import SynonymAug

    class SlotDictionary:
        """A token is a slot's position, since the same word has other synonyms elsewhere."""

        slots: Sequence[Slot] = ()

        def pos_tag(self, tokens: list[str]) -> list[tuple[str, str]]:
            return [(token, "") for token in tokens]  # the slots have taken the tags into account

        def predict(self, token: str) -> tuple[str, ...]:
            return self.slots[int(token)].synonyms

    class SlotAugmenter(SynonymAug):
        @classmethod
        def get_model(cls, *_: object) -> SlotDictionary:
            return SlotDictionary()

        def choose(self, slots: Sequence[Slot], count: int) -> dict[Slot, str]:
            self.model.slots = slots
            self.aug_min = self.aug_max = count
            tokens = self.substitute(" ".join(map(str, range(len(slots)))))
            return {slot: new for slot, new in zip(slots, tokens, strict=True) if new.isalpha()}

    return SlotAugmenter(aug_src="wordnet", tokenizer=str.split, reverse_tokenizer=list)


def words_to_change(text: Text, share: float) -> int:
    """Rounding at random keeps the share true of short questions: 5% of 8 words is not one word."""
    return int(share * text.word_count + random.random())


def _draw(augmenter: Any, text: Text, share: float) -> dict[Slot, str]:
    """Replace words with close synonyms first: they run out at about an eighth of a passage."""
    wanted = words_to_change(text, share)
    changes: dict[Slot, str] = {}
    for distance in sorted({slot.distance for slot in text.slots}):
        if len(changes) < wanted:
            slots = [slot for slot in text.slots if slot.distance == distance]
            changes |= augmenter.choose(slots, wanted - len(changes))
    return changes


def _splice(text: str, changes: dict[Slot, str]) -> str:
    pieces, done = [], 0
    for slot in sorted(changes, key=lambda slot: slot.start):
        pieces += [text[done : slot.start], changes[slot]]
        done = slot.end
    return "".join(pieces) + text[done:]


def _moved(answer: Answer, changes: dict[Slot, str]) -> Answer:
    shift = sum(len(new) - len(old.word) for old, new in changes.items() if old.end <= answer.start)
    return replace(answer, start=answer.start + shift)


def _open_to_change(example: Example, analyse: Callable[[str], Text]) -> tuple[Text, Text]:
    """The question and the passage, without the slots that this example needs as they are."""
    question, passage = analyse(example.question), analyse(example.context)
    # An answer's words stay everywhere, so that its other occurrences remain answers.
    kept = {word for answer in example.answers for word in TOKEN.findall(answer.text.lower())}
    spans = {(answer.start, answer.end) for answer in example.answers if answer.start != NOWHERE}
    in_passage = tuple(
        slot
        for slot in passage.slots
        if slot.word not in kept
        and not any(slot.start < end and start < slot.end for start, end in spans)
    )
    # Questions are often typed in lower case; the passage shows which of their words are names.
    in_question = tuple(
        slot
        for slot in question.slots
        if slot.word not in kept and slot.word not in passage.capitalised
    )
    return replace(question, slots=in_question), replace(passage, slots=in_passage)


@lru_cache(maxsize=4096)  # questions share passages
def _analyse(text: str) -> Text:
    """Find the words that may change. No capitalised word does: any of them may be a name."""
    from textblob.en import parser

    matches = list(TOKEN.finditer(text))
    words = [match[0] for match in matches]
    tagged = [("", ""), *((word.lower(), tag) for word, tag in parser.find_tags(words)), ("", "")]
    slots = []
    for position, match in enumerate(matches):
        if match[0].isalpha() and match[0].islower():
            before, (word, tag), after = tagged[position : position + 3]
            if synonyms := _synonyms_between(before, word, tag, after):
                distance = max(_CLOSE, wordnet.synonyms(word, tag).distance)
                slots.append(Slot(match.start(), word, synonyms, distance))
    return Text.of(text, words, slots)


def _synonyms_between(
    before: tuple[str, str], word: str, tag: str, after: tuple[str, str]
) -> tuple[str, ...]:
    """The synonyms of `word` that fit between two neighbours, each a word and its tag."""
    if word in FIXED or len(word) < 3 or before[1] == "CD":  # after a number comes its unit
        return ()
    found = wordnet.synonyms(word, tag).words
    if not found or _is_doubtful(word, tag, before[1], after[1]):
        return ()
    if wordnet.is_set_phrase(before[0], word) or wordnet.is_set_phrase(word, after[0]):
        return ()
    if before[0] in ("a", "an"):
        found = tuple(synonym for synonym in found if _article(synonym) == before[0])
    return tuple(synonym for synonym in found if synonym not in FIXED)


def _is_doubtful(word: str, tag: str, tag_before: str, tag_after: str) -> bool:
    """The tagger gives each word its commonest tag, which is wrong in `the run` and `to plan`."""
    if tag in ("VB", "VBP", "VBZ", "VBG"):
        return tag_before in ("DT", "PRP$", "JJ") or (tag_before == "IN" and tag != "VBG")
    if tag.startswith("NN"):
        verb_expected = tag_before in ("TO", "MD", "PRP", "WP") or tag_after in ("DT", "PRP$")
        return verb_expected and wordnet.can_be(word, "v")
    return False


def _article(word: str) -> str:
    """The indefinite article that `word` takes, or "" where its spelling does not tell."""
    if re.match("u|eu|one|ho[nu]|heir", word):
        return ""
    return "an" if word[0] in "aeio" else "a"

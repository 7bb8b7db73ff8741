"""All fields of a model: how they are stored, and how they fill a document's cells."""

import dataclasses
import json
import zipfile
from collections.abc import Sequence
from dataclasses import asdict, dataclass, replace
from pathlib import Path
from typing import Any

import numpy as np
from tokenizers import Tokenizer

from robust_qa.errors import UserError
from robust_qa.fields.copied.deciding import Decision, Shortlist
from robust_qa.fields.copied.field import Field, Judge, Ranked, Text
from robust_qa.fields.copied.linear import TABLE
from robust_qa.fields.copied.reading import Splice, reader_scores, windows_of
from robust_qa.questions.steps import Predict
from robust_qa.task.settings import Windowing
from robust_qa.values import Kind, stored_kind

DESCRIPTION, WEIGHTS, FORMAT = "fields.json", "fields.npz", 1
SURE = 0.97  # a confidence by the words alone, from which on the reader is not asked
_TABLES = "search", "ranker"


@dataclass(frozen=True)
class Found:
    """A cell, as spans of its document."""

    shortlist: Shortlist
    decision: Decision
    judge: Judge
    unfamiliar: bool = False  # the document is unlike those that the confidence was fitted to

    @classmethod
    def of(cls, field: Field, shortlist: Shortlist, judge: Judge) -> "Found":
        return cls(shortlist, field.decide(shortlist, judge), judge)

    @property
    def confidence(self) -> float:
        confidence = self.judge.confidence(self.decision.probability)
        return min(confidence, 0.5) if self.unfamiliar else confidence

    @property
    def places(self) -> list[tuple[int, int]]:
        """In the order of the document."""
        return sorted(map(tuple, self.shortlist.places[self.decision.spans].tolist()))

    def written(self, field: Field, text: str) -> list[str]:
        return [field.kind.written(text[start:end]) for start, end in self.places]


def wants_reader(field: Field, by_words: Found) -> bool:
    return bool(field.with_reader and len(by_words.shortlist.places) and by_words.confidence < SURE)


@dataclass(frozen=True)
class Fields:
    fields: dict[str, Field]  # by heading; those that could be learned
    headings: tuple[str, ...]  # all of the user's, in their order
    document_heading: str = "document"
    check_below: float = 0.95  # a confidence
    # Whether each hashed pair of words was in any labelled document, and the share of
    # such that a document must have to count as one of their kind.
    known: np.ndarray = dataclasses.field(default_factory=lambda: np.ones(TABLE, bool), repr=False)
    least_known: float = 0.0

    @property
    def kinds(self) -> dict[str, Kind]:
        return {heading: field.kind for heading, field in self.fields.items()}

    def named(self, question: str) -> Field | None:
        """The field that a question asks for, whatever its letter case and spacing."""
        wanted = question.casefold().split()
        for field in self.fields.values():
            if wanted in (field.heading.casefold().split(), field.question.casefold().split()):
                return field
        return None

    def save(self, folder: Path) -> None:
        described, arrays = [], {"known": self.known}
        for number, own in enumerate(self.fields.values()):
            described.append({k: v for k, v in asdict(own).items() if k not in (*_TABLES, "seen")})
            arrays[f"{number}.seen"] = np.array(sorted(own.seen), np.uint64)
            arrays |= {f"{number}.{name}": getattr(own, name) for name in _TABLES}
        stored = {"format": FORMAT, **vars(self), "fields": described}
        del stored["known"]
        (folder / DESCRIPTION).write_text(json.dumps(stored, indent=2), encoding="utf-8")
        np.savez_compressed(folder / WEIGHTS, allow_pickle=False, **arrays)

    @classmethod
    def load(cls, folder: Path) -> "Fields | None":
        if not (folder / DESCRIPTION).exists():
            return None
        try:
            stored = json.loads((folder / DESCRIPTION).read_bytes())
            if stored.pop("format") > FORMAT:
                raise UserError(f"{folder} is from a later robust-qa; upgrade to use this model.")
            with np.load(folder / WEIGHTS, allow_pickle=False) as arrays:
                fields = [_loaded(own, arrays, n) for n, own in enumerate(stored.pop("fields"))]
                stored["known"] = arrays["known"].reshape(TABLE)
            by_heading = {field.heading: field for field in fields}
            return cls(by_heading, tuple(stored.pop("headings")), **stored)
        except (OSError, ValueError, LookupError, TypeError, zipfile.BadZipFile) as error:
            raise UserError(
                f"{DESCRIPTION} or {WEIGHTS} in {folder} is damaged or missing; copy the model "
                "again, or run `robust-qa adapt` again."
            ) from error


def _loaded(described: dict, arrays: np.lib.npyio.NpzFile, number: int) -> Field:
    parts: dict[str, Any] = {name: arrays[f"{number}.{name}"].reshape(TABLE) for name in _TABLES}
    parts["seen"] = frozenset(arrays[f"{number}.seen"].tolist())
    parts["kind"] = stored_kind(described["kind"])
    for name in ("by_words", "with_reader"):
        if judge := described[name]:
            parts[name] = Judge(**judge | {"weights": tuple(judge["weights"])})
    return Field(**described | parts)


def find(
    fields: Fields,
    asked: Sequence[tuple[Field, str]],
    tokenizer: Tokenizer,
    windowing: Windowing,
    predict: Predict,
) -> list[Found]:
    """A cell for each field and document's text. The reader takes all that need it at once."""
    found: list[Found] = []
    unsure: list[tuple[int, Ranked]] = []
    splices, unfamiliar, text = [], {}, None
    for own, content in asked:
        if text is None or content != text.text:  # a document's fields come one after another
            text = Text(content)
            unfamiliar[content] = bool(fields.known[text.phrases].mean() < fields.least_known)
        ranked = own.rank(text)
        found.append(by_words := Found.of(own, own.shortlist(ranked), own.by_words))
        if wants_reader(own, by_words):
            unsure.append((len(found) - 1, ranked))
            splices.append(
                Splice(own.question, content, own.worth_reading(ranked, by_words.decision))
            )
    if splices:
        windows = windows_of(splices, tokenizer, windowing)
        logits = predict(windows)
        for number, (index, ranked) in enumerate(unsure):
            own = asked[index][0]
            assert own.with_reader
            scores = reader_scores(splices[number], number, windows, logits, ranked.places)
            found[index] = Found.of(own, own.shortlist(ranked, scores), own.with_reader)
    return [
        replace(cell, unfamiliar=unfamiliar[c]) for cell, (_, c) in zip(found, asked, strict=True)
    ]

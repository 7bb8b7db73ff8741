"""The Python interface for answering questions."""

from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from functools import cached_property, lru_cache
from itertools import islice
from pathlib import Path
from typing import Any

from tokenizers import Tokenizer

from robust_qa.documents import Document, cache, read_documents
from robust_qa.documents.files import Source, Sources, named_documents
from robust_qa.errors import UserError
from robust_qa.fields.computed import Computed
from robust_qa.fields.filling import DOCUMENTS_AT_ONCE, rows_of
from robust_qa.fields.model import Fields
from robust_qa.fields.reading import SpanReader
from robust_qa.fields.storage import load_fields, stored
from robust_qa.files.store.digests import digest
from robust_qa.hub import DEFAULT_MODEL
from robust_qa.model.loading import load_runner
from robust_qa.model.manifest import has_no_reader
from robust_qa.model.settings import ReaderSettings, settings_of
from robust_qa.progress import progress
from robust_qa.questions.documents import DocumentAnswer, answer_documents
from robust_qa.questions.inputs import checked, examples_of
from robust_qa.questions.steps import Prediction, decide, decode, read, windows_to_read
from robust_qa.tables.cells import Cell, Row
from robust_qa.task.examples import Example
from robust_qa.task.search import EVERY_WINDOW
from robust_qa.task.windows import Predict

_PROBE = Example("probe", "Who signed it?", "Ada Quist signed the lease in Leith on 4 May 2021.")
_QUESTIONS_AT_ONCE = 2048


@dataclass(frozen=True)
class Reader:
    predict: Predict | None  # a table's model may have no reader of its own
    tokenizer: Tokenizer | None
    settings: ReaderSettings
    threshold: float = 0.0
    fields: Fields | None = None  # if it has learned a table, or questions that repeat

    @classmethod
    def load(
        cls,
        model: str | Path = DEFAULT_MODEL,
        *,
        threshold: float = 0.0,
        shortest_answer: int | None = None,
        longest_answer: int | None = None,
        every_window: bool = False,
        always_answer: bool = False,
        device: str | None = None,
    ) -> "Reader":
        """Load a folder or a hub id. The reader abstains where its confidence is below `threshold`.

        Answer lengths are in tokens, and by default those that the model was saved with.
        `every_window` reads all of a long document, even if the model was saved to search it.
        `always_answer` gives the best span even where the passage seems not to hold an answer.
        """
        if not 0 <= threshold <= 1:
            raise UserError(f"The threshold {threshold} is no probability; give one from 0 to 1.")
        if has_no_reader(folder := Path(model).expanduser()):
            predict, tokenizer, settings = None, None, ReaderSettings()
        else:
            runner = load_runner(model, device)
            folder, predict, tokenizer = runner.folder, runner.predict, runner.tokenizer
            settings = settings_of(folder)
        if always_answer:
            settings = replace(settings, no_answer_margin=None)
        if every_window:
            settings = replace(settings, searched_windows=EVERY_WINDOW)
        lengths = {"shortest_answer": shortest_answer, "longest_answer": longest_answer}
        given: dict[str, Any] = {key: size for key, size in lengths.items() if size is not None}
        try:
            settings = replace(settings, decoding=replace(settings.decoding, **given))
        except ValueError as error:
            raise UserError(f"The answer lengths do not fit: {error}.") from error
        return cls(predict, tokenizer, settings, threshold, load_fields(folder))

    def answer(self, question: str, context: str, top_k: int = 1) -> list[Prediction]:
        """Up to `top_k` distinct spans, best first. An abstention comes first, with no text."""
        return self.answer_batch([(question, context)], top_k)[0]

    def answer_batch(self, pairs: Iterable[Any], top_k: int = 1) -> list[list[Prediction]]:
        """`answer` for each pair, dict or DataFrame row of a `question` and a `context`."""
        return list(self.answer_examples(examples_of(pairs), top_k))

    def answer_documents(
        self, questions: str | Iterable[str], paths: str | Path | Iterable[str | Path]
    ) -> list[DocumentAnswer]:
        """Ask each question of each PDF, Word, HTML, Markdown or text file in `paths`."""
        return answer_documents(self, questions, paths)

    def answer_examples(
        self, examples: Iterable[Example], top_k: int = 1
    ) -> Iterator[list[Prediction]]:
        if top_k < 1:
            raise UserError(f"top_k is {top_k}; ask for at least one answer.")
        remaining = map(checked, examples)
        while chunk := list(islice(remaining, _QUESTIONS_AT_ONCE)):
            pairs = list(zip(chunk, self.cells_for(chunk), strict=True))
            others = self._answer_questions([e for e, cell in pairs if not cell], top_k)
            for _, cell in pairs:
                yield (self._predictions(cell) if cell else next(others))[:top_k]

    def extract(self, paths: Sources) -> list[Row]:
        """Fill in the table that the model has learned: a row for each document in `paths`.

        Bytes and open files may be among them, also as the values of a dict from their names.
        """
        return list(self.fill(named_documents(paths)))

    def fill(self, files: Mapping[str, Source], key: str | None = None) -> Iterator[Row]:
        """`extract` for files by their names, one at a time. A `threshold` marks more cells."""
        if not self.fields:
            raise UserError(
                "Give questions to ask of the documents, or a model that `robust-qa adapt` has "
                "made from a table; this one has no fields of its own."
            )
        documents = progress(read_documents(files), "filling in", len(files), "document")
        return rows_of(self.fields, documents, self.cells, key)

    def cells(self, documents: Sequence[Document]) -> list[list[Cell]]:
        """Those of each document, for a model that has fields."""
        assert self.fields
        fields = replace(self.fields, check_below=max(self.fields.check_below, self.threshold))
        if self.predict and self.tokenizer:
            reader = SpanReader(self.tokenizer, self.settings.windows, self.predict)
            return fields.fill(documents, reader)
        return fields.fill(documents, None)

    def cells_for(self, examples: Sequence[Example]) -> list[Cell | None]:
        """The cell that each example asks for, if its question is one of the model's fields."""
        if not (fields := self.fields):
            return [None] * len(examples)
        columns = [fields.named(e.question) if e.context.strip() else None for e in examples]
        asked = list(zip(examples, columns, strict=True))
        texts = list(dict.fromkeys(example.context for example, column in asked if column))
        cells: dict[tuple[str, str], Cell] = {}
        for first in range(0, len(texts), DOCUMENTS_AT_ONCE):
            batch = [Document("", Path(), text) for text in texts[first:][:DOCUMENTS_AT_ONCE]]
            for document, own in zip(batch, self.cells(batch), strict=True):
                cells |= {(document.text, cell.field): cell for cell in own if cell.row is None}
        return [cells[e.context, column.heading] if column else None for e, column in asked]

    @cached_property
    def key(self) -> str:
        """It changes with whatever could change the answers: weights, settings or our code.

        Logits on one passage tell any two models apart, and cost less than reading their weights.
        """
        parts: list[Any] = [self.settings, self.threshold, self.fields and stored(self.fields)]
        if self.predict and self.tokenizer:
            parts.append(self.predict(windows_to_read([_PROBE], self.tokenizer, self.settings)))
        return cache.cache_key(digest(parts), cache.code_version(Path(__file__).parent))

    def _predictions(self, cell: Cell) -> list[Prediction]:
        """Each value once, the taken ones first, behind an abstention if there is a reason."""
        is_computed = self.fields and isinstance(self.fields.columns[cell.field], Computed)
        if any(is_computed or not value.text for value in cell.values):
            reason = f"the passage does not print the answer, which is {cell.text}"
            return [Prediction("", 0, 0, cell.confidence, reason)]
        taken = [(value, cell.confidence) for value in cell.values]
        ceiling, values = cell.confidence if taken else 1, {value.value for value in cell.values}
        others = [(v, min(share, ceiling)) for v, share in cell.choices if v.value not in values]
        spans = [Prediction(v.text, v.start, v.end, share) for v, share in taken + others]
        if not spans or (not taken and self.settings.no_answer_margin is not None):
            reason = "the passage seems not to hold the answer"
        elif spans[0].confidence < self.threshold:
            reason = "no answer reaches the threshold"
        else:
            return spans
        nothing = max(1 - sum(share for _, share in cell.choices), 0) if taken else cell.confidence
        return [Prediction("", 0, 0, nothing, reason), *spans]

    def _answer_questions(self, examples: list[Example], top_k: int) -> Iterator[list[Prediction]]:
        reader = self
        if not self.predict:  # the default reader stands in, for questions that are no field
            reader = _default_reader()
            margin = self.settings.no_answer_margin
            own = replace(reader.settings, decoding=self.settings.decoding, no_answer_margin=margin)
            reader = replace(reader, settings=own)
        assert reader.predict and reader.tokenizer
        windows = windows_to_read(examples, reader.tokenizer, reader.settings)
        logits = read(examples, windows, reader.predict, reader.settings)
        n_best = decode(examples, windows, logits, reader.settings, top_k)
        for example, found in zip(examples, n_best, strict=True):
            yield decide(example, found, reader.settings, self.threshold)


@lru_cache(maxsize=1)
def _default_reader() -> Reader:
    return Reader.load()

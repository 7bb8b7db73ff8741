"""The Python interface for answering questions."""

from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from itertools import islice
from pathlib import Path
from typing import Any

from tokenizers import Tokenizer

from robust_qa.documents import find_documents
from robust_qa.errors import UserError
from robust_qa.fields.answers import predictions_of, rows_of
from robust_qa.fields.copied.field import Field
from robust_qa.fields.model import Fields, Found, find
from robust_qa.hub import DEFAULT_MODEL
from robust_qa.model.loading import load_runner
from robust_qa.model.settings import ReaderSettings, settings_of
from robust_qa.questions.documents import DocumentAnswer, answer_documents
from robust_qa.questions.inputs import checked, examples_of
from robust_qa.questions.steps import Predict, Prediction, decide, decode, read, windows_to_read
from robust_qa.tables.cells import Row
from robust_qa.task.examples import Example
from robust_qa.task.search import EVERY_WINDOW

_QUESTIONS_AT_ONCE = 2048


@dataclass(frozen=True)
class Reader:
    predict: Predict
    tokenizer: Tokenizer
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
        runner = load_runner(model, device)
        settings = settings_of(runner.folder)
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
        return cls(
            runner.predict, runner.tokenizer, settings, threshold, Fields.load(runner.folder)
        )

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
            fields = [self._field_for(example) for example in chunk]
            pairs = list(zip(fields, chunk, strict=True))
            cells = iter(self.find([(field, e.context) for field, e in pairs if field]))
            others = self._answer_questions([e for field, e in pairs if not field], top_k)
            abstains = self.settings.no_answer_margin is not None
            for field, example in pairs:
                if field:
                    yield predictions_of(next(cells), example.context, abstains, self.threshold)[
                        :top_k
                    ]
                else:
                    yield next(others)[:top_k]

    def extract(self, paths: str | Path | Iterable[str | Path]) -> list[Row]:
        """Fill in the table that the model has learned: a row for each document in `paths`."""
        return list(self.fill(find_documents(paths)))

    def fill(self, files: Mapping[str, Path], key: str | None = None) -> Iterator[Row]:
        """`extract` for files by their names, one at a time. A `threshold` marks more cells."""
        if not self.fields:
            raise UserError(
                "Give questions to ask of the documents, or a model that `robust-qa adapt` has "
                "made from a table; this one has no fields of its own."
            )
        fields = replace(self.fields, check_below=max(self.fields.check_below, self.threshold))
        return rows_of(fields, files, self.find, key)

    def find(self, asked: Sequence[tuple[Field, str]]) -> list[Found]:
        if not self.fields:
            return []
        return find(self.fields, asked, self.tokenizer, self.settings.windows, self.predict)

    def _field_for(self, example: Example) -> Field | None:
        return (
            self.fields.named(example.question) if self.fields and example.context.strip() else None
        )

    def _answer_questions(self, examples: list[Example], top_k: int) -> Iterator[list[Prediction]]:
        windows = windows_to_read(examples, self.tokenizer, self.settings)
        logits = read(examples, windows, self.predict, self.settings)
        n_best = decode(examples, windows, logits, self.settings, top_k)
        for example, found in zip(examples, n_best, strict=True):
            yield decide(example, found, self.settings, self.threshold)

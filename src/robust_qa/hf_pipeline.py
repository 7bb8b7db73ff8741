"""The question-answering pipeline that transformers 5 removed, as a face on `Reader`."""

from collections.abc import Iterable, Iterator, Mapping
from dataclasses import astuple, dataclass, field, fields, replace
from numbers import Integral
from pathlib import Path
from typing import Any

from robust_qa.errors import UserError
from robust_qa.hub import DEFAULT_MODEL, locate_model, read_architecture
from robust_qa.questions.inputs import is_series
from robust_qa.questions.steps import Prediction
from robust_qa.reader import Reader
from robust_qa.task.settings import Windowing

TASK = "question-answering"
# The reader makes its own batches and always ends an answer at a word's edge.
_WITHOUT_EFFECT = ("align_to_words", "batch_size", "framework", "num_workers", "padding")
# Windows that barely advance would read a passage hundreds of times over.
_LEAST_ADVANCE = 1 / 8

Reply = dict[str, Any] | list[dict[str, Any]]


def _described(default: Any, description: str) -> Any:
    return field(default=default, metadata={"description": description})


@dataclass(frozen=True)
class Parameters:
    """Lengths are in tokens. One that is left out is the model's own."""

    top_k: int = _described(1, "How many distinct spans to give")
    handle_impossible_answer: bool = _described(
        False, "Give an empty answer where the passage seems to hold none"
    )
    max_answer_len: int | None = _described(None, "The longest answer, in tokens; usually 30")
    max_seq_len: int | None = _described(None, "The tokens in a window; usually 384")
    doc_stride: int | None = _described(None, "The tokens that two windows share; usually 128")
    max_question_len: int | None = _described(
        None, "Where a question is cut, in tokens; usually 64"
    )

    def updated(self, given: Mapping[str, Any]) -> "Parameters":
        return replace(self, **effective_parameters(given))


PARAMETER_NAMES = [parameter.name for parameter in fields(Parameters)]


def effective_parameters(given: Mapping[str, Any]) -> dict[str, Any]:
    """Those of `given` that change an answer. A name that is unknown is refused."""
    if unknown := given.keys() - {*PARAMETER_NAMES, *_WITHOUT_EFFECT}:
        known = ", ".join(PARAMETER_NAMES)
        raise UserError(f"The pipeline has no `{min(unknown):.40}`; it takes {known}.")
    return {name: given[name] for name in PARAMETER_NAMES if given.get(name) is not None}


@dataclass(frozen=True)
class Pipeline:
    reader: Reader
    longest_input: int
    defaults: Parameters = Parameters()

    def __call__(
        self, *inputs: Any, question: Any = None, context: Any = None, **parameters: Any
    ) -> Reply | list[Reply]:
        """Takes texts or lists of them, or else one or many dicts of `question` and `context`."""
        given = [*inputs, *(value for value in (question, context) if value is not None)]
        if inputs and question is not None:
            raise UserError("Name the passage too, as `context=`, or give the question first.")
        replies = self.answer(_pairs(given), self.defaults.updated(parameters))
        streamed = any(isinstance(value, Iterator) for value in given)
        return replies[0] if len(replies) == 1 and not streamed else replies

    def answer(self, pairs: Iterable[Any], parameters: Parameters) -> list[Reply]:
        reader = self._reader_for(parameters)
        # One more than was asked for, since the first may be an abstention that is not wanted.
        answers = reader.answer_batch(pairs, parameters.top_k + 1)
        return [_reply(predictions, parameters) for predictions in answers]

    def _reader_for(self, parameters: Parameters) -> Reader:
        for name in ("top_k", "max_answer_len", "max_seq_len", "max_question_len", "doc_stride"):
            value, least = getattr(parameters, name), 0 if name == "doc_stride" else 1
            if value is not None and not (isinstance(value, Integral) and int(value) >= least):
                raise UserError(f"{name} is {value!r:.40}; give a whole number from {least} up.")
        settings = self.reader.settings
        longest = parameters.max_answer_len or settings.decoding.longest_answer
        longest = min(longest, self.longest_input)
        shortest = min(settings.decoding.shortest_answer, longest)
        decoding = replace(settings.decoding, shortest_answer=shortest, longest_answer=longest)
        windows = self._windows_for(parameters)
        return replace(self.reader, settings=replace(settings, windows=windows, decoding=decoding))

    def _windows_for(self, parameters: Parameters) -> Windowing:
        usual = self.reader.settings.windows
        length, overlap = parameters.max_seq_len or usual.length, parameters.doc_stride
        if length > self.longest_input:
            raise UserError(f"max_seq_len is {length}; this model reads {self.longest_input}.")
        if overlap is None:
            overlap = min(usual.overlap, length * usual.overlap // usual.length)
        question_length = parameters.max_question_len or min(
            usual.question_length, length * usual.question_length // usual.length
        )
        if (length, overlap, question_length) == astuple(usual):
            return usual
        most = length - question_length - max(round(length * _LEAST_ADVANCE), 5)
        if question_length < 1 or not 0 <= overlap <= most:
            raise UserError(
                f"A window of {length} tokens has no room for a question of {question_length} and "
                f"an overlap of {overlap}; change max_seq_len, max_question_len or doc_stride."
            )
        return Windowing(length, overlap, question_length)


def _pairs(given: list[Any]) -> Iterable[Any]:
    """From the arguments of a call, in their order."""
    if len(given) == 1 and isinstance(given[0], Mapping):
        given = [given[0][role] for role in ("question", "context") if role in given[0]]
    elif len(given) == 1 and is_series(given[0]):
        return given[0]
    elif given and all(isinstance(value, Mapping) for value in given):
        return given
    if len(given) != 2:
        raise UserError("Give the pipeline both a `question` and a `context`.")
    # What is no text is refused later, by its row.
    question, context = given
    questions = list(question) if is_series(question) else [question]
    contexts = list(context) if is_series(context) else [context] * len(questions)
    if not is_series(question):
        questions *= len(contexts)
    if len(questions) != len(contexts):
        raise UserError(
            f"There are {len(questions)} questions for {len(contexts)} contexts; "
            "give as many of each, or one context for all."
        )
    return list(zip(questions, contexts, strict=True))


def _reply(predictions: list[Prediction], parameters: Parameters) -> Reply:
    if not parameters.handle_impossible_answer:
        predictions = [span for span in predictions if span.text] or predictions
    answers = [
        {"score": span.confidence, "start": span.start, "end": span.end, "answer": span.text}
        for span in predictions[: parameters.top_k]
    ]
    return answers[0] if parameters.top_k == 1 else answers


def pipeline(
    task: str = TASK,
    model: str | Path | None = None,
    *,
    tokenizer: str | Path | None = None,
    device: str | int | None = None,
    **parameters: Any,
) -> Pipeline:
    """Load a folder or a hub id. `parameters` hold for every call that does not give its own."""
    if task != TASK:
        raise UserError(f"The only task is {TASK}; use transformers for {task}.")
    model = model or DEFAULT_MODEL
    if not isinstance(model, str | Path) or str(tokenizer or model) != str(model):
        raise UserError(
            "`model` is a hub id or a folder that holds its tokenizer too; "
            "write loaded ones to one folder with save_pretrained."
        )
    if isinstance(device, int):
        device = "cpu" if device < 0 else f"cuda:{device}"
    defaults = Parameters().updated(parameters)
    reader = Reader.load(model, device=device)
    folder = Path(model).expanduser()
    longest = reader.settings.windows.length
    if reader.predict:
        located = folder if folder.is_dir() else locate_model(str(model))
        longest = read_architecture(located).longest_input
    return Pipeline(reader, longest, defaults)

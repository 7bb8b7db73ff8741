"""F1 by file format, what the search costs, and how often an absent answer is reported as absent.

Each passage of a labelled file becomes a document. `formats` needs LibreOffice, its English
hyphenation patterns, and poppler's `pdftotext`, by which the page numbers are checked.
"""

import argparse
import random
import subprocess
import tempfile
from collections.abc import Sequence
from dataclasses import replace
from itertools import groupby, islice
from pathlib import Path

import numpy as np
from documents_printing import print_docx, print_html, print_pdfs, tidied

from robust_qa import Reader
from robust_qa.documents import Document, read_document
from robust_qa.questions.documents import ask_document
from robust_qa.questions.labels import read_examples
from robust_qa.questions.steps import Prediction
from robust_qa.task.examples import Example
from robust_qa.task.metrics import score_answer
from robust_qa.task.search import EVERY_WINDOW

MOST_PER_DOCUMENT = 4
Asked = Sequence[Sequence[Example]]  # by document
Found = list[list[Prediction]]  # for each question, an abstention if there is one, and a span


def sampled(path: Path, documents: int) -> Asked:
    """From every second passage; the others served to choose the search and the abstention."""
    examples = [example for example in read_examples(path).examples if example.label]
    passages = [list(group) for _, group in groupby(examples, lambda e: e.context)][1::2]
    draw = random.Random(0)
    return [
        draw.sample(group, min(len(group), MOST_PER_DOCUMENT))
        for group in draw.sample(passages, min(documents, len(passages)))
    ]


def remembering(reader: Reader) -> Reader:
    """Most windows are the same from one format or setting to the next."""
    known: dict[bytes, np.ndarray] = {}

    def predict(windows):
        keys = [windows.inputs(index)[0].tobytes() for index in range(len(windows))]
        for index, key in enumerate(keys):
            if key not in known:
                known[key] = reader.predict(windows.subset(np.arange(len(windows)) == index))
        return np.concatenate([known[key] for key in keys])

    return replace(reader, predict=predict)


def ask(reader: Reader, asked: Asked, documents: Sequence[Document]) -> Found:
    return [
        found
        for examples, document in zip(asked, documents, strict=True)
        for found in ask_document(reader, [e.question for e in examples], document, top_k=2)
    ]


def f1(asked: Asked, found: Found, always_answer: bool = False) -> np.ndarray:
    examples = [example for group in asked for example in group]
    texts = [(best.text or span.text) if always_answer else best.text for best, span in found]
    return np.array([score_answer(*pair)[0] for pair in zip(examples, texts, strict=True)])


def against(scores: np.ndarray, baseline: np.ndarray) -> str:
    change = scores - baseline
    half = 1.96 * change.std(ddof=1) / len(change) ** 0.5
    return f"F1 {scores.mean():.1f} ({change.mean():+.1f} ±{half:.1f}, {len(change)} questions)"


def right_pages(asked: Asked, documents: Sequence[Document], found: Found) -> str:
    """By another program: the page must hold the answer's start with the text before or after."""
    right, answers = [], iter(found)
    for examples, document in zip(asked, documents, strict=True):
        command = ["pdftotext", "-raw", document.path, "-"]
        pages = subprocess.run(command, capture_output=True, text=True, check=True).stdout
        for best, span in islice(answers, len(examples)):
            start = (best if best.text else span).start
            page = letters(pages.split("\f")[document.page_at(start) - 1])
            before, after = letters(document.text[:start]), letters(document.text[start:])
            right.append(after[:30] in page or before[-30:] + after[:1] in page)
    return f"{sum(right)} of {len(right)} pages right"


def letters(text: str) -> str:
    return "".join(filter(lambda letter: letter.isascii() and letter.isalnum(), text))


def compare_formats(reader: Reader, asked: Asked, documents: Sequence[Document]) -> None:
    baseline = f1(asked, ask(reader, asked, documents), always_answer=True)
    print(f"text: F1 {baseline.mean():.1f}")
    with tempfile.TemporaryDirectory() as name:
        stems = [Path(name, str(number)) for number in range(len(documents))]
        for stem, document in zip(stems, documents, strict=True):
            print_html(document.text, stem.with_suffix(".html"))
            print_docx(document.text, stem.with_suffix(".docx"))
        print_pdfs(Path(name).glob("*.docx"), Path(name))
        for suffix in (".html", ".docx", ".pdf"):
            printed = [read_document(stem.with_suffix(suffix)) for stem in stems]
            found = ask(reader, asked, printed)
            print(f"{suffix}: {against(f1(asked, found, always_answer=True), baseline)}")
        print(right_pages(asked, printed, found))


def compare_search(reader: Reader, asked: Asked, documents: Sequence[Document]) -> None:
    thorough = replace(reader, settings=replace(reader.settings, searched_windows=EVERY_WINDOW))
    readers = {"searched": reader, "every window": thorough}
    found = {name: ask(readers[name], asked, documents) for name in readers}
    for always_answer in (True, False):
        searched, whole = (f1(asked, answers, always_answer) for answers in found.values())
        print(f"{always_answer=}: every window F1 {whole.mean():.1f}; {against(searched, whole)}")
    foreign = [examples[:1] for examples in [*asked[1:], asked[0]]]
    for name, answers in found.items():
        absent = [not best.text for best, _ in ask(readers[name], foreign, documents)]
        print(
            f"{name}: no answer to {np.mean([not best.text for best, _ in answers]):.0%} of a "
            f"document's questions, and to {sum(absent)} of {len(absent)} about another document"
        )


def main() -> None:
    comparisons = {"formats": compare_formats, "search": compare_search}
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("model")
    parser.add_argument("labels", type=Path)
    parser.add_argument("comparisons", nargs="+", choices=comparisons)
    parser.add_argument("--documents", type=int, default=40)
    options = parser.parse_args()
    reader = remembering(Reader.load(options.model))
    asked = sampled(options.labels, options.documents)
    documents = [Document("", Path(), tidied(examples[0].context)) for examples in asked]
    for name in options.comparisons:
        comparisons[name](reader, asked, documents)


if __name__ == "__main__":
    main()

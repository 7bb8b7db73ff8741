"""`robust-qa answer`."""

import os
import re
from dataclasses import asdict
from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING, Any

import click

from robust_qa.commands.answer_documents import ask_documents
from robust_qa.commands.answer_table import fill_table
from robust_qa.commands.options import no_export_option, reading_options, typed_text
from robust_qa.commands.printing import print_json_lines
from robust_qa.errors import UserError
from robust_qa.task.examples import Example, name_some

if TYPE_CHECKING:
    from robust_qa.reader import Reader

_FILE_NAME = re.compile(r"(?:\S+|[./~\\].*|\w:\\.*)\.(?:pdf|docx?|txt|md|html?|csv|xlsx)", re.I)
_WORTH_AN_EXPORT = 300  # questions, which take about as long as making one
_MOST_EXPORTED_SPANS = 10


@click.command()
@click.argument("file", type=click.Path(path_type=Path), required=False)
@click.option(
    "--documents",
    multiple=True,
    type=click.Path(path_type=Path),
    help="A document, such as a PDF, a Word file or a scan, or a folder of them. Repeatable.",
)
@click.option(
    "--table",
    "registers",
    multiple=True,
    type=click.Path(path_type=Path),
    help="Your own table: fill only the documents and the columns that it lacks.",
)
@click.option("--model", help="A folder or a Hugging Face hub id, in place of the default reader.")
@click.option(
    "--out",
    type=click.Path(path_type=Path),
    help="A .xlsx, .csv or .jsonl file; also .html with --documents, and .json without.",
)
@click.option(
    "--question", "questions", multiple=True, type=typed_text, help="In place of FILE. Repeatable."
)
@click.option(
    "--context",
    "contexts",
    multiple=True,
    type=typed_text,
    help="The passage's text: one for all questions, or one for each.",
)
@click.option("--top-k", type=click.IntRange(1), default=1, help="Spans for each question.")
@click.option(
    "--threshold", type=click.FloatRange(0, 1), default=0.0, help="Abstain below this confidence."
)
@click.option(
    "--always-answer", is_flag=True, help="Assume that every passage holds its question's answer."
)
@click.option(
    "--shortest-answer", type=click.IntRange(1), help="In tokens; 2 is the course's rule."
)
@click.option("--longest-answer", type=click.IntRange(1), help="In tokens; 30 or the model's own.")
@click.option(
    "--every-window", is_flag=True, help="Read all of a document that the model would search."
)
@click.option("--device", help="cpu, cuda or mps; by default the fastest that is there.")
@no_export_option
@reading_options
def answer(
    file: Path | None,
    documents: tuple[Path, ...],
    registers: tuple[Path, ...],
    model: str | None,
    out: Path | None,
    questions: tuple[str, ...],
    contexts: tuple[str, ...],
    top_k: int,
    no_export: bool,
    columns: dict[str, str],
    no_answer: tuple[str, ...],
    **settings: Any,
) -> None:
    """Answer the questions in FILE (or a folder of files), or each --question.

    Without --out, each answer is printed as a line of JSON. A .xlsx or .csv table keeps your
    columns, and can be corrected and given to `adapt`. With --documents, FILE lists questions
    without passages.
    """
    # An export works out the likeliest tokens alone, which may be too few for these.
    exact = no_export or top_k > _MOST_EXPORTED_SPANS or (settings["shortest_answer"] or 1) > 2
    if registers and (file or questions or not documents):
        raise UserError("Give --table with --documents, and without questions.")
    if documents:
        if contexts or no_answer or top_k > 1:
            raise UserError("--documents takes no --context, --no-answer or --top-k; leave it out.")
        single = not file and len(questions) == len(documents) == 1 and documents[0].is_file()
        load_reader = partial(_reader, model, settings, exact=exact, wait=not single)
        if file or questions:
            ask_documents(file, questions, columns, documents, out, load_reader)
        else:
            fill_table(documents, registers, out, load_reader)
        return

    from robust_qa.files.output import check_output_path
    from robust_qa.questions.labels.answers import ANSWER_SUFFIXES, TABLE_SUFFIXES, write_answers
    from robust_qa.questions.labels.inputs import input_files, read_with_rows

    if out:
        check_output_path(out, ANSWER_SUFFIXES, input_files([file]).values() if file else ())
    as_table = out is not None and out.suffix.lower() in TABLE_SUFFIXES
    if file and not questions and not contexts:
        asked = read_with_rows([file], columns, no_answer, keep_rows=as_table)
    elif not file and questions and contexts:
        asked = [(example, []) for example in _typed_examples(questions, contexts)]
    else:
        raise UserError(
            "Give either a FILE of questions and passages, or --question with --context or "
            "--documents."
        )

    reader = _reader(model, settings, exact=exact, wait=len(asked) >= _WORTH_AN_EXPORT)
    rows = _answer_rows([example for example, _ in asked], reader, top_k)
    if not out:
        print_json_lines(rows)
        return
    write_answers(asked, rows, out)
    for reason in dict.fromkeys(row["reason"] for row in rows if row["reason"]):
        ids = name_some(row["id"] for row in rows if row["reason"] == reason)
        click.echo(f"No answer, as {reason}: {ids}", err=True)
    if as_table:
        advice = "To label a row, put yes under `confirmed`, or the right text under `answer`."
        click.echo(advice, err=True)
    click.echo(out)


def _typed_examples(questions: tuple[str, ...], contexts: tuple[str, ...]) -> list[Example]:
    for context in contexts:
        # Path.exists raises on a text that is too long for a name.
        if os.path.exists(context) or _FILE_NAME.fullmatch(context):  # noqa: PTH110
            raise UserError(
                f"--context takes the passage's text, and {context} is a path; "
                "to answer from files, give it as --documents."
            )
    if len(contexts) == 1:
        contexts *= len(questions)
    if len(questions) == 1:
        questions *= len(contexts)
    if len(questions) != len(contexts):
        raise UserError(
            f"There are {len(questions)} questions and {len(contexts)} passages; "
            "give one --context for all questions, or one for each."
        )
    pairs = zip(questions, contexts, strict=True)
    return [Example(str(number), *pair) for number, pair in enumerate(pairs, 1)]


def _reader(model: str | None, settings: dict[str, Any], *, exact: bool, wait: bool) -> "Reader":
    from robust_qa.hub import DEFAULT_MODEL
    from robust_qa.model.fast_form import fast_form
    from robust_qa.reader import Reader

    model = DEFAULT_MODEL if model is None else model
    form = model if exact else fast_form(model, settings["device"], wait=wait)
    return Reader.load(form, **settings)


def _answer_rows(examples: list[Example], reader: "Reader", top_k: int) -> list[dict[str, Any]]:
    rows = []
    for example, (best, *others) in zip(
        examples, reader.answer_examples(examples, top_k), strict=True
    ):
        alternatives = {"alternatives": [asdict(other) for other in others]} if top_k > 1 else {}
        rows.append(
            {"id": example.id, "question": example.question, **asdict(best), **alternatives}
        )
    return rows

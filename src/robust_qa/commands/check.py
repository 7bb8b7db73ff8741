"""`robust-qa check`: read, repair and describe a data file."""

import re
from collections import Counter
from collections.abc import Iterator
from pathlib import Path
from statistics import median_low
from typing import TYPE_CHECKING

import click

from robust_qa.commands.options import reading_options
from robust_qa.task.examples import Example, Status, name_some

if TYPE_CHECKING:
    from robust_qa.questions.labels import Contents

_SHOWN = 5
_IDEOGRAPHS = "\u3400-\u9fff"  # written without spaces, and about one token each
_WORD_OR_MARK = re.compile(rf"[^\W_{_IDEOGRAPHS}]+|\S")


@click.command()
@click.argument("file", type=click.Path(path_type=Path))
@click.option(
    "--out",
    type=click.Path(path_type=Path),
    metavar="FILE.jsonl",
    help="Write the repaired questions here.",
)
@click.option(
    "--max-answer-tokens",
    type=click.IntRange(min=1),
    default=30,
    show_default=True,
    help="The decoder's limit: longer answers are named.",
)
@click.option("--all", "show_all", is_flag=True, help="Name every question, not the first few.")
@reading_options
def check(
    file: Path,
    out: Path | None,
    max_answer_tokens: int,
    show_all: bool,
    columns: dict[str, str],
    no_answer: tuple[str, ...],
) -> None:
    """Read, repair and describe a data file."""
    from robust_qa.files.json_lines import write_json_lines
    from robust_qa.files.output import check_output_path
    from robust_qa.questions.labels import read_examples
    from robust_qa.questions.labels.writing import example_row

    if out:
        check_output_path(out, [".jsonl"], inputs=[file], kind="labels")
    contents = read_examples(file, columns, no_answer)
    if out:
        write_json_lines(map(example_row, contents.examples), out, kind="labels")

    shown = len(contents.examples) + len(contents.notes) if show_all else _SHOWN
    findings = [
        *_notes(contents, shown),
        *_odd_answers(contents.examples, max_answer_tokens, shown),
    ]
    lines = [f"{file}: {contents.format}", *_overview(contents.examples)]
    lines += findings or ["\nNothing needed repair."]
    if out:
        lines.append(f"\nWrote {out}.")
    click.echo("\n".join(lines))


def _overview(examples: list[Example]) -> Iterator[str]:
    passages = {example.context for example in examples}
    statuses = Counter(example.status for example in examples)
    yield f"{_counted(len(examples), 'question')} on {_counted(len(passages), 'passage')}: " + (
        ", ".join(f"{statuses[status]:,} {status}" for status in Status if statuses[status])
    )
    yield f"\n{'Words and marks':<16}{'shortest':>10}{'median':>10}{'longest':>10}"
    for name, texts in (
        ("passages", passages),
        ("questions", [example.question for example in examples]),
        ("answers", [example.answers[0].text for example in examples if example.answers]),
    ):
        if lengths := [_length(text) for text in texts]:
            yield f"  {name:<14}{min(lengths):>10,}{median_low(lengths):>10,}{max(lengths):>10,}"


def _notes(contents: "Contents", shown: int) -> Iterator[str]:
    from robust_qa.questions.labels.notes import HEADINGS, Kind

    for kind, notes in contents.notes_by_kind().items():
        if kind is Kind.FILE:
            yield from (f"\nNote: {note.sentence}." for note in notes)
            continue
        yield f"\n{HEADINGS[kind]}: {len({note.id for note in notes}):,}"
        yield from (f"  {note.id}: {note.sentence}" for note in notes[:shown])
        if len(notes) > shown:
            yield f"  and {len(notes) - shown:,} more (--all names them)"


def _odd_answers(examples: list[Example], limit: int, shown: int) -> Iterator[str]:
    from robust_qa.questions.labels.locating import is_whole

    labels = [(example, example.label.text) for example in examples if example.label]
    whole = [example.id for example, text in labels if _is_all_of(example.context, text)]
    long = [example.id for example, text in labels if _length(text) > limit]
    if whole:
        yield f"\nThe answer is the whole passage: {len(whole):,}\n  {name_some(whole, shown)}"
    if cut := [e.id for e in examples if e.label and not is_whole(e.context, e.label)]:
        yield (
            f"\nThe answer begins or ends inside a word or a number: {len(cut):,}"
            f"\n  {name_some(cut, shown)}"
        )
    if long:
        yield (
            f"\nThe answer is longer than the decoder's limit of {limit} tokens: {len(long):,}"
            f"\n  {name_some(long, shown)}"
            "\n  This is a lower bound: it counts words and marks, and a model splits some words."
        )


def _is_all_of(context: str, answer: str) -> bool:
    return answer.rstrip(".!?。") == context.strip().rstrip(".!?。")


def _length(text: str) -> int:
    return len(_WORD_OR_MARK.findall(text))


def _counted(number: int, noun: str) -> str:
    return f"{number:,} {noun}{'' if number == 1 else 's'}"

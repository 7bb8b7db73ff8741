"""`robust-qa score`."""

import json
from pathlib import Path

import click

from robust_qa.commands.options import reading_options
from robust_qa.errors import UserError


@click.command()
@click.argument("gold", type=click.Path(path_type=Path))
@click.argument("predictions", type=click.Path(path_type=Path))
@click.option("--json", "as_json", is_flag=True, help="Print one JSON object.")
@click.option("--squad", is_flag=True, help="SQuAD's official rule, by which 15 matches -1.5.")
@reading_options
def score(
    gold: Path,
    predictions: Path,
    as_json: bool,
    squad: bool,
    columns: dict[str, str],
    no_answer: tuple[str, ...],
) -> None:
    """Score PREDICTIONS against GOLD, a labelled file or a folder of them.

    Or score a filled table of fields against the true one, for each field.
    """
    from robust_qa.questions.labels.inputs import read_inputs
    from robust_qa.questions.labels.predictions import read_predictions
    from robust_qa.tables.scoring import are_field_tables
    from robust_qa.task.examples import Status
    from robust_qa.task.metrics import score_predictions

    if not columns and are_field_tables(gold, predictions):
        _score_tables(gold, predictions, as_json)
        return
    examples = read_inputs([gold], columns, no_answer, need_passages=False)
    predicted = read_predictions(predictions, examples)
    labelled = [example for example in examples if example.status != Status.UNLABELLED]
    if not labelled:
        raise UserError(f"{gold} has no answers to score against; give the labelled file first.")
    if not any(example.id in predicted for example in labelled):
        raise UserError(
            f"{predictions} answers none of the ids in {gold}, and none of its questions about "
            "a named document; check both files."
        )

    overall = score_predictions(examples, predicted, exact_numbers=not squad)
    domains = {
        domain: score_predictions(
            [e for e in labelled if e.domain == domain], predicted, exact_numbers=not squad
        )
        for domain in dict.fromkeys(example.domain for example in labelled)
    }
    keys = "f1", "exact_match", "questions"
    parts = {domain: {key: scores[key] for key in keys} for domain, scores in domains.items()}
    if as_json:
        click.echo(json.dumps(overall | {"domains": parts}))
        return
    for name, scores in ({"all questions": overall} | (parts if len(parts) > 1 else {})).items():
        click.echo(
            "{:24} F1 {f1:6.2f}   EM {exact_match:6.2f}   {questions} questions".format(
                name, **scores
            )
        )
    remarks = {
        "missing_predictions": "questions have no prediction and score 0",
        "unlabelled": "questions have no label and are not scored",
        "unknown_predictions": "predictions belong to no question",
    }
    for key, remark in remarks.items():
        if overall[key]:
            click.echo(f"{overall[key]} {remark}.")


def _score_tables(true: Path, filled: Path, as_json: bool) -> None:
    from robust_qa.tables.scoring import score_tables
    from robust_qa.task.examples import name_some

    overall = score_tables(true, filled)
    if as_json:
        click.echo(json.dumps(overall))
        return
    parts = {"all fields": overall} | overall["fields"] if overall["fields"] else {}
    lines = {
        name: "F1 {f1:5.1f}   cells right {cells_right:5.1f}% of {cells}".format(**scores)
        for name, scores in parts.items()
    }
    if items := overall.get("items"):
        lines["line items"] = (
            "F1 {rows_f1:5.1f} over {rows} whole rows, {cells_f1:.1f} over their cells"
        ).format(**items)
    for name, figures in lines.items():
        click.echo(f"{name:{max(map(len, lines))}}   {figures}")
    for name, scores in {"Cells": overall, "Line items": items or {}}.items():
        if (share := scores.get("unmarked")) is not None:
            right = f", of which {scores['unmarked_right']:.1f}% are right" if share else ""
            click.echo(f"{name} without a mark: {share:.1f}%{right}.")
    remarks = {
        "missing_rows": f"Rows that {filled.name} lacks, which count as wrong",
        "missing_columns": f"Columns that {filled.name} lacks, which count as wrong",
        "extra_rows": f"Rows that {true.name} lacks, which are not scored",
        "extra_columns": f"Columns that {true.name} lacks, which are not scored",
    }
    for key, remark in remarks.items():
        if overall[key]:
            click.echo(f"{remark} ({len(overall[key])}): {name_some(overall[key], 10)}.")
    if overall["unlabelled"]:
        click.echo(f"Cells of {true.name} that nobody filled in: {overall['unlabelled']}.")

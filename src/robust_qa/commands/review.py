"""`robust-qa review`."""

from pathlib import Path

import click

from robust_qa.commands.options import no_export_option, reading_options


@click.command()
@click.argument("questions", type=click.Path(path_type=Path))
@click.option(
    "--documents",
    type=click.Path(path_type=Path),
    multiple=True,
    help="A file or folder to ask the QUESTIONS of. Repeatable.",
)
@click.option(
    "--labels",
    type=click.Path(path_type=Path),
    required=True,
    help="The .jsonl file for your decisions. If it exists, the review goes on.",
)
@click.option("--model", help="The reader that proposes answers: a folder or a hub id.")
@click.option("--device", help="Such as cpu or cuda:1.")
@click.option("--port", type=click.IntRange(0, 65535), default=8001, show_default=True)
@click.option("--no-browser", is_flag=True, help="Only print the page's address.")
@no_export_option
@reading_options
def review(
    questions: Path,
    documents: tuple[Path, ...],
    labels: Path,
    model: str | None,
    device: str | None,
    port: int,
    no_browser: bool,
    no_export: bool,
    columns: dict[str, str],
    no_answer: tuple[str, ...],
) -> None:
    """Confirm or correct proposed answers in a local page, and so make labels for `adapt`.

    Without --documents, QUESTIONS holds a passage for each question.
    """
    from robust_qa.answering.reader import Reader
    from robust_qa.files.output import check_writable
    from robust_qa.hub import DEFAULT_MODEL
    from robust_qa.labels.inputs import read_inputs
    from robust_qa.model.fast_form import fast_form
    from robust_qa.web.labels import open_labels
    from robust_qa.web.review import review_app
    from robust_qa.web.server import LOOPBACK, listen, run, url_of
    from robust_qa.web.worklist import Item, Worklist, document_items

    check_writable(labels, [".jsonl"], inputs=[questions])
    with open_labels(labels) as file, listen(LOOPBACK, port) as listener:
        if documents:
            items = document_items(questions, documents, columns)
        else:
            items = map(Item, read_inputs([questions], columns, no_answer))
        worklist, model = Worklist(items, file), model or DEFAULT_MODEL
        reader = Reader.load(model if no_export else fast_form(model, device), device=device)
        app = review_app(worklist, reader)
        click.echo(url_of(listener))
        click.echo(f"Each decision is saved to {labels} at once. Ctrl+C stops.", err=True)
        if not no_browser:
            click.launch(url_of(listener))
        run(app, listener)
    click.echo(f"{labels} holds {len(file.labels)} labels.", err=True)

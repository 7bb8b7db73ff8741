"""`robust-qa review`."""

from contextlib import suppress
from pathlib import Path

import click

from robust_qa.commands.options import no_export_option, reading_options


@click.command()
@click.argument(
    "file", metavar="[QUESTIONS | TABLE]", required=False, type=click.Path(path_type=Path)
)
@click.option(
    "--documents",
    type=click.Path(path_type=Path),
    multiple=True,
    help="A file or folder of documents. Repeatable.",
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
    file: Path | None,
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

    Each document is asked the QUESTIONS, or the headings of a TABLE, or else the fields of an
    adapted model. Without --documents, QUESTIONS holds a passage for each question.
    """
    from robust_qa.fields.storage import load_fields
    from robust_qa.files.output import check_writable
    from robust_qa.hub import DEFAULT_MODEL
    from robust_qa.model.fast_form import fast_form
    from robust_qa.model.loading import model_folder
    from robust_qa.questions.labels.inputs import read_inputs
    from robust_qa.reader import Reader
    from robust_qa.web.review import sources
    from robust_qa.web.review.app import review_app
    from robust_qa.web.review.background import Background
    from robust_qa.web.review.labels import open_labels
    from robust_qa.web.review.worklist import Worklist
    from robust_qa.web.server import LOOPBACK, listen, server_of, url_of

    if not (file or documents):
        raise click.UsageError(
            "Name the --documents to review, or a file of questions and passages."
        )
    check_writable(labels, [".jsonl"], inputs=[file] if file else [])
    name = model or DEFAULT_MODEL

    def load_reader() -> Reader:
        return Reader.load(name if no_export else fast_form(name, device), device=device)

    with open_labels(labels) as decided, listen(LOOPBACK, port) as listener:
        fields = load_fields(model_folder(name))
        if not file:
            source = sources.from_fields(fields, documents, labels)
        elif documents:
            source = sources.from_file(file, documents, labels, columns)
        else:
            source = sources.from_passages(read_inputs([file], columns, no_answer))
        background = Background(Worklist(source, decided), load_reader, fields is not None)
        server = server_of(review_app(background))
        click.echo(url_of(listener))
        click.echo(f"Each decision is saved to {labels} at once. Ctrl+C stops.", err=True)
        if not no_browser:
            click.launch(url_of(listener))
        with (
            suppress(KeyboardInterrupt),
            background.running(on_error=lambda: setattr(server, "should_exit", True)),
        ):
            server.run([listener])
    click.echo(f"{labels} holds {len(decided.labels)} labels.", err=True)

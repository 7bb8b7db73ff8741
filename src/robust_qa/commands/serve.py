"""`robust-qa serve`."""

import click

from robust_qa.commands.options import no_export_option


@click.command()
@click.option("--model", help="An export, a folder, or a model on the Hugging Face hub.")
@click.option("--host", default="127.0.0.1", show_default=True, help="0.0.0.0 lets anyone ask.")
@click.option("--port", type=click.IntRange(0, 65535), default=8000, show_default=True)
@click.option("--device", help="Such as cpu or cuda:1.")
@no_export_option
def serve(model: str | None, host: str, port: int, device: str | None, no_export: bool) -> None:
    """Fill in a table's cells for uploaded files, or answer questions, over HTTP."""
    from robust_qa.hf_pipeline import pipeline
    from robust_qa.hub import DEFAULT_MODEL
    from robust_qa.model.fast_form import fast_form
    from robust_qa.web.serve import serving_app
    from robust_qa.web.server import listen, run, url_of

    with listen(host, port) as listener:
        model = model or DEFAULT_MODEL
        form = model if no_export else fast_form(model, device)
        app = serving_app(pipeline(model=form, device=device))
        click.echo(url_of(listener))
        click.echo("Serving; the API is described at /docs. Ctrl+C stops.", err=True)
        run(app, listener)

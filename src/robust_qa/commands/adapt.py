"""`robust-qa adapt`."""

from dataclasses import asdict
from pathlib import Path
from typing import Any

import click

from robust_qa.commands.options import reading_options
from robust_qa.commands.run import kedro_run_command
from robust_qa.errors import UserError
from robust_qa.locations import conf_source


@click.command()
@click.argument("files", nargs=-1, required=True, type=click.Path(path_type=Path))
@click.option(
    "--out",
    required=True,
    type=click.Path(path_type=Path),
    help="A folder for the model and its report.",
)
@click.option("--model", help="The reader to start from.  [default: deepset/tinyroberta-squad2]")
@click.option(
    "--minutes", type=click.FloatRange(0, min_open=True), help="Fit into about this time."
)
@click.option("--onnx", is_flag=True, help="Also write an int8 export, OUT/model-onnx.")
@reading_options
def adapt(
    files: tuple[Path, ...],
    out: Path,
    model: str | None,
    minutes: float | None,
    onnx: bool,
    columns: dict[str, str],
    no_answer: tuple[str, ...],
) -> None:
    """Adapt a reader to the labelled questions in FILES, and say how much better it is."""
    kedro_run_command()
    from robust_qa.execution.session import StudySession
    from robust_qa.model.onnx_runtime import require_onnx

    if onnx:
        require_onnx()
    out = out.resolve()
    _check_out(out, model)
    own = {
        "paths": [str(file.resolve()) for file in files],
        "columns": columns,
        "no_answer": list(no_answer),
    }
    parameters: dict[str, Any] = {
        "adapt": {"files": own, "out": str(out), "onnx": onnx},
        "defaults": {"start": model} if model else {},
    }
    _announce(parameters, minutes)
    try:
        (out / "work").mkdir(parents=True, exist_ok=True)
    except OSError as error:
        raise UserError(
            f"{out} cannot be written ({error.strerror}); choose another --out."
        ) from error
    session = StudySession.create(out / "work", **_options(parameters))
    with session:
        session.run()
        click.echo(f"{out / 'model'}\n{session.load_context().catalog.load('choice')['summary']}")
    if not onnx and (out / "model-onnx").exists():
        click.echo(f"{out / 'model-onnx'} is from an earlier run; renew it with --onnx.", err=True)


def _check_out(out: Path, model: str | None) -> None:
    from robust_qa.task.confidence import SETTINGS_FILE

    for folder in (out / "model", out / "model-onnx"):
        if folder.exists() and not (folder / SETTINGS_FILE).exists():
            raise UserError(f"{folder} exists and is not from robust-qa; choose another --out.")
    if (
        (out / "report.html").exists()
        and not (out / "model").exists()
        and not (out / "work").exists()
    ):
        raise UserError(
            f"{out / 'report.html'} exists and is not from adapt; choose another --out."
        )
    if model and Path(model).expanduser().resolve() == out / "model":
        raise UserError(
            f"The new model would replace its own start, {model}; choose another --out."
        )


def _announce(parameters: dict[str, Any], minutes: float | None) -> None:
    """Say how long it will take, after fitting `parameters` into the time there is."""
    from robust_qa.corpus.folds import usable_questions
    from robust_qa.corpus.layout import read_inputs
    from robust_qa.execution.budget import within_minutes
    from robust_qa.execution.config import StudyConfigLoader
    from robust_qa.execution.estimate import duration
    from robust_qa.execution.workload import Workload
    from robust_qa.model.speed import measure_speed
    from robust_qa.progress import without_warnings
    from robust_qa.study.adaptation import for_size

    loader = StudyConfigLoader(**_options(parameters))
    settings, recipe = loader.grid.study.adapt, loader.grid.study.defaults
    assert settings
    own = settings.files
    with without_warnings():
        examples = read_inputs([Path(path) for path in own.paths], own.columns, own.no_answer)
        examples = usable_questions(examples, most=None, seed=0)
    workload = Workload.of(examples, recipe, measure_speed())
    settings, recipe = for_size(settings, recipe, workload.tokens)
    if minutes:
        settings, recipe = within_minutes(workload, settings, recipe, minutes)
    parameters["defaults"] |= {"epochs": recipe.epochs, "soup": recipe.soup}
    parameters["adapt"] = asdict(settings)
    click.echo(
        f"Adapting {recipe.start} on {settings.most_questions or len(examples)} questions, with "
        f"{settings.folds} folds and {recipe.epochs} epochs, takes about "
        f"{duration(workload.total(settings, recipe))}"
        + ("." if minutes else "; --minutes sets a budget."),
        err=True,
    )


def _options(parameters: dict[str, Any]) -> dict[str, Any]:
    return {
        "env": "adapt",
        "conf_source": str(conf_source()),
        "runtime_params": _literal(parameters),
    }


def _literal(value: Any) -> Any:
    """Kedro would read `${...}` in a file or column name as a reference."""
    if isinstance(value, dict):
        return {key: _literal(own) for key, own in value.items()}
    if isinstance(value, list | tuple):
        return [_literal(own) for own in value]
    return value.replace("${", r"\${") if isinstance(value, str) else value

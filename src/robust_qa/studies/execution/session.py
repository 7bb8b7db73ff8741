"""The session behind `kedro run` and `robust-qa run`."""

import logging
from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager
from pathlib import Path
from typing import Any

import click
from kedro.framework.project import pipelines, settings
from kedro.framework.session import KedroSession
from kedro.io import DatasetError
from kedro.pipeline import Pipeline
from kedro.runner import SequentialRunner

from robust_qa.errors import UserError, storage_fault
from robust_qa.locations import conf_source
from robust_qa.studies.execution.config import StudyConfigLoader, active_loader
from robust_qa.studies.execution.receipts import has_receipt, paths_of
from robust_qa.studies.execution.runner import StudyRunner
from robust_qa.studies.variants import unknown
from robust_qa.task.examples import name_some

log = logging.getLogger(__name__)


@contextmanager
def one_sentence() -> Iterator[None]:
    """Under a command, end the user's mistakes without a traceback."""
    try:
        yield
    except Exception as error:
        cause: BaseException = error
        while isinstance(cause, DatasetError) and cause.__cause__:
            cause = cause.__cause__
        if not isinstance(cause, UserError):
            if not (sentence := storage_fault(error)):
                raise
            cause = UserError(sentence)
        if click.get_current_context(silent=True) is None:
            raise cause from None
        raise click.ClickException(str(cause)) from error


def chosen_part(names: Sequence[str] | None, options: Mapping[str, Any]) -> Pipeline:
    """The nodes that the options of `kedro run` select."""
    for name in names or ():
        if name not in pipelines:
            raise unknown("pipeline", name, list(pipelines))
    keys = "tags", "from_nodes", "to_nodes", "node_names", "from_inputs", "to_outputs"
    whole = Pipeline(pipelines[name] for name in names or ["__default__"])
    try:
        return whole.filter(
            node_namespaces=options.get("namespaces"), **{key: options.get(key) for key in keys}
        )
    except ValueError as error:
        raise UserError(" ".join(str(error).split())) from error


def whole_study() -> Pipeline:
    """Our nodes, without those that the project has added."""
    return Pipeline(
        {node for part in pipelines.values() for node in part.nodes if has_receipt(node)}
    )


def _name_unread(keys: Sequence[str]) -> None:
    """Such a key may be one of ours that was misspelt past recognition, unless a hook reads it."""
    inputs = {name for part in pipelines.values() for name in part.all_inputs()}
    read = {name.removeprefix("params:").partition(".")[0] for name in inputs}
    unread = [str(key) for key in keys if str(key) not in read]
    if unread and "parameters" not in inputs and not settings.HOOKS:
        log.warning("No node reads the parameter %s.", name_some(unread))


class StudySession(KedroSession):
    def __init__(self, *args: Any, **options: Any) -> None:
        super().__init__(*args, **options)
        if not options.get("conf_source"):
            # Decided here and not in the settings: a notebook starts below its project's folder.
            self._conf_source = str(conf_source(self._project_path))

    def _get_config_loader(self) -> StudyConfigLoader:
        """Built once, so that the pipelines and the catalog come from the same grid."""
        if "_loader" not in vars(self) or StudyConfigLoader.active is not self._loader:
            self._loader: Any = super()._get_config_loader()
        return self._loader

    def run(self, *args: Any, **options: Any) -> dict[str, Any]:  # type: ignore[override]
        with one_sentence():
            if type(options.get("runner")) not in (type(None), SequentialRunner):
                raise UserError(
                    "Other runners would ignore the receipts; for parallel runs use "
                    "--params execution.workers=2 instead of --runner."
                )
            self._get_config_loader()
            loader = active_loader()
            loader.fetch_models()
            chosen_part(options.get("pipeline_names"), options)
            _name_unread(loader.own_keys)
            options["runner"] = StudyRunner(
                self._project_path, loader.grid, loader.execution, whole_study()
            )
            # Receipts skip what is finished, and unlike this flag they notice what is stale.
            options["only_missing_outputs"] = False
            outputs = super().run(*args, **options)
        if "report" in outputs:
            report = paths_of(outputs["report"])[0]
            if not loader.grid.study.adapt:
                self._name_leftovers(report.parent)
            if click.get_current_context(silent=True):
                click.echo(report)
        return outputs

    def _name_leftovers(self, folder: Path) -> None:
        """They are not deleted: they may be the results of another part of the study."""
        catalog: Any = self.load_context().catalog
        outputs = {name for part in pipelines.values() for name in part.all_outputs()}
        current = {path for name in outputs for path in paths_of(catalog.get(name))}
        # A versioned or partitioned dataset is a folder.
        others = [p for p in folder.rglob("*.*") if current.isdisjoint([p, *p.parents])]
        others.sort(key=lambda p: (len(p.parts), p))
        if others:
            names = name_some(str(path.relative_to(folder)) for path in others)
            log.warning("Beside the report, but not from this run: %s", names)

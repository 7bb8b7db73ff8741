"""The Kedro project that a study runs in."""

from pathlib import Path

from kedro.framework.context import KedroContext
from kedro.framework.project import configure_project, pipelines
from kedro.framework.startup import bootstrap_project
from kedro.io import CatalogProtocol
from kedro.utils import is_kedro_project

from robust_qa.locations import project_conf


def open_project(folder: Path) -> None:
    """With its own settings, hooks and pipelines if it is a project of ours, else with none."""
    if is_kedro_project(folder) and project_conf(folder):
        bootstrap_project(folder)
    else:
        configure_project("robust_qa")


class StudyContext(KedroContext):
    @property
    def catalog(self) -> CatalogProtocol:
        """Kedro lists a dataset that a pattern stands for only once it has been asked for."""
        catalog = super().catalog
        for name in sorted(pipelines["__default__"].all_outputs()):
            if name.startswith(("table__", "figure__")):
                catalog.get(name)
        return catalog

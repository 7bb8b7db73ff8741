"""The pipelines of the study that the config loader has just read."""

import warnings

from kedro.framework.project import pipelines
from kedro.pipeline import Pipeline

from robust_qa.pipelines import adapt
from robust_qa.pipelines.data_engineering import pipeline as data_engineering
from robust_qa.pipelines.modeling import pipeline as modeling
from robust_qa.pipelines.reporting import pipeline as reporting
from robust_qa.studies.execution.config import active_loader


def register_pipelines() -> dict[str, Pipeline]:
    parts = study_pipelines()
    return {"__default__": Pipeline(parts.values()), **parts}


def study_pipelines() -> dict[str, Pipeline]:
    """`data_engineering`, `modeling` and `reporting`, for a project's own registry."""
    # Under --pipelines, `find_pipelines` would look for these three in the project's package.
    pipelines.set_requested(None)
    # Kedro warns when a node reads from another namespace, which is how runs build on each other.
    warnings.filterwarnings("ignore", message=".*contains? '.' characters")
    grid = active_loader().grid
    if grid.study.adapt:
        parts = adapt.create_pipelines(grid.study.adapt, grid.study.defaults.start)
    else:
        parts = {
            "data_engineering": data_engineering.create_pipeline(grid),
            "modeling": modeling.create_pipeline(grid),
            "reporting": reporting.create_pipeline(grid),
        }
    return parts

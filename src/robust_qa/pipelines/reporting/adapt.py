"""The report of the `adapt` study."""

from pathlib import Path
from typing import Any

import pandas as pd
from kedro.pipeline import Pipeline

from robust_qa.pipelines.wiring import wire
from robust_qa.study.adaptation import Adaptation
from robust_qa.study.study import Study
from robust_qa.task.examples import Example, Status


def measure(held_out: pd.DataFrame) -> tuple[pd.DataFrame, pd.DataFrame, Any]:
    from robust_qa.analysis import adapted

    right = held_out["exact_match"].to_numpy() > 0
    bins = min(10, max(2, len(held_out) // 15))
    reliability = adapted.reliability_table(held_out["confidence"].to_numpy(), right, bins)
    return adapted.gain_table(held_out), reliability, adapted.reliability_plot(reliability)


def write_report(
    examples: list[Example],
    held_out: pd.DataFrame,
    bins: pd.DataFrame,
    folds: dict[str, Any],
    model: Path,
    export: dict[str, float] | None = None,
    **findings: Any,
) -> str:
    """It takes `model` so that no report can describe a model that has not been saved."""
    from robust_qa.analysis import adapted
    from robust_qa.analysis.pages.render import ADAPT_TEMPLATE, render

    errors, suspects = adapted.errors_and_suspects(held_out, examples)
    return render(
        ADAPT_TEMPLATE,
        title="Your adapted reader",
        apart=folds["apart"],
        calibration_error=adapted.calibration_error(bins),
        auroc=adapted.auroc(
            held_out["confidence"].to_numpy(), held_out["exact_match"].to_numpy() > 0
        ),
        errors=errors,
        suspects=suspects,
        unlocated=[example.id for example in examples if example.status == Status.UNLOCATED],
        export=export,
        **findings,
    )


def create_pipeline(study: Study, adapt: Adaptation) -> Pipeline:
    measured = ["table__gains", "table__reliability", "figure__reliability"]
    report = wire(
        write_report,
        {
            "examples": "questions__own",
            "held_out": "held_out",
            "folds": "folds",
            "choice": "choice",
            "model": "model",
            "candidates": "table__candidates",
            "export": "export_loss" if adapt.onnx else None,
            **dict(zip(("gains", "bins", "reliability"), measured, strict=True)),
        },
        "report",
        "report",
        start=study.defaults.start,
        files=[Path(path).name for path in adapt.files.paths],
    )
    return Pipeline([wire(measure, {"held_out": "held_out"}, measured, "measure"), report])

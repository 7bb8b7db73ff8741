"""The study `adapt`, whose three pipelines are a node each: read, adapt, report."""

from dataclasses import replace
from pathlib import Path
from typing import Any

from kedro.pipeline import Pipeline

from robust_qa.adaptation.inputs import read_labels
from robust_qa.finetuning.settings import Adaptation
from robust_qa.pipelines.wiring import Inputs, wire
from robust_qa.progress import without_warnings
from robust_qa.studies import names
from robust_qa.studies.study import AdaptStudy, LabelledFiles
from robust_qa.tables.reading import FieldTable
from robust_qa.task.examples import Example

FINDINGS = {name: name for name in ("folds", "choice", "held_out")}
FINDINGS["candidates"] = "table__candidates"


def read(
    files: dict[str, Path], options: LabelledFiles, documents: dict[str, Path] | None = None
) -> list[Example]:
    return _labels(files, options, documents)[0]


def _labels(
    files: dict[str, Path], options: LabelledFiles, documents: dict[str, Path] | None = None
) -> tuple[list[Example], FieldTable | None]:
    paths = list((documents or {}).values())
    return read_labels(list(files.values()), paths, options.columns, options.no_answer)


def adapt_to_files(
    examples: list[Example],
    settings: Adaptation,
    start: Path,
    out: str,
    onnx: bool,
    sources: dict[str, Any] | None = None,
) -> dict[str, Any]:
    """It takes `start` so that the receipt covers that model's files."""
    from robust_qa.adaptation.procedure import adapt

    labels: list[Example] | FieldTable = examples
    if sources:  # the model keeps the table's headings, which its cells do not tell
        with without_warnings():
            _, table = _labels(**sources)
        labels = replace(table, examples=examples) if table else examples
    adapted = adapt(labels, out, settings=settings, onnx=onnx, report=False)
    export = {"export": adapted.export_loss} if onnx else {}
    return {"model": adapted.model, **vars(adapted.findings), **export}


def write_report(out: str, **findings: Any) -> str:
    from robust_qa.adaptation.report import report_page

    if "field" in findings["candidates"]:  # its whole numbers come back from CSV as floats
        findings["candidates"] = findings["candidates"].convert_dtypes()
    return report_page(model=Path(out) / "model", **findings)


def create_pipelines(study: AdaptStudy, start: str) -> dict[str, Pipeline]:
    findings = FINDINGS | ({"export": "export_loss"} if study.onnx else {})
    files: dict[str, Inputs] = {"files": "own_files", "options": "params:files"}
    inputs: dict[str, Inputs] = {
        "examples": "examples",
        "settings": "params:adaptation",
        "start": names.pretrained(start),
    }
    if study.files.documents:
        files["documents"] = "documents"
        inputs["sources"] = files
    adapting = wire(
        adapt_to_files,
        inputs,
        {"model": "model", **findings},
        "train",
        "adapt",
        ("train",),
        out=study.out,
        onnx=study.onnx,
    )
    report = wire(
        write_report, {"examples": "examples", **findings}, "report", "report", out=study.out
    )
    return {
        "data_engineering": Pipeline([wire(read, files, "examples", "read", "data")]),
        "modeling": Pipeline([adapting]),
        "reporting": Pipeline([report]),
    }

"""The modeling graph of the `adapt` study: cross-validate, choose, then train on everything."""

from kedro.pipeline import Pipeline

from robust_qa.pipelines.modeling import adapt_nodes as nodes
from robust_qa.pipelines.modeling.export_nodes import export_model, measure_export
from robust_qa.pipelines.wiring import Inputs, wire
from robust_qa.study import names
from robust_qa.study.adaptation import Adaptation
from robust_qa.study.study import Study


def create_pipeline(study: Study, adapt: Adaptation) -> Pipeline:
    start: dict[str, Inputs] = {"start": names.pretrained(study.defaults.start)}
    training = start | {"recipe": "params:recipe", "training": "windows__training"}
    folds = [f"validation.fold_{fold}" for fold in range(adapt.folds)]
    steps = [
        wire(
            nodes.read_with_start,
            start
            | {
                "recipe": "params:recipe",
                "examples": "questions__own",
                "plain": "windows__own",
                "labelled": "windows__own-labelled",
            },
            ["windows__training", "windows__judged", "start.untouched.logits", "reading"],
            "read",
            "start",
            ("train",),
            judged_windows=adapt.judged_windows,
        ),
        *(
            wire(
                nodes.train_fold,
                training
                | {"examples": "questions__own", "judged": "windows__judged", "folds": "folds"},
                f"{name}.logits",
                "train",
                name,
                ("train",),
                fold=fold,
                blends=adapt.blends,
            )
            for fold, name in enumerate(folds)
        ),
        wire(
            nodes.choose_candidate,
            start
            | {
                "recipe": "params:recipe",
                "examples": "questions__own",
                "windows": {"judged": "windows__judged", "training": "windows__training"},
                "reading": "reading",
                "folds": "folds",
                "start_logits": "start.untouched.logits",
                "fold_logits": [f"{name}.logits" for name in folds],
            },
            ["choice", "held_out", "table__candidates"],
            "choose",
        ),
        wire(
            nodes.train_final,
            training | {"choice": "choice"},
            "model",
            "train",
            "final",
            ("train",),
        ),
    ]
    if adapt.onnx:
        measured = start | {
            "model": "model",
            "exported": "model_onnx",
            "choice": "choice",
            "examples": "questions__own",
            "judged": "windows__judged",
            "start_logits": "start.untouched.logits",
        }
        steps += [
            wire(export_model, {"model": "model"}, "model_onnx", "export", "onnx"),
            wire(measure_export, measured, "export_loss", "measure", "onnx"),
        ]
    return Pipeline(steps)

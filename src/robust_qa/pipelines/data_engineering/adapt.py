"""The data nodes of the `adapt` study."""

from pathlib import Path
from typing import Any

from kedro.pipeline import Pipeline

from robust_qa.corpus.layout import read_inputs
from robust_qa.pipelines.data_engineering.nodes import cut
from robust_qa.pipelines.wiring import Inputs, wire
from robust_qa.study import names
from robust_qa.study.adaptation import Adaptation, OwnFiles
from robust_qa.study.study import Study
from robust_qa.task.examples import Example


def read_own_files(files: dict[str, Path], own: OwnFiles) -> list[Example]:
    return read_inputs(list(files.values()), own.columns, own.no_answer)


def cut_folds(
    examples: list[Example], folds: int, most: int | None, seed: int
) -> tuple[list[Example], dict[str, Any]]:
    from robust_qa.corpus.folds import assign_folds, usable_questions

    usable = usable_questions(examples, most, seed)
    assigned, apart = assign_folds(usable, folds, seed)
    return usable, {"of_question": assigned, "apart": apart}


def create_pipeline(study: Study, adapt: Adaptation) -> Pipeline:
    cutting: dict[str, Inputs] = {
        "examples": "questions__own",
        "model": names.pretrained(study.defaults.start),
        "windowing": "params:recipe.windows",
    }
    return Pipeline(
        [
            wire(
                read_own_files,
                {"files": "own_files", "own": "params:files"},
                "examples",
                "read",
                "data",
            ),
            wire(
                cut_folds,
                {"examples": "examples"},
                ["questions__own", "folds"],
                "cut-folds",
                "data",
                folds=adapt.folds,
                most=adapt.most_questions,
                seed=study.corpus.seed,
            ),
            wire(cut, cutting, "windows__own", "cut-own", "data", labelled=False),
            wire(cut, cutting, "windows__own-labelled", "cut-own-labelled", "data", labelled=True),
        ]
    )

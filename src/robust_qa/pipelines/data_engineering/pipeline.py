from kedro.pipeline import Pipeline
from kedro.pipeline.node import Node

from robust_qa.pipelines.data_engineering import nodes
from robust_qa.pipelines.wiring import Inputs, wire
from robust_qa.studies import names
from robust_qa.studies.data import Augmented, ClusterPart, QuestionSet, WindowSet
from robust_qa.studies.grid import Grid
from robust_qa.task.examples import TEST

NAMESPACE = "data"


def create_pipeline(grid: Grid) -> Pipeline:
    inputs: dict[str, Inputs] = {"files": "corpus", "request": "params:corpus"}
    sets = [_questions(grid, question_set) for question_set in grid.question_sets]
    if grid.study.corpus.of_tables:  # each run cuts its own windows, from what its search finds
        inputs["documents"] = "documents" if grid.study.documents else None
        shown = ["document_texts", "located_labels"]
        return Pipeline(
            [
                wire(nodes.read_field_tables, inputs, "examples", "read", NAMESPACE),
                wire(nodes.locate_labels, {"cells": "examples"}, shown, "locate", NAMESPACE),
                *sets,
            ]
        )
    read = nodes.read_corpus if grid.study.corpus.path else nodes.rebuild_corpus
    return Pipeline(
        [
            wire(read, inputs, "examples", "read", NAMESPACE),
            *sets,
            *(_embeddings(grid, question_set, text) for question_set, text in grid.embedded_sets),
            *(_clusters(grid, name) for name in grid.clusterings),
            *(_windows(window_set) for window_set in grid.window_sets),
        ]
    )


def _questions(grid: Grid, made: QuestionSet) -> Node:
    output, parameters = names.questions(made), f"params:questions.{made.name}"
    if isinstance(made, Augmented):
        model = made.augment.masked_lm and names.pretrained(made.augment.masked_lm)
        return wire(
            nodes.augment,
            {"examples": names.questions(made.originals), "settings": parameters, "model": model},
            output,
            f"augment-{made.name}",
            NAMESPACE,
        )
    if isinstance(made, ClusterPart):
        text = grid.study.clusterings[made.clustering].by
        return wire(
            nodes.keep_cluster,
            {
                "examples": names.questions(made.whole),
                "embeddings": names.embeddings(made.whole, text),
                "centres": names.centres(made.clustering),
                "part": parameters,
            },
            output,
            f"keep-{made.name}",
            NAMESPACE,
        )
    windowed = {window_set.questions for window_set in grid.window_sets}
    only_submitted = made.sources == (TEST,) and TEST not in grid.study.evaluate
    return wire(
        nodes.subsample,
        {"examples": "examples", "selection": parameters},
        output,
        f"subsample-{made.name}",
        NAMESPACE,
        needs_labels=made in windowed and not only_submitted,
    )


def _embeddings(grid: Grid, questions: QuestionSet, text: str) -> Node:
    return wire(
        nodes.embed_texts,
        {"examples": names.questions(questions), "model": names.pretrained(grid.study.embedder)},
        names.embeddings(questions, text),
        f"embed-{questions.name}-{text}",
        NAMESPACE,
        text=text,
    )


def _clusters(grid: Grid, name: str) -> Node:
    text = grid.study.clusterings[name].by
    return wire(
        nodes.fit_clusters,
        {
            "embeddings": [names.embeddings(part, text) for part in grid.fitted_sets(name)],
            "clustering": f"params:clusterings.{name}",
        },
        names.centres(name),
        f"cluster-{name}",
        NAMESPACE,
        seed=grid.study.corpus.seed,
    )


def _windows(made: WindowSet) -> Node:
    return wire(
        nodes.cut,
        {
            "examples": names.questions(made.questions),
            "model": names.pretrained(made.model),
            "windowing": f"params:windows.{made.name}",
        },
        names.windows(made),
        f"cut-{made.name}",
        NAMESPACE,
        labelled=made.labelled,
    )

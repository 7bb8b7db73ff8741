"""What the grid's data sets and parameters are called in the catalog."""

from collections import defaultdict
from typing import Any

from robust_qa.studies.data import QuestionSet, WindowSet, model_slug, slug
from robust_qa.studies.grid import Grid


def pretrained(source: str) -> str:
    return f"pretrained__{model_slug(source)}"


def questions(question_set: QuestionSet) -> str:
    return f"questions__{question_set.name}"


def windows(window_set: WindowSet) -> str:
    return f"windows__{window_set.name}"


def embeddings(question_set: QuestionSet, text: str) -> str:
    return f"embeddings__{question_set.name}-{text}"


def tables(domain: str) -> str:
    return f"set__{slug(domain)}" if domain else "corpus"


def centres(clustering: str) -> str:
    return f"centres__{clustering}"


def node_parameters(grid: Grid) -> dict[str, Any]:
    """The expanded tree. Each node reads only its own branch, so only that can make it stale."""
    if grid.study.adapt:
        return {"files": grid.study.adapt.files, "adaptation": grid.study.adaptation}
    runs: dict[str, dict[str, Any]] = defaultdict(dict)
    for run in grid.runs:
        runs[run.variant.name][run.name.partition(".")[2]] = run.settings
    return {
        "study": grid.study,
        "corpus": grid.corpus_request,
        "readers": {name: variant.reader for name, variant in grid.variants.items()},
        "decodings": {name: variant.reader.decoding for name, variant in grid.variants.items()},
        "clusterings": grid.study.clusterings,
        "comparisons": grid.comparisons,
        "questions": {question_set.name: question_set for question_set in grid.question_sets},
        "windows": {window_set.name: window_set.windowing for window_set in grid.window_sets},
        "runs": dict(runs),
    }

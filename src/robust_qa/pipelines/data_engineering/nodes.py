"""Heavy libraries are imported inside the nodes, so that building the graph needs none."""

import logging
from pathlib import Path

import numpy as np
import pandas as pd

from robust_qa.errors import UserError
from robust_qa.studies.clusters import nearest_cluster
from robust_qa.studies.corpus.field_tables import cells_of, place_table, read_tables, text_table
from robust_qa.studies.corpus.layout import read_files
from robust_qa.studies.corpus.mrqa import rebuild_splits
from robust_qa.studies.corpus.split import cut_selection_split, select
from robust_qa.studies.data import Augmented, Clustering, ClusterPart, CorpusRequest, Selection
from robust_qa.task.examples import Example, Status, name_some
from robust_qa.task.settings import Windowing
from robust_qa.task.windows import Windows, cut_windows

log = logging.getLogger(__name__)


def read_corpus(files: dict[str, Path], request: CorpusRequest) -> list[Example]:
    return cut_selection_split(read_files(files), request.selection_share, request.seed)


def rebuild_corpus(files: dict[str, Path], request: CorpusRequest) -> list[Example]:
    examples = [example for example in rebuild_splits(files) if example.split in request.splits]
    return cut_selection_split(examples, request.selection_share, request.seed)


def read_field_tables(
    files: dict[str, Path], request: CorpusRequest, documents: dict[str, Path] | None = None
) -> list[Example]:
    cells = cells_of(read_tables(files, list((documents or {}).values())))
    first: dict[str, str] = {}
    twice = {
        c.document for c in cells if c.trainable and first.setdefault(c.context, c.split) != c.split
    }
    if twice:
        log.warning("Take %s out of one split: its text is in two.", name_some(sorted(twice)))
    return cut_selection_split(cells, request.selection_share, request.seed)


def locate_labels(cells: list[Example]) -> tuple[pd.DataFrame, pd.DataFrame]:
    """For people to look at. A run locates its own labels, so as to know nothing of the others."""
    return text_table(cells), place_table(cells)


def subsample(examples: list[Example], selection: Selection, needs_labels: bool) -> list[Example]:
    chosen = select(examples, selection)
    if needs_labels and all(example.status == Status.UNLABELLED for example in chosen):
        raise UserError(
            f"No question in {', '.join(selection.sources)} has an answer, so it can be neither "
            "trained on nor scored; add labels or use another split."
        )
    return chosen


def embed_texts(examples: list[Example], model: Path, text: str) -> np.ndarray:
    from robust_qa.studies.corpus.embed import embed, texts_of

    return embed(texts_of(examples, text), model)


def fit_clusters(embeddings: list[np.ndarray], clustering: Clustering, seed: int) -> np.ndarray:
    from robust_qa.studies.corpus.cluster import fit_centres

    return fit_centres(np.concatenate(embeddings), clustering.k, seed)


def keep_cluster(
    examples: list[Example], embeddings: np.ndarray, centres: np.ndarray, part: ClusterPart
) -> list[Example]:
    inside = nearest_cluster(embeddings, centres) == part.index
    if not inside.any():
        raise UserError(
            f"Cluster {part.index} of {part.clustering} holds no question of "
            f"{', '.join(part.whole.sources)}, so its expert has nothing to learn from; "
            "lower k, or fit the clusters on the training splits."
        )
    return [example for example, kept in zip(examples, inside, strict=True) if kept]


def augment(
    examples: list[Example], settings: Augmented, model: Path | None = None
) -> list[Example]:
    from robust_qa.studies.corpus.augment import changed_copies, synonym_copies
    from robust_qa.studies.corpus.masked_words import masked_lm_copies

    chosen = [example for example in examples if example.comes_from(settings.augment.of)]
    dose = settings.augment
    for source in dose.of if isinstance(settings.originals, Selection) else ():
        if not any(example.comes_from([source]) for example in chosen):
            raise UserError(
                f"augment.of names {source}, which is not in the training set; correct it."
            )
    if dose.custom or dose.method == "unchanged":
        change = dose.custom.load() if dose.custom else lambda example: example
        return examples + changed_copies(chosen, dose.copies, settings.seed, change)
    if model:
        return examples + masked_lm_copies(chosen, dose.copies, dose.share, settings.seed, model)
    return examples + synonym_copies(chosen, dose.copies, dose.share, settings.seed)


def cut(examples: list[Example], model: Path, windowing: Windowing, labelled: bool) -> Windows:
    from robust_qa.model.checkpoint import load_tokenizer

    return cut_windows(examples, load_tokenizer(model), windowing, train=labelled)

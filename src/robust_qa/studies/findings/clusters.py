"""What the clusters hold, and how each expert does on each."""

from collections.abc import Mapping, Sequence

import numpy as np
import pandas as pd

from robust_qa.analysis.scores import f1_by_seed
from robust_qa.studies.clusters import nearest_cluster
from robust_qa.task.examples import Example


def passage_table(
    examples: Sequence[Example], embeddings: np.ndarray, centres: np.ndarray
) -> pd.DataFrame:
    """Each passage's cluster, and its place on the embeddings' first two principal components."""
    first = {
        (e.split, e.domain, e.context): index for index, e in reversed(list(enumerate(examples)))
    }
    rows = sorted(first.values())
    centred = (embeddings[rows] - embeddings[rows].mean(axis=0)).astype(np.float64)
    x, y = (centred @ np.linalg.eigh(centred.T @ centred).eigenvectors[:, :-3:-1]).T
    table = pd.DataFrame(
        [(examples[i].split, examples[i].domain, examples[i].context) for i in rows],
        columns=["split", "domain", "context"],
    )
    return table.assign(cluster=nearest_cluster(embeddings[rows], centres), x=x, y=y)


def makeup_table(passages: pd.DataFrame, k: int) -> pd.DataFrame:
    counts = pd.crosstab([passages["split"], passages["domain"]], passages["cluster"])
    counts = counts.reindex(columns=range(k), fill_value=0).add_prefix("cluster ")
    return counts.rename_axis(columns=None).reset_index()


def telling_words(passages: pd.DataFrame, k: int, most: int = 8) -> pd.DataFrame:
    """The words whose share of a cluster's passages most exceeds their share of the others."""
    from sklearn.feature_extraction.text import CountVectorizer

    vectorizer = CountVectorizer(binary=True, stop_words="english", token_pattern=r"[^\W\d_]{3,}")
    # The extra text keeps the vocabulary from being empty where passages hold only numbers.
    holds = vectorizer.fit_transform([*passages["context"], "passage"])[:-1]
    words, rows = vectorizer.get_feature_names_out(), []
    for cluster in range(k):
        inside = passages["cluster"].to_numpy() == cluster
        here, other = (holds[m].sum(axis=0).A1 / max(m.sum(), 1) for m in (inside, ~inside))
        telling = here * np.log((here + 0.01) / (other + 0.01))
        best = [i for i in np.argsort(-telling, kind="stable")[:most] if telling[i] > 0]
        rows.append((cluster, int(inside.sum()), ", ".join(words[best])))
    return pd.DataFrame(rows, columns=["cluster", "passages", "telling words"])


def expert_matrix(
    answers: Mapping[str, pd.DataFrame], clusters: np.ndarray, k: int
) -> pd.DataFrame:
    """F1 of each model on each cluster's questions; empty where a cluster has none."""
    f1 = pd.DataFrame({name: f1_by_seed(rows).mean(axis=0) for name, rows in answers.items()})
    matrix = f1.groupby(clusters).mean().reindex(range(k)).T
    sizes = np.bincount(clusters, minlength=k)
    matrix.columns = [f"cluster {i} ({size or 'no'} questions)" for i, size in enumerate(sizes)]
    return matrix.rename_axis("model").reset_index()

"""k-means over passage embeddings."""

import numpy as np

from robust_qa.errors import UserError


def fit_centres(vectors: np.ndarray, k: int, seed: int) -> np.ndarray:
    """[k, width], the largest cluster first. A passage counts once, however often it is asked."""
    from sklearn.cluster import KMeans
    from threadpoolctl import threadpool_limits

    distinct = np.unique(vectors, axis=0)
    if len(distinct) < k:
        raise UserError(
            f"{k} clusters cannot be filled from {len(distinct)} different texts; "
            "lower k or fit on more passages."
        )
    with threadpool_limits(1):  # threads sum in any order, which would change the last bits
        fitted = KMeans(k, n_init=10, random_state=seed).fit(distinct)
    return fitted.cluster_centers_[np.argsort(-np.bincount(fitted.labels_), kind="stable")]

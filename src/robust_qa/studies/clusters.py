"""Which cluster a passage belongs to."""

import numpy as np


def nearest_cluster(vectors: np.ndarray, centres: np.ndarray) -> np.ndarray:
    return np.stack([np.linalg.norm(vectors - centre, axis=1) for centre in centres]).argmin(axis=0)

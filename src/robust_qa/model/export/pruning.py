"""Drop the tokens that will not start or end the answer from the upper blocks.

From halfway up, a linear probe can tell more and more of them. What it needs comes in through
attention, so tokens are dropped between a block's attention and its costlier feed-forward half.
The next block still attends to them, in states that a linear map has estimated.
"""

from dataclasses import dataclass

import numpy as np
import onnx

from robust_qa.model.export import int8
from robust_qa.model.export.graph import Graph

# In the block that ends at this share of the depth, this share of a passage is kept, and _FEWEST.
_SCHEDULE = {3 / 6: 0.6, 4 / 6: 0.35, 5 / 6: 0.1}
_FEWEST = 16
_RIDGE = 0.1  # of a typical feature's variance
# Only the order of the likely tokens matters, so the ranking is fitted to softened probabilities.
_RANKING_TEMPERATURE, _RANKING_RIDGE = 4.0, 1.0
_FLOAT, _INT = onnx.TensorProto.FLOAT, onnx.TensorProto.INT64


@dataclass(frozen=True)
class Probe:
    """Linear maps from the states that enter a block's feed-forward half."""

    share: float
    ranking: np.ndarray  # to how likely a token is to start and to end the answer
    guess: tuple[np.ndarray, np.ndarray]  # weights and bias, to the logits
    shortcut: int8.Layer  # to what the feed-forward half would add


def shares_by_block(blocks: int) -> dict[int, float]:
    shares = {round(depth * blocks) - 1: share for depth, share in _SCHEDULE.items()}
    return {block: share for block, share in shares.items() if 0 <= block < blocks - 1}


def fit_probe(
    share: float,
    before: list[np.ndarray],
    after: list[np.ndarray],
    logits: list[np.ndarray],
    peaks: np.ndarray,
) -> Probe:
    """From each window's passage tokens. `peaks` are those that the feed-forward half assumes."""
    states = np.concatenate(before)
    # Tokens are ranked within a window, so each window is centred by itself.
    centred = np.concatenate([window - window.mean(0) for window in before])
    gram, means = centred.T @ centred, states.mean(0)
    unit = np.median(gram.diagonal()) * np.eye(len(gram), dtype=np.float32)

    def ridge(targets: np.ndarray, strength: float = _RIDGE) -> tuple[np.ndarray, np.ndarray]:
        weights = np.linalg.solve(gram + strength * unit, centred.T @ targets)
        return weights, targets.mean(0) - means @ weights

    odds = [np.exp((window - window.max(0)) / _RANKING_TEMPERATURE) for window in logits]
    return Probe(
        share,
        ranking=ridge(np.concatenate(odds), _RANKING_RIDGE)[0],
        guess=ridge(np.concatenate(logits)),
        shortcut=int8.rounded_layer(*ridge(np.concatenate(after) - states), peaks, means),
    )


class Pruner:
    """The question and the special tokens are always kept."""

    def __init__(self, graph: Graph, ids: str, separator: int) -> None:
        self._graph = graph
        separators = graph("Equal", graph("Unsqueeze", ids, [1]), separator)
        before = graph("Equal", graph("CumSum", graph("Cast", separators, to=_INT), 0), 0)
        self._frame = graph("Or", before, separators)  # [tokens, 1]
        self._frame_size = self._count(self._frame)
        self._passage_size = self._count(graph("Not", self._frame))
        self._steps: list[tuple[str, str]] = []

    def _count(self, mask: str) -> str:
        return self._graph("ReduceSum", self._graph("Cast", mask, to=_FLOAT), [0, 1], keepdims=0)

    def split(self, hidden: str, probe: Probe) -> tuple[str, str]:
        """The rows of `hidden` to go on with, and the others."""
        graph = self._graph
        in_passage = graph("Where", self._frame, -1e4, graph("MatMul", hidden, probe.ranking))
        behind = graph("Sub", in_passage, graph("ReduceMax", in_passage, [0]))
        scores = graph("Where", self._frame, 1.0, graph("ReduceMax", behind, [1]))
        scores = graph("Squeeze", scores, [1])
        rows = graph("Shape", scores)
        _, order = graph.several(2, "TopK", scores, rows)
        of_passage = graph("Mul", self._passage_size, [probe.share])
        count = graph("Cast", graph("Sum", of_passage, self._frame_size, 1.0 * _FEWEST), to=_INT)
        kept, dropped = graph("Slice", order, [0], count), graph("Slice", order, count, rows)
        self._frame = graph("Gather", self._frame, kept)
        self._steps.append((graph("Gemm", hidden, *probe.guess), kept))
        return kept, dropped

    def every_token(self, logits: str) -> str:
        """Dropped tokens get the probe's logits, held down so that a guess never wins."""
        graph = self._graph
        ceiling = graph("ReduceMean", logits, [0])
        for guesses, kept in reversed(self._steps):
            places = graph("Unsqueeze", kept, [1])
            logits = graph("ScatterND", graph("Min", guesses, ceiling), places, logits)
        return logits

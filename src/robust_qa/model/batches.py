"""Windows as tensors, laid end to end without padding."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np
import torch

from robust_qa.task.windows import Windows


@dataclass(frozen=True)
class Batch:
    """Every index is worked out on the host, so that a GPU never has to report a size back."""

    token_ids: torch.Tensor  # [tokens]
    type_ids: torch.Tensor  # [tokens]
    positions: torch.Tensor  # [tokens], from 0 in each window
    cells: torch.Tensor  # [tokens]: each one's place in a flattened [windows, longest] grid
    slots: torch.Tensor  # the tokens that are slots: [CLS] and the passage
    labels: torch.Tensor  # positions, shaped like `Windows.label`
    lengths: list[int]

    def padded(self, values: torch.Tensor, fill: float = 0) -> torch.Tensor:
        """[tokens, ...] to [windows, longest, ...]."""
        shape = len(self.lengths), max(self.lengths)
        grid = values.new_full((shape[0] * shape[1], *values.shape[1:]), fill)
        return grid.index_copy(0, self.cells, values).unflatten(0, shape)

    @cached_property
    def real(self) -> torch.Tensor:
        """[windows, longest]: where that grid holds a token."""
        return self.padded(torch.ones_like(self.token_ids, dtype=torch.bool))

    def of_windows(self, chosen: np.ndarray) -> "Batch":
        """The inputs of the windows in a mask, for a CPU, which needs no grid."""
        tokens = torch.from_numpy(np.repeat(chosen, self.lengths))
        return replace(
            self,
            token_ids=self.token_ids[tokens],
            type_ids=self.type_ids[tokens],
            positions=self.positions[tokens],
            lengths=np.array(self.lengths)[chosen].tolist(),
        )

    def unpadded(self, grid: torch.Tensor) -> torch.Tensor:
        return grid.flatten(0, 1).index_select(0, self.cells)


def to_device(values: np.ndarray, device: torch.device) -> torch.Tensor:
    tensor = torch.from_numpy(np.ascontiguousarray(values))
    if device.type == "cuda":  # only a copy from pinned memory leaves the host free to go on
        return tensor.pin_memory().to(device, non_blocking=True)
    return tensor.to(device)


def make_batch(windows: Windows, chosen: np.ndarray, device: torch.device) -> Batch:
    token_ids, type_ids = zip(*(windows.inputs(window) for window in chosen), strict=True)
    lengths, offsets = windows.lengths[chosen], windows.passage_offset[chosen]
    positions = np.concatenate([np.arange(length) for length in lengths])
    row = np.repeat(np.arange(len(chosen)), lengths)
    in_passage = (positions >= offsets[row]) & (positions < (offsets + windows.size[chosen])[row])
    label = windows.label[chosen]
    label_offsets = offsets.reshape(-1, *[1] * (label.ndim - 1))
    arrays = {
        "token_ids": np.concatenate(token_ids),
        "type_ids": np.concatenate(type_ids),
        "positions": positions,
        "cells": row * lengths.max() + positions,
        "slots": np.flatnonzero(in_passage | (positions == 0)),
        "labels": np.where(label > 0, label - 1 + label_offsets, 0),
    }
    tensors = {name: to_device(array.astype(np.int64), device) for name, array in arrays.items()}
    return Batch(**tensors, lengths=lengths.tolist())


def within_budget(chosen: np.ndarray, lengths: np.ndarray, budget: int) -> list[np.ndarray]:
    """Split `chosen`, sorted by length, into even parts of about `budget` tokens at most."""
    if not len(chosen):
        return []
    chosen = chosen[np.argsort(-lengths[chosen], kind="stable")]
    ends = np.cumsum(lengths[chosen])
    parts = -(-ends[-1] // budget)
    part = (ends - 1) * parts // ends[-1]
    return np.split(chosen, np.flatnonzero(np.diff(part)) + 1)


def shuffled_batches(
    items: Sequence[int] | np.ndarray, batch_size: int, epochs: int, seed: int
) -> Iterator[np.ndarray]:
    generator = np.random.default_rng(seed)
    for _ in range(epochs):
        order = generator.permutation(items)
        yield from np.split(order, range(batch_size, len(order), batch_size))

"""The whole state of a training loop, saved every few minutes so that a killed run can go on."""

import json
import time
from collections import defaultdict
from collections.abc import Iterator
from contextlib import contextmanager
from contextvars import ContextVar
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

import torch
from safetensors import safe_open
from safetensors.torch import save_file
from torch import nn

from robust_qa.files.atomic import replacing_file
from robust_qa.files.store.digests import digest

FORMAT = 1
_place: ContextVar[tuple[Path, float] | None] = ContextVar("snapshots", default=None)


@contextmanager
def snapshots_in(folder: Path, seconds: float) -> Iterator[None]:
    """For every loop that runs inside. The caller removes the folder once its results are safe."""
    token = _place.set((folder, seconds))
    try:
        yield
    finally:
        _place.reset(token)


@dataclass
class Loop:
    """All that the next step depends on. Its batches follow from the seed and the step."""

    model: nn.Module
    optimizer: torch.optim.Optimizer
    scaler: torch.amp.GradScaler
    basis: Any  # what tells this loop from the others of one run
    losses: list[torch.Tensor] = field(default_factory=list)  # one for each step so far
    scores: dict[int, float] = field(default_factory=dict)  # by step
    kept_weights: dict[str, torch.Tensor] = field(default_factory=dict)  # of the best step
    saved_at: float = field(default_factory=time.monotonic)

    @property
    def _device(self) -> torch.device:
        return next(self.model.parameters()).device

    def _file(self, folder: Path) -> Path:
        return folder / f"{digest([FORMAT, self._device.type, self.basis])}.safetensors"

    def save_if_due(self) -> None:
        if not (place := _place.get()) or time.monotonic() - self.saved_at < place[1]:
            return
        generators = {"cpu": torch.get_rng_state()}
        if self._device.type == "cuda":
            generators["cuda"] = torch.cuda.get_rng_state(self._device)
        parts = {
            "weights": dict(self.model.named_parameters()),
            "kept": self.kept_weights,
            "generators": generators,
            "losses": {"all": torch.stack(self.losses)},
            **self.optimizer.state_dict()["state"],  # by each parameter's number
        }
        tensors = {f"{part}/{key}": t for part in parts for key, t in parts[part].items()}
        numbers = {"scores": [*self.scores.items()], "scaler": self.scaler.state_dict()}
        with replacing_file(self._file(place[0])) as draft:
            save_file(tensors, draft, {"numbers": json.dumps(numbers)})
        self.saved_at = time.monotonic()

    def resume(self) -> int:
        """Take up the last snapshot, if there is one. Returns the steps that are done."""
        if not (place := _place.get()) or not self._file(place[0]).exists():
            return 0
        parts: dict[str, dict[str, torch.Tensor]] = defaultdict(dict)
        with safe_open(self._file(place[0]), "pt") as file:
            numbers = json.loads(file.metadata()["numbers"])
            for name in file.offset_keys():
                part, _, key = name.partition("/")
                parts[part][key] = file.get_tensor(name).clone()  # the file will be replaced
        self.model.load_state_dict(parts["weights"], strict=False)  # buffers do not learn
        state = {int(part): tensors for part, tensors in parts.items() if part.isdigit()}
        self.optimizer.load_state_dict(self.optimizer.state_dict() | {"state": state})
        self.scaler.load_state_dict(numbers["scaler"])
        torch.set_rng_state(parts["generators"]["cpu"])
        if self._device.type == "cuda":
            torch.cuda.set_rng_state(parts["generators"]["cuda"], self._device)
        self.losses = list(parts["losses"]["all"].to(self._device))
        self.scores, self.kept_weights = dict(numbers["scores"]), parts["kept"]
        return len(self.losses)

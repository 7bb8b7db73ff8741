"""A starting model, and the models that are finetuned from it."""

import logging
from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import cached_property, partial
from pathlib import Path

import numpy as np
from tokenizers import Tokenizer
from transformers import PreTrainedModel

from robust_qa.errors import UserError
from robust_qa.files.store.finished import Store
from robust_qa.finetuning.settings import Adaptation
from robust_qa.hub import Architecture, locate_model, read_architecture
from robust_qa.model.checkpoint import load_model, load_tokenizer
from robust_qa.model.encoder import LAYOUTS
from robust_qa.model.memory import release_freed_memory
from robust_qa.model.predict import predict
from robust_qa.model.settings import ReaderSettings, settings_of
from robust_qa.model.speed import Speed
from robust_qa.model.training.merge import Weights, blend_into, finetune_and_merge
from robust_qa.model.training.recipe import Recipe
from robust_qa.model.training.requirements import problem_with
from robust_qa.task.windows import Predict, Windows

log = logging.getLogger(__name__)


@dataclass(frozen=True)
class Start:
    name: str
    folder: Path
    architecture: Architecture
    tokenizer: Tokenizer
    settings: ReaderSettings  # as it was saved
    recipe: Recipe
    fast: bool = True
    device: str | None = None
    store: Store | None = None  # keeps logits, from which a killed run goes on

    @classmethod
    def load(
        cls, name: str, settings: Adaptation, device: str | None = None, store: Store | None = None
    ) -> "Start":
        folder, recipe = locate_model(name), settings.recipe
        model, saved = read_architecture(folder), settings.predicting.over(settings_of(folder))
        if model.kind in LAYOUTS and not (recipe.freeze or recipe.reinit):
            frozen = min(round(settings.validation.frozen * model.blocks), model.blocks - 1)
            recipe = replace(recipe, freeze=tuple(range(frozen)))
        if problem := problem_with(model, recipe, saved.windows):
            raise UserError(f"Adapting {name} {problem}.")
        fast = settings.predicting.fast_prediction
        return cls(name, folder, model, load_tokenizer(folder), saved, recipe, fast, device, store)

    def training_seconds(self, speed: Speed, lengths: np.ndarray, epochs: int) -> float:
        """The backward pass is two thirds of the work, and stops at the frozen blocks."""
        if not epochs:
            return 0.0
        whole = speed.training(self.architecture, lengths, epochs, self.recipe.batch_size)
        frozen = len(self.recipe.freeze) / self.architecture.blocks
        return self.recipe.soup * whole * (1 - 2 / 3 * frozen)


def load_starts(
    settings: Adaptation, device: str | None = None, store: Store | None = None
) -> list[Start]:
    """Those that can be had, of which there must be one. The largest, the best guess, is first."""
    starts, failures = [], []
    for name in settings.starts:
        try:
            locate_model(name)
        except UserError as error:
            failures.append(error)
        else:
            starts.append(Start.load(name, settings, device, store))
    if not starts:
        raise failures[0]
    for failure in failures:
        log.warning("%s Adapting goes on without it.", failure)
    return sorted(starts, key=lambda start: -start.architecture.block_parameters)


@dataclass(frozen=True)
class Finetuned:
    """A start after learning from `training`. It trains only when something is not in the store."""

    start: Start
    training: Windows | None = None
    name: str = "the starting model"

    def cache_key(self, blend: float) -> Sequence[object]:
        start = self.start
        learned = (start.recipe, self.training, blend) if blend else ()
        return Finetuned, start.folder, start.fast, *learned

    @cached_property
    def _untrained(self) -> PreTrainedModel:
        return load_model(self.start.folder, device=self.start.device)

    @cached_property
    def _trained(self) -> PreTrainedModel:
        assert self.training is not None
        release_freed_memory()  # of the fold before
        model = load_model(self.start.folder, device=self.start.device)
        finetune_and_merge(model, self.training, self.start.recipe, name=self.name)
        return model

    @cached_property
    def _ends(self) -> tuple[Weights, Weights]:
        """The weights that have learned, before and after."""
        trained = self._trained.named_parameters()
        after = {name: weight.detach().clone() for name, weight in trained if weight.requires_grad}
        start = load_model(self.start.folder, device=self.start.device)
        return {name: start.get_parameter(name).detach() for name in after}, after

    def model(self, blend: float) -> PreTrainedModel:
        """With weights this share of the way from the start's to the finetuned ones."""
        if not blend:
            return self._untrained
        if blend < 1 or "_ends" in vars(self):
            blend_into(self._trained, *self._ends, blend)
        return self._trained

    def forget(self) -> None:
        """Free the weights' memory."""
        for name in ("_untrained", "_trained", "_ends"):
            vars(self).pop(name, None)
        release_freed_memory()

    def predictor(self, blend: float = 0.0) -> Predict:
        def compute(windows: Windows) -> np.ndarray:
            return predict(self.model(blend), windows, self.name, fast=self.start.fast)

        if (store := self.start.store) is None:
            return compute
        key = self.cache_key(blend)
        return lambda windows: store.array((key, windows), partial(compute, windows))

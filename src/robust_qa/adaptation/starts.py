"""A starting model, and the models that are trained from it."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property
from pathlib import Path

import numpy as np
from tokenizers import Tokenizer
from transformers import PreTrainedModel

from robust_qa.adaptation.settings import Adaptation
from robust_qa.answering.settings import ReaderSettings, settings_of
from robust_qa.answering.steps import Predict
from robust_qa.errors import UserError
from robust_qa.files.store.digests import digest
from robust_qa.files.store.finished import Store
from robust_qa.hub import locate_model, read_architecture
from robust_qa.model.checkpoint import load_model, load_tokenizer
from robust_qa.model.predict import predict
from robust_qa.model.training.merge import Weights, blend_into, copy_of_weights, finetune_and_merge
from robust_qa.model.training.recipe import Recipe
from robust_qa.model.training.requirements import problem_with
from robust_qa.task.examples import Example
from robust_qa.task.search import fitted_search
from robust_qa.task.windows import Windows, cut_windows


@dataclass(frozen=True)
class Start:
    name: str
    folder: Path
    tokenizer: Tokenizer
    settings: ReaderSettings  # as it was saved, but searching long documents if that is safe

    @classmethod
    def load(cls, name: str, examples: Sequence[Example], adaptation: Adaptation) -> "Start":
        folder, predicting = locate_model(name), adaptation.predicting
        settings = replace(predicting, reread=None).over(settings_of(folder))
        if problem := problem_with(read_architecture(folder), adaptation.recipe, settings.windows):
            raise UserError(f"Adapting {name} {problem}.")
        tokenizer = load_tokenizer(folder)
        windows = cut_windows(examples, tokenizer, settings.windows)
        search = predicting.searched_windows or fitted_search(
            examples, windows, settings.searched_windows
        )
        return cls(name, folder, tokenizer, replace(settings, searched_windows=search))


@dataclass(frozen=True)
class Machine:
    """Where models run, and where their logits are kept."""

    store: Store
    device: str | None
    fast: bool
    # For each recipe and start: how many folds have trained in this process, and their mean.
    soups: dict[str, tuple[int, Weights]] = field(default_factory=dict)


@dataclass(frozen=True)
class Run:
    """One finetuning of a start, or none. It happens only if logits are missing from the store."""

    name: str
    start: Path
    machine: Machine
    recipe: Recipe | None = None
    training: Windows | None = None

    @property
    def basis(self) -> tuple:
        return Run, self.start, self.recipe, self.training, self.machine.fast

    def model(self) -> PreTrainedModel:
        model = load_model(self.start, device=self.machine.device)
        if self.recipe and self.training:
            finetune_and_merge(model, self.training, self.recipe, name=self.name)
        return model

    @cached_property
    def _ends(self) -> tuple[PreTrainedModel, Weights, Weights]:
        """A model to work in, and the weights before and after training."""
        model = self.model()
        if not self.recipe:
            return model, {}, {}
        before = copy_of_weights(load_model(self.start, device=self.machine.device))
        return model, before, copy_of_weights(model)

    def predictor(self, blend: float = 0.0) -> Predict:
        def compute(windows: Windows) -> np.ndarray:
            model, before, after = self._ends
            if self.recipe:
                blend_into(model, before, after, blend)
            return predict(model, windows, self.name, fast=self.machine.fast)

        store = self.machine.store
        return lambda windows: store.array((self.basis, blend, windows), lambda: compute(windows))


@dataclass(frozen=True)
class Soup(Run):
    """The mean of the folds' models. It is as good as a run on all questions, and costs none."""

    folds: tuple[np.ndarray, ...] = ()  # for each, a mask of the windows that it learns from

    @property
    def basis(self) -> tuple:
        return *super().basis, self.folds

    @cached_property
    def _key(self) -> str:
        return digest([self.start, self._fold(0).basis, self.folds])

    def _fold(self, index: int) -> Run:
        assert self.recipe and self.training is not None
        recipe, others = replace(self.recipe, blend=1.0, soup=1), self.folds[index]
        return Run(f"fold {index}", self.start, self.machine, recipe, self.training.subset(others))

    def runs(self) -> Iterator[Run]:
        """Each fold's run. One that the caller has had trained is stirred in before the next."""
        for index in range(len(self.folds)):
            yield (run := self._fold(index))
            if "_ends" in vars(run):
                self._stir(index, run._ends[2])

    def _stir(self, index: int, weights: Weights) -> None:
        """Only in order, so that a resumed run rounds alike."""
        count, mean = self.machine.soups.get(self._key, (0, weights))
        if count == index:
            mean = {name: mean[name].lerp(weights[name], 1 / (count + 1)) for name in mean}
            self.machine.soups[self._key] = count + 1, mean

    def model(self) -> PreTrainedModel:
        assert self.recipe
        count = len(self.folds)
        for index in range(self.machine.soups.get(self._key, (0, {}))[0], count):
            self._stir(index, copy_of_weights(self._fold(index).model()))
        model = load_model(self.start, device=self.machine.device)
        # A fold takes fewer steps than a run on all questions would, so its way counts for more.
        share = min(1.0, self.recipe.blend * count / (count - 1))
        blend_into(model, copy_of_weights(model), self.machine.soups[self._key][1], share)
        return model

"""Finetune the reader on the excerpts that the ranker finds, and try it on held-out documents."""

from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property

import numpy as np
import torch
from transformers import PreTrainedModel

from robust_qa.fields.copied.column import Ranked
from robust_qa.fields.copied.fit import LearnedCopy, with_reader
from robust_qa.fields.copied.ranking import Located
from robust_qa.fields.reading import (
    Splice,
    excerpt_around,
    merged,
    reader_scores,
    slots_of,
    windows_of,
)
from robust_qa.finetuning.starts import Finetuned, Start
from robust_qa.model.encoder import FrozenOutputs, layout_of
from robust_qa.model.predict import predict
from robust_qa.model.training.layers import prepare_layers
from robust_qa.model.training.merge import Weights, finetune_and_merge
from robust_qa.task.examples import Answer, Example, Status
from robust_qa.task.windows import Windows

_TARGETS = 6  # labels of a window, among which its values share evenly


@dataclass(frozen=True)
class FoldSoup(Finetuned):
    """The last run, on all documents, goes on from the mean of the folds' weights."""

    fold_of: np.ndarray = field(default_factory=lambda: np.empty(0))  # each training window
    _by_fold: dict[int, Weights] = field(default_factory=dict)

    def cache_key(self, blend: float) -> Sequence[object]:
        return *super().cache_key(blend), FoldSoup, self.fold_of

    def held_out(self, fold: int, windows: Windows) -> np.ndarray:
        """The logits of the model that did not learn from `fold`."""

        def compute() -> np.ndarray:
            return predict(self._with(self._without(fold)), windows, f"fold {fold}")

        store = self.start.store
        return store.array((self.cache_key(1), fold, windows), compute) if store else compute()

    def _without(self, fold: int) -> Weights:
        if fold not in self._by_fold:
            assert self.training is not None
            model, own = self._with(self._initial), self.training.subset(self.fold_of != fold)
            finetune_and_merge(model, own, self.start.recipe, name=f"fold {fold}")
            self._by_fold[fold] = {
                n: model.get_parameter(n).detach().clone() for n in self._initial
            }
        return self._by_fold[fold]

    def _with(self, weights: Weights) -> PreTrainedModel:
        self._untrained.load_state_dict(weights, strict=False)
        return self._untrained

    @cached_property
    def _initial(self) -> Weights:
        """The weights that will learn. From here on the others are run once for each window."""
        model, recipe = self._untrained, self.start.recipe
        prepare_layers(model, replace(recipe, reinit=0))
        if layout_of(model.config) and recipe.freeze_embeddings and model.device.type == "cpu":
            lowest = next(n for n in range(len(recipe.freeze) + 1) if n not in recipe.freeze)
            vars(model)["frozen_outputs"] = FrozenOutputs(lowest)
        return {n: w.detach().clone() for n, w in model.named_parameters() if w.requires_grad}

    @cached_property
    def _trained(self) -> PreTrainedModel:
        folds = [self._without(fold) for fold in np.unique(self.fold_of).tolist()]
        model = self._with({n: torch.stack([own[n] for own in folds]).mean(0) for n in folds[0]})
        del folds
        self._by_fold.clear()
        assert self.training is not None
        finetune_and_merge(model, self.training, self.start.recipe, name="all documents")
        vars(model).pop("frozen_outputs", None)
        return model


def splices_of(columns: Sequence[LearnedCopy], most: int | None = None) -> list[Splice]:
    return [
        own.column.splice(ranked, decision, most)
        for own in columns
        for ranked, decision in zip(own.ranked, own.by_words, strict=True)
    ]


def add_reader(
    columns: Sequence[LearnedCopy], start: Start, folds: int, rivals: int | None
) -> tuple[list[LearnedCopy], Finetuned]:
    """Cross-validate the reader, and let it have its say. With no epochs it is not finetuned.

    It learns from the values' excerpts and `rivals` others, or else from all that it is shown.
    """
    labels = [label for own in columns for label in own.labels]
    ranked, splices = [one for own in columns for one in own.ranked], splices_of(columns)
    windows = windows_of(splices, start.tokenizer, start.settings.windows)
    if start.recipe.epochs:
        shown = list(map(_shown, splices_of(columns, rivals), labels, ranked))
        training = _labelled_windows(start, shown, labels)
        fold_of = np.array([label.fold % folds for label in labels])
        weights: Finetuned
        weights = soup = FoldSoup(start, training, "the reader", fold_of[training.example])
        logits = np.empty((windows.slot_bounds[-1], 2), np.float32)
        for fold in np.unique(fold_of).tolist():
            held_out = fold_of[windows.example] == fold
            logits[windows.slots_of(held_out)] = soup.held_out(fold, windows.subset(held_out))
    else:
        weights = Finetuned(start)
        logits = weights.predictor()(windows)
    scores = (reader_scores(s, n, windows, logits, ranked[n].places) for n, s in enumerate(splices))
    return [with_reader(own, [next(scores) for _ in own.labels]) for own in columns], weights


def _shown(served: Splice, label: Located, ranked: Ranked) -> Splice:
    """What the reader will be shown, with an excerpt for any value that this lacks."""
    excerpts = list(served.excerpts)
    for places in filter(len, label.places):
        if (served.moved(places) < 0).all():
            best = places[0]
            if (at_value := np.isin(ranked.places[:, 0], places[:, 0])).any():
                best = ranked.places[at_value][ranked.scores[at_value].argmax()]
            excerpts.append(excerpt_around(served.text, *best.tolist()))
    return replace(served, excerpts=merged(excerpts))


def _labelled_windows(
    start: Start, splices: Sequence[Splice], labels: Sequence[Located]
) -> Windows:
    """Every place of every value is a target. A window that holds none has "no answer"."""
    windows = windows_of(splices, start.tokenizer, start.settings.windows)
    targets = np.zeros((len(windows), _TARGETS, 2), np.int64)
    for window, index in enumerate(windows.example):
        slots = (slots_of(windows, window, splices[index].moved(p)) for p in labels[index].places)
        values = [own[own[:, 0] > 0] for own in slots if own.any()]
        for target in range(_TARGETS * bool(values)):
            turn, value = divmod(target, len(values))
            targets[window, target] = values[value][turn % len(values[value])]
    whole = np.array([label.is_whole for label in labels])[windows.example]
    return replace(windows, label=targets).subset(whole | targets.any(axis=(1, 2)))


def probes_of(columns: Sequence[LearnedCopy]) -> list[Example]:
    """What the reader is shown, as plain questions. An export is calibrated and tried on these."""
    examples = []
    labels = [label for own in columns for label in own.labels]
    for splice, label in zip(splices_of(columns), labels, strict=True):
        places = splice.moved(np.concatenate([np.empty((0, 2), int), *label.places])).tolist()
        passage, name = splice.passage, label.example.id
        if answers := tuple(Answer(passage[a:b], a) for a, b in places if a >= 0):
            examples.append(Example(name, splice.question, passage, answers, Status.ANSWERED))
    return examples

"""The three kinds of variant: one finetuned model, a mixture of experts, an ensemble.

The defaults are the course's, which both reports start from.
"""

import math
from dataclasses import dataclass, field
from typing import Literal

from robust_qa.errors import require
from robust_qa.finetuning.settings import DEFAULT_START, TABLE_PARTS, Adaptation, Validation
from robust_qa.flat_settings import INLINE
from robust_qa.hub import DEFAULT_MODEL
from robust_qa.model.settings import Predicting
from robust_qa.model.training.recipe import GateRecipe, Recipe
from robust_qa.tricks import Trick

Sources = tuple[str, ...]  # splits such as `oodomain_train`, or `oodomain_train/race`
GateKind = Literal["trained", "joint", "untrained", "random", "uniform", "cluster", "domain"]


@dataclass(frozen=True)
class Augmentation:
    copies: int = 0
    share: float = 0.2
    of: Sources = ("oodomain_train",)
    method: Literal["synonyms", "masked_lm", "unchanged"] = "synonyms"
    model: str = "distilbert/distilbert-base-uncased"  # for masked_lm
    custom: Trick | None = None  # takes an example and returns its copy, in place of `method`

    def __post_init__(self) -> None:
        require(self.copies >= 0, "copies cannot be negative")
        require(0 < self.share <= 1, "share must lie above 0 and at most at 1")

    @property
    def masked_lm(self) -> str | None:
        return self.model if self.method == "masked_lm" and not self.custom else None


@dataclass(frozen=True)
class TrainingData:
    train: Sources = ("indomain_train", "oodomain_train")
    cluster: str | None = None  # a clustering: the variant becomes one expert per cluster
    # Of each domain, drawn by each seed: a number of questions or documents, or a share below 1.
    subsample: int | float | None = None
    fresh_subsample: bool = False
    # For tables: seeds above 0 draw as many documents from `train` and these, unless it is scored.
    redraw_from: Sources = ()
    augment: Augmentation = Augmentation()
    select_on: str | None = None  # keep the step with the best F1 on this split, not the last

    def __post_init__(self) -> None:
        size = self.subsample
        require(
            size is None or (size > 0 and (size < 1 or isinstance(size, int))),
            "subsample takes a whole number such as 16, a share below 1, or null for all",
        )


@dataclass(frozen=True)
class PerDomain:
    adapt: bool = False  # one model for each domain, made by `adapt`
    fixed_blends: dict[str, float] = field(default_factory=dict)  # by domain, in place of folds
    fixed_priors: dict[str, float] = field(default_factory=dict)  # likewise, the length prior
    folds: int = Validation.folds
    reader: bool = True  # without it, fields are found by the words around them alone
    without: tuple[str, ...] = ()  # the parts of a table's model that are switched off

    def __post_init__(self) -> None:
        require({*self.without} <= {*TABLE_PARTS}, f"without takes {', '.join(TABLE_PARTS)}")
        require(self.folds >= 2, "folds must be at least 2")
        require(self.adapt or self.folds == Validation.folds, "folds needs adapt")
        require(self.adapt or not self.fixed_blends, "fixed_blends needs adapt")
        require(
            all(0 <= blend <= 1 for blend in self.fixed_blends.values()),
            "fixed_blends must lie from 0 to 1",
        )
        require(
            self.fixed_priors.keys() <= self.fixed_blends.keys()
            and all(map(math.isfinite, self.fixed_priors.values())),
            "fixed_priors takes a number for domains that fixed_blends names",
        )


@dataclass(frozen=True)
class Finetuning:
    start: str = "distilbert/distilbert-base-uncased"  # a hub id, a folder or another variant
    data: TrainingData = field(default=TrainingData(), metadata=INLINE)
    recipe: Recipe = field(default=Recipe(), metadata=INLINE)
    predicting: Predicting = field(default=Predicting(), metadata=INLINE)
    per_domain: PerDomain = field(default=PerDomain(), metadata=INLINE)
    keep_weights: bool = False

    def __post_init__(self) -> None:
        require(bool(self.data.train) or not self.learns, "train must name at least one split")
        if self.per_domain.adapt:
            require(
                not (self.data.select_on or self.keep_weights),
                "adapt chooses its own weights for each domain; drop select_on and keep_weights",
            )
            require(self.recipe.blend == 1, "adapt chooses its blend; use fixed_blends")
            require(
                not (self.recipe.reinit and set(self.per_domain.fixed_blends.values()) - {0, 1}),
                "blocks that reinit draws anew cannot be blended; fix blends at 0 or 1",
            )
            require(
                not self.data.augment.copies,
                "copies of a question would leak across adapt's folds; drop augment or adapt",
            )

    @property
    def learns(self) -> bool:
        """Even without an epoch, `adapt` fits the decoding to the labels."""
        return bool(self.recipe.epochs or self.per_domain.adapt)

    def adaptation(self, start: str, seed: int, domain: str = "") -> Adaptation:
        return Adaptation(
            (start,),
            self.recipe,
            self.predicting,
            Validation(self.per_domain.folds),
            seed=seed,
            small_start=DEFAULT_MODEL if start == DEFAULT_START else None,
            fixed_blend=self.per_domain.fixed_blends.get(domain),
            fixed_prior=self.per_domain.fixed_priors.get(domain, 0.0),
            without=self.per_domain.without + (() if self.per_domain.reader else ("reader",)),
        )


@dataclass(frozen=True)
class Mixture:
    """Experts, and a gate that gives each question one weight per expert."""

    gate: GateKind
    experts: tuple[str, ...] = ()
    start: str | None = None  # a joint mixture to train further, in place of `experts`
    train: Sources = ()  # what a gate learns from, or where `domain` picks its experts
    recipe: GateRecipe = field(default=GateRecipe(), metadata=INLINE)
    keep_weights: bool = False

    def __post_init__(self) -> None:
        require(bool(self.experts) != bool(self.start), "give either experts or start")
        require(not self.start or self.gate == "joint", "only a joint gate can have a start")
        require(
            bool(self.train) == (self.gate in ("trained", "joint", "domain")),
            "train is needed by the trained, joint and domain gates, and by no other",
        )
        require(not self.keep_weights or self.gate == "joint", "only a joint gate keeps weights")


@dataclass(frozen=True)
class Ensemble:
    """The mean probabilities of every seed of these variants."""

    members: tuple[str, ...]

    def __post_init__(self) -> None:
        require(bool(self.members), "members must name at least one variant")

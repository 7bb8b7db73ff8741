"""What `adapt` tries. Importing this needs no torch."""

from collections.abc import Sequence
from dataclasses import dataclass, replace

from robust_qa.errors import require
from robust_qa.hub import DEFAULT_MODEL
from robust_qa.model.settings import Predicting
from robust_qa.model.training.recipe import Recipe

DEFAULT_START = "deepset/roberta-base-squad2"
# The parts that a study can switch off.
TABLE_PARTS = "reader", "copies", "doubts", "embedder", "spellings", "formulas"


@dataclass(frozen=True)
class Validation:
    folds: int = 3
    # How far to move from the starting weights to the finetuned ones. The first is the best guess.
    blends: tuple[float, ...] = (0.5, 1.0)
    frozen: float = 0.33  # the share of the blocks, from the bottom, that do not learn
    most_questions: int | None = None

    def __post_init__(self) -> None:
        require(self.folds >= 2, "folds must be at least 2")
        require(
            bool(self.blends) and all(0 < blend <= 1 for blend in self.blends),
            "blends must list numbers above 0 and up to 1",
        )
        require(0 <= self.frozen < 1, "frozen is a share of the blocks, from 0 to below 1")
        require((self.most_questions or 4) >= 4, "most_questions must be at least 4")


@dataclass(frozen=True)
class Adaptation:
    starts: tuple[str, ...] = (DEFAULT_START,)
    recipe: Recipe = Recipe(
        epochs=2,
        batch_size=8,
        learning_rate=5e-5,
        schedule="linear",
        warmup=0.1,
        clip=1.0,
        freeze_embeddings=True,
    )
    predicting: Predicting = Predicting(fast_prediction=True)
    validation: Validation = Validation()
    seed: int = 0  # of the folds
    # Taken in place of `starts` where time is short, unless the user named a start.
    small_start: str | None = DEFAULT_MODEL
    # For studies that ask what one step is worth: no fold trains, and this blend is taken.
    fixed_blend: float | None = None
    fixed_prior: float = 0.0  # the length prior
    without: tuple[str, ...] = ()  # of `TABLE_PARTS`

    @property
    def blends(self) -> tuple[float, ...]:
        """Those that the folds try. Blocks that are drawn anew cannot be blended."""
        if not self.recipe.epochs or self.fixed_blend is not None:
            return (0.0,)
        return (1.0,) if self.recipe.reinit else self.validation.blends

    def starting_from(self, names: Sequence[str]) -> "Adaptation":
        if not names:
            return self
        return replace(self, starts=tuple(dict.fromkeys(names)), small_start=None)

    def with_small_start(self) -> "Adaptation":
        return self.starting_from([self.small_start]) if self.small_start else self

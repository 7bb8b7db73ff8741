"""What `adapt` tries, and how hard. Importing this needs no torch."""

from dataclasses import dataclass, replace
from itertools import pairwise

from robust_qa.answering.settings import Predicting
from robust_qa.errors import require
from robust_qa.hub import DEFAULT_MODEL
from robust_qa.model.training.recipe import Recipe


@dataclass(frozen=True)
class Search:
    folds: int = 3
    blends: tuple[float, ...] = (0.5, 1.0)  # how far from the start to the finetuned weights
    longer: int = 3  # times the epochs, tried where the finetuned weights clearly lead; 1 is never
    most_questions: int | None = None
    small_data: int = 15_000  # tokens, up to which the search is finer

    def __post_init__(self) -> None:
        require(self.folds >= 2, "folds must be at least 2")
        require(
            bool(self.blends) and all(0 < blend <= 1 for blend in self.blends),
            "blends must list numbers above 0 and up to 1",
        )
        require(self.longer >= 1, "longer must be at least 1")
        require((self.most_questions or 4) >= 4, "most_questions must be at least 4")


@dataclass(frozen=True)
class Adaptation:
    starts: tuple[str, ...] = (DEFAULT_MODEL, "deepset/roberta-base-squad2")  # smallest first
    recipe: Recipe = Recipe(
        epochs=2,
        batch_size=8,
        learning_rate=5e-5,
        schedule="linear",
        warmup=0.1,
        clip=1.0,
        freeze_embeddings=True,
    )
    predicting: Predicting = Predicting(reread=True, fast_prediction=True)
    search: Search = Search()
    seed: int = 0  # of the folds
    # For studies that ask what one step is worth: no fold trains, and this blend is taken.
    fixed_blend: float | None = None
    fixed_prior: float | None = None  # likewise, the length prior

    @property
    def blends(self) -> tuple[float, ...]:
        """Those that the folds try. Blocks that are drawn anew cannot be blended."""
        if not self.recipe.epochs or self.fixed_blend is not None:
            return ()
        return (1.0,) if self.recipe.reinit else tuple(sorted(self.search.blends))

    def trained_longer(self) -> "Adaptation":
        epochs = self.search.longer * self.recipe.epochs
        return replace(self, recipe=replace(self.recipe, epochs=epochs))

    def for_size(self, tokens: int) -> "Adaptation":
        """Where training takes seconds, buy folds that learn from more, finer blends and a soup."""
        search, recipe = self.search, self.recipe
        if tokens > search.small_data:
            return self
        between = ((low + high) / 2 for low, high in pairwise([0, *sorted(search.blends)]))
        blends, soup = (*search.blends, *between), 1 if recipe.reinit else max(recipe.soup, 3)
        finer = replace(search, folds=2 * search.folds, blends=blends)
        return replace(self, search=finer, recipe=replace(recipe, soup=soup))

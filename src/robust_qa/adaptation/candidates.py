"""The readers among which `adapt` chooses."""

from dataclasses import dataclass, replace

from robust_qa.adaptation.settings import Adaptation
from robust_qa.model.training.recipe import Recipe


@dataclass(frozen=True)
class Candidate:
    start: str  # a folder or a hub id
    recipe: Recipe | None = None  # how it is trained and how far it moves; None keeps the weights
    reread: bool | None = None  # None reads as the start was saved to
    fitted_decoding: bool = False  # answer lengths follow the labels
    expected_f1: bool = False
    longer: bool = False  # its recipe has more epochs than was asked for

    @property
    def blend(self) -> float:
        return self.recipe.blend if self.recipe else 0.0

    @property
    def moves_far(self) -> bool:
        return self.blend > 0.5 or self.longer

    @property
    def answering(self) -> tuple[bool, bool]:
        return bool(self.reread), self.expected_f1

    def in_words(self) -> str:
        if self == Candidate(self.start):
            return "the starting model"
        weights = {0.0: "the starting weights", 1.0: "the finetuned weights"}.get(
            self.blend, f"weights {self.blend:.0%} of the way to the finetuned ones"
        )
        weights += f" of {self.recipe.epochs} epochs" if self.recipe and self.longer else ""
        extras = ["a second reading"] * bool(self.reread)
        aim = " and aimed at F1" * self.expected_f1
        extras += [f"decoding fitted to your labels{aim}"] * self.fitted_decoding
        return f"{weights}, with {' and '.join(extras)}" if extras else weights


def candidates_of(start: str, settings: Adaptation) -> list[Candidate]:
    """The simplest first, since the earlier of two equals is chosen."""
    if settings.fixed_blend is not None:
        return [Candidate(start, reread=settings.predicting.reread, fitted_decoding=True)]
    recipes = [None, *(replace(settings.recipe, blend=blend) for blend in settings.blends)]
    readings = [False, True] if settings.predicting.reread else [settings.predicting.reread]
    return [Candidate(start)] + [
        Candidate(start, recipe, reread, fitted_decoding=True, expected_f1=expected_f1)
        for recipe in recipes
        for reread in readings
        for expected_f1 in (False, True)
    ]


def longer_candidates(leader: Candidate, settings: Adaptation) -> list[Candidate]:
    """Where a half step is as good as a whole one, more epochs only overfit, and are not tried."""
    if not leader.moves_far or settings.search.longer == 1:
        return []
    candidates = candidates_of(leader.start, settings.trained_longer())
    return [replace(candidate, longer=True) for candidate in candidates if candidate.recipe]

"""How a model is trained. Importing this needs no torch."""

import math
from dataclasses import dataclass
from typing import Literal

from robust_qa.errors import require
from robust_qa.tricks import Trick


@dataclass(frozen=True)
class Recipe:
    """The defaults are the course's recipe, which both reports start from."""

    epochs: int = 3
    min_steps: int = 0  # where the epochs give fewer updates, training goes on to this many
    batch_size: int = 16
    learning_rate: float = 3e-5
    schedule: Literal["constant", "linear"] = "constant"
    warmup: float = 0.0  # a share of all steps
    bias_correction: bool = True
    epsilon: float = 1e-6
    weight_decay: float = 0.0
    clip: float | None = None
    dropout: float | None = None  # by default, the rates that the model came with

    reinit: int = 0  # this many blocks from the top
    freeze: tuple[int, ...] = ()  # block numbers, from 0 at the bottom
    freeze_embeddings: bool = False

    loss: Trick | None = None
    parameter_groups: Trick | None = None

    soup: int = 1  # average the weights of this many runs from the same start
    blend: float = 1.0  # how far from the start to the finetuned weights
    # Where a split selects the checkpoint: steps, or below 1 a share of all steps.
    evaluate_every: int | float = 5000
    seed: int = 0

    def __post_init__(self) -> None:
        require(min(self.epochs, self.min_steps) >= 0, "epochs and min_steps cannot be negative")
        require(self.batch_size >= 1, "batch_size must be at least 1")
        require(self.learning_rate > 0, "learning_rate must be positive")
        require(0 <= self.warmup < 1, "warmup is a share of the steps, from 0 to below 1")
        require(self.epsilon > 0, "epsilon must be positive")
        require(self.weight_decay >= 0, "weight_decay cannot be negative")
        require(self.clip is None or self.clip > 0, "clip must be positive, or null")
        require(self.reinit >= 0, "reinit cannot be negative")
        require(all(block >= 0 for block in self.freeze), "freeze counts blocks from 0")
        require(0 <= (self.dropout or 0) < 1, "dropout must lie from 0 to below 1")
        require(
            self.evaluate_every > 0 and (self.evaluate_every < 1 or self.evaluate_every % 1 == 0),
            "evaluate_every takes a whole number of steps, or a share of them below 1",
        )
        require(self.soup >= 1, "soup must be at least 1")
        require(0 < self.blend <= 1, "blend must lie above 0 and at most at 1")
        require(
            not self.reinit or (self.soup == 1 and self.blend == 1),
            "reinit draws blocks that are unrelated to any others, so they cannot be averaged; "
            "drop soup and blend",
        )

    def steps(self, windows: int) -> int:
        """Without an epoch there are none, so an untouched variant needs no other key."""
        steps = self.epochs * math.ceil(windows / self.batch_size)
        return steps and max(steps, self.min_steps)

    def steps_between_evaluations(self, steps: float) -> int:
        every = self.evaluate_every
        return max(math.ceil(every * steps if every < 1 else every), 1)


@dataclass(frozen=True)
class GateRecipe:
    layers: int = 2
    hidden: int = 128
    dropout: float = 0.1
    epochs: int = 3
    batch_size: int = 16  # in questions
    gate_learning_rate: float = 1e-3
    learning_rate: float = 3e-5  # of the experts, under a joint gate
    seed: int = 0

    def __post_init__(self) -> None:
        require(self.layers >= 2, "layers must be at least 2")
        require(self.hidden >= 1, "hidden must be at least 1")
        require(0 <= self.dropout < 1, "dropout must lie from 0 to below 1")
        require(self.epochs >= 1, "epochs must be at least 1")
        require(self.batch_size >= 1, "batch_size must be at least 1")
        require(min(self.learning_rate, self.gate_learning_rate) > 0, "rates must be positive")

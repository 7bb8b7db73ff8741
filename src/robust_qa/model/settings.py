"""All that decides a model's answers besides its weights, as `robust_qa.json` stores it."""

import json
import math
from dataclasses import asdict, dataclass, replace
from pathlib import Path
from typing import Any

from robust_qa.errors import UserError, require
from robust_qa.hub import read_architecture
from robust_qa.task.search import EVERY_WINDOW, USUAL_SEARCH
from robust_qa.task.settings import Decoding, Windowing

SETTINGS_FILE = "robust_qa.json"
FORMAT = 5
DEFAULT_MARGIN = 16.0
_MOST_ALLOWED_FOR = 8  # windows


@dataclass(frozen=True)
class ReaderSettings:
    windows: Windowing = Windowing()
    decoding: Decoding = Decoding()
    searched_windows: int = EVERY_WINDOW  # of a long passage, read this many best matches first
    reread: bool = False  # read the likeliest sentences a second time, by themselves

    # A span's probability becomes logistic(slope * its log odds + intercept).
    slope: float = 1.0
    intercept: float = 0.0

    # These three are in logits by which "no answer" leads the best span. A reader that was trained
    # to abstain would do so from 0, but on text from a new domain its lead drifts far upwards.
    # In one that was not, "no answer" trails so far that they hardly touch it.
    no_answer_midpoint: float = -2.0  # where the passage is as likely to hold an answer as not
    no_answer_scale: float = 5.0  # what multiplies the odds against it by e
    no_answer_margin: float | None = DEFAULT_MARGIN  # beyond which the reader abstains
    # Of many windows, one will hold a tempting span by chance, so the lead is given this much for
    # each e-fold of their number before it meets the margin.
    no_answer_allowance: float = 5.0

    export: bool = True  # whether the commands may answer with an int8 export in its place

    def allowance(self, windows: int) -> float:
        return self.no_answer_allowance * math.log(min(windows, _MOST_ALLOWED_FOR))

    def absence(self, no_answer_lead: float) -> float:
        """The probability that the passage holds no answer."""
        return logistic((no_answer_lead - self.no_answer_midpoint) / self.no_answer_scale)

    def confidence(self, probability: float, no_answer_lead: float) -> float:
        calibrated = logistic(self.slope * log_odds(probability) + self.intercept)
        return calibrated * (1 - self.absence(no_answer_lead))

    def save(self, folder: Path) -> None:
        stored = json.dumps({"format": FORMAT, **asdict(self)}, indent=2)
        (folder / SETTINGS_FILE).write_text(stored, encoding="utf-8")

    @classmethod
    def from_dict(cls, stored: dict[str, Any]) -> "ReaderSettings":
        windows, decoding = Windowing(**stored["windows"]), Decoding(**stored["decoding"])
        return replace(cls(**stored), windows=windows, decoding=decoding)

    @classmethod
    def load(cls, folder: Path) -> "ReaderSettings | None":
        path = folder / SETTINGS_FILE
        if not path.exists():
            return None
        try:
            stored = json.loads(path.read_bytes())
            if (version := stored.pop("format")) > FORMAT:
                raise UserError(f"{path} is from a later robust-qa; upgrade to use this model.")
            # Up to format 3, the margin was the midpoint too, and null where none had been fitted.
            if version < 4 and (margin := stored.pop("no_answer_margin")) is not None:
                stored.update(no_answer_margin=margin, no_answer_midpoint=margin)
                stored.update(no_answer_scale=1, no_answer_allowance=0)
            # Up to format 4, a search that had not been fitted was null.
            stored["searched_windows"] = stored.get("searched_windows") or USUAL_SEARCH
            return cls.from_dict(stored)
        except (ValueError, KeyError, TypeError, AttributeError) as error:
            raise UserError(f"{path} is damaged ({error}); restore it or delete it.") from error


@dataclass(frozen=True)
class Predicting:
    """How a study or `adapt` has its models read. What is left alone is as the start was saved."""

    windows: Windowing = Windowing()
    reread: bool | None = None
    searched_windows: int | None = None
    fast_prediction: bool = False  # in bf16 where the device has it, as training always is

    def __post_init__(self) -> None:
        count = self.searched_windows
        require(count is None or count >= 1, "searched_windows must be at least 1, or null")

    def over(self, saved: ReaderSettings) -> ReaderSettings:
        return replace(
            saved,
            windows=saved.windows if self.windows == Windowing() else self.windows,
            reread=saved.reread if self.reread is None else self.reread,
            searched_windows=self.searched_windows or saved.searched_windows,
        )


def settings_of(folder: Path) -> ReaderSettings:
    """Those that the model was saved with, or else the defaults, in windows that it can read."""
    length = min(Windowing.length, read_architecture(folder).longest_input)
    default = ReaderSettings(
        Windowing(length, length // 3, length // 6), searched_windows=USUAL_SEARCH
    )
    return ReaderSettings.load(folder) or default


def log_odds(probability: float) -> float:
    probability = min(max(probability, 1e-6), 1 - 1e-6)
    return math.log(probability / (1 - probability))


def logistic(value: float) -> float:
    return (1 + math.tanh(value / 2)) / 2

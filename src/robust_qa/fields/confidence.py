"""From each column's own estimate to a confidence that holds, and from that to the marks."""

from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np

from robust_qa.model.settings import log_odds, logistic
from robust_qa.tables.cells import Cell

RIGHT_UNCHECKED = 0.95  # the share of the cells without a mark that should be right
_LEAST_UNCHECKED = 0.75  # a cell that is a toss-up is marked, however right the others are


def bounded_odds(probability: float) -> float:
    """Log odds. Beyond 99%, the errors that are left do not depend on how sure the model is."""
    return min(log_odds(probability), 4.5)


@dataclass(frozen=True)
class Calibration:
    slope: float = 1.0
    intercept: float = 0.0

    def confidence(self, probability: float) -> float:
        return logistic(self.slope * bounded_odds(probability) + self.intercept)

    def of(self, cell: Cell) -> Cell:
        choices = tuple((value, self.confidence(share)) for value, share in cell.choices)
        return replace(cell, confidence=self.confidence(cell.confidence), choices=choices)


def calibrations(
    held_out: Sequence[Sequence[Cell]], right: Sequence[np.ndarray]
) -> list[Calibration]:
    """One slope for all columns, and for each an intercept that is drawn towards the common one."""
    from scipy.optimize import minimize

    column = np.repeat(np.arange(len(held_out)), list(map(len, held_out)))
    odds = np.array([bounded_odds(cell.confidence) for cells in held_out for cell in cells])
    is_right = np.concatenate(right)

    def loss(line: np.ndarray) -> float:
        fitted = line[0] * odds + line[1] + line[2:][column]
        # A few dozen documents hold few errors, and some of those are the table's own.
        pull = 20 * (line[0] - 1) ** 2 + line[1] ** 2 / 4 + 4 * (line[2:] ** 2).sum()
        return float((np.logaddexp(0, fitted) - is_right * fitted).sum() + pull)

    bounds = [(0.2, None)] + [(None, None)] * (len(held_out) + 1)
    slope, common, *shifts = minimize(loss, np.eye(len(bounds))[0], bounds=bounds).x.tolist()
    return [Calibration(slope, common + shift) for shift in shifts]


def check_below(confidence: np.ndarray) -> float:
    """The lowest confidence from which on the cells are expected to be right often enough.

    Counting the held-out errors instead would let two or three of them decide.
    """
    ordered = np.sort(confidence)[::-1]
    share = np.cumsum(ordered) / np.arange(1, len(ordered) + 1)
    enough = (share >= RIGHT_UNCHECKED) & (ordered >= _LEAST_UNCHECKED)
    return float(ordered[enough].min(initial=RIGHT_UNCHECKED))


def marked(cell: Cell, threshold: float, doubts: Sequence[str] = ()) -> Cell:
    reason = " ".join(dict.fromkeys(filter(None, [cell.reason, *doubts]))) or None
    check = cell.check or bool(doubts) or cell.confidence < threshold
    return replace(cell, check=check, reason=reason)

"""The time that adapting may take. It loads torch only once there is a model to time."""

import logging
import time
from collections.abc import Callable, Sequence
from dataclasses import dataclass, field
from typing import TYPE_CHECKING, TypeVar

from robust_qa.errors import UserError
from robust_qa.files.store.finished import Store

if TYPE_CHECKING:
    from robust_qa.model.speed import Speed

log = logging.getLogger(__name__)

Plan = TypeVar("Plan")
_EXPORT_SECONDS = 45
_EXPORT_SHARE = 0.2  # of a budget; beyond it, the first command that answers makes the export


@dataclass(frozen=True)
class Budget:
    seconds: float | None
    exports: bool
    device: str | None = None
    store: Store | None = None
    began: float = field(default_factory=time.monotonic)

    @classmethod
    def of(cls, minutes: float | None, exports: bool | None, device: str | None) -> "Budget":
        """Without a word on `exports`, there is an export if there is time for it."""
        if minutes is not None and not minutes > 0:
            raise UserError(f"minutes is {minutes}; give a time above 0.")
        seconds = minutes and 60 * minutes
        if exports is None:
            exports = not seconds or _EXPORT_SHARE * seconds >= _EXPORT_SECONDS
        return cls(seconds, exports, device)

    @property
    def speed(self) -> "Speed":
        from robust_qa.model.speed import measure_speed

        return measure_speed(device=self.device)

    def first_within(
        self, plans: Sequence[Plan], seconds_of: Callable[[Plan], float], cache_key: object
    ) -> Plan:
        """Take and announce the first plan that fits into what is left."""
        from robust_qa.model.speed import START_SECONDS, duration

        other = START_SECONDS + _EXPORT_SECONDS * self.exports

        def first() -> int:
            spent = time.monotonic() - self.began
            for place, plan in enumerate(plans):
                seconds = seconds_of(plan)
                if not self.seconds or not seconds or spent + other + seconds <= self.seconds:
                    return place
            shortest = duration(spent + other + seconds)
            raise UserError(
                f"Raise --minutes: even the shortest adaptation takes about {shortest}."
            )

        # The machine's speed is measured anew each time, and a resumed run must keep its plan.
        key = Budget, cache_key, self.seconds, self.exports
        plan = plans[self.store.value(key, first) if self.store else first()]
        advice = "." if self.seconds else "; --minutes sets a budget."
        log.info("Adapting takes about %s%s", duration(other + seconds_of(plan)), advice)
        return plan

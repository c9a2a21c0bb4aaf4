"""A user's time limit. Without one, no answer depends on the clock."""

import math
import time

from lpgame.model.errors import check_number


class Deadline:
    """The moment, `time_limit` seconds from now, at which work must stop. With None it never comes."""

    def __init__(self, time_limit: float | None = None) -> None:
        seconds = math.inf if time_limit is None else check_number("time_limit", time_limit, "[0, inf]")
        self._end = time.monotonic() + seconds
        self.was_hit = False  # whether it cut any work short

    @property
    def remaining(self) -> float:
        """The seconds that are left: 0 once the time is up, and infinite without a limit."""
        return max(0.0, self._end - time.monotonic())

    def passed(self) -> bool:
        """Whether the time is up.

        A yes is recorded in `was_hit` as work cut short, so ask only before work that would otherwise be done.
        """
        self.was_hit = self.was_hit or self.remaining == 0
        return self.was_hit

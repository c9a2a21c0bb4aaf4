"""One progress bar for a whole run, on standard error."""

import math
import time

from rich.console import Console
from rich.progress import BarColumn, Progress, TextColumn

from lpgame.runtime.stages import RunProgress

_QUIET_SECONDS = 10.0  # between the lines of a log
_LEAST_SHARE_TO_TIME = 0.05  # before this much is done, the time so far is mostly that of starting up


class ProgressBar(RunProgress):
    """A progress bar on standard error, to give as `progress=` to any long call.

    One bar covers the whole call, with a rough estimate of the time left. Where standard error is no terminal, it
    writes a line now and then instead, and nothing on a short run.

    Examples
    --------
    >>> import lpgame as lg
    >>> game = lg.Game([lg.Attribute("home", good=[20, 80], bad=[70, 30])], profit=100)
    >>> subsets = lg.select(game, progress=lg.ProgressBar())
    """

    def __init__(self) -> None:
        super().__init__()
        self._console = Console(stderr=True)
        self._bar: Progress | None = None
        self._started: float | None = None
        self._last_line = 0.0

    def _show(self, doing: str, share: float) -> None:
        now = time.monotonic()
        if self._started is None:
            self._started = self._last_line = now
        state = _state_in_words(share, now - self._started)
        if self._console.is_terminal or self._console.is_jupyter:
            self._bar = self._bar or self._started_bar()
            self._bar.update(self._bar.task_ids[0], completed=share, description=f"{state}. {doing}", refresh=True)
        elif now - self._last_line > _QUIET_SECONDS:
            self._console.out(f"{state}. {doing}", highlight=False)
            self._last_line = now

    def _started_bar(self) -> Progress:
        columns = BarColumn(bar_width=20), TextColumn("{task.description}", markup=False)
        # No thread redraws it, since a worker that is forked meanwhile would inherit that thread's locks.
        bar = Progress(*columns, console=self._console, transient=True, redirect_stdout=False, auto_refresh=False)
        bar.add_task("", total=1)
        bar.start()
        return bar

    def close(self) -> None:
        """Take the bar off the screen, as after a run that was interrupted."""
        self._started = None
        if self._bar is not None:
            self._bar.stop()
            self._bar = None


def _state_in_words(share: float, seconds_so_far: float) -> str:
    if share < _LEAST_SHARE_TO_TIME:
        return f"{share:.0%}"
    minutes, seconds = divmod(math.ceil(seconds_so_far * (1 - share) / share), 60)
    return f"{share:.0%}, about {minutes}:{seconds:02} left"

"""How much of a whole run is done, from the rough sizes of its stages.

A stage expects some amount of work, which is its `size`. Each task that runs in it is one unit of that, and a stage
inside it is as many units as its `work`.

The stages directly inside a run give the words. What lies deeper only moves the bar, since its names and counts come
round again and would seem to step back.
"""

from abc import ABC, abstractmethod
from collections.abc import Iterator
from contextlib import AbstractContextManager, contextmanager, nullcontext
from dataclasses import dataclass

_UNFORESEEN = 0.5  # of what is left of a stage, for work that does not fit in it: the stage then never runs out


@dataclass
class _Span:
    """A part of the run, from one share of it to another, and how much of its `size` is used."""

    start: float
    end: float
    size: float
    used: float = 0.0

    def share_at(self, used: float) -> float:
        return min(self.start + (self.end - self.start) * used / self.size, self.end)  # rounding could pass the end

    def take(self, work: float, size: float) -> "_Span":
        """Give the next `work` units to an inner span."""
        left = self.size - self.used
        start = self.share_at(self.used)
        self.used += work if work <= left else _UNFORESEEN * left
        return _Span(start, self.share_at(self.used), size)


class RunProgress(ABC):
    """A `progress` function that also hears of the stages, and so can follow the run as a whole."""

    def __init__(self) -> None:
        self._stages: list[_Span] = []  # those that are open, the outermost first
        self._tasks: _Span | None = None
        self._doing = ""

    def __call__(self, label: str, done: int, total: int) -> None:
        if self._tasks is None or done == 0:
            self._tasks = self._next_span(work=total, size=total or 1)
        self._tell(f"{label}: {done} of {total}", self._tasks.share_at(done))
        if done == total:
            self._tasks = None
            self._end_if_outermost()

    @contextmanager
    def _stage(self, label: str, work: float, size: float) -> Iterator[None]:
        span = self._next_span(work, size or 1)
        self._tell(label, span.start)
        self._stages.append(span)
        try:
            yield
            self._show(self._doing, span.end)
        finally:
            self._stages.pop()
            self._end_if_outermost()

    def _tell(self, doing: str, share: float) -> None:
        if len(self._stages) <= 1:
            self._doing = doing
        self._show(self._doing, share)

    def _next_span(self, work: float, size: float) -> _Span:
        return self._stages[-1].take(work, size) if self._stages else _Span(0.0, 1.0, size)

    def _end_if_outermost(self) -> None:
        if not self._stages:
            self.close()

    @abstractmethod
    def _show(self, doing: str, share: float) -> None:
        """Show what is being done, and the share of the run that is over."""

    @abstractmethod
    def close(self) -> None:
        """End the display of a run."""


def stage_of(progress: object, label: str, work: float, size: float) -> AbstractContextManager[None]:
    """Tell `progress` of a stage. A plain function hears only of tasks."""
    return progress._stage(label, work, size) if isinstance(progress, RunProgress) else nullcontext()

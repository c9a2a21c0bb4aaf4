"""The blocks of which a result's description is a list. The text, the page and the notebook each lay them out.

Blocks hold plain text, never markup. One that is empty, such as a table without rows, is not shown. An `id` names a
block on the page, for the style sheet and for links.
"""

import math
from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Literal, TypeAlias

Medium: TypeAlias = Literal["text", "page", "notebook"]

_MOST_STEPS = 4  # between the ticks of an axis: more labels would touch on a phone
_ROUND_STEPS = (1, 2, 2.5, 5, 10)
_ROUNDING = 1e-10  # a value that is past a tick by a smaller share needs no further one


@dataclass(frozen=True)
class Heading:
    """A result's title, and a few facts on where it comes from."""

    title: str
    facts: Sequence[str]


@dataclass(frozen=True)
class Paragraph:
    """Sentences that run on. The page sets an aside in small print."""

    text: str
    is_aside: bool = False


@dataclass(frozen=True)
class Answers:
    """The questions with which a result opens, each with its answer."""

    by_question: Mapping[str, str]


@dataclass(frozen=True)
class Bullets:
    """A list of sentences. If they explain `terms`, each starts with its own, which the page sets in bold."""

    sentences: Sequence[str]
    title: str = ""
    terms: Sequence[str] = ()


@dataclass(frozen=True)
class Table:
    """The first `text_columns` hold words, and the rest numbers."""

    title: str
    header: Sequence[str]
    rows: Sequence[Sequence[str]]
    text_columns: int = 1
    id: str = ""


@dataclass(frozen=True)
class Axis:
    """A scale from zero to a round number, which is at least `greatest`. `label` puts a tick's value in words."""

    greatest: float
    title: str
    label: Callable[[float], str]

    @cached_property
    def ticks(self) -> dict[float, str]:
        """The label of each round value."""
        greatest = (self.greatest or 1) * (1 - _ROUNDING)
        unit = 10.0 ** math.floor(math.log10(greatest / _MOST_STEPS))
        step = next(each * unit for each in _ROUND_STEPS if each * unit * _MOST_STEPS >= greatest)
        return {count * step: self.label(count * step) for count in range(math.ceil(greatest / step) + 1)}

    def place(self, value: float) -> float:
        """How far along the axis a value lies, in percent."""
        return round(100 * value / max(self.ticks), 2)


@dataclass(frozen=True)
class Bar:
    value: float
    text: str


@dataclass(frozen=True)
class BarGroup:
    """One bar for each series of the chart. A `divider` names a line that parts it from the groups above."""

    label: str
    bars: Sequence[Bar]
    is_advised: bool = False
    divider: str = ""


@dataclass(frozen=True)
class BarChart:
    """Groups of horizontal bars, with an optional `line` across all of them."""

    series: Sequence[str]
    groups: Sequence[BarGroup]
    axis: Axis
    line: Bar | None = None
    is_line_advised: bool = False


@dataclass(frozen=True)
class Curves:
    """`lines` maps each series to its points."""

    x: Axis
    y: Axis
    lines: Mapping[str, Sequence[tuple[float, float]]]


@dataclass(frozen=True)
class HeatMap:
    """Shares by true level (rows) and shown level (columns). One `scale` serves those who stay and those who fake."""

    levels: Sequence[str]
    shares: Sequence[Sequence[float]]
    scale: Axis


@dataclass(frozen=True)
class Figure:
    """A chart with a `note` below it, and `style` as its CSS class. Only the page draws: others show its `table`."""

    caption: str
    chart: BarChart | Curves | HeatMap
    note: str = ""
    table: Table | None = None
    id: str = ""
    style: str = ""


@dataclass(frozen=True)
class Section:
    """Blocks that the page sets under a title, or folds away behind it. Elsewhere they just follow each other."""

    title: str
    blocks: Sequence["Block"]
    is_folded: bool = False
    id: str = ""


@dataclass(frozen=True)
class Pair:
    """Two blocks that a wide page sets side by side."""

    blocks: Sequence["Block"]
    id: str = ""


@dataclass(frozen=True)
class Only:
    """Blocks that one medium alone shows."""

    medium: Medium
    blocks: Sequence["Block"]


Block: TypeAlias = Heading | Paragraph | Answers | Bullets | Table | Figure | Section | Pair | Only


def shown_in(medium: Medium, blocks: Iterable[Block]) -> list[Block]:
    """What one medium shows of a description. Only the page gets figures, sections and pairs."""
    shown: list[Block] = []
    for block in blocks:
        match block:
            case Only():
                if block.medium == medium:
                    shown += shown_in(medium, block.blocks)
            case Section() | Pair() if medium == "page":
                if inside := shown_in(medium, block.blocks):
                    shown.append(replace(block, blocks=inside))
            case Section() | Pair():
                shown += shown_in(medium, block.blocks)
            case Figure() if medium != "page":
                if block.table is not None:
                    shown += shown_in(medium, [block.table])
            case Table(rows=[]) | Bullets(sentences=[]):
                pass
            case _:
                shown.append(block)
    return shown

"""Random changes that take a strategy out of its local optimum, for an ascent to start from.

Greater ones escape more optima, but keep less of what the strategy had found. Each takes the `order` in which the
attributes will respond afterwards, and changes those that come last, so that the others adapt before they can go back.
"""

from collections.abc import Callable
from typing import TypeAlias

import numpy as np

from lpgame.equilibrium.search.coordinate_ascent import CoordinateAscent
from lpgame.equilibrium.search.precision import BLURRED, ROUGH
from lpgame.equilibrium.search.starts import Starts

Perturbation: TypeAlias = Callable[[CoordinateAscent, list[int]], CoordinateAscent]

_MIMICRY_CHANCE = 0.5  # that an attribute which is reset mimics, and does not rest
_MAX_RESET = 3  # attributes that a partial reset takes
_BLUR_NARROWING = 0.45  # the second blurred sweep is this much of the first's width, on the way to the sharp cutoff

# Ranges of log-ratios, from which sizes are drawn evenly on a logarithmic scale.
_BLUR_WIDTHS = (0.1, 0.8)
_SHIFTS = (0.03, 0.5)
_SACRIFICES = (0.1, 1.0)


class Perturbations:
    """The perturbations of one search. Each returns a new ascent, and leaves the given one as it is."""

    def __init__(self, starts: Starts, origin: CoordinateAscent, random: np.random.Generator) -> None:
        self._starts = starts
        self._random = random
        self._resting = origin.stances_of(starts.resting)
        self._mimicry = origin.stances_of(starts.mimicry)

    def afresh(self, ascent: CoordinateAscent, order: list[int]) -> CoordinateAscent:
        """Reset all attributes, and then blur."""
        return self.blurred(self._reset(ascent, order), order)

    def partly_reset(self, ascent: CoordinateAscent, order: list[int]) -> CoordinateAscent:
        """Reset a few attributes."""
        count = int(self._random.integers(1, _MAX_RESET + 1))
        return self._reset(ascent, order[-count:])

    def blurred(self, ascent: CoordinateAscent, order: list[int]) -> CoordinateAscent:
        """Loosen the ties, by two sweeps against a blurred cutoff."""
        width, lenient_share = self._size_within(_BLUR_WIDTHS), self._random.random()
        loose = ascent.restarted(ascent.stances, BLURRED)
        loose.sweep_blurred(order, width=width, lenient_share=lenient_share)
        loose.sweep_blurred(order, width=_BLUR_NARROWING * width, lenient_share=lenient_share)
        return loose.restarted(loose.stances, ROUGH)

    def shifted(self, ascent: CoordinateAscent, order: list[int]) -> CoordinateAscent:
        """Let one attribute respond to a stricter or a more lenient cutoff than the true one."""
        shift = self._size_within(_SHIFTS) * self._random.choice([-1, 1])
        moved = ascent.restarted(ascent.stances, ROUGH)
        moved.respond_shifted(order[-1], shift)
        return moved

    def sacrificed(self, ascent: CoordinateAscent, order: list[int]) -> CoordinateAscent:
        """Let one attribute make a sacrifice of a new size. It is moved to the end of `order`."""
        able = [index for index in order if index in self._starts.sacrificers]
        if not able:
            return self.partly_reset(ascent, order)
        index = able[-1]
        order.remove(index)
        order.append(index)
        stances = list(ascent.stances)
        shown = self._starts.sacrifice(index, depth=self._size_within(_SACRIFICES))
        stances[index] = ascent.responder(index).showing(shown)
        return ascent.restarted(stances, ROUGH)

    def _reset(self, ascent: CoordinateAscent, indices: list[int]) -> CoordinateAscent:
        """Let each of these attributes either mimic or rest."""
        stances = list(ascent.stances)
        for index in indices:
            mimics = self._random.random() < _MIMICRY_CHANCE
            stances[index] = self._mimicry[index] if mimics else self._resting[index]
        return ascent.restarted(stances, ROUGH)

    def _size_within(self, limits: tuple[float, float]) -> float:
        return float(np.exp(self._random.uniform(*np.log(limits))))

"""How closely the search looks at each of its stages."""

from dataclasses import dataclass

from lpgame.model.quantities import InProfits

EQUAL_VALUE = 1e-12  # values of an objective this close differ by rounding alone
_NEAR_BEST = 0.01  # as a share of the best gain; `Ties.FOUND` promises this figure to users


def is_near_best(gain: float, best_gain: float) -> bool:
    """Say whether `gain` makes a strategy a rival of the best. Both gains must be in the same unit."""
    return gain >= best_gain - _NEAR_BEST * abs(best_gain)


@dataclass(frozen=True)
class SearchPrecision:
    """The limits of one best response. More atoms and nodes, or a smaller tolerance, buy accuracy with time."""

    atoms: int  # about how many values the distribution of the other attributes' score keeps
    nodes: int  # the most linear programs that one response solves
    tolerance: InProfits  # a new move must be better by more than this
    is_polish: bool = False  # a family looks only around its present T, and moves that gain nothing are undone


# For telling good starts from poor ones. Most of the time is spent here.
ROUGH = SearchPrecision(atoms=120, nodes=25, tolerance=3e-4)
# For the one or two strategies that may become the answer.
FINE = SearchPrecision(atoms=500, nodes=30, tolerance=1e-5, is_polish=True)

"""How much better than the hardened card any rule could do, where a bound shows that to be little."""

from collections.abc import Iterable

from lpgame.model.quantities import Money
from lpgame.scorecards.advice.comparison import Headroom
from lpgame.scorecards.advice.trials import Trials
from lpgame.scorecards.attack.moves import Moves

_MOST_GAP = 0.05  # of the card's cost. A wider gap mostly shows that a rule could learn the rows by heart
_MOST_STEPS = 100_000_000  # of the search for pairs, whose work can grow with the square of the rows
_ROUNDING = 1e-9


def headroom_of(trials: Trials, reported: Iterable[Money]) -> Headroom | None:
    """The card without checks beside the bound. None if there is no bound, or if it would tell nothing.

    `reported` has the attacked costs of the rules without checks that will be shown with it. One of them may be lower,
    as it cuts inside the levels or was measured on other rows. The bound would then mislead.
    """
    from lpgame.scorecards.fit.bound.cut import minimum_cut  # loads numba, which is slow to import
    from lpgame.scorecards.fit.problem import Problem

    training = trials.split.training
    if training.scenario.good_strategic_share or training.is_sampled:
        return None
    card_cost = trials.in_training([()])[0].expected_cost
    least_of_use, least_reported = (1 - _MOST_GAP) * card_cost, min(card_cost, *reported)
    if not 0 < least_of_use <= least_reported:
        return None
    bound = minimum_cut(
        Problem.of(Moves(training, training), trials.settings), of_use_from=least_of_use, most_steps=_MOST_STEPS
    ).cost
    if not least_of_use <= bound <= least_reported * (1 + _ROUNDING):
        return None
    return Headroom(min(bound, card_cost), card_cost)

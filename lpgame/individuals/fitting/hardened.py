"""`fit_scorecard`: the card to deploy against applicants who each game it."""

import warnings
from collections.abc import Iterable
from typing import TYPE_CHECKING

from lpgame.cards.card import Scorecard
from lpgame.individuals.attacks.on_rows import figures_under_attack, figures_without_classifier
from lpgame.individuals.fitting.settings import COST_FACTORS, FitSettings
from lpgame.tables.files.sources import Source
from lpgame.tables.rows import checked_scenario
from lpgame.tables.scenario import Scenario
from lpgame.validation.out_of_time import Date, training_and_test
from lpgame.validation.study import FittedRows, prepare

if TYPE_CHECKING:
    from lpgame.individuals.fitting.cards import FittedCards


def fit_scorecard(
    table: Source,
    scenario: Scenario,
    *,
    size: int | None = None,
    keep: str | Iterable[str] = (),
    cost_factors: Iterable[float] = COST_FACTORS,
    test: Source | None = None,
    date_column: str | None = None,
    split_at: Date | None = None,
    seed: int = 0,
) -> Scorecard:
    """Fit the scorecard that costs least once each bad applicant games it.

    The defender commits to the card. Each strategic bad row then shows whatever gets it through, if that costs less
    than its profit. The fit minimises the expected cost after that response, as a mean over `cost_factors`.

    Unless `size` or an attribute's `monotone` holds it back, the card is never worse on its training rows than a
    logistic regression on the columns that are impossible or dear to fake. It is never worse than having no card.

    Parameters
    ----------
    table : DataFrame, Arrow table or path
        The labelled rows.
    scenario : Scenario
        The attributes, what each costs to fake, and the stakes. An attribute with ``monotone = "up"`` gets points
        that never fall from one level to the next, and with ``"down"`` points that never rise.
    size : int, optional
        How many attributes the card has. By default it has those that earn any points.
    keep : str or iterable of str, optional
        Attributes that are on the card in any case.
    cost_factors : iterable of float, default (0.5, 1, 2)
        Factors on all costs of faking, since those are guesses.
    test : DataFrame, Arrow table or path, optional
        Later labelled rows on which to check the card. They never change it. `audit` with the same arguments gives
        the figures of the default card and its rivals there, under `individuals`.
    date_column : str, optional
        A column of dates by which to split the table, in place of `test`.
    split_at : date or str, optional
        The first day of the test rows, as in "2011-01-01".
    seed : int, default 0
        Fixes the batches of rows. The same table and seed give the same card.

    Returns
    -------
    Scorecard
        Whole points, of which 20 double the odds of being good, with 600 at odds of 50 to 1. A value that the fit never
        met gets its attribute's fewest points.

    Raises
    ------
    LpgameError
        If the table does not fit the scenario, or if `size`, `keep` or a cost factor cannot be.

    Warns
    -----
    UserWarning
        If no card beats having none. The card then approves everyone or declines everyone, whichever costs less.
        Also if the card does not beat having none on the test rows.

    Examples
    --------
    Income tells the classes apart, but is free to fake. So the card rests on the bureau's report alone.

    >>> import lpgame as lg, pandas as pd
    >>> table = pd.DataFrame(
    ...     {
    ...         "income": ["high", "high", "high", "low", "low", "low"] * 50,
    ...         "bureau": ["clean", "clean", "late", "clean", "late", "late"] * 50,
    ...         "bad": [0, 0, 0, 1, 1, 1] * 50,
    ...     }
    ... )
    >>> scenario = lg.Scenario(label="bad", bad=1, profit=100, attributes={"income": {}, "bureau": {"fixed": True}})
    >>> card = lg.fit_scorecard(table, scenario)
    >>> list(card.points)
    ['bureau']
    >>> card.approves(pd.DataFrame({"bureau": ["clean", "late"]})).tolist()
    [True, False]
    """
    settings = FitSettings.of(checked_scenario(scenario), size, keep, cost_factors, seed)
    split = training_and_test(table, scenario, test, date_column, split_at)
    study = prepare(split.training, split.scenario, seed, test=split.test)
    cards = fit_cards(study.training, settings)
    if not cards.beats_no_classifier:
        warnings.warn(no_card_helps(cards), stacklevel=2)
    elif study.test is not None:
        cost = figures_under_attack(cards.hardened, study.test, settings.cost_factors).attacked_cost
        baseline = figures_without_classifier(study.test, settings.cost_factors).attacked_cost
        if cost >= baseline:
            warnings.warn(
                f"On the test rows this card costs {cost:.4g} under attack, against {baseline:.4g} with no classifier. "
                "Do not deploy it.",
                stacklevel=2,
            )
    return cards.hardened


def fit_cards(training: FittedRows, settings: FitSettings) -> "FittedCards":
    """The hardened card and its rivals on these rows."""
    from lpgame.individuals.fitting.cards import FittedCards  # loads numba, which is slow to import

    return FittedCards(training, settings)


def no_card_helps(cards: "FittedCards") -> str:
    """What to tell a user whose best card treats everyone alike."""
    game = cards.training.fit.game
    decision = "approves" if game.miss_weight <= game.false_alarm_weight else "declines"
    return (
        f"No card beats having none, so this one {decision} everyone. Either the attributes are too cheap to fake, "
        "or they tell too little at these stakes."
    )

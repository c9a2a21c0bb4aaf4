"""The card to deploy against applicants who each game it, and the evidence for it."""

import warnings
from collections.abc import Iterable
from typing import Any

from lpgame.evidence.out_of_time import Date
from lpgame.evidence.split import Split
from lpgame.model.errors import LpgameError
from lpgame.runtime.workers import Progress, Workers
from lpgame.scorecards.advice.comparison import (
    CURRENT,
    HARDENED,
    NO_CLASSIFIER,
    RIVALS,
    WITHOUT_CHECKS,
    WITHOUT_CONSTRAINT,
    Comparison,
)
from lpgame.scorecards.advice.headroom import headroom_of
from lpgame.scorecards.advice.own_rule import OwnRule, read_split, rule_on
from lpgame.scorecards.advice.trials import Trials
from lpgame.scorecards.advice.validation import one_decision
from lpgame.scorecards.attack.models.encoding import Inputs
from lpgame.scorecards.cards.card import Scorecard
from lpgame.scorecards.cards.content import MOST_CHECKS
from lpgame.scorecards.fit.settings import COST_FACTORS, FitSettings, MaxPoints
from lpgame.tables.applicants import checked_scenario
from lpgame.tables.checks import CheckLike, Checks, named_checks
from lpgame.tables.files.sources import Source
from lpgame.tables.limits import check_limits
from lpgame.tables.scenario import Scenario


def fit_scorecard(
    table: Source,
    scenario: Scenario,
    *,
    checks: str | Iterable[str | CheckLike] = (),
    size: int | None = None,
    keep: str | Iterable[str] = (),
    approval_rate: float | None = None,
    max_points: MaxPoints = None,
    cost_factors: Iterable[float] = COST_FACTORS,
    test: Source | None = None,
    date_column: str | None = None,
    split_at: Date | None = None,
    seed: int = 0,
) -> Scorecard:
    """Fit the scorecard that costs least once bad applicants game it.

    The defender commits to the card. Each strategic bad row then shows whatever gets it through, if that costs less
    than its profit. The fit minimises the expected cost after that response, as a mean over `cost_factors`.

    The card is small. Neighbouring levels are merged, ladders made monotone and attributes dropped, unless they earn
    their place in attacked cost. An attribute's `edges` stay on the card as they are given. For other numbers, the fit
    chooses edges that follow the label. Where nobody can lie, the card is a logistic regression.

    Parameters
    ----------
    table : DataFrame, Arrow table or path
        The labelled rows.
    scenario : Scenario
        The attributes, what each costs to fake, and the stakes. An attribute with ``monotone = "up"`` gets points
        that never fall from one level to the next, and with ``"down"`` points that never rise.
    checks : iterable of str or Check, optional
        The checks that are bought, by their names in the scenario. The card carries those that it has a use for, and
        runs one only where an approval depends on it. The fit counts their price, and the gamble on their `catch`.
    size : int, optional
        How many attributes the card has. By default it has those that earn their place.
    keep : str or iterable of str, optional
        Attributes that are on the card in any case.
    approval_rate : float, optional
        The least share of today's applicants that the card approves, with the classes weighted by `bad_share`.
    max_points : int or mapping of str to int, optional
        How far apart one attribute's most and fewest points may lie: for every attribute, or for those named.
    cost_factors : iterable of float, default (0.5, 1, 2)
        Factors on all costs of faking, since those are guesses.
    test : DataFrame, Arrow table or path, optional
        Later labelled rows on which to check the card. They never change it. `compare_rules` with the same arguments
        gives the figures of the card and its rivals there.
    date_column : str, optional
        A column of dates by which to split the table, in place of `test`.
    split_at : date or str, optional
        The first day of the test rows, as in "2011-01-01".
    seed : int, default 0
        Fixes the batches of rows. The same table and seed give the same card.

    Returns
    -------
    Scorecard
        Whole points on the scenario's `scale`, as far as the rows allow: `compare_rules` states the measured odds. The
        weightiest attribute comes first. A value that the fit never met gets its attribute's fewest points.

    Raises
    ------
    LpgameError
        If the table does not fit the scenario, or if `size`, `keep`, a constraint or a cost factor cannot be.

    Warns
    -----
    UserWarning
        If no card beats having none. The card then approves everyone or declines everyone, whichever costs less.
        Also if the card does not beat having none on the test rows.

    Notes
    -----
    Points are stretched beyond the `scale` only where rounding would cost more than the noise. Of a class with over
    100,000 rows, a seeded sample of that many is used, and `approval_rate` then gets four standard errors of room.

    Levels that a `matrix` or a profit by level is written for stay on the card, if the scenario has no `order` for
    them. So do empty cells and special codes beside a ladder of numbers. A special code that no row has gets the fewest
    points. Categories whose `order` explains little of their bad rates are fitted as if they had none.

    Against a check, the fit takes each liar to use the safest route that he can afford. All reported figures come from
    the attack itself.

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
    settings = FitSettings.of(checked_scenario(scenario), size, keep, cost_factors, seed, approval_rate, max_points)
    bought = _bought(checks, scenario)
    split = Split.read(table, scenario, seed=seed, test=test, date_column=date_column, split_at=split_at)
    check_limits(split.training)
    trials = Trials(split, settings, Workers(1))
    card = trials.card(bought)
    if (approves := one_decision(card, split.training)) is not None:
        cause = "Either the attributes are too cheap to fake, or they tell too little at these stakes"
        cause += ", or approval_rate leaves too few to decline." if approval_rate else "."
        warnings.warn(
            f"No card beats having none, so this one {'approves' if approves else 'declines'} everyone. "
            + " ".join([cause, *split.training.book.about_weights]),
            stacklevel=2,
        )
    elif split.held_out:
        (tested,) = trials.measuring([bought], [HARDENED, NO_CLASSIFIER])
        cost, baseline = tested[HARDENED].expected_cost + tested[HARDENED].price, tested[NO_CLASSIFIER].expected_cost
        if cost >= baseline:
            warnings.warn(
                f"On the test rows this card costs {cost:.4g} under attack, against {baseline:.4g} with no classifier. "
                "Do not deploy it.",
                stacklevel=2,
            )
    return card


def compare_rules(
    table: Source,
    scenario: Scenario,
    *,
    folds: int = 5,
    test: Source | None = None,
    date_column: str | None = None,
    split_at: Date | None = None,
    score: Any = None,
    threshold: float | None = None,
    inputs: Inputs | None = None,
    bad_label: object | None = None,
    fitted_elsewhere: bool = False,
    checks: str | Iterable[str | CheckLike] = (),
    size: int | None = None,
    keep: str | Iterable[str] = (),
    approval_rate: float | None = None,
    max_points: MaxPoints = None,
    cost_factors: Iterable[float] = COST_FACTORS,
    seed: int = 0,
    n_jobs: int | None = None,
    progress: Progress | None = None,
) -> Comparison:
    """Fit the hardened card, and compare it with simpler rules on rows that none of them was fitted to.

    The card is fitted to all rows. It and its rivals are then fitted again inside each fold, and attacked by the
    held-out rows. This is what `lpgame fit` prints.

    Parameters
    ----------
    table : DataFrame, Arrow table or path
        The labelled rows.
    scenario : Scenario
        The attributes, what each costs to fake, and the stakes.
    folds : int, default 5
        The number of folds, or 0 to compare on the training rows.
    test : DataFrame, Arrow table or path, optional
        Later labelled rows, which are held out in place of the folds.
    date_column : str, optional
        A column of dates by which to split the table, in place of `test`.
    split_at : date or str, optional
        The first day of the test rows, as in "2011-01-01".
    score : Scorecard, function or fitted classifier, optional
        Your own rule, which is then compared too, under the name "current". By default the scenario's scorecard.
    threshold : float, optional
        The greatest chance of being bad that your rule passes, as in `frozen_attack`.
    inputs : {"codes", "dummies", "raw"} or callable, optional
        What your classifier takes, as in `frozen_attack`.
    bad_label : object, optional
        Which of your classifier's classes is bad, as in `frozen_attack`.
    fitted_elsewhere : bool, default False
        Your word that your rule was fitted to none of these rows. Without it or test rows, no lead of your rule is
        beyond the noise.
    checks : iterable of str or Check, optional
        The checks that are bought for the card and its rivals, as in `fit_scorecard`. The hardened card without any is
        then compared too, as "without_checks".
    size : int, optional
        How many attributes the card has, as in `fit_scorecard`.
    keep : str or iterable of str, optional
        Attributes that are on the card in any case.
    approval_rate : float, optional
        The least share of today's applicants that the card approves. The card that is fitted without this constraint
        is then compared too, as "without_approval_rate".
    max_points : int or mapping of str to int, optional
        How far apart one attribute's most and fewest points may lie. The card that is fitted without this constraint
        is then compared too, as "without_max_points".
    cost_factors : iterable of float, default (0.5, 1, 2)
        Factors on all costs of faking, since those are guesses.
    seed : int, default 0
        Seeds the folds and the fits.
    n_jobs : int, optional
        The number of workers, or -1 for one on each core. It does not change the result.
    progress : callable, optional
        Called with a label, the number of steps done and their total, as `ProgressBar()` is.

    Returns
    -------
    Comparison
        The `card`, and the figures of the rules "hardened", "drop_cheap", "fixed_only", "logistic" and
        "no_classifier".

    Raises
    ------
    LpgameError
        If the table does not fit the scenario, the score does not fit the attributes, or a setting is out of range.

    Examples
    --------
    Income is free to fake, so a regression that leans on it lets every bad applicant through.

    >>> import lpgame as lg, pandas as pd
    >>> table = pd.DataFrame(
    ...     {
    ...         "income": ["high", "high", "high", "low", "low", "low"] * 50,
    ...         "bureau": ["clean", "clean", "late", "clean", "late", "late"] * 50,
    ...         "bad": [0, 0, 0, 1, 1, 1] * 50,
    ...     }
    ... )
    >>> scenario = lg.Scenario(label="bad", bad=1, profit=100, attributes={"income": {}, "bureau": {"fixed": True}})
    >>> lg.compare_rules(table, scenario).table().loc[["hardened", "logistic"], "expected_cost"].round(2).tolist()
    [0.33, 0.5]
    """
    settings = FitSettings.of(checked_scenario(scenario), size, keep, cost_factors, seed, approval_rate, max_points)
    bought, workers = _bought(checks, scenario), Workers(n_jobs, progress)
    split = read_split(
        table,
        scenario,
        folds=folds,
        seed=seed,
        test=test,
        date_column=date_column,
        split_at=split_at,
        score=score,
    )
    check_limits(split.training)
    own, own_rule = {}, None
    if any(each is not None for each in (score, scenario.scorecard, threshold, inputs, bad_label)):
        own_rule = rule_on(split, score, threshold=threshold, inputs=inputs, bad_label=bad_label)
        own[CURRENT] = OwnRule(own_rule, fitted_elsewhere, settings.cost_factors).record(split)

    trials = Trials(split, settings, workers)
    unconstrained = [rule for name, rule in WITHOUT_CONSTRAINT.items() if getattr(settings, name)]
    unconstrained += [WITHOUT_CHECKS] if bought else []
    (rules,) = trials.measuring([bought], [HARDENED, *unconstrained, *RIVALS])
    rules |= own
    # Beside a card with checks, a bound on rules without them would tell nothing.
    headroom = None if bought else headroom_of(trials, [record.expected_cost for record in rules.values()])
    return Comparison(rules, trials.card(bought), split, headroom, own_rule)


def _bought(given: str | Iterable[str | CheckLike], scenario: Scenario) -> Checks:
    checks = named_checks(given, scenario)
    if len(checks) > MOST_CHECKS:
        raise LpgameError(
            f"A card can carry {MOST_CHECKS} checks, not {len(checks)}. plan_verification chooses among more."
        )
    scenario.changed(checks=checks)  # refuses an attribute that the scenario lacks
    return checks

"""What a defender can do against individuals, and what each choice costs on rows that it was not fitted to."""

from dataclasses import dataclass, field, replace

from lpgame.evidence.split import Fold
from lpgame.scorecards.advice.comparison import HARDENED, NO_CLASSIFIER, Record
from lpgame.scorecards.advice.own_rule import OwnRule
from lpgame.scorecards.advice.trials import Trials
from lpgame.scorecards.attack.moves import Moves
from lpgame.scorecards.attack.outcome import Outcome, attack
from lpgame.scorecards.attack.retraining import retrained_rules
from lpgame.scorecards.attack.scores import naive_bayes_rule
from lpgame.scorecards.cards.card import Scorecard
from lpgame.scorecards.fit.settings import COST_FACTORS

RULES = ("current", "retrained", "fixed_only", "drop_cheap", "hardened")


@dataclass(frozen=True, eq=False)
class Individuals:
    """What each rule costs once every applicant games it for themselves.

    Attributes
    ----------
    current : Record
        The score in production, never retrained. Without one, the initial Naive Bayes of each fold.
    retrained : Record
        Naive Bayes in the twelfth round of `retraining`. While nobody games it, it stays the initial one.
    fixed_only, drop_cheap : Record
        Logistic regressions on the columns that cannot be faked, and on those that are dear to fake.
    hardened : Record
        The card of `fit_scorecard`.
    no_classifier : Record
        Approving everyone or declining everyone, whichever the stakes favour.
    card : Scorecard
        The hardened card of all training rows.
    """

    current: Record
    retrained: Record
    fixed_only: Record
    drop_cheap: Record
    hardened: Record
    no_classifier: Record
    card: Scorecard = field(repr=False)


def against_individuals(trials: Trials, own: OwnRule | None) -> Individuals:
    """Measure all rules. `own` is the user's score, if there is one."""
    split = trials.split
    (fitted,) = trials.measuring([()], [HARDENED, "fixed_only", "drop_cheap", NO_CLASSIFIER])
    initial, retrained = zip(*trials.workers.map("Retraining", _initial_and_retrained, split.measuring), strict=True)
    if own is None:
        in_training = initial_outcome(split.whole).as_measured(split, split.training) if split.is_refitted else None
        current = Record(initial, split.basis, in_training=in_training)
    else:
        current = own.record(split)
    return Individuals(current=current, retrained=Record(retrained, split.basis), card=trials.card(), **fitted)


def initial_outcome(fold: Fold) -> Outcome:
    """What becomes of the held-out rows under the fold's initial Naive Bayes."""
    return _under_naive_bayes(Moves(fold.held_out, fold.training))


def _under_naive_bayes(moves: Moves) -> Outcome:
    return attack(naive_bayes_rule(moves.training), moves, COST_FACTORS)


def _initial_and_retrained(fold: Fold) -> tuple[Outcome, Outcome]:
    """The outcome of the fold's initial Naive Bayes, and that of the one which retraining reaches at each factor."""
    moves = Moves(fold.held_out, fold.training)
    initial = _under_naive_bayes(moves)
    approved, spent = {}, {}
    for factor, rule in retrained_rules(fold.training, COST_FACTORS).items():
        retrained = attack(rule, moves, [factor])
        approved[factor], spent[factor] = retrained.approved[factor], retrained.spent[factor]
    return initial, replace(initial, approved=approved, spent=spent)

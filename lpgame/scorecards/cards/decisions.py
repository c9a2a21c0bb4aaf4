"""What a card answers for a row: its points, the decision, the checks to run and the reasons."""

from collections.abc import Collection, Mapping, Sequence
from typing import NamedTuple

import numpy as np
import pandas as pd

from lpgame.scorecards.cards.checking import check_sets, sets_to_run
from lpgame.scorecards.cards.content import CardContent
from lpgame.scorecards.cards.reasons import main_reasons
from lpgame.scorecards.cards.scoring import total_points
from lpgame.tables.bins import Levels

APPROVE, CHECK, DECLINE = "approve", "check", "decline"
MAIN_REASONS = 4  # lenders customarily give a declined applicant no more


class Verdict(NamedTuple):
    """A decision, and the names of the checks to run as one text."""

    decision: str
    checks: str | None = None


def verdicts(card: CardContent) -> list[Verdict]:
    """The verdict for each of the card's `check_sets`. The decline comes last, where `DECLINED` picks it."""
    _, *to_run = check_sets(card.checks, card.check_prices)
    return [Verdict(APPROVE), *(Verdict(CHECK, ", ".join(each.names)) for each in to_run), Verdict(DECLINE)]


def decision_table(card: CardContent, levels: Mapping[str, Levels]) -> pd.DataFrame:
    """The result of `Scorecard.decide`, from the rows' levels."""
    decisions, checks = zip(*verdicts(card), strict=True)
    positions = sets_to_run(card, levels)
    table = main_reasons(card, levels, MAIN_REASONS)
    table.insert(0, "points", total_points(card, levels))
    table.insert(1, "decision", np.take(decisions, positions))
    table.insert(2, "checks", pd.Series(np.array(checks, dtype=object)[positions], dtype=object))
    return table


def names_beside(names: Sequence[str], taken: Collection[str]) -> list[str]:
    """The names of a card's answers, all with "card_" before them if a table has one of them already."""
    while any(name in taken for name in names):
        names = [f"card_{name}" for name in names]
    return list(names)

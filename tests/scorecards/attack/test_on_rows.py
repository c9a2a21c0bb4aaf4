"""A card's figures on the rows of a fold, against `frozen_attack` on the same rows."""

import numpy as np
import pandas as pd
import pytest

import lpgame as lg
from lpgame.auditing.individuals import initial_outcome
from lpgame.evidence.split import Split
from lpgame.scorecards.cards.naive_bayes import naive_bayes_card


def applicants(seed, homes):
    random = np.random.default_rng(seed)
    is_bad = random.random(400) < 0.5
    home = np.where(random.random(400) < 0.6, np.where(is_bad, "rent", "own"), random.choice(homes, 400))
    return pd.DataFrame({"fico": random.normal(size=400) - is_bad, "home": home, "y": is_bad.astype(int)})


@pytest.mark.parametrize("pay", ["always", "on_pass"])
@pytest.mark.parametrize("special", [[], [{"value": "boat", "enter": 5, "leave": 90}]])
def test_held_out_figures_are_those_of_the_frozen_attack(pay, special):
    def scenario_at(factor, **levels):
        codes = [code | {"enter": code["enter"] * factor, "leave": code["leave"] * factor} for code in special]
        attributes = {"fico": {"per_level": 25 * factor, **levels}, "home": {"flat": 45 * factor, "special": codes}}
        return lg.Scenario(
            label="y", bad=1, bad_share=0.5, profit=100, strategic_share=0.8, pay=pay, attributes=attributes
        )

    later = applicants(1, ["rent", "boat", "tent"])
    later.loc[::7, "fico"] = np.nan
    (fold,) = Split.read(applicants(0, ["rent", "own", "boat"]), scenario_at(1), test=later).measuring
    card = naive_bayes_card(fold.training.game, fold.training.binnings)

    figures = initial_outcome(fold)
    edges = card.bins["fico"].edges.tolist()  # the training rows' ladder prices the later rows' lies too
    attacks = {factor: lg.frozen_attack(later, scenario_at(factor, edges=edges), card) for factor in (0.5, 1, 2)}
    assert figures.today.miss_rate == pytest.approx(attacks[1].initial_miss_rate)
    for factor, attack in attacks.items():
        assert figures.attacked[factor].expected_cost == pytest.approx(attack.expected_cost)
    assert figures.attacked_cost == pytest.approx(np.mean([each.expected_cost for each in attacks.values()]))

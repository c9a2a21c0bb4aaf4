"""No row proves what was learnt from it, and no figure depends on how the rows happen to be laid out."""

import math

import numpy as np
import pandas as pd
import pytest

import lpgame as lg
from known_truth import World, claims
from lpgame.evidence.split import Split
from lpgame.scorecards.advice.contest import cross_fitted
from lpgame.scorecards.advice.own_rule import OwnRule
from lpgame.scorecards.attack.scores import rule_of

SCENARIO = lg.Scenario(label="y", bad=1, profit=1, attributes={"town": {"fixed": True}})


def noise(rows, towns, seed=0):
    random = np.random.default_rng(seed)
    return pd.DataFrame({"town": [f"t{each}" for each in random.integers(towns, size=rows)], "y": np.arange(rows) % 2})


def learnt_by_heart(table):
    return lg.Scorecard({"town": (table.groupby("town")["y"].mean() < 0.5).astype(int).to_dict()}, cutoff=1)


def lead(table, scenario=SCENARIO, rule="hardened", **settings):
    return lg.compare_rules(table, scenario, **settings).lead(rule, over="no_classifier")


def test_only_the_users_word_lets_the_audited_rows_prove_their_rule():
    table = noise(200, 50)
    unsaid = lead(table, rule="current", score=learnt_by_heart(table), folds=2)
    said = lead(table, rule="current", score=learnt_by_heart(table), folds=2, fitted_elsewhere=True)
    assert unsaid.mean == said.mean > said.margin and unsaid.margin == math.inf


@pytest.mark.parametrize("group", [None, "customer"])
def test_the_rows_of_one_applicant_share_a_fold_and_count_once(group):
    once = noise(150, 80).assign(customer=range(150))
    table = pd.concat([once] * 3, ignore_index=True)
    if group:  # they are then no plain copies
        table["visit"] = range(len(table))
    scenario = SCENARIO.changed(group=group)
    split = Split.read(table, scenario, folds=5)
    folds_of_customers = [set(table["customer"].iloc[fold.held_out.table_rows]) for fold in split.measuring]
    assert sum(map(len, folds_of_customers)) == 150 and split.copied_rows == 300
    thrice = lead(table, scenario)
    assert not thrice.is_beyond_noise and thrice.margin > 0.7 * lead(once).margin


def test_a_table_that_stands_several_times_is_noticed_without_an_id():
    once = noise(100, 40)
    assert Split.read(pd.concat([once] * 3), SCENARIO, folds=5).copied_rows == 200
    assert Split.read(once, SCENARIO, test=once).repeats.all()


def test_rows_that_repeat_by_chance_are_no_copies():
    assert Split.read(noise(2_000, 30), SCENARIO, folds=5).copied_rows == 0


def test_test_rows_that_repeat_training_rows_are_named_and_prove_nothing():
    table = noise(200, 60).assign(customer=range(200))
    new = noise(60, 60, seed=1).assign(customer=range(200, 260)).set_axis(range(200, 260))
    audit = lg.audit(table, SCENARIO, test=pd.concat([new, table]))
    assert audit.repeated_test_rows == list(range(200))
    assert audit.individuals.drop_cheap.expected_cost < 0.4 and not audit.advice.is_change
    assert "training rows: 200, namely 0, 1, 2" in " ".join(lg.audit_data(audit)["cautions"])
    assert lead(table, test=table).margin == math.inf


def test_figures_are_pooled_over_the_rows():
    table = noise(40, 1).assign(w=[1, 100] + [1] * 38, amount=[100.0, 10.0] + [100.0] * 38)
    scenario = SCENARIO.changed(weight="w", bad_share=0.3, miss_cost={"column": "amount"}, false_alarm_cost=100)
    rules = lg.compare_rules(table, scenario).rules
    assert rules["no_classifier"].expected_cost == pytest.approx(0.3 * (100 * 10 + 19 * 100) / 119)


@pytest.mark.parametrize(("bad_share", "costed_at"), [(None, 0.4), (0.2, 0.2)])
def test_test_rows_count_at_their_own_share_of_bad_unless_one_is_set(bad_share, costed_at):
    earlier, later = (noise(100, 1).assign(y=(np.arange(100) < bad).astype(int)) for bad in (10, 40))
    data = lg.audit_data(lg.audit(earlier, SCENARIO.changed(bad_share=bad_share), test=later))
    assert data["no_classifier"]["expected_cost"] == pytest.approx(costed_at) == data["test_bad_share"]
    assert f"{costed_at:.1%}, and the training rows at {bad_share or 0.1:.1%}" in " ".join(data["cautions"])


@pytest.mark.parametrize("has_test", [False, True])
def test_no_figure_depends_on_the_order_of_the_rows(has_test):
    world = World.drawn(3, signal=True, weights=True, checks=False, own_rule=True)
    table, later = world.table[:150], world.table[150:300]

    def figures(seed):
        test = later.sample(frac=1, random_state=seed) if has_test else None
        shuffled = table.sample(frac=1, random_state=seed)
        comparison = lg.compare_rules(shuffled, world.scenario, test=test, folds=3, score=world.own_card)
        return comparison.table()

    pd.testing.assert_frame_equal(figures(0), figures(1), rtol=1e-9)


def test_a_constant_column_that_comes_alive_is_unstable():
    scenario = SCENARIO.changed(attributes={"arrears": {"fixed": True}})
    table = noise(60, 1).assign(arrears=0)
    assert Split.read(table, scenario, test=table.assign(arrears=np.arange(60) + 1)).stability["arrears"] > 1


def test_the_best_of_many_worthless_rules_is_not_flattered():
    """Each of them costs 0.5 in truth."""
    picked, fitted = [], []
    for seed in range(8):
        table = noise(400, 40, seed)
        split, random = Split.read(table, SCENARIO, folds=5), np.random.default_rng(seed)
        cards = [lg.Scorecard({"town": {f"t{at}": random.integers(2) for at in range(40)}}, 1) for _ in range(12)]
        rules = [OwnRule(rule_of(card, split.everyone), True, (1.0,)).record(split) for card in cards]

        picked.append(min(each.expected_cost for each in rules))
        fitted.append(cross_fitted(rules, (), split).expected_cost)
    assert np.mean(picked) < 0.47 and np.mean(fitted) == pytest.approx(0.5, abs=0.02)


@pytest.mark.parametrize("signal", [False, True])
def test_the_intervals_hold_the_truth_on_made_up_tables(signal):
    worlds = [World.drawn(seed, signal=signal, weights=True, checks=False, own_rule=True) for seed in range(4)]
    held = [abs(lead.mean - truth) <= lead.margin for world in worlds for lead, truth in claims(world).leads]
    assert len(held) == 28 and sum(held) >= 24

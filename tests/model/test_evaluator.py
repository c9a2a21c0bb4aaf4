import numpy as np
import pytest

import lpgame as lg
from lpgame.model import passing
from support import enumerated, random_attribute, random_flows, random_game, reference_games


def figures(result):
    return result.gain, result.miss_rate, result.false_alarm_rate


@pytest.mark.parametrize("seed", range(40))
def test_agrees_with_enumeration(seed):
    game, random = random_game(seed, [3, 4, 2, 3][: 1 + seed % 4]), np.random.default_rng(seed)
    flows = {each.name: random_flows(random, each) for each in game.attributes if random.random() < 0.7}
    assert figures(lg.evaluate(game, flows)) == pytest.approx(enumerated(game, flows), abs=1e-12)


@pytest.mark.parametrize(("margin", "miss_rate"), [(0, 0.08 + 0.32 + 0.12), (0.001, 0.08)])
def test_ties_pass_unless_there_is_a_margin(margin, miss_rate):
    # The ratios are 2 or 1/3 for one attribute and 3 or 1/2 for the other, so the mixed cells tie at 1.
    attributes = [lg.Attribute("a", [2, 3], [4, 1]), lg.Attribute("b", [1, 4], [3, 2])]
    game = lg.Game(attributes, 1, margin=margin)
    assert figures(lg.evaluate(game)) == pytest.approx(enumerated(game, {}), abs=1e-12)
    assert lg.evaluate(game).miss_rate == pytest.approx(miss_rate)


def tied_game(count, seed):
    """Each attribute has one heavy level, and their unrelated ratios multiply to exactly 1."""
    random = np.random.default_rng(seed)
    logs = random.normal(0, 0.02, count)
    attributes = []
    for index, ratio in enumerate(np.exp(logs - logs.mean())):
        good, bad = random.dirichlet(np.ones(6), 2)
        attributes.append(lg.Attribute(f"a{index}", [0.9, *(0.1 * good)], [0.9 * ratio, *((1 - 0.9 * ratio) * bad)]))
    return lg.Game(attributes, {each.name: random.uniform(0, 1, 7) for each in attributes})


@pytest.mark.parametrize("seed", range(8))
def test_the_bracket_holds_the_exact_value(seed, monkeypatch):
    game = tied_game(9, seed) if seed % 2 else random_game(seed, [6] * 9)
    exact = lg.evaluate(game)
    assert exact.gain_bracket[0] == exact.gain_bracket[1]
    monkeypatch.setattr(passing, "_GROUP_ATOMS", 60)
    rough = lg.evaluate(game)
    for value, (low, high), scale in (
        (exact.gain, rough.gain_bracket, game.money_scale),
        (exact.error, rough.error_bracket, 1),
    ):
        assert low - 1e-12 <= value <= high + 1e-12
        assert 0 < high - low <= 1e-4 * scale


def test_a_tie_among_many_attributes_is_not_lost():
    game = tied_game(18, seed=1)
    strict = lg.evaluate(lg.Game(game.attributes, game.profit, margin=1e-8))
    result = lg.evaluate(game)
    assert np.ptp(result.error_bracket) <= 1e-4
    assert result.miss_rate - strict.miss_rate == pytest.approx(np.prod([a.bad[0] for a in game.attributes]), abs=2e-4)


@pytest.mark.parametrize("count", [15, 60])
def test_agrees_with_simulation(count):
    random = np.random.default_rng(count)
    game = reference_games("joint")["lending-500"][0]
    game = lg.Game(
        [lg.Attribute(f"{copy}{a.name}", a.good, a.bad) for copy in range(count // 15) for a in game.attributes], 1
    )
    result, draws = lg.evaluate(game), 300_000
    bad, good = (
        sum(random.choice(np.log(a.bad / a.good), draws, p=getattr(a, kind)) for a in game.attributes)
        for kind in ("bad", "good")
    )
    simulated = (bad <= 0).mean(), (good > 0).mean(), (bad > good).mean()
    assert (result.miss_rate, result.false_alarm_rate, result.auc) == pytest.approx(simulated, abs=4 * 0.5 / draws**0.5)
    assert np.ptp(result.error_bracket) <= (1e-4 if count <= 20 else 1e-3)


def test_auc_counts_ties_half():
    same = random_attribute(np.random.default_rng(0), "x", 5)
    assert lg.evaluate(lg.Game([lg.Attribute("x", same.good, same.good)], 1)).auc == pytest.approx(0.5)
    assert lg.evaluate(lg.Game([lg.Attribute("x", [8, 2], [3, 7])], 1)).auc == pytest.approx(0.56 + (0.24 + 0.14) / 2)

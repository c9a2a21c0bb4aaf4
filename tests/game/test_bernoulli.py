import math

import numpy as np
import pytest

import lpgame as lg


def game(good=0.1, bad=0.8, penalty=0.5, part=3, **settings):
    return lg.Game([lg.bernoulli("b", good, bad, penalty)], {"b": part}, pay="on_pass", **settings)


@pytest.mark.parametrize(("penalty", "exponent"), [(0.5, 0.5 * 0.75), (-2, -2 * 0.25)])
def test_the_gain_is_that_of_the_papers_formula_when_all_pass(penalty, exponent):
    result = lg.evaluate(game(penalty=penalty, false_alarm_cost=100), parameters={"b": 0.25})
    assert result.gain == pytest.approx(0.2 * 3 + 0.2 * 3**exponent + 0.6 * 3 ** ((1 + exponent) / 2))


def test_an_attribute_without_profit_earns_nothing():
    assert lg.evaluate(game(penalty=-2, part=0), parameters={"b": 0.5}).gain == 0


@pytest.mark.parametrize("part", [0.5, 3])
@pytest.mark.parametrize("penalty", [0.7, -2])
def test_an_enclosure_holds_every_parameter_in_its_range(penalty, part):
    family = lg.bernoulli("b", 0.1, 0.8, penalty).family
    bounds = family.enclose(np.array([0.2]), np.array([0.6]), part)
    inside = family.observed_shares(np.linspace(0.2, 0.6, 41), part, 1.0)
    assert (bounds.least_shown <= inside.shown).all() and (inside.shown <= bounds.greatest_shown).all()
    assert (inside.earnings <= bounds.greatest_earnings + 1e-12).all()


def test_the_classes_coincide_at_the_mimicking_parameter():
    partly = game(good=0.5, strategic_share=0.6)
    (parameter,) = partly.attribute("b").family.mimicking(0.6)
    assert lg.evaluate(partly, parameters={"b": parameter}).auc == pytest.approx(0.5)
    assert lg.bernoulli("b", 0.5, 0, 1).family.mimicking(1.0).size == 0


def test_scaling_the_penalty_frees_or_pins_the_flips():
    assert lg.evaluate(game().scaled(0), parameters={"b": 7 / 8}).gain == pytest.approx(3)
    assert lg.solve(game().scaled(math.inf)).parameters == {"b": 0}


def test_bad_input_is_named():
    with pytest.raises(lg.LpgameError, match="mapping"):
        lg.Game([lg.bernoulli("b", 0.1, 0.8, 0.5)], 3, pay="on_pass")
    with pytest.raises(lg.LpgameError, match="good share of 'b'"):
        lg.bernoulli("b", 1.1, 0.8, 0.5)

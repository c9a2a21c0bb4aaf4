import numpy as np
import pytest

import lpgame as lg
from support import enumerated, random_flows, random_game


@pytest.mark.parametrize("seed", range(12))
def test_the_bounds_hold_the_enumerated_gain_and_tighten_with_the_terms(seed):
    game, random = random_game(seed, [3, 4, 2][: 1 + seed % 3]), np.random.default_rng(seed)
    flows = {each.name: random_flows(random, each) for each in game.attributes}
    gain, result = enumerated(game, flows)[0], lg.evaluate(game, flows)
    simple, finer = lg.box_bounds(result, terms=0), lg.box_bounds(result, terms=5)
    assert (np.diff([simple[0], finer[0], gain, finer[1], simple[1]]) >= -1e-9).all()


def test_a_box_counts_the_objects_that_pass_in_spite_of_one_attribute():
    # The ratios are 1.5 or 0.5, and 0.25 or 4. The simple bound sees only (0.5, 0.25) pass.
    game = lg.Game([lg.Attribute("a", [2, 2], [3, 1]), lg.Attribute("b", [4, 1], [1, 4])], 100)
    assert lg.box_bounds(lg.evaluate(game), terms=0) == pytest.approx((5, 40))
    assert lg.box_bounds(lg.evaluate(game), terms=2) == pytest.approx((20, 20))


def test_too_many_boxes_are_refused():
    with pytest.raises(lg.LpgameError, match="too many boxes"):
        lg.box_bounds(lg.evaluate(random_game(0, [2] * 8)))

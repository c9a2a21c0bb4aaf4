"""What attributes, costs and games say about themselves."""

import math

import pytest

import lpgame as lg

MATRIX = lg.cost_matrix([[0, 3, 4], [2, 0, 3], [math.inf, 2, 0]])


def attribute(cost, name="x"):
    return lg.Attribute(name, [1, 2, 3], [3, 2, 1], [10, 20, 50], cost)


@pytest.mark.parametrize(
    ("cost", "text", "price"),
    [
        (lg.free(), "free", 0),
        (lg.fixed(), "fixed", math.inf),
        (lg.flat(1500), "1,500 a change", 1500),
        (lg.per_level(5), "5 a level", 5),
        (lg.per_level(5, 0), "5 a level up", 5),
        (lg.per_unit(2, math.inf), "2 a unit up, never down", 2),
        (MATRIX, "by a matrix", 2),
    ],
)
def test_a_cost_is_described_and_quoted(cost, text, price):
    assert repr(attribute(cost)) == f"Attribute('x', 3 levels, {text})"
    assert cost.quoted_price == price


def test_the_shape_of_a_cost_is_recognised():
    free, flat, ladder, fixed = map(attribute, [lg.free(), lg.flat(5), lg.per_unit(2, 1), lg.fixed()])
    assert free.is_free and not flat.is_free
    assert flat.is_flat and not ladder.is_flat
    assert ladder.can_move and not fixed.can_move
    assert [steps.tolist() for steps in ladder.rungs] == [[20, 60], [10, 30]]
    assert flat.rungs is None and attribute(MATRIX).rungs is None


def test_a_game_changes_only_the_named_costs():
    game = lg.Game([attribute(lg.flat(5), "home"), attribute(MATRIX, "job")], 100)

    def prices(changed):
        return [each.move_costs[0, 1] for each in changed.attributes]

    assert prices(game.scaled(2)) == [10, 6]
    assert prices(game.scaled(2, ["job"])) == prices(game.scaled(2, "job")) == [5, 6]
    assert prices(game.with_costs({"home": lg.flat(1)})) == [1, 3]
    assert prices(game.subset("job")) == [3]


def test_a_part_by_level_is_averaged_over_the_bad_objects():
    game = lg.Game([attribute(None, "home"), attribute(None, "job")], {"home": [6, 12, 18], "job": 7})
    assert game.mean_parts == pytest.approx((10, 7))


def test_the_stakes_carry_over_to_another_game():
    game = lg.Game([attribute(None)], 100, 0.2, miss_cost=3, false_alarm_cost=2, margin=0.25)
    other = lg.Game([attribute(None, "y")], **game.stake_arguments)
    assert (other.threshold, other.cost_without_classifier) == pytest.approx((2, 0.6))

"""Folds part the rows, and nothing is fitted or chosen on the held-out ones."""

from dataclasses import replace

import numpy as np
import pytest

import lpgame as lg
from decision_games import copied_columns
from lpgame.auditing.paper import held_out
from lpgame.evidence.split import Split
from lpgame.game.selection.scoring import VariantEvaluator
from lpgame.game.selection.variants import Variant
from lpgame.game.solve import Solver
from lpgame.runtime.workers import Workers
from support import loans


def test_each_row_is_held_out_once_and_the_game_counts_only_the_others():
    table, scenario = loans()
    folds = Split.read(table, scenario, folds=3).measuring
    assert sorted(np.concatenate([fold.held_out.index for fold in folds])) == list(table.index)
    assert np.ptp([fold.held_out.is_bad.sum() for fold in folds]) <= 1
    for fold in folds:
        training, bins = fold.training, fold.training.bins
        assert sorted([*training.index, *fold.held_out.index]) == list(table.index)
        for attribute in training.game.attributes:
            bad_levels = training.bad.levels(bins[attribute.name])
            assert np.bincount(bad_levels, minlength=attribute.size).tolist() == attribute.sample[1].tolist()
        homes = np.array(bins["home"].labels)[fold.held_out.levels(bins["home"])]
        assert homes.tolist() == table["home"][fold.held_out.index].tolist()


def test_one_fold_is_refused():
    with pytest.raises(lg.LpgameError, match="nothing to train on"):
        lg.select(*loans(), folds=1)


def states_of_audit(split):
    holdout = held_out(split, solver=Solver(effort=0.2), approval_rate=0.7, workers=Workers())
    return holdout.initial.mean, holdout.worst_case.mean


def states_of_variant(split):
    evaluator = VariantEvaluator.of(split, Solver(effort=0.2), Workers())
    variants = [Variant(split.training.game.names)]
    (trial,) = evaluator.held_out(variants, evaluator.score("All", variants))
    return trial.initial, trial.worst_case


@pytest.mark.parametrize("states", [states_of_audit, states_of_variant])
def test_the_held_out_rows_have_no_say_in_which_state_is_the_worst(states):
    table, scenario = loans()
    split = Split.read(table, scenario.changed(attributes={"score": {"per_level": 450}}), folds=2)
    # With their labels swapped, the held-out rows make the initial classifier far worse than chance.
    swapped = [replace(fold, held_out=replace(fold.held_out, is_bad=~fold.held_out.is_bad)) for fold in split.measuring]
    initial, worst = states(replace(split, measuring=swapped))
    assert initial.expected_cost > 0.65
    assert (worst.error, worst.expected_cost) == (0.5, 0.5)  # full mimicry, the worst on the training rows


@pytest.mark.parametrize("states", [states_of_audit, states_of_variant])
def test_the_training_rows_overrule_the_models_worst_case(states):
    # The model's worst case erases the four copies, but on rows they do more harm as they are.
    table, fixed = copied_columns()
    attributes = {name: {"flat": 1000} for name in fixed} | {"bureau": {"fixed": True}}
    table["bureau"] -= 2 * table["y"]
    split = Split.read(table, lg.Scenario(label="y", bad=True, profit=1, bins=4, attributes=attributes), folds=2)
    initial, worst = states(split)
    by_model = lg.worst_case(split.training.game)
    assert worst.expected_cost == initial.expected_cost > by_model.expected_cost + 0.01

"""Folds part the rows, and nothing is fitted or chosen on the held-out ones."""

from dataclasses import replace

import numpy as np
import pandas as pd
import pytest

import lpgame as lg
from decision_games import copied_columns
from lpgame.auditing.holdout import held_out
from lpgame.decisions.scoring import VariantEvaluator
from lpgame.decisions.subjects import Subject
from lpgame.decisions.variants import Variant
from lpgame.equilibrium.solve import Solver
from lpgame.runtime.workers import Workers
from lpgame.validation.cross_validation import cross_validate, make_folds
from lpgame.validation.study import prepare
from support import loans


def test_each_row_is_held_out_once_and_the_game_counts_only_the_others():
    table, scenario = loans()
    study = prepare(table, scenario, seed=0)
    folds = make_folds(study, 3)
    bad_held_out = cross_validate(lambda fold: fold.held_out.is_bad.sum(), folds)
    assert sum(bad_held_out) == (table["status"] == "Charged Off").sum() and np.ptp(bad_held_out) <= 1
    for fold in folds:
        training = fold.training
        for attribute in training.fit.game.attributes:
            bad_levels = training.levels[attribute.name][training.is_bad]
            assert np.bincount(bad_levels, minlength=attribute.size).tolist() == attribute.sample[1].tolist()
        homes = np.array(training.fit.game.attribute("home").levels)
        both_parts = homes[np.concatenate([training.levels["home"], fold.held_out.levels["home"]])]
        assert pd.Series(both_parts).value_counts().to_dict() == table["home"].value_counts().to_dict()


def test_one_fold_is_refused():
    with pytest.raises(lg.LpgameError, match="nothing to train on"):
        lg.select(*loans(), folds=1)


def states_of_audit(study, folds):
    holdout = held_out(study, folds, solver=Solver(effort=0.2), approval_rate=0.7, workers=Workers())
    return holdout.initial.mean, holdout.worst_case.mean


def states_of_variant(study, folds):
    evaluator = VariantEvaluator(Subject.of_study(study, folds), Solver(effort=0.2), Workers())
    variants = [Variant(study.fit.game.names)]
    (trial,) = evaluator.held_out(variants, evaluator.score("All", variants))
    return trial.outcome.initial, trial.outcome.worst_case


@pytest.mark.parametrize("states", [states_of_audit, states_of_variant])
def test_the_held_out_rows_have_no_say_in_which_state_is_the_worst(states):
    table, scenario = loans()
    study = prepare(table, scenario.changed(attributes={"score": {"per_level": 450}}), seed=0)
    # With their labels swapped, the held-out rows make the initial classifier far worse than chance.
    swapped = [
        replace(fold, held_out=replace(fold.held_out, is_bad=~fold.held_out.is_bad)) for fold in make_folds(study, 2)
    ]
    initial, worst = states(study, swapped)
    assert initial.expected_cost > 0.65
    assert (worst.miss_rate, worst.expected_cost) == (1, 0.5)  # full mimicry, the worst on the training rows


@pytest.mark.parametrize("states", [states_of_audit, states_of_variant])
def test_the_training_rows_overrule_the_models_worst_case(states):
    # The model's worst case erases the four copies, but on rows they do more harm as they are.
    table, fixed = copied_columns()
    attributes = {name: {"flat": 1000} for name in fixed} | {"bureau": {"fixed": True}}
    table["bureau"] -= 2 * table["y"]
    study = prepare(table, lg.Scenario(label="y", bad=True, profit=1, bins=4, attributes=attributes), seed=0)
    initial, worst = states(study, make_folds(study, 2))
    by_model = lg.worst_case(study.fit.game)
    assert worst.expected_cost == initial.expected_cost > by_model.expected_cost + 0.01

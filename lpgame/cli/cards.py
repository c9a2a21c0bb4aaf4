"""The commands that fit a scorecard and attack one."""

from typing import Annotated

import typer

import lpgame as lg
from lpgame.cli.card_options import CardFile, Cutoff, HigherIsRiskier, Special, optional_card
from lpgame.cli.endings import long_run
from lpgame.cli.options import (
    AsJson,
    CardOut,
    Data,
    DateColumn,
    Factors,
    Folds,
    Jobs,
    Keep,
    ScenarioFile,
    Seed,
    Size,
    SplitAt,
    TestFile,
    check_outputs,
)
from lpgame.individuals.comparison import compare_cards
from lpgame.individuals.fitting.settings import COST_FACTORS, FitSettings
from lpgame.report.cards import attack_data, attack_text, comparison_data, comparison_text
from lpgame.report.data import json_text
from lpgame.report.wording import Words, printable
from lpgame.runtime.workers import Workers
from lpgame.tables.rows import load_rows
from lpgame.validation.cross_validation import make_folds
from lpgame.validation.out_of_time import training_and_test
from lpgame.validation.study import prepare


def fit(
    data: Data,
    scenario: ScenarioFile,
    out: CardOut = None,
    size: Size = None,
    keep: Keep = None,
    as_json: AsJson = False,
    folds: Folds = 5,
    test: TestFile = None,
    date_column: DateColumn = None,
    split_at: SplitAt = None,
    cost_factor: Factors = None,
    seed: Seed = 0,
    jobs: Jobs = 1,
) -> None:
    """Fit the scorecard that costs least once applicants game it."""
    check_outputs(None, out, inputs=[data, scenario, test])
    given = lg.Scenario.read(scenario)
    settings = FitSettings.of(given, size, keep or (), cost_factor or COST_FACTORS, seed)
    split = training_and_test(data, given, test, date_column, split_at)
    study = prepare(split.training, split.scenario, seed, test=split.test)
    with long_run(jobs) as running:
        workers, all_folds = Workers(**running), make_folds(study, folds)
        with workers.stage("Fitting the card", size=len(all_folds)):
            comparison = compare_cards(study, all_folds, settings, workers)
    summary = comparison_data(comparison, study)
    print(json_text(summary) if as_json else comparison_text(summary, Words.of_scenario(given)), flush=True)
    if out is not None:
        comparison.card.write(out)
        if not as_json:
            print("\n" + printable(f"Wrote {out}."))


def attack(
    data: Data,
    scenario: ScenarioFile,
    card: CardFile = None,
    cutoff: Cutoff = None,
    higher_is_riskier: HigherIsRiskier = False,
    special: Special = None,
    cost_factor: Annotated[float, typer.Option(help="A factor on all costs of faking.")] = 1.0,
    as_json: AsJson = False,
) -> None:
    """Show what becomes of a scorecard once each bad applicant games it."""
    given = lg.Scenario.read(scenario)
    score = optional_card(card, cutoff, higher_is_riskier, special)
    result = lg.frozen_attack(data, given, score, cost_factor=cost_factor)
    summary = attack_data(result, load_rows(data, given).counts)
    print(json_text(summary) if as_json else attack_text(summary, Words.of_scenario(given)))

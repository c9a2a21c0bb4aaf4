"""How small the hardened card is, what that costs beside another checkout's card, and whether its odds are true.

    python benchmarks/small_cards.py --beside FOLDER

The other checkout runs this file too, in a process of its own. So the part that it runs uses only public names.
"""

import argparse
import json
import os
import subprocess
import sys
from pathlib import Path
from tempfile import TemporaryDirectory

import numpy as np
import pandas as pd

import lpgame as lg
from measure import header, row
from lpgame import datasets

SCENARIOS = Path(__file__).with_name("scenarios")
DATA = Path(os.environ.get("LPGAME_DATA", Path(__file__).parents[2] / "shared" / "data"))
FOLDS = 3
SEEDS = 5


def cases():
    for name, reference in json.loads((SCENARIOS / "reference.json").read_text()).items():
        table = pd.read_csv(datasets.LOANS if name == "bundled" else DATA / reference["table"])
        yield name, table, lg.Scenario.read(SCENARIOS / f"{name}.toml")


def write_cards(folder):
    """The card of each fold, and last that of all rows."""
    for name, table, scenario in cases():
        scenario = scenario.changed(bad_share=lg.build_game(table, scenario).bad_share)
        for fold in range(FOLDS + 1):
            card = lg.fit_scorecard(table[np.arange(len(table)) % FOLDS != fold], scenario)
            card.write(Path(folder) / f"{name}{fold}.json")


def measured(folder, name, table, scenario):
    """The levels and the least span on the card of all rows, and the folds' held-out attacked cost."""
    game = lg.build_game(table, scenario)
    scenario = scenario.changed(bad_share=game.bad_share)
    *of_folds, card = (lg.Scorecard.read(Path(folder) / f"{name}{fold}.json") for fold in range(FOLDS + 1))
    costs = [
        lg.frozen_attack(table[fold::FOLDS], scenario, each, cost_factor=factor).expected_cost
        for fold, each in enumerate(of_folds)
        for factor in (0.5, 1, 2)
    ]
    points = [list(each.values()) for each in card.points.values()]
    return sum(map(len, points)), min(map(np.ptp, points)), np.mean(costs) / game.cost_without_classifier


def has_noise(table, scenario, seed):
    """Whether any of ten columns of pure noise, which cannot be faked, gets onto the card."""
    random, rows = np.random.default_rng(seed), len(table)
    noise = {
        f"noise{at}": random.normal(size=rows) if at % 2 else random.choice(list("abcde"), rows) for at in range(10)
    }
    attributes = scenario.attributes | {name: {"fixed": True} for name in noise}
    return bool(noise.keys() & lg.fit_scorecard(table.assign(**noise), scenario.changed(attributes=attributes)).points)


def main(beside):
    with TemporaryDirectory() as ours, TemporaryDirectory() as theirs:
        write_cards(ours)
        environment = os.environ | {"PYTHONPATH": str(beside)}
        subprocess.run([sys.executable, __file__, "--write", theirs], env=environment, check=True)
        header("Scenario", "Levels", "Theirs", "Least span", "Held-out cost", "Theirs", f"Noise, of {SEEDS} cards")
        totals = []
        for name, table, scenario in cases():
            (levels, span, cost), (their_levels, _, their_cost) = (
                measured(folder, name, table, scenario) for folder in (ours, theirs)
            )
            noisy = sum(has_noise(table, scenario, seed) for seed in range(SEEDS))
            totals.append([levels, their_levels, cost, their_cost, noisy])
            row(name, levels, their_levels, f"{span:.0f}", f"{cost:.3f}", f"{their_cost:.3f}", noisy)
    sums, means = np.sum(totals, axis=0).astype(int), np.mean(totals, axis=0)
    row("All", sums[0], sums[1], "", f"{means[2]:.3f}", f"{means[3]:.3f}", sums[4])

    header("Scenario", "Stated odds", f"Bands, in {SEEDS} splits", "Outside their 95% interval", "Greatest gap")
    for name, table, scenario in cases():
        if name.startswith("loans"):
            validations = [lg.compare_rules(table, scenario, seed=seed).validation for seed in range(SEEDS)]
            bands = pd.concat([each.bands for each in validations])
            gap = (bands["observed_bad_rate"] - bands["stated_bad_rate"]).abs().max()
            row(name, validations[0].odds.kind, len(bands), (~bands["agrees"]).sum(), f"{gap:.3f}")


if __name__ == "__main__":
    parser = argparse.ArgumentParser()
    parser.add_argument("--beside", type=Path, help="The folder of the other checkout.")
    parser.add_argument("--write", help=argparse.SUPPRESS)
    arguments = parser.parse_args()
    if arguments.write:
        write_cards(arguments.write)
    elif arguments.beside:
        main(arguments.beside.resolve())
    else:
        parser.error("Give --beside.")

"""One table, saved in every way, gives one game. Where a way hides the decimal mark, the error says so."""

import itertools

import numpy as np
import pandas as pd
import pytest

import lpgame as lg
from support import assert_same_game
from warehouse import counted

ROWS = 60
# Each kind of column, with its entry in the scenario.
KINDS = {
    "count": (lambda random: random.poisson(2, ROWS), {"per_level": 1}),
    "amount": (lambda random: random.lognormal(7, 2, ROWS).round(2), {"per_unit": 0.01}),
    "ratio": (lambda random: random.normal(0, 1e-4, ROWS).round(9), {"edges": [0]}),
    "eighths": (lambda random: random.choice([1.125, 2.375, 450, 12.625], ROWS), {}),
    "narrow": (lambda random: random.choice([0.1, 0.7, 1.3], ROWS).astype("float32"), {"edges": [0.7, 1.3]}),
    "coded": (lambda random: random.choice([-9, 0, 1, 2, 999], ROWS), {"per_level": 1, "special": [-9, 999]}),
    "code": (lambda random: random.choice(["007", "7", "1.10", "1.1", "1E2", "100"], ROWS), {"categorical": True}),
    "grade": (lambda random: random.integers(1, 4, ROWS), {"order": [3, 2, 1], "per_level": 1}),
    "flag": (lambda random: random.random(ROWS) < 0.5, {"flat": 1}),
    "word": (lambda random: random.choice(["NA", "a, b", 'a "b"', "é;|\t€", "two\nlines"], ROWS), {"flat": 1}),
    "day": (lambda random: np.datetime64("2024-01-01") + random.integers(0, 400, ROWS), {"per_unit": 1}),
}
LABELS = [[0, 1], [False, True], ["Paid", "Lost", "NULL", None], [0.0, 1.0, np.nan]]


def random_table(seed):
    random = np.random.default_rng(seed)
    names = random.choice(list(KINDS), random.integers(1, 5), replace=False).tolist()
    table = pd.DataFrame({name: KINDS[name][0](random) for name in names})
    for name in names:
        if random.random() < 0.4:
            table[name] = table[name].where(random.random(ROWS) > 0.1)
    labels = LABELS[seed % len(LABELS)]
    table["y"] = [labels[at] for at in random.permutation(ROWS) % len(labels)]
    attributes = {name: KINDS[name][1] for name in names}
    return table, lg.Scenario(label="y", bad=labels[1], profit=10, bins=4, attributes=attributes)


@pytest.mark.parametrize("seed", range(40))
def test_every_format_gives_the_same_game(seed, tmp_path):
    table, scenario = random_table(seed)
    game = lg.build_game(table, scenario)

    for separator, mark in itertools.product(",;\t|", ".,"):
        table.to_csv(tmp_path / "t.csv", sep=separator, decimal=mark, index=False)
        assert_same_game(lg.build_game(tmp_path / "t.csv", scenario.changed(decimal=mark)), game)
        try:
            assert_same_game(lg.build_game(tmp_path / "t.csv", scenario), game)
        except lg.LpgameError as error:
            assert "decimal" in str(error) and {"eighths", "grade"} & set(table.columns)

    table.to_parquet(tmp_path / "t.parquet")
    # Neither Excel nor SQLite has a float32, so a program that writes to them has to round.
    wide = table.assign(**{name: table[name].astype(float).round(1) for name in table.filter(["narrow"])})
    wide.to_excel(tmp_path / "t.xlsx", index=False)
    for settings in (scenario, scenario.changed(decimal=",")):
        assert_same_game(lg.build_game(tmp_path / "t.parquet", settings), game)
        assert_same_game(lg.build_game(tmp_path / "t.xlsx", settings), game)
        assert_same_game(lg.game_from_counts(counted(table, settings, "duckdb"), settings), game)
        assert_same_game(lg.game_from_counts(counted(wide, settings, "sqlite"), settings), game)

"""`lpgame monitor`, on files."""

import json

import numpy as np
import pandas as pd
import pytest
from playwright.sync_api import sync_playwright

import lpgame as lg
from support import program

HOSTILE_PERIOD = "<b>2</b> \x1b[31m"
SCENARIO = """label = "y"
bad = [1]
profit = 100
[attributes]
income = { per_level = 30, edges = [-1, 0, 1] }
debt = { per_level = 45, edges = [-1, 0, 1] }
bureau = { fixed = true, edges = [-1, 0, 1] }
"""
STEPS = {"income": 7, "debt": 9, "bureau": 12}
ARGUMENTS = ("--reference", "old.csv", "--scenario", "loans.toml", "--card", "card.csv", "--cutoff", 40)


def applicants(rows, seed):
    random = np.random.default_rng(seed)
    is_bad = random.random(rows) < 0.3
    return pd.DataFrame({name: random.normal(0.2 - 0.8 * is_bad).round(2) for name in STEPS}).assign(
        y=is_bad.astype(int)
    )


@pytest.fixture(autouse=True)
def new(tmp_path):
    """A peer's plain points table, an honest month, a month in which half of the bad game it, and one of five rows."""
    (tmp_path / "loans.toml").write_text(SCENARIO)
    applicants(8_000, 0).to_csv(tmp_path / "old.csv", index=False)
    bins = ["[-inf,-1)", "[-1,0)", "[0,1)", "[1,inf)"]
    points = [(name, label, step * at) for name, step in STEPS.items() for at, label in enumerate(bins)]
    pd.DataFrame(points, columns=["variable", "bin", "points"]).to_csv(tmp_path / "card.csv", index=False)
    card, gamed = lg.Scorecard.read(tmp_path / "card.csv", 40), applicants(6_000, 2)
    gamed.update(lg.frozen_attack(gamed, lg.Scenario.read(tmp_path / "loans.toml"), card).rows["value"][::2])
    months = {"1": applicants(6_000, 1), HOSTILE_PERIOD: gamed, "99": applicants(5, 3)}
    table = pd.concat([rows.drop(columns="y").assign(month=name) for name, rows in months.items()])
    table.to_csv(tmp_path / "new.csv", index=False)
    return table


def test_the_page_has_the_figures_of_the_json(lpgame, tmp_path):
    data = json.loads(lpgame("monitor", "new.csv", *ARGUMENTS, "--period", "month", "--json", "--report", "watch.html"))
    assert [each["finding"] for each in data["periods"]] == ["nothing", "gaming", "cannot_tell"]
    assert data["strategic_share"] == pytest.approx(0.5, abs=data["decisive"]["strategic_margin"])
    with sync_playwright() as playwright:
        page = playwright.chromium.launch(executable_path=program("chromium")).new_page()
        page.goto((tmp_path / "watch.html").as_uri())
        rows = [row.locator("th, td").all_inner_texts() for row in page.locator("#periods tbody tr").all()]
        chart, text = page.locator("#scores").inner_text(), page.inner_text("body")
        assert page.locator("#periods b").count() == 0
    for cells, period in zip(rows[1:], [*data["periods"], data["overall"]], strict=True):
        assert cells[2:5] == [
            f"{period['rows']:,}",
            f"{period['approval_rate']:.1%}",
            f"{period['score_stability']:.3f}",
        ]
        for cell, kind in zip(cells[5:], ("gaming", "strategic"), strict=True):
            share, margin = period[f"{kind}_share"], period[f"{kind}_margin"]
            assert cell == ("-" if share is None else f"{round(share, 3) + 0.0:.1%} ± {margin:.1%}")
    assert all(f"{band[key]:.1%}" in chart for band in data["decisive"]["bands"] for key in ("expected", "seen"))
    assert all(sentence in text for sentence in (*data["verdict"], *data["notes"]))


def test_the_text_says_what_to_do_and_which_periods_cannot_tell(lpgame):
    text = " ".join(lpgame("monitor", "new.csv", *ARGUMENTS, "--period", "month").split())
    assert "Put strategic_share = 0." in text and "too few to tell gaming in 99" in text
    assert "taken to be ungamed" in text and "\x1b" not in text


def test_few_rows_are_never_called_ungamed(new, tmp_path):
    scenario, card = lg.Scenario.read(tmp_path / "loans.toml"), lg.Scorecard.read(tmp_path / "card.csv", 40)
    shown = lg.monitor(tmp_path / "old.csv", scenario, card, new[:50])._repr_html_()
    assert "There is no telling" in shown and "It takes about" in shown and "no gaming" not in shown


@pytest.mark.parametrize(
    ("content", "words"),
    [("", "empty"), ("income,debt,bureau\n", "In the new rows"), ("income,debt\n1,2\n", "'bureau'")],
)
def test_a_file_that_cannot_be_watched_is_named(lpgame, tmp_path, content, words):
    (tmp_path / "new.csv").write_text(content)
    assert words in lpgame("monitor", "new.csv", *ARGUMENTS, fails=True)
